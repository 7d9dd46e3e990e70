import type { Readable } from "node:stream";
import { Failure, messageOf, type Problem } from "../../src/platform/failure.ts";
import {
  ACTING_HEADER,
  API_ROOT,
  AS_SERVICE,
  BROWSER_HEADER,
  BROWSER_PROTOCOL,
  DAEMON_LEAVING,
  type ErrorBody,
  requestFor,
} from "../../src/server/api/protocol.ts";
import type { Operations } from "../../src/server/api/routes.ts";
import { ownKey } from "./own-key.ts";
import { onServer } from "./page.ts";

export type Operation = keyof Operations;

/** A browser is in no folder and has no variables. The daemon fills those in. */
export type Input<O extends Operation> = Omit<Operations[O]["input"], "cwd" | "env">;

export type Output<O extends Operation> = Exclude<Operations[O]["output"], Readable>;

export interface CallOptions {
  /** An admin's call is then the service account's. */
  asService?: boolean;
  signal?: AbortSignal;
}

const UNREACHABLE: Problem = {
  code: "unreachable",
  message: onServer ? "The server cannot be reached." : "Purser is not running.",
  fix: onServer ? "Check your connection, and try again." : "Run purser ui to start it.",
};

/** The next try may well work, so what a page already shows is worth keeping. */
export const isPassing = (error: unknown) =>
  ["unreachable", DAEMON_LEAVING, "store-failed", "internal"].includes(problemOf(error).code);

export function problemOf(error: unknown): Problem {
  if (error instanceof Failure) return error.problem;
  return { code: "page-failed", message: messageOf(error), fix: "Reload the page." };
}

/** Any request to where the page came from. It fails with the `Failure` that the daemon threw. */
export async function request(path: string, init: RequestInit & CallOptions = {}): Promise<Response> {
  const key = ownKey();
  const headers = {
    [BROWSER_HEADER]: (onServer && key) || "1",
    ...(key && !onServer && { authorization: `Bearer ${key}` }),
    ...(init.asService && { [ACTING_HEADER]: AS_SERVICE }),
  };
  const reply = await fetch(path, { ...init, headers }).catch((error: unknown) =>
    Promise.reject(init.signal?.aborted ? error : new Failure(UNREACHABLE)),
  );
  if (reply.ok) return reply;
  // What a proxy in front answers is not ours to read.
  const { error, kind }: Partial<ErrorBody> = Object(await reply.json().catch(() => undefined));
  throw new Failure(typeof error?.message === "string" ? error : UNREACHABLE, kind);
}

function send(operation: string, input: object, options?: CallOptions): Promise<Response> {
  const { method, path, body } = requestFor(operation, { ...input });
  return request(path, { ...options, method: method.toUpperCase(), body });
}

export async function call<O extends Operation>(operation: O, input: Input<O>, options?: CallOptions) {
  return (await (await send(operation, input, options)).json()) as Output<O>;
}

/** For an operation that answers with bytes. */
export async function stream<O extends Operation>(operation: O, input: Input<O>, options?: CallOptions) {
  return (await send(operation, input, options)).body ?? new Blob().stream();
}

/** Saves an operation's answer as a file. */
export async function download<O extends Operation>(
  operation: O,
  input: Input<O>,
  name: string,
  options?: CallOptions,
) {
  const href = URL.createObjectURL(await (await send(operation, input, options)).blob());
  Object.assign(document.createElement("a"), { href, download: name }).click();
  URL.revokeObjectURL(href);
}

/** `path` is under the API's root. A WebSocket takes no headers, so the key travels as a second protocol. */
export function openSocket(path: string): WebSocket {
  const key = ownKey();
  return new WebSocket(API_ROOT + path, [BROWSER_PROTOCOL, ...(key ? [key] : [])]);
}
