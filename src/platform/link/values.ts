import { errnoOf, Failure, type Problem } from "../failure.ts";

// Values as JSON. What JSON has no form for is written as `{ $: kind, v: content }`.

/** Stands for something that stays where it is, such as a stream. */
export interface Reference {
  kind: "bytes" | "objects" | "duplex" | "signal" | "callback";
  id: number;
}

export interface Packed {
  value: unknown;
  attached: Uint8Array[];
}

export function isPlainObject(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && [Object.prototype, null].includes(Object.getPrototypeOf(value));
}

const mapValues = (object: object, change: (value: unknown) => unknown) =>
  Object.fromEntries(Object.entries(object).map(([key, value]) => [key, change(value)]));

/** `refer` is asked about all that is not data. What it does not know either is a bug in the caller, and throws. */
export function pack(whole: unknown, refer: (value: object) => Reference | undefined = () => undefined): Packed {
  const attached: Uint8Array[] = [];
  let offset = 0;
  function write(value: unknown): unknown {
    if (value === undefined) return { $: "undefined" };
    if (typeof value === "number") return Number.isFinite(value) ? value : { $: "number", v: String(value) };
    if (value === null || typeof value === "string" || typeof value === "boolean") return value;
    if (Array.isArray(value)) return value.map(write);
    if (value instanceof Uint8Array) {
      attached.push(value);
      offset += value.length;
      return { $: "buffer", v: [offset - value.length, offset] };
    }
    if (value instanceof Map) return { $: "map", v: write([...value]) };
    if (value instanceof Set) return { $: "set", v: write([...value]) };
    if (value instanceof Date) return { $: "date", v: value.getTime() };
    if (value instanceof Failure) return { $: "failure", v: write([value.problem, value.kind]) };
    if (value instanceof Error) return { $: "error", v: [value.name, value.message, errnoOf(value)] };
    if (isPlainObject(value) && !(Symbol.asyncIterator in value))
      return "$" in value ? { $: "object", v: mapValues(value, write) } : mapValues(value, write);
    const reference = refer(Object(value));
    if (!reference) throw new Error(`a ${Object(value).constructor?.name} cannot be sent over a link`);
    return { $: "reference", v: reference };
  }
  return { value: write(whole), attached };
}

/** Throws on anything that `pack` would not have written. */
export function unpack(whole: unknown, attached: Buffer, resolve?: (reference: Reference) => unknown): unknown {
  const list = (value: unknown) => {
    if (!Array.isArray(value)) throw new Error("a value is malformed");
    return value;
  };
  function read(value: unknown): unknown {
    if (Array.isArray(value)) return value.map(read);
    if (!isPlainObject(value)) return value;
    const { $: kind, v: content } = value;
    if (kind === undefined) return mapValues(value, read);
    if (kind === "undefined") return undefined;
    if (kind === "number") return Number(content);
    if (kind === "buffer") return attached.subarray(...list(content));
    if (kind === "map") return new Map(list(read(content)));
    if (kind === "set") return new Set(list(read(content)));
    if (kind === "date") return new Date(Number(content));
    if (kind === "object") return mapValues(Object(content), read);
    if (kind === "failure") return failureOf(list(read(content)));
    if (kind === "error") {
      const [name, message, code] = list(content);
      return Object.assign(new Error(String(message)), { name: String(name) }, code ? { code: String(code) } : {});
    }
    if (kind === "reference" && resolve) return resolve(Object(content));
    throw new Error("a value is malformed");
  }
  return read(whole);
}

function failureOf([given, kind]: unknown[]): Failure {
  const problem: Problem = Object(given);
  if ([problem.code, problem.message, problem.fix].some((text) => typeof text !== "string"))
    throw new Error("a failure is malformed");
  return new Failure(problem, kind === "usage" ? "usage" : "failed");
}
