import { Duplex, Readable } from "node:stream";
import { Failure, messageOf } from "../failure.ts";
import { CarriedStream, feed, type StreamMessage } from "./carried-stream.ts";
import { isPlainObject, pack, type Reference, unpack } from "./values.ts";
import { readMessages, writeMessage } from "./wire.ts";

export const LINK_LOST = "link-lost";

export const isLinkLost = (error: unknown) => error instanceof Failure && error.problem.code === LINK_LOST;

const PING_EVERY_MS = 2000;

/** Counted, and not timed, so that a pause of this process is not taken for the other's silence. */
const SILENT_PINGS = 7;

// Bounds on what the far end can make this one hold.
const MOST_UNDER_WAY = 20_000;
const LARGEST_BACKLOG = 256 * 1024 * 1024;

export interface LinkOptions {
  /** The far end may call its functions, and the methods of the objects in it. */
  serves?: object;
  /** Names the far end, in what a call fails with when the link drops. */
  peer?: string;
  /** The code of that failure. */
  lostCode?: string;
  pingEveryMs?: number;
}

type Kind = "call" | "callback" | "result" | "thrown" | "abort" | "ping" | StreamMessage;

/** An id is positive if its sender chose it, and negative if its receiver did. */
interface Message {
  kind: Kind;
  id: number;
  value: unknown;
}

type Callable = (...args: unknown[]) => unknown;

/**
 * Calls asynchronous methods across a stream, in both directions and in order. Arguments and results may hold JSON's
 * values, undefined, buffers, maps, sets, dates, errors and `Failure`s, and readable or two-way streams, each under its
 * own back-pressure. An asynchronous iterable arrives as a readable stream. Arguments may also hold abort signals and
 * callbacks, which work until the call settles.
 */
export class Link {
  /** Resolves with what every call fails with from then on. */
  readonly closed: Promise<Failure>;
  readonly #socket: Duplex;
  readonly #serves: object;
  readonly #calls = new Map<number, PromiseWithResolvers<unknown>>();
  readonly #streams = new Map<number, CarriedStream>();
  readonly #callbacks = new Map<number, Callable>();
  readonly #aborts = new Map<number, AbortController>();
  #lastId = 0;
  #answering = 0;
  #lost: Failure | undefined;

  constructor(socket: Duplex, options: LinkOptions = {}) {
    const { serves = {}, peer = "the other machine", lostCode = LINK_LOST, pingEveryMs } = options;
    this.#socket = socket;
    this.#serves = serves;
    let silent = 0;
    const pinging = setInterval(() => {
      if (++silent > SILENT_PINGS) socket.destroy(new Error("it stopped answering"));
      else this.#send("ping", 0);
    }, pingEveryMs ?? PING_EVERY_MS).unref();
    this.closed = new Promise((resolve) => {
      const closed = () => {
        clearInterval(pinging);
        const why = socket.errored ? `: ${messageOf(socket.errored)}` : "";
        const message = `The link to ${peer} was lost${why}.`;
        resolve(this.#drop(new Failure({ code: lostCode, message, fix: "Try again shortly." })));
      };
      if (socket.closed) closed();
      else socket.once("close", closed);
    });
    socket.on("error", () => {}).on("end", () => socket.destroy());
    socket.on("data", () => {
      silent = 0;
    });
    readMessages(socket, (message, attached, size) => this.#receive(message as Message, attached, size));
  }

  /** What the far end serves. `T` is a promise that the far end makes, and nothing checks it. */
  remote<T extends object>(): T {
    return standIn<T>((path, args) => this.call(path, args));
  }

  call(path: string[], args: unknown[]): Promise<unknown> {
    return this.#ask("call", path, args);
  }

  close(): void {
    this.#socket.destroy();
  }

  async #ask(kind: "call" | "callback", target: string[] | number, args: unknown[]): Promise<unknown> {
    if (this.#lost) throw this.#lost;
    const id = ++this.#lastId;
    const answer = Promise.withResolvers<unknown>();
    const settled = new AbortController();
    try {
      this.#calls.set(id, answer);
      this.#send(kind, id, [target, args], settled.signal);
      return await answer.promise;
    } finally {
      this.#calls.delete(id);
      settled.abort(null);
    }
  }

  /** `settled` says for how long the signals and callbacks in `value` are lent. Without it, there may be none. */
  #send(kind: Kind, id: number, value?: unknown, settled?: AbortSignal): number {
    const starts: (() => void)[] = [];
    const packed = pack(value, (thing) => this.#lend(thing, starts, settled));
    if (this.#socket.writableLength > LARGEST_BACKLOG) this.#socket.destroy(new Error("it does not keep up"));
    const size = this.#socket.writable
      ? writeMessage(this.#socket, { kind, id, value: packed.value }, packed.attached)
      : 0;
    // Only now does the far end know of them.
    for (const start of starts) start();
    return size;
  }

  #lend(thing: object, starts: (() => void)[], settled: AbortSignal | undefined): Reference | undefined {
    const id = ++this.#lastId;
    if (settled && thing instanceof AbortSignal) {
      const abort = () => this.#send("abort", id, thing.reason instanceof Error ? thing.reason : undefined);
      starts.push(thing.aborted ? abort : () => thing.addEventListener("abort", abort, { signal: settled }));
      return { kind: "signal", id };
    }
    if (settled && typeof thing === "function") {
      this.#callbacks.set(id, thing as Callable);
      settled.addEventListener("abort", () => this.#callbacks.delete(id));
      return { kind: "callback", id };
    }
    if (!(Symbol.asyncIterator in thing)) return undefined;
    const real = thing instanceof Readable ? thing : Readable.from(thing as AsyncIterable<unknown>);
    const kind = real.readableObjectMode ? "objects" : real instanceof Duplex ? "duplex" : "bytes";
    starts.push(() => {
      const carried = this.#carry(id, kind, true);
      feed(real, carried);
      if (kind === "duplex") feed(carried, real as Duplex);
      else carried.once("close", () => real.destroy());
      if (this.#lost) carried.lose(this.#lost);
    });
    return { kind, id };
  }

  #borrow({ kind, id: theirs }: Reference, borrowed: number[]): unknown {
    const id = -theirs;
    if (!(id < 0) || this.#streams.has(id)) throw new Error("a reference is malformed");
    if (kind === "callback") {
      return (...args: unknown[]) => {
        const answer = this.#ask("callback", id, args);
        // Many a callback is called for its effect alone.
        answer.catch(() => {});
        return answer;
      };
    }
    borrowed.push(id);
    if (kind !== "signal") return this.#carry(id, kind, false);
    const controller = new AbortController();
    this.#aborts.set(id, controller);
    return controller.signal;
  }

  #carry(id: number, kind: Reference["kind"], lends: boolean): CarriedStream {
    const stream = new CarriedStream(kind, lends, (told, value) => this.#send(told, id, value));
    this.#streams.set(id, stream);
    return stream.once("close", () => this.#streams.delete(id));
  }

  #receive({ kind, id: theirs, value: packed }: Message, attached: Buffer, size: number): void {
    const id = -theirs;
    const borrowed: number[] = [];
    const value = unpack(packed, attached, (reference) => {
      if (this.#streams.size + this.#aborts.size > MOST_UNDER_WAY) throw new Error("it has too many streams open");
      return this.#borrow(reference, borrowed);
    });
    if (kind === "call" || kind === "callback") {
      if (this.#answering > MOST_UNDER_WAY) throw new Error("it has too many calls under way");
      this.#answer(id, kind, value as [unknown, unknown[]], borrowed).catch((error) => this.#socket.destroy(error));
    } else if (kind === "result") this.#calls.get(id)?.resolve(value);
    else if (kind === "thrown") this.#calls.get(id)?.reject(value);
    else if (kind === "abort") this.#aborts.get(id)?.abort(value);
    else if (kind !== "ping") this.#streams.get(id)?.hear(kind, value, size);
  }

  async #answer(id: number, kind: Kind, [target, args]: [unknown, unknown[]], borrowed: number[]): Promise<void> {
    this.#answering++;
    try {
      const method = kind === "call" ? methodAt(this.#serves, target) : this.#callbacks.get(-Number(target));
      if (!method) throw new Error(`nothing at the far end of the link answers to ${String(target).slice(0, 100)}`);
      this.#send("result", id, await method(...args));
    } catch (error) {
      this.#send("thrown", id, error instanceof Error ? error : new Error(String(error)));
      for (const each of borrowed) this.#streams.get(each)?.destroy();
    } finally {
      this.#answering--;
      for (const each of borrowed) this.#aborts.delete(each);
    }
  }

  #drop(lost: Failure): Failure {
    this.#lost = lost;
    for (const { reject } of this.#calls.values()) reject(lost);
    for (const controller of this.#aborts.values()) controller.abort(lost);
    for (const stream of this.#streams.values()) stream.lose(lost);
    return lost;
  }
}

/** An object on which any `a.b.c(...)` becomes `call(["a", "b", "c"], [...])`. */
export function standIn<T extends object>(call: (path: string[], args: unknown[]) => unknown, path: string[] = []): T {
  return new Proxy(() => {}, {
    // Without `then`, it can be what a promise resolves to.
    get: (_, name) => (typeof name === "string" && name !== "then" ? standIn(call, [...path, name]) : undefined),
    apply: (_, __, args) => call(path, args),
  }) as T;
}

/** A path leads through plain objects to a method, and so never into an instance's fields or the language's own. */
export function methodAt(root: object, path: unknown): Callable | undefined {
  if (!Array.isArray(path) || path.some((name) => typeof name !== "string" || name in Object.prototype)) return;
  let holder: unknown = root;
  for (const name of path.slice(0, -1)) holder = isPlainObject(holder) ? holder[name] : undefined;
  const method = typeof holder === "object" && holder !== null ? Reflect.get(holder, path.at(-1)) : undefined;
  return typeof method === "function" ? (...args) => Reflect.apply(method, holder, args) : undefined;
}
