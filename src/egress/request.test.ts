import { posix } from "node:path";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { Failure } from "../platform/failure.ts";
import { readRequest, segmentsOf } from "./request.ts";

const SEEDED = { seed: 4, numRuns: 3000 };

const read = ({ method = "GET", url = "/a", headers = {}, present = false }) =>
  readRequest({ method, url, headers: { host: "forge.test", ...headers } }, { present }, "forge.test");

test("promise 6: a path that is accepted leads to the same place however a server normalises it", async () => {
  const unit = fc.constantFrom(..."/ / a b . .. ; \\ # % %2e %2E %2f %5c %25 %252e %00 %0a %c0%af é".split(" "));
  let accepted = 0;
  const holds = (rest) => {
    const path = `/${rest}`;
    let segments: string[];
    try {
      segments = segmentsOf(path);
    } catch (error) {
      return error instanceof Failure;
    }
    accepted++;
    const judged = `/${segments.join("/")}`;
    expect(judged).not.toMatch(/[\\\p{Cc}]|\/\/|\/\.\.?;|%2e|%2f/iu);
    const readings = [new URL(`https://forge.test${path}`).pathname, posix.normalize(path)].map(decodeURIComponent);
    for (const reading of readings) expect(posix.normalize(reading).replace(/(?<=.)\/$/, "")).toBe(judged);
  };
  await fc.assert(fc.property(fc.string({ unit, maxLength: 6 }), holds), SEEDED);
  expect(accepted).toBeGreaterThan(300);
});

test("ordinary names come back as they were, whatever needed encoding", async () => {
  const name = fc.stringMatching(/^[\w é#?+@-][\w é#?+@.;-]*$/);
  const holds = (names) => void expect(segmentsOf(`/${names.map(encodeURIComponent).join("/")}`)).toEqual(names);
  await fc.assert(fc.property(fc.array(name), holds), { ...SEEDED, numRuns: 300 });
});

test.each([
  ["another host", { headers: { host: "other.test" } }],
  ["another port", { headers: { host: "forge.test:8443" } }],
  ["no host", { headers: { host: undefined } }],
  ["an absolute target", { url: "https://other.test/a" }],
  ["an unusual method", { method: "TRACE" }],
  ["a method in a header", { headers: { "x-http-method-override": "DELETE" } }],
  ["a method in the query", { url: "/a?%5Fmethod=DELETE" }],
  ["a path in a header", { headers: { "x-original-url": "/admin" } }],
  ["a semicolon in the query", { url: "/a?b=1;c=2" }],
  ["a second transfer coding", { method: "POST", headers: { "transfer-encoding": "gzip, chunked" } }],
  ["a body on a read", { present: true }],
])("promise 6: a request with %s is refused", (_what, request) => {
  expect(() => read(request)).toThrow("ambiguous");
});

test.each(["FORGE.test", "forge.test:443", "forge.test."])("%s is the host that was connected to", (host) => {
  expect(read({ url: "/a/b%2Fc/?d=e", headers: { host } })).toMatchObject({
    host: "forge.test",
    segments: ["a", "b/c"],
  });
});
