import { z } from "zod";
import { isAdmin, isRemote, LOCAL_PERSON } from "../../identity/principal.ts";
import { urlOf } from "../../sessions/remotes.ts";
import { inspectSource } from "../../workspace/source.ts";
import { onlyOnOwnMachine } from "../control/member-limits.ts";
import { SignInFlow, signOut } from "../control/sign-in.ts";
import { resolveTarget, type Target } from "../control/sign-in-target.ts";
import { standpointAt } from "../control/standpoint.ts";
import { statusOf } from "../control/status.ts";
import { requireMayConnect } from "../team/connections.ts";
import type { Call } from "./context.ts";
import { route } from "./route.ts";
import { environment } from "./session-routes.ts";

const targeted = z.object({
  target: z.object({ name: z.string().max(500), provider: z.string().max(100).optional() }),
});

const place = z.object({ cwd: z.string(), env: environment });

const device = z.object({
  deviceCode: z.string(),
  userCode: z.string(),
  verificationUrl: z.string(),
  intervalSeconds: z.number(),
  expiresInSeconds: z.number(),
});

async function flow({ accounts, principal, network }: Call, target: Target): Promise<SignInFlow> {
  if (isRemote(principal)) {
    const directory = await accounts.directory(principal.owner);
    await requireMayConnect(resolveTarget(target, directory).connection, directory, isAdmin(principal));
  }
  return SignInFlow.for(accounts, principal.owner, target, network);
}

/** Running sessions learn of a sign-in or sign-out before the command that made it returns. */
async function thenSync<T>({ hosts }: Call, change: Promise<T>): Promise<T> {
  const result = await change;
  await hosts.sync();
  return result;
}

/** Undefined wherever a session could not start, or would have no forge. */
async function workbenchUrlAt({ cwd, env }: z.output<typeof place>, { standpoint }: Call): Promise<string | undefined> {
  const { source, remotes } = standpoint ?? (await standpointAt({}, cwd, env));
  const remote = remotes.find(({ name }) => name === source?.workbenchRemote);
  return remote && urlOf(remote);
}

const personal = { method: "post", forSessions: false } as const;

export const signInRoutes = {
  status: route({
    ...personal,
    path: "/status",
    summary: "Who is signed in, and whether that reaches the repository in a folder.",
    remote: "member",
    input: place,
    handle: async (where, call) => ({
      ...(await statusOf(call.accounts, call.principal.owner, await workbenchUrlAt(where, call), call.network)),
      member: call.principal.kind === "person" ? call.principal.member : undefined,
    }),
  }),

  signInOptions: route({
    ...personal,
    path: "/sign-in/options",
    summary: "The ways to sign in to a host or connector.",
    remote: "member",
    input: targeted,
    handle: async ({ target }, call) => (await flow(call, target)).options(),
  }),

  signInWithToken: route({
    ...personal,
    path: "/sign-in/token",
    summary: "Check a token and store it.",
    remote: "member",
    input: targeted.extend({
      ...place.shape,
      token: z.string(),
      username: z
        .string()
        .regex(/^[^\s:]+$/, "must be one word")
        .optional(),
    }),
    handle: async ({ target, token, username, ...where }, call) =>
      thenSync(call, (await flow(call, target)).withToken(token, username, await workbenchUrlAt(where, call))),
  }),

  signInWithSubscription: route({
    ...personal,
    path: "/sign-in/subscription",
    summary: "Use the subscription that the caller's own agent is signed in with.",
    remote: "never",
    input: targeted.extend(place.shape),
    async handle({ target, cwd, env }, call) {
      // A subscription is one person's, and its tokens lie on this machine.
      if (call.principal.owner !== LOCAL_PERSON.owner) throw onlyOnOwnMachine("A subscription");
      const source = await inspectSource(cwd, env).catch(() => undefined);
      return thenSync(call, (await flow(call, target)).withSubscription(env, source?.root));
    },
  }),

  appCreationForm: route({
    ...personal,
    path: "/sign-in/app/form",
    summary: "The form that a browser posts in order to create an App.",
    remote: "member",
    input: targeted.extend({
      name: z.string(),
      organisation: z.string().optional(),
      redirectUrl: z.url(),
      state: z.string(),
      optIns: z.array(z.string()),
    }),
    handle: async ({ target, ...request }, call) => (await flow(call, target)).creationForm(request),
  }),

  finishAppCreation: route({
    ...personal,
    path: "/sign-in/app",
    summary: "Exchange the forge's code for the new App's keys, and store them.",
    remote: "member",
    input: targeted.extend({ code: z.string() }),
    handle: async ({ target, code }, call) => (await flow(call, target)).finishCreation(code),
  }),

  startDeviceFlow: route({
    ...personal,
    path: "/sign-in/device",
    summary: "Get a code for the person to enter at the forge.",
    remote: "member",
    input: targeted.extend({ clientId: z.string().optional() }),
    handle: async ({ target, clientId }, call) => (await flow(call, target)).startDevice(clientId),
  }),

  pollDeviceFlow: route({
    ...personal,
    path: "/sign-in/device/poll",
    summary: "Complete the sign-in if the code has been entered.",
    remote: "member",
    input: targeted.extend({ device, clientId: z.string().optional() }),
    handle: async (input, call) =>
      thenSync(call, (await flow(call, input.target)).pollDevice(input.device, input.clientId)),
  }),

  signOut: route({
    ...personal,
    path: "/sign-out",
    summary: "Forget a credential, and end running sessions' use of it.",
    remote: "member",
    input: z.object({ name: z.string().max(500).optional() }),
    handle: ({ name }, call) => thenSync(call, signOut(call.accounts, call.principal.owner, name)),
  }),
};
