import type { IncomingMessage } from "node:http";
import type { Member, Principal } from "../../identity/principal.ts";
import { Failure } from "../../platform/failure.ts";
import type { KeyRow } from "../../store/member-keys.ts";
import type { Services } from "../api/context.ts";
import { browserSecretIn, isFromDashboard, SIGNED_OUT } from "./browsers.ts";

/** A key's last use is recorded this roughly, so that a call is not also a write. */
const USE_NOTED_EVERY_MS = 60_000;

const SIGN_IN_AGAIN = ["sign-in-needed", "credential-rejected"];

/** The member whose key this is, if it is good and they still are one. */
export async function holderOf(
  { accounts, team }: Services,
  kind: KeyRow["kind"],
  secret: string | undefined,
): Promise<{ member: Member; key: KeyRow } | undefined> {
  const keys = accounts.store.memberKeys;
  const key = secret ? await keys.find(kind, secret) : undefined;
  if (!key) return undefined;
  const member = await team.member(key.owner).catch((error: unknown) => {
    // Their forge sign-in is what shows that they are still in their organisation.
    if (error instanceof Failure && SIGN_IN_AGAIN.includes(error.problem.code)) return undefined;
    throw error;
  });
  if (member && Date.now() - (key.used_at ?? 0) > USE_NOTED_EVERY_MS) await keys.markUsed(key.id);
  return member && { member, key };
}

/** A cookie counts only on the dashboard's own calls, so no other site can call the API through a member's browser. */
export async function callerOf(
  services: Services,
  { headers }: IncomingMessage,
): Promise<Principal & { member: Member }> {
  const [, secret] = /^Bearer +(\S+)$/i.exec(headers.authorization ?? "") ?? [];
  const publicUrl = services.team.requireServer();
  const isPage = !secret && isFromDashboard(headers, publicUrl);
  const shown = isPage ? browserSecretIn(headers, publicUrl, services.team.parts.key) : secret;
  const { member } = (await holderOf(services, isPage ? "browser" : "api", shown)) ?? {};
  if (member) return { kind: "person", owner: member.owner, member };
  if (isPage) throw new Failure(SIGNED_OUT);
  throw new Failure({
    code: "no-key",
    message: secret ? "The server does not accept that key. It may be revoked or expired." : "This server needs a key.",
    fix: `Sign in with purser login --server ${publicUrl}.`,
  });
}
