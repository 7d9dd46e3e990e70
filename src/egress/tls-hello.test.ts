import { Duplex } from "node:stream";
import { connect } from "node:tls";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { readOpening } from "./tls-hello.ts";

const SEEDED = { seed: 2, numRuns: 200 };

/** What a real TLS client sends first. */
function helloFor(servername) {
  return new Promise<Buffer>((resolve) => {
    const socket = new Duplex({ read() {}, write: (chunk) => resolve(Buffer.from(chunk)) });
    connect({ socket, servername });
  });
}

function inRecords(hello, size) {
  const records = [];
  for (let at = 5; at < hello.length; at += size) {
    const part = hello.subarray(at, at + size);
    records.push(Buffer.of(22, 3, 1, part.length >> 8, part.length & 255), part);
  }
  return Buffer.concat(records);
}

test("finds the name however the hello is spread over records, and not before it is whole", async () => {
  const holds = async (name, size, cut) => {
    const bytes = inRecords(await helloFor(`${name.toUpperCase()}.`), size);
    expect(readOpening(bytes)).toEqual({ kind: "hello", serverNames: [name] });
    expect(readOpening(bytes.subarray(0, cut % bytes.length))).toEqual({ kind: "incomplete" });
  };
  await fc.assert(fc.asyncProperty(fc.domain(), fc.integer({ min: 1, max: 2000 }), fc.nat(), holds), {
    ...SEEDED,
    numRuns: 50,
  });
});

test("a hello may name no server", async () => {
  expect(readOpening(await helloFor(""))).toEqual({ kind: "hello", serverNames: [] });
});

test("a damaged hello never throws, and never passes for another protocol", async () => {
  const hello = await helloFor("example.test");
  const damage = fc.array(fc.tuple(fc.integer({ min: 1, max: 250 }), fc.nat(255)), { minLength: 1 });
  const holds = (changes) => {
    const bytes = Buffer.from(hello);
    for (const [at, value] of changes) bytes[at] = value;
    return readOpening(bytes).kind !== "not-tls";
  };
  await fc.assert(fc.property(damage, holds), SEEDED);
});

test("promise 6: a warning before the hello does not pass it off as another protocol", async () => {
  const bytes = Buffer.concat([Buffer.of(21, 3, 1, 0, 2, 1, 90), await helloFor("hidden.test")]);
  const kinds = [1, 4, 5, bytes.length].map((length) => readOpening(bytes.subarray(0, length)).kind);
  expect(kinds).toEqual(["incomplete", "incomplete", "malformed", "malformed"]);
  // A MySQL packet of 21 bytes starts with the same byte.
  expect(readOpening(Buffer.of(21, 0, 0, 1, 5)).kind).toBe("not-tls");
});

test("other protocols are told by their first byte", async () => {
  const other = fc.uint8Array({ minLength: 1 }).filter(([first]) => first !== 21 && first !== 22);
  await fc.assert(
    fc.property(other, (bytes) => readOpening(Buffer.from(bytes)).kind === "not-tls"),
    SEEDED,
  );
});

test.each([
  ["MongoDB", [22, 1, 0, 0, 1, 0, 0, 0], 278],
  ["MySQL", [22, 1, 0, 1, 0x8d, 0xa2], 282],
])("a %s message whose length starts as a TLS record does is not held up", (_, start, length) => {
  expect(readOpening(Buffer.concat([Buffer.from(start)], length)).kind).toBe("not-tls");
});

test("promise 6: a hello cannot pass for such a message by its version or an empty record", async () => {
  const hello = await helloFor("hidden.test");
  for (const start of [Buffer.of(22, 1, 0, 0, 1, 1), Buffer.of(22, 1, 0, 0, 0)])
    expect(readOpening(Buffer.concat([start, hello], 278)).kind).not.toBe("not-tls");
});
