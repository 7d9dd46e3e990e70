import type { ServerResponse } from "node:http";
import { type Duplex, Readable } from "node:stream";
import { createGunzip, type Gunzip } from "node:zlib";
import type { Dispatcher } from "undici";
import { endpointOf } from "../platform/authority.ts";
import { unreachable } from "../platform/dial.ts";
import { errnoOf, Failure } from "../platform/failure.ts";
import type { ForgeReply, HeaderMap } from "../roles/provider.ts";
import { replyHeaders } from "./headers.ts";
import { type Secrets, StreamMask } from "./mask.ts";
import type { ReplyTap } from "./reply-tap.ts";
import { relayWebSocket } from "./websocket.ts";

const HELD_REPLY_LIMIT = 64 * 1024 * 1024;

const HANG_UPS = new Set(["UND_ERR_SOCKET", "ECONNRESET", "EPIPE"]);

/** The host hung up before any reply, as happens when it closes an idle connection just as that is reused. */
class Unanswered extends Failure {}

export interface Outgoing {
  host: string;
  method: string;
  target: string;
  headers: HeaderMap;
  body: Buffer | AsyncIterable<Buffer> | undefined;
  webSocket: boolean;
  /** Sending it twice does no harm and costs nothing. */
  repeatable: boolean;
  /** The credential that `headers` carries, to be kept out of the reply. */
  secrets: Secrets | undefined;
  tap?: ReplyTap;
  /** Whether a reply that starts like this is for the caller to look at, instead of being streamed to the session. */
  holds(status: number, headers: HeaderMap): boolean;
}

/** Resolves to the reply if it was held, and to nothing once it has been relayed. */
export function forward(
  pool: Dispatcher,
  outgoing: Outgoing,
  response: ServerResponse,
): Promise<ForgeReply | undefined> {
  return send(pool, outgoing, response).catch((error: unknown) => {
    if (outgoing.repeatable && error instanceof Unanswered) return send(pool, outgoing, response);
    throw error;
  });
}

function send(pool: Dispatcher, outgoing: Outgoing, response: ServerResponse): Promise<ForgeReply | undefined> {
  return new Promise((resolve, reject) => {
    const { host, method, target, headers, body, webSocket } = outgoing;
    pool.dispatch(
      {
        origin: `https://${host}`,
        method,
        path: target,
        headers,
        body: body === undefined || Buffer.isBuffer(body) ? body : Readable.from(body, { objectMode: false }),
        upgrade: webSocket ? "websocket" : undefined,
      },
      new Relay(outgoing, response, resolve, reject),
    );
  });
}

/** Sends a reply that was held, and perhaps rewritten. */
export function sendHeld(
  response: ServerResponse,
  { status, headers, body }: ForgeReply,
  secrets: Secrets | undefined,
): void {
  const sized = response.req.method === "HEAD" ? headers : { ...headers, "content-length": String(body.length) };
  response.writeHead(status, replyHeaders(sized, secrets)).end(secrets ? secrets.mask(body) : body);
}

function unreadable(host: string, what: string): Failure {
  return new Failure({
    code: "reply-unreadable",
    message: `The reply from ${host} was withheld: ${what}.`,
    fix: "Ask for less at a time, or without compression.",
  });
}

/** Carries one reply: decoded, masked, and no faster than the session reads it. */
class Relay implements Dispatcher.DispatchHandler {
  readonly #outgoing: Outgoing;
  readonly #response: ServerResponse;
  readonly #resolve: (held: ForgeReply | undefined) => void;
  readonly #reject: (error: Error) => void;
  #controller: Dispatcher.DispatchController | undefined;
  #decoder: Gunzip | undefined;
  #mask: StreamMask | undefined;
  #held: { status: number; headers: HeaderMap; chunks: Buffer[]; size: number } | undefined;
  /** NaN for a reply of unknown length. */
  #bytesLeft = Number.NaN;
  /** The chunk that completes a reply goes out with its end, which follows at once, in one write. */
  #last: Buffer | undefined;
  #settled = false;

  constructor(
    outgoing: Outgoing,
    response: ServerResponse,
    resolve: (held?: ForgeReply) => void,
    reject: (error: Error) => void,
  ) {
    this.#outgoing = outgoing;
    this.#response = response;
    this.#resolve = resolve;
    this.#reject = reject;
    response.on("close", () => this.#settled || this.#fail(new Error("the session hung up")));
  }

  onRequestStart(controller: Dispatcher.DispatchController): void {
    this.#controller = controller;
    if (this.#settled || this.#response.destroyed) controller.abort(new Error("the session hung up"));
    else this.#outgoing.tap?.sending();
  }

  onRequestUpgrade(_controller: unknown, _status: number, headers: HeaderMap, socket: Duplex): void {
    this.#settled = true;
    relayWebSocket(this.#response, socket, headers, this.#outgoing.secrets);
    this.#resolve(undefined);
  }

  onResponseStart(_controller: unknown, status: number, headers: HeaderMap): void {
    if (status < 200) return;
    const { host, method, secrets, tap } = this.#outgoing;
    const holds = this.#outgoing.holds(status, headers);
    const encoding = headers["content-encoding"] ?? "identity";
    const hasBody = method !== "HEAD" && status !== 204 && status !== 304 && headers["content-length"] !== "0";
    if (hasBody && encoding !== "identity" && (holds || secrets)) {
      if (encoding !== "gzip") {
        this.#fail(unreadable(host, "it is encoded in a way that was not asked for"));
        return;
      }
      delete headers["content-encoding"];
      delete headers["content-length"];
      this.#startDecoding();
    }
    tap?.start(status, headers, holds ? undefined : (last) => this.#endWith(last));
    // A reply that may be ended early cannot promise a length.
    if (tap) delete headers["content-length"];
    if (holds) {
      this.#held = { status, headers, chunks: [], size: 0 };
      return;
    }
    this.#mask = secrets && new StreamMask(secrets);
    this.#bytesLeft = Number(headers["content-length"]);
    this.#response.writeHead(status, replyHeaders(headers, secrets));
    // An event stream may be silent for a long while after its headers.
    if (headers["content-type"]?.includes("event-stream")) this.#response.flushHeaders();
  }

  onResponseData(controller: Dispatcher.DispatchController, chunk: Buffer): void {
    const sink = this.#decoder ?? this.#response;
    if ((this.#decoder ? this.#decoder.write(chunk) : this.#deliver(chunk)) || controller.paused) return;
    controller.pause();
    sink.once("drain", () => controller.resume());
  }

  onResponseEnd(): void {
    if (this.#decoder) this.#decoder.end();
    else this.#finish();
  }

  onResponseError(_controller: unknown, error: Error): void {
    const unanswered = !this.#held && !this.#response.headersSent && HANG_UPS.has(errnoOf(error) ?? "");
    const to = endpointOf(this.#outgoing.host);
    this.#fail(unanswered ? new Unanswered(unreachable(to, "it hung up without answering").problem) : error);
  }

  #startDecoding(): void {
    const decoder = createGunzip({ chunkSize: 64 * 1024 });
    this.#decoder = decoder;
    decoder.on("data", (chunk: Buffer) => {
      if (this.#deliver(chunk)) return;
      decoder.pause();
      this.#response.once("drain", () => decoder.resume());
    });
    decoder.on("end", () => this.#finish());
    decoder.on("error", () => this.#fail(unreadable(this.#outgoing.host, "it is not valid gzip")));
  }

  /** False when the session must catch up first. */
  #deliver(chunk: Buffer): boolean {
    if (this.#settled) return true;
    if (!this.#held) {
      const masked = this.#mask ? this.#mask.next(chunk) : chunk;
      this.#outgoing.tap?.data(masked);
      if (this.#settled) return true;
      this.#bytesLeft -= chunk.length;
      if (this.#bytesLeft !== 0) return this.#response.write(masked);
      this.#last = masked;
      return true;
    }
    this.#held.chunks.push(chunk);
    this.#held.size += chunk.length;
    if (this.#held.size > HELD_REPLY_LIMIT)
      this.#fail(unreadable(this.#outgoing.host, "it must be checked whole, and is over 64 MB"));
    return true;
  }

  #finish(): void {
    if (this.#settled) return;
    this.#settled = true;
    const held = this.#held;
    if (!held) {
      const rest = this.#mask?.end();
      if (rest?.length) this.#outgoing.tap?.data(rest);
      this.#outgoing.tap?.end();
      if (this.#last && rest?.length) this.#response.write(this.#last);
      this.#response.end(rest?.length ? rest : this.#last);
    }
    this.#resolve(held && { status: held.status, headers: held.headers, body: Buffer.concat(held.chunks) });
  }

  #endWith(last: Buffer): void {
    if (this.#settled) return;
    this.#response.end(last);
    this.#resolve(undefined);
    this.#fail(new Error("the reply was ended early"));
  }

  #fail(error: Error): void {
    if (this.#settled) return;
    this.#settled = true;
    this.#controller?.abort(error);
    this.#decoder?.destroy();
    this.#reject(error instanceof Failure ? error : unreachable(endpointOf(this.#outgoing.host), error.message));
  }
}
