import { z } from "zod";
import { route } from "./route.ts";
import { placeInput } from "./run-routes.ts";

// A switched-on automation acts as the service account, so only an admin saves or switches one.

const requests = () => import("../automations/requests.ts");

const name = z.string().trim().max(1000);
const source = z.string().max(1_000_000);

const file = z.object({ /** For complaints only. */ file: name.default("The automation"), source });

const terms = z.object({
  ...placeInput,
  name,
  place: name.optional(),
  channel: name.optional(),
  inputs: z.record(z.string(), z.union([z.string().max(10_000), z.number(), z.boolean()])).optional(),
  profile: name.optional(),
});

export const automationRoutes = {
  listAutomations: route({
    method: "get",
    path: "/automations",
    summary: "List automations, and where each is switched on.",
    forSessions: false,
    remote: "member",
    input: z.object({}),
    handle: async (_, call) => (await requests()).list(call),
  }),

  readAutomation: route({
    method: "get",
    path: "/automations/{name}",
    summary: "An automation's text, and its versions.",
    forSessions: false,
    remote: "member",
    input: z.object({ name, version: z.coerce.number().int().min(1).optional() }),
    handle: async ({ name, version }, call) => (await requests()).show(call, name, version),
  }),

  automationSchema: route({
    method: "get",
    path: "/automation-schema",
    summary: "The JSON Schema of an automation's file.",
    forSessions: false,
    remote: "member",
    input: z.object({}),
    handle: async () => (await requests()).automationJsonSchema(),
  }),

  checkAutomation: route({
    method: "post",
    path: "/automations/check",
    summary: "Validate an automation's file. Nothing is saved.",
    forSessions: false,
    remote: "member",
    input: file,
    handle: async ({ file, source }, call) => (await requests()).check(call, file, source),
  }),

  tryAutomation: route({
    method: "post",
    path: "/automations/try",
    summary: "What an automation, saved or given as text, would do with a stored event. Nothing is done.",
    forSessions: false,
    remote: "member",
    input: terms.extend({ source: source.optional(), event: name.optional() }),
    handle: async (input, call) => (await requests()).tryOut(call, input, input),
  }),

  saveAutomation: route({
    method: "post",
    path: "/automations",
    summary: "Save an automation as its next version. With replaces, only if it is new or that is its latest.",
    forSessions: false,
    remote: "admin",
    input: file.extend({ replaces: z.object({ name, version: z.int() }).optional() }),
    handle: async ({ file, source, replaces }, call) => (await requests()).saveFile(call, file, source, replaces),
  }),

  removeAutomation: route({
    method: "delete",
    path: "/automations/{name}",
    summary: "Remove an automation with its versions, switches and state. Runs under way go on.",
    forSessions: false,
    remote: "admin",
    input: z.object({ name }),
    async handle({ name }, call) {
      await (await requests()).remove(call, name);
      return { name };
    },
  }),

  switchAutomationOn: route({
    method: "post",
    path: "/automations/{name}/on",
    summary: "Switch an automation on for a repository or a channel.",
    forSessions: false,
    remote: "admin",
    input: terms,
    handle: async (input, call) => (await requests()).turnOn(call, input.name, input),
  }),

  switchAutomationOff: route({
    method: "post",
    path: "/automations/{name}/off",
    summary: "Switch an automation off for a repository or a channel, or else everywhere.",
    forSessions: false,
    remote: "admin",
    input: terms.omit({ inputs: true, profile: true }).extend({ /** The id of one switch. */ switch: name.optional() }),
    handle: async (input, call) => (await requests()).turnOff(call, input.name, input),
  }),

  runAutomation: route({
    method: "post",
    path: "/automations/{name}/runs",
    summary: "Start a run of an automation, as the caller.",
    forSessions: false,
    remote: "member",
    input: terms,
    handle: async (input, call) => (await requests()).runByHand(call, input.name, input),
  }),

  runGraph: route({
    method: "get",
    path: "/runs/{id}/graph",
    summary: "The automation that a run began with, and how far each of its steps has come.",
    forSessions: false,
    remote: "member",
    input: z.object({ id: name.toLowerCase() }),
    handle: async ({ id }, call) => (await requests()).graphOfRun(call, id),
  }),

  listQuestions: route({
    method: "get",
    path: "/questions",
    summary: "List the choices that automations are waiting for the caller to make.",
    forSessions: false,
    remote: "member",
    input: z.object({}),
    handle: async (_, call) => (await requests()).questionsFor(call, call.principal.owner),
  }),

  answerQuestion: route({
    method: "post",
    path: "/questions/{id}/answer",
    summary: "Make one of those choices.",
    forSessions: false,
    remote: "member",
    input: z.object({ id: name, choice: name }),
    handle: async ({ id, choice }, call) => (await requests()).answerQuestion(call, call.principal.owner, id, choice),
  }),
};
