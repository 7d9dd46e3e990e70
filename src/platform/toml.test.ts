import * as fc from "fast-check";
import { expect, test } from "vitest";
import { z } from "zod";
import { Failure } from "./failure.ts";
import { parseSettingsFile, parseSettingsTable } from "./toml.ts";

const profile = z.strictObject({
  allow: z.array(z.string()).optional(),
  mode: z.string().optional(),
  quiet: z.boolean().optional(),
});
const schema = profile.extend({
  profiles: z.record(z.string().regex(/^[a-z]+$/, "must be letters"), profile).optional(),
});
const parse = (content: string | Buffer) => parseSettingsFile("purser.toml", Buffer.from(content), schema);

test.each(['mode = "é"\n', '\ufeffmode = "é"\r\n', '# Note\r\n\r\n\tmode="é"  '])("%j is read", (text) => {
  expect(parse(text)).toEqual({ mode: "é" });
});

test.each([
  ['mode = "a"\nalow = []', "line 2: alow: no such setting"],
  ["\ufeff# Note\r\n\r\nmode = 1\r\n", "line 3: mode: "],
  ['allow = [\n  "a",\n  2,\n]', "line 3: allow: "],
  ['[profiles.a]\nmode = "a"\n[profiles.b]\n\nmode = 1', "line 5: profiles.b.mode: "],
  ["\nprofiles = { a = { nope = 1 } }", "line 2: profiles.a.nope: no such setting"],
  ["\n[profile.a]", "line 2: profile: no such setting"],
  ["\n[profiles.a1]", "line 2: profiles.a1: must be letters"],
  ['mode = "a"\nmode = "b"', "line 2: mode: "],
  ["\nmode: review", "line 2: mode: "],
  ['\nmode = "open\n', "line 2: mode: "],
  ["\nmode = “review”", "line 2: mode: "],
  [Buffer.from('\ufeffmode = "a"', "utf16le"), "line 1: this is not UTF-8"],
  [Buffer.from('\nmode = "é"', "latin1"), "line 2: this is not UTF-8"],
])("%j is refused by line and key", (content, said) => {
  expect(() => parse(content)).toThrow(`purser.toml, ${said}`);
});

test.each([
  ["Allow = []", "Did you mean allow?"],
  ["[profiles.a]\nmdoe = 1", "Did you mean mode?"],
  ['quiet = "true"', "without quotes"],
  ["quiet = True", "in lower case"],
  ["mode = “review”", "curly quotes"],
  ['mode\u00a0= "a"', "non-breaking"],
  ['mode = "C:\\Users"', "single quotes"],
  ["```toml", "backticks"],
  ["[allow]", "double brackets"],
  ["[profiles.a]\nprofiles = {}", "above the first table"],
  ["[profiles.do]\n[profiles.Do]", "Spell it one way"],
])("the fix for %j says %s", (text, fix) => {
  const problem = expect.objectContaining({ fix: expect.stringContaining(fix) });
  expect(() => parse(text)).toThrow(expect.objectContaining({ problem }));
});

const gateIn = (text: string) =>
  parseSettingsTable("purser.toml", Buffer.from(text), "gate", z.strictObject({ strict: z.boolean().default(false) }));

test.each([
  ["[Gate]\nstrict = true", "Gate: the table is called [gate]"],
  ["[gates]\nstrict = true", "gates: the table is called [gate]"],
  ["strict = true\n[gate]", "strict: belongs under [gate]"],
])("promise 6: %j does not leave the defaults in force", (text, said) => {
  expect(() => gateIn(text)).toThrow(`line 1: ${said}`);
});

test("a table is read whatever is wrong with the others", () => {
  expect(gateIn("alow = 1\n[gate]\nstrict = true\n[review]\nnope = 1")).toEqual({ strict: true });
});

test("a comment in another encoding does no harm", () => {
  expect(parse(Buffer.from('# é\nmode = "a"', "latin1"))).toEqual({ mode: "a" });
});

test("a line that cannot be parsed is not quoted back, since it could hold a secret", () => {
  expect(() => parse("token = hunter2")).toThrow(/^(?!.*hunter2).*line 1: token/);
});

test.each([
  "__proto__.planted = 1",
  "[profiles.__proto__]\nplanted = 1",
  '[["\\u005f_proto__".planted]]',
  "allow = [{ constructor.prototype.planted = 1 }]",
])("promise 7: %j does not reach Object's prototype", (text) => {
  expect(() => parse(text)).toThrow(/line 1: .*no such setting/);
  expect({}).not.toHaveProperty("planted");
});

test("any text is either read or explained", async () => {
  const piece = fc.constantFrom(..."[]{}=.,\"'#\\\n\r 1".split(""), "mode", "allow", "profiles", "1979-05-27", "\x1b");
  const property = fc.property(fc.array(piece, { maxLength: 20 }), (pieces) => {
    try {
      parse(pieces.join(""));
    } catch (error) {
      expect(error).toBeInstanceOf(Failure);
      expect((error as Failure).message).toMatch(/^purser\.toml, line \d+: \P{Cc}+$/u);
    }
  });
  await fc.assert(property, { seed: 1, numRuns: 2000 });
});

test.each([
  ["larger than 256 KB", "# A note.\n".repeat(30_000)],
  ["nested more than 32 deep", `allow = ${"[".repeat(40)}${"]".repeat(40)}`],
  ["nested more than 32 deep", `allow = ${"[".repeat(20_000)}${"]".repeat(20_000)}`],
  ["nested more than 32 deep", `[${"a.".repeat(40)}b]`],
])("a file that is %s is refused", (limit, text) => {
  expect(() => parse(text)).toThrow(limit);
});
