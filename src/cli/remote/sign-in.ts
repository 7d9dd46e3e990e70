import { hostname, userInfo } from "node:os";
import { setTimeout as pause } from "node:timers/promises";
import { Failure } from "../../platform/failure.ts";
import { DAEMON_LEAVING } from "../../server/api/protocol.ts";
import type { collectKey, startCode } from "../../server/team/device-codes.ts";
import { forgetKey, type SavedKey, savedKey, saveKey } from "../../server/team/saved-keys.ts";
import { callWithHeaders } from "../client.ts";
import { offerInBrowser } from "../login/browser.ts";
import { note } from "../output.ts";
import { keyHeader } from "./transport.ts";

const POLL_MS = 1000;

type Code = Awaited<ReturnType<typeof startCode>>;
type Collected = Awaited<ReturnType<typeof collectKey>>;

const unless = (codes: string[]) => (error: unknown) => {
  if (!(error instanceof Failure && codes.includes(error.problem.code))) throw error;
  return undefined;
};

const revoke = (server: string, { id, key }: SavedKey) =>
  callWithHeaders("delete /keys/{id}", { id }, keyHeader(server, key)).catch(unless(["no-key"]));

export async function signInToServer(server: string): Promise<{ server: string; login: string; role: string }> {
  const name = `${process.env.USER ?? userInfo().username} on ${hostname()}`.slice(0, 100);
  const { code, secret, url, expiresInSeconds } = (await callWithHeaders("post /device", { name }, {})) as Code;
  note(`Open ${url} and enter the code ${code}`);
  await offerInBrowser(url);

  for (const deadline = performance.now() + expiresInSeconds * 1000; performance.now() < deadline; ) {
    await pause(POLL_MS);
    // The code stays good through a dropped connection, or a restart.
    const poll = callWithHeaders("post /device/poll", { secret }, {}).catch(unless(["daemon-lost", DAEMON_LEAVING]));
    const { signedIn } = ((await poll) ?? {}) as Collected;
    if (!signedIn) continue;
    const replaced = savedKey(server);
    await saveKey(server, signedIn);
    if (replaced) await revoke(server, replaced);
    return { server, login: signedIn.login, role: signedIn.role };
  }
  throw new Failure({
    code: "code-expired",
    message: "The code expired before it was entered.",
    fix: "Run the command again.",
  });
}

/** The key is forgotten only once the server has revoked it, or no longer takes it. */
export async function signOutOfServer(server: string): Promise<{ server: string }> {
  const saved = savedKey(server);
  if (!saved)
    throw new Failure({
      code: "not-signed-in",
      message: `You are not signed in to ${server}.`,
      fix: "To end an API key, use purser keys revoke.",
    });
  await revoke(server, saved);
  forgetKey(server);
  return { server };
}
