import { existsSync, readFileSync } from "node:fs";
import { type ClientRequest, type IncomingMessage, request } from "node:http";
import { join } from "node:path";
import type { Duplex, Readable } from "node:stream";
import { errnoOf, Failure } from "../platform/failure.ts";
import { ATTACH_PROTOCOL } from "../platform/frames.ts";
import { DAEMON_SOCKET, socketAddress } from "../platform/local-socket.ts";
import { networkSettingsFrom } from "../platform/network-settings.ts";
import { pathsFor } from "../platform/paths.ts";
import { RUN_FOLDER } from "../sandbox/backend.ts";
import {
  ACTING_HEADER,
  AS_SERVICE,
  BUILD_HEADER,
  BYTES,
  DAEMON_LEAVING,
  type ErrorBody,
  NETWORK_HEADER,
  requestFor,
  SESSION_SOCKET,
} from "../server/api/protocol.ts";
import type { Operations } from "../server/api/routes.ts";
import type { ClientRole } from "../sessions/console.ts";
import { chosen } from "./remote/choice.ts";

type Operation = keyof Operations;
type Output<O extends Operation> = Operations[O]["output"];

/** Starting a daemon either cures these or explains them. */
const NOT_LISTENING = ["ENOENT", "ECONNREFUSED", "ENOTDIR", "EACCES"];

const PIECE_SILENCE_MS = 60_000;

export const insideSession = process.env.PURSER_SESSION !== undefined && existsSync(join(RUN_FOLDER, SESSION_SOCKET));

export function requireOutsideSession(message: string, fix = "Run it outside the session."): void {
  if (insideSession) throw new Failure({ code: "not-from-a-session", message, fix });
}

/** Where the command was typed, for the calls that look at the checkout there. */
export function place(): { cwd: string; env: Record<string, string> } {
  try {
    return { cwd: process.cwd(), env: { ...process.env } as Record<string, string> };
  } catch {
    throw new Failure({
      code: "folder-missing",
      message: "The current folder no longer exists.",
      fix: "Change to one that does.",
    });
  }
}

/** Calls the daemon, and starts one first if none is running. */
export async function api<O extends Operation>(operation: O, input: Operations[O]["input"]): Promise<Output<O>> {
  const { reply } = await withDaemon(() => send(operation, input));
  return outputOf(reply) as Promise<Output<O>>;
}

/** Calls this machine's daemon, whichever server is chosen. */
export async function ownApi<O extends Operation>(operation: O, input: Operations[O]["input"]): Promise<Output<O>> {
  const { reply } = await withDaemon(() => send(operation, input, { own: true }));
  return outputOf(reply) as Promise<Output<O>>;
}

/** Undefined when no daemon is running. */
export async function apiIfRunning<O extends Operation>(
  operation: O,
  input: Operations[O]["input"],
  signal?: AbortSignal,
): Promise<Output<O> | undefined> {
  const sent = await send(operation, input, { anyBuild: true, signal });
  return sent && (outputOf(sent.reply) as Promise<Output<O>>);
}

/** Calls the chosen server with these headers in place of the usual key. */
export async function callWithHeaders(operation: string, input: object, credentials: object): Promise<unknown> {
  return outputOf((await withDaemon(() => send(operation, input, { credentials }))).reply);
}

/** For a call to the chosen server whose `bytes` are its body. It must be safe to repeat. */
export async function apiWithBytes<O extends Operation>(
  operation: O,
  input: Omit<Operations[O]["input"], "bytes">,
  bytes: Buffer,
): Promise<Output<O>> {
  const { reply } = await withDaemon(() => send(operation, input, { bytes, silenceMs: PIECE_SILENCE_MS }));
  return outputOf(reply) as Promise<Output<O>>;
}

export interface Attachment {
  socket: Duplex;
  terminal: boolean;
}

export async function openAttachment(
  query: { name: string; role: ClientRole; shell?: string; ticket?: string; node?: string },
  limits: Pick<Extras, "silenceMs" | "signal"> = {},
): Promise<Attachment & { headers: IncomingMessage["headers"] }> {
  const headers = { connection: "upgrade", upgrade: ATTACH_PROTOCOL };
  const { reply, socket } = await withDaemon(() => send("get /sessions/{name}/attach", query, { headers, ...limits }));
  if (!socket) throw daemonLost();
  return { socket, terminal: reply.headers["purser-terminal"] === "true", headers: reply.headers };
}

export function daemonLost(name?: string): Failure {
  if (chosen.server) {
    const fix = "Nothing is lost, and what it had begun goes on without you. Try again.";
    return new Failure({ code: "daemon-lost", message: `The connection to ${chosen.server} was lost.`, fix });
  }
  return new Failure({
    code: "daemon-lost",
    message: `The daemon stopped unexpectedly${name ? `, and ${name} with it` : ""}.`,
    fix: `No work is lost: ${name ? `purser diff ${name} shows it` : "purser sessions lists it"}. Its log is ${pathsFor(process.env).logFile}.`,
  });
}

async function withDaemon<T>(attempt: () => Promise<T | undefined>): Promise<T> {
  // Nothing was done by an attempt that found no daemon, or one that was leaving, so it is safe to repeat.
  for (let tries = 0; tries < 4; tries++) {
    const result = await attempt();
    if (result) return result;
    if (insideSession) break;
    await (await import("./start-daemon.ts")).startDaemon();
  }
  throw daemonLost();
}

interface Sent {
  reply: IncomingMessage;
  socket?: Duplex;
}

interface Extras {
  headers?: object;
  anyBuild?: boolean;
  own?: boolean;
  relinked?: boolean;
  credentials?: object;
  /** The body, in place of JSON. The fields then go in the query. */
  bytes?: Buffer;
  /** A server that is silent for this long, before it has answered, is taken for lost. */
  silenceMs?: number;
  signal?: AbortSignal;
}

function exchange(outgoing: ClientRequest, body: string | Buffer | undefined): Promise<Sent> {
  return new Promise((resolve, reject) => {
    outgoing
      .on("response", (reply) => resolve({ reply }))
      .on("upgrade", (reply, socket, early) => {
        if (early.length > 0) socket.unshift(early);
        resolve({ reply, socket });
      })
      .on("error", reject)
      .end(body);
  });
}

const actingHeader = () => (chosen.asService ? { [ACTING_HEADER]: AS_SERVICE } : {});

async function send(operation: string, input: object, extra: Extras = {}): Promise<Sent | undefined> {
  if (chosen.server && !extra.own) return sendToServer(chosen.server, operation, input, extra);
  const { body, ...line } = requestFor(operation, { ...input });
  const folder = insideSession ? RUN_FOLDER : pathsFor(process.env).data;
  if (!existsSync(folder)) return undefined;
  const address = socketAddress(folder, insideSession ? SESSION_SOCKET : DAEMON_SOCKET);
  const headers = {
    ...extra.headers,
    ...(!extra.own && actingHeader()),
    ...(insideSession ? {} : hostHeaders(extra.anyBuild)),
  };
  const sent = await exchange(
    request({ ...line, socketPath: address.path, agent: false, headers, signal: extra.signal }),
    body,
  )
    .catch((error: unknown) =>
      NOT_LISTENING.includes(errnoOf(error) ?? "") ? undefined : Promise.reject(daemonLost()),
    )
    .finally(address.release);

  if (!sent || sent.socket || sent.reply.statusCode === 200) return sent;
  const { error, kind } = (await jsonOf(sent.reply)) as ErrorBody;
  if (error.code === DAEMON_LEAVING) return undefined;
  throw new Failure(error, kind);
}

async function sendToServer(server: string, operation: string, input: object, extra: Extras): Promise<Sent> {
  const { keyHeader, requestTo, serverLost, withoutPlace } = await import("./remote/transport.ts");
  const { bytes, silenceMs, signal } = extra;
  const headers = {
    ...{ ...extra.headers, ...(bytes && { "content-type": BYTES }) },
    ...(extra.credentials ?? { ...keyHeader(server), ...actingHeader() }),
  };
  const { body, ...line } = requestFor(operation, await withoutPlace({ ...input }), bytes !== undefined);
  const outgoing = requestTo(server, { ...line, headers, timeout: silenceMs, signal }, bytes !== undefined);
  const sent = await exchange(outgoing, bytes ?? body).catch((error: unknown) =>
    Promise.reject(serverLost(server, error)),
  );
  const { statusCode, headers: told } = sent.reply;
  if (sent.socket || (statusCode === 200 && /^application\/(json|octet-stream)/.test(told["content-type"] ?? "")))
    return sent;
  const { error, kind } = Object(await jsonOf(sent.reply).catch(() => undefined)) as Partial<ErrorBody>;
  if (error?.laptop && !extra.relinked && (await relinked(server)) === error.laptop)
    return sendToServer(server, operation, input, { ...extra, relinked: true });
  if (typeof error?.message === "string" && typeof error.fix === "string") throw new Failure(error, kind);
  throw serverLost(server, `something else there answered with status ${statusCode}`);
}

/** A session may be on this very machine, whose daemon has left for want of work. Links it again, and gives its id. */
async function relinked(server: string): Promise<string | undefined> {
  const { hasWorkedFor, wishFor } = await import("./nodes/laptop.ts");
  const linked = hasWorkedFor(server) ? await ownApi("post /laptop", wishFor(server)).catch(() => {}) : undefined;
  return linked?.node;
}

function hostHeaders(anyBuild = false): object {
  const network = networkSettingsFrom(
    process.env,
    process.env.NODE_EXTRA_CA_CERTS?.startsWith("/") === false ? place().cwd : "/",
  );
  return {
    [NETWORK_HEADER]: encodeURIComponent(JSON.stringify(network)),
    ...(!anyBuild && { [BUILD_HEADER]: readFileSync(new URL("./build-id", import.meta.url), "utf8") }),
  };
}

function outputOf(reply: IncomingMessage): Promise<unknown> | Readable {
  return reply.headers["content-type"] === "application/octet-stream" ? reply : jsonOf(reply);
}

function jsonOf(reply: IncomingMessage): Promise<unknown> {
  const chunks: Buffer[] = [];
  return new Promise<void>((resolve, reject) => {
    reply
      .on("data", (chunk) => chunks.push(chunk))
      .on("end", resolve)
      .on("error", () => reject(daemonLost()));
  }).then(() => JSON.parse(Buffer.concat(chunks).toString()));
}
