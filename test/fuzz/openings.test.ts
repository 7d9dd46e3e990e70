// The first bytes that a session sends: a question for a name, and a TLS hello.
import { Duplex } from "node:stream";
import { connect, createServer } from "node:tls";
import { decode, encode } from "dns-packet";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { answerQuery } from "../../src/egress/dns.ts";
import { readOpening } from "../../src/egress/tls-hello.ts";
import { mutated, splices } from "./mutations.ts";

const byte = fc.oneof(fc.constantFrom(0, 1, 2, 3, 12, 21, 22, 46, 63, 64, 192, 255), fc.nat(255));
const overwrites = (within: number) =>
  fc.tuple(fc.noBias(fc.nat(within)), byte).map(
    ([at, value]) =>
      (bytes) =>
        bytes.with(at % bytes.length, value),
  );

test("a changed question is looked up only as a host's name, and its answer is to that question", async () => {
  const edns = { type: "OPT", name: ".", udpPayloadSize: 1232, options: [{ code: 10, data: Buffer.alloc(8) }] };
  const questions = [[], [edns]].map((additionals) => [
    ...encode({ id: 7, type: "query", questions: [{ name: "Docs.example.test", type: "A" }], additionals }),
  ]);
  const changed = mutated(fc.constantFrom(...questions), [overwrites(60), splices(fc.array(byte, { maxLength: 3 }))]);
  const property = fc.property(changed, (bytes) => {
    const asked = [];
    const query = Buffer.from(bytes);
    const reply = answerQuery(query, (name) => asked.push(name) && "198.18.0.1");
    expect(asked.filter((name) => !/^[\w-]+(\.[\w-]+)*$/.test(name))).toEqual([]);
    if (!reply || asked.length === 0) return;
    const { id, answers } = decode(reply);
    expect([id, ...answers.map(({ name }) => name.toLowerCase())]).toEqual([
      query.readUInt16BE(),
      ...answers.map(() => asked[0]),
    ]);
  });
  await fc.assert(property, { seed: 1, numRuns: 300 });
});

/** The name that OpenSSL's server finds in these bytes, if it gets that far. */
function nameHeardIn(bytes: Buffer): Promise<string | undefined> {
  const wire = new Duplex({ read() {}, write: (_chunk, _encoding, done) => done() });
  return new Promise<string | undefined>((resolve) => {
    createServer({ SNICallback: resolve }).emit("connection", wire);
    // Node reports the name in the turn after it has read it.
    for (const event of ["end", "close"]) wire.on(event, () => setImmediate(resolve, undefined));
    wire.push(bytes);
    wire.push(null);
  }).finally(() => wire.destroy());
}

test("promise 2: a changed hello that is let through names no server but those that Purser saw", async () => {
  const hello = await new Promise<Buffer>((write) => {
    connect({ socket: new Duplex({ read() {}, write }), servername: "docs.example.test", ecdhCurve: "X25519" });
  });
  expect(await nameHeardIn(hello)).toBe("docs.example.test");
  const inRecords = fc.integer({ min: 1, max: 200 }).map((size) => (bytes) => {
    const record = (part) => [...bytes.slice(0, 3), part.length >> 8, part.length & 255, ...part];
    return [...record(bytes.slice(5, 5 + size)), ...record(bytes.slice(5 + size))];
  });
  const changed = mutated(fc.constant([...hello]), [overwrites(12), overwrites(hello.length), inRecords]);
  const property = fc.asyncProperty(changed, async (sent) => {
    const opening = readOpening(Buffer.from(sent));
    if (opening.kind === "malformed" || opening.kind === "incomplete") return;
    const heard = await nameHeardIn(Buffer.from(sent));
    if (heard) expect(opening.serverNames?.map(asAscii)).toContain(asAscii(heard.toLowerCase().replace(/\.$/, "")));
  });
  await fc.assert(property, { seed: 1, numRuns: 60 });
});

/** The two decode other bytes differently, and no granted host has one. */
const asAscii = (name: string) => name.replace(/[^ -~]+/g, "?");
