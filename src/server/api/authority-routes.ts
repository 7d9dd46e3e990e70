import { setTimeout as pause } from "node:timers/promises";
import { z } from "zod";
import { auditEntry } from "../../broker/audit-entries.ts";
import { linkIsVoid } from "../../broker/enrolments.ts";
import { loweringQuestion, removalQuestion } from "../../broker/own-questions.ts";
import { isRemote } from "../../identity/principal.ts";
import { Failure } from "../../platform/failure.ts";
import { printable } from "../../platform/text.ts";
import { atLeast, DEFAULT_AUTHORITY } from "../../policy/authority.ts";
import { LONG_POLL_MS } from "./approval-routes.ts";
import type { Call } from "./context.ts";
import { route } from "./route.ts";

const ENROLMENT_RECHECK_MS = 200;

const passkeyName = z.string().regex(/^[A-Za-z0-9][\w.-]{0,39}$/, "must be up to 40 letters, digits, dots and dashes");

async function standingOf({ accounts, broker, principal, team }: Call) {
  const { owner } = principal;
  const least = (await team.limitsOf(owner))?.authority;
  const configured = atLeast(accounts.config.read().authority ?? DEFAULT_AUTHORITY, least);
  return {
    authority: await broker.authority(owner),
    configured,
    byPasskey: await broker.approvals.needsPasskey(owner),
    file: isRemote(principal) ? "the server's settings" : accounts.config.path,
  };
}

function record({ accounts, principal }: Call, action: string, target: string, approval: string): Promise<void> {
  const verdict = { decision: "allow", reason: `approval ${approval}` } as const;
  return accounts.store.audit.append([auditEntry({ owner: principal.owner }, action, target, verdict)]);
}

export const authorityRoutes = {
  showAuthority: route({
    method: "get",
    path: "/authority",
    summary: "Which writes need an approval, and what config.toml asks for.",
    forSessions: false,
    remote: "member",
    input: z.object({}),
    handle: (_, call) => standingOf(call),
  }),

  lowerAuthority: route({
    method: "post",
    path: "/authority/lower",
    summary: "Lower authority to what config.toml asks for. Repeat the call once the passkey has approved.",
    forSessions: false,
    remote: "member",
    input: z.object({}),
    async handle(_, call) {
      const { owner } = call.principal;
      const { authority, configured } = await standingOf(call);
      if (authority !== configured) {
        const { id } = await call.broker.approvals.require(owner, loweringQuestion(authority, configured));
        await record(call, "lower-authority", configured, id);
        await call.accounts.store.people.setAuthority(owner, configured);
      }
      return standingOf(call);
    },
  }),

  listPasskeys: route({
    method: "get",
    path: "/passkeys",
    summary: "The person's passkeys, oldest first.",
    forSessions: false,
    remote: "member",
    input: z.object({}),
    handle: async (_, { accounts, principal }) =>
      (await accounts.store.people.passkeys(principal.owner)).map(({ name, createdAt }) => ({
        name,
        addedAt: new Date(createdAt).toISOString(),
      })),
  }),

  beginEnrolment: route({
    method: "post",
    path: "/enrolments",
    summary: "Make a one-time link that adds a passkey.",
    forSessions: false,
    remote: "member",
    input: z.object({ name: passkeyName.optional() }),
    async handle({ name }, { broker, principal }) {
      const begun = await broker.enrolments.begin(principal.owner, name);
      return { ...begun, link: await broker.page.linkToEnrolment(principal.owner, begun.token) };
    },
  }),

  waitForEnrolment: route({
    method: "post",
    path: "/enrolments/wait",
    summary: "Wait for that link to be used. After a while it returns with nothing added.",
    forSessions: false,
    remote: "member",
    input: z.object({ token: z.string() }),
    async handle({ token }, { broker }) {
      for (
        const until = performance.now() + LONG_POLL_MS;
        performance.now() < until;
        await pause(ENROLMENT_RECHECK_MS)
      ) {
        const state = await broker.enrolments.stateOf(token);
        if (state === "added") return { added: true };
        if (state === "void") throw linkIsVoid();
      }
      return { added: false };
    },
  }),

  removePasskey: route({
    method: "delete",
    path: "/passkeys/{name}",
    summary: "Remove a passkey. Repeat the call once a passkey has approved.",
    forSessions: false,
    remote: "member",
    input: z.object({ name: z.string() }),
    async handle({ name }, call) {
      const { owner } = call.principal;
      const { people } = call.accounts.store;
      const held = await people.passkeys(owner);
      const passkey = held.find((each) => each.name === name);
      if (!passkey) {
        throw new Failure({
          code: "no-such-passkey",
          message: `You have no passkey called ${printable(name)}.`,
          fix: "purser passkey list shows them.",
        });
      }
      const { id } = await call.broker.approvals.require(owner, removalQuestion(passkey, held.length === 1));
      await record(call, "remove-passkey", name, id);
      await people.removePasskey(owner, passkey.id);
      return { removed: name };
    },
  }),
};
