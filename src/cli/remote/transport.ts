import http, { type ClientRequest, type RequestOptions } from "node:http";
import https from "node:https";
import { getCACertificates } from "node:tls";
import { Failure, messageOf, usageFailure } from "../../platform/failure.ts";
import { bareSecret } from "../../platform/pasted-secret.ts";
import type { Environment } from "../../platform/paths.ts";
import { printable } from "../../platform/text.ts";
import { TERMINAL_VARIABLES } from "../../server/api/protocol.ts";
import type { Checkout } from "../../server/api/remote-calls.ts";
import { isConfidential } from "../../server/team/address.ts";
import { savedKey } from "../../server/team/saved-keys.ts";

export function keyHeader(
  server: string,
  key = bareSecret(process.env.PURSER_API_KEY ?? "") || savedKey(server)?.key,
): object {
  if (key && /^\w+$/.test(key)) return { authorization: `Bearer ${key}` };
  if (key)
    throw usageFailure("PURSER_API_KEY does not hold a key.", "Set it to what purser keys add printed, or unset it.");
  throw new Failure({
    code: "no-key",
    message: `You are not signed in to ${server}.`,
    fix: `Run purser login --server ${server}, or set PURSER_API_KEY.`,
  });
}

const PROBE_AFTER_MS = 15_000;

let reused: http.Agent | undefined;

/** With `reuse`, for a call that is safe to repeat, the connection is kept for the next such call. */
export function requestTo(server: string, options: RequestOptions, reuse = false): ClientRequest {
  if (!isConfidential(server))
    throw usageFailure(
      "Purser sends keys only over HTTPS, or within this machine.",
      "Give the server's https:// address.",
    );
  const agent = (reuse && reused) || agentFor(server, reuse);
  if (reuse) reused = agent;
  const outgoing = (server.startsWith("http:") ? http : https).request(server, { ...options, agent });
  outgoing.once("upgrade", (_, socket) => socket.setTimeout(0).setNoDelay());
  // Without probes, a connection that the network has dropped in silence would be waited on for ever.
  outgoing.once("socket", (socket) => socket.setKeepAlive(true, PROBE_AFTER_MS));
  return outgoing.once("timeout", () => outgoing.destroy(new Error("it stayed silent")));
}

function agentFor(server: string, keepAlive: boolean): http.Agent {
  if (server.startsWith("http:")) return new http.Agent({ keepAlive });
  const ca = [...getCACertificates("default"), ...getCACertificates("system")];
  return new https.Agent({ keepAlive, ca, rejectUnauthorized: true, proxyEnv: process.env });
}

/** A server is told which repository and branch the caller stands in, and what kind of terminal a session is to draw on. */
export async function withoutPlace({ cwd, env, ...fields }: Record<string, unknown>): Promise<Record<string, unknown>> {
  if (env && "command" in fields) {
    const variables = TERMINAL_VARIABLES.map((name) => [name, (env as Environment)[name]]);
    return { ...fields, terminalVariables: Object.fromEntries(variables) };
  }
  if (typeof cwd !== "string") return fields;
  const [{ standpointAt }, { urlOf }] = await Promise.all([
    import("../../server/control/standpoint.ts"),
    import("../../sessions/remotes.ts"),
  ]);
  const { source, remotes, branch } = await standpointAt({}, cwd, env as Environment);
  const checkout: Checkout | undefined = source && {
    remotes: remotes.map((remote) => ({ name: remote.name, url: urlOf(remote) })),
    ...{ workbenchRemote: source.workbenchRemote, ghDefaultRemote: source.ghDefaultRemote, branch: await branch() },
  };
  return { ...fields, checkout };
}

export function serverLost(server: string, why: unknown): Failure {
  const cause = why instanceof AggregateError ? why.errors[0] : why;
  return new Failure({
    code: "daemon-lost",
    message: `${server} gave no answer: ${printable(messageOf(cause))}.`,
    fix: "Check the address, and that purser serve is running there. What it had begun goes on without you.",
  });
}
