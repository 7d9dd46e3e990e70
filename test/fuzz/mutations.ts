// Small changes to a valid sample, which get past a parser's first check where random input would not.
import * as fc from "fast-check";

/** Applies up to `most` of `changes` to a sample. */
export function mutated<T>(samples: fc.Arbitrary<T>, changes: fc.Arbitrary<(value: T) => T>[], most = 3) {
  const some = fc.array(fc.oneof(...changes), { maxLength: most });
  return fc.tuple(samples, some).map(([sample, all]) => all.reduce((value, change) => change(value), sample));
}

/** Replaces a few items of a list, or of a text, with one of `pieces`. */
export const splices = <Item>(pieces: fc.Arbitrary<Item[]>) =>
  fc
    .tuple(fc.noBias(fc.nat()), fc.constantFrom(0, 0, 1, 2), pieces)
    .map(([at, count, piece]) => (items: Iterable<Item>) => {
      const all = [...items];
      return all.toSpliced(at % (all.length + 1), count, ...piece);
    });

export const textSplices = (...pieces: string[]) =>
  splices(fc.constantFrom(...pieces).map((piece) => [piece])).map((splice) => (text: string) => splice(text).join(""));

/** `Number` and `String` throw on it. */
const NO_PRIMITIVE = { toString: null };

const placesIn = (value: unknown): string[][] => [
  [],
  ...Object.entries(typeof value === "object" ? (value ?? {}) : {}).flatMap(([key, inner]) =>
    placesIn(inner).map((place) => [key, ...place]),
  ),
];

function changedAt(value, [key, ...rest]: string[], change) {
  if (key === undefined) return change(value);
  const inner = changedAt(value[key], rest, change);
  return Array.isArray(value) ? value.with(Number(key), inner) : { ...value, [key]: inner };
}

/** Somewhere in a JSON value, replaces, wraps or removes what is there, or adds one of `keys` to it. */
export function jsonChanges(keys: string[], values: unknown[]) {
  const value = fc.oneof(
    {
      weight: 4,
      arbitrary: fc.constantFrom(null, true, false, 0, -1, 1.5, 1e21, "", "\ud800", [], {}, NO_PRIMITIVE, ...values),
    },
    fc.jsonValue({ maxDepth: 1 }),
  );
  const key = fc.constantFrom("__proto__", "constructor", "toString", ...keys);
  const change = fc.oneof(
    value.map((other) => () => other),
    fc.constantFrom(
      (old) => [old],
      (old) => [old, old],
      () => undefined,
    ),
    fc.tuple(key, value).map(([name, other]) => (old) => ({ ...(typeof old === "object" && old), [name]: other })),
  );
  return fc.tuple(fc.noBias(fc.nat()), change).map(([at, how]) => (json: unknown) => {
    const places = placesIn(json);
    return changedAt(json, places[at % places.length], how);
  });
}

export const cuts = fc.array(fc.noBias(fc.nat()), { maxLength: 12 });

export function inPieces(bytes: Buffer, at: number[]): Buffer[] {
  const starts = [...new Set([0, ...at.map((cut) => cut % (bytes.length || 1))])].sort((a, b) => a - b);
  return starts.map((from, index) => bytes.subarray(from, starts[index + 1]));
}
