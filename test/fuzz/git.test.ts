// Git itself is the judge of what Purser reads from it, and of how it reads what Purser lets through.
import { spawnSync } from "node:child_process";
import { hash } from "node:crypto";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pipeline } from "node:stream/promises";
import * as fc from "fast-check";
import { afterAll, expect, test } from "vitest";
import { deltaBases } from "../../src/git/pack-bases.ts";
import { FLUSH, packet } from "../../src/git/pkt-line.ts";
import { parsePush } from "../../src/git/receive-pack.ts";
import { parseRemoteUrl } from "../../src/git/remote-url.ts";
import { fetchRequest, packIn, parseAdvertisement } from "../../src/git/upload-pack.ts";
import { Failure } from "../../src/platform/failure.ts";
import { readDiff } from "../../src/review/diff.ts";
import { cuts, inPieces, mutated, splices, textSplices } from "./mutations.ts";

const cwd = mkdtempSync(join(tmpdir(), "purser-fuzz-"));
afterAll(() => rmSync(cwd, { recursive: true }));
const OFFLINE = { GIT_SSH_COMMAND: "false", GIT_PROXY_COMMAND: "false" };
const git = (args: string[], input?: string | Buffer) =>
  spawnSync("git", args, { cwd, input, env: { PATH: process.env.PATH, HOME: cwd, ...OFFLINE } }).stdout;
const ZERO = "0".repeat(40);

/** One commit for each set of files, the first being the parent of the second. */
function commits(ref: string, ...trees: [path: string, content: string][][]): string[] {
  const data = (text) => `data ${Buffer.byteLength(text)}\n${text}\n`;
  const quoted = (path) =>
    `"${[...Buffer.from(path)].map((byte) => `\\${byte.toString(8).padStart(3, "0")}`).join("")}"`;
  const script = trees.map((files, at) => {
    const entries = files.map(([path, content]) => `M 100644 inline ${quoted(path)}\n${data(content)}`).join("");
    return `commit ${ref}\nmark :${at + 1}\ncommitter A <a@a.test> 0 +0000\n${data("")}deleteall\n${entries}\nget-mark :${at + 1}\n`;
  });
  return String(git(["fast-import", "--quiet", "--force"], script.join("")))
    .trim()
    .split("\n");
}

git(["init", "--bare", "-qb", "main"]);
git(["config", "receive.advertisePushOptions", "true"]);
const [TIP] = commits("refs/heads/main", [["a", "a\n"]]);

function unlessRefused<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch (error) {
    if (!(error instanceof Failure)) throw error;
  }
}

test("promise 6: git finds no command or option in a push that Purser did not", async () => {
  const hook =
    "#!/bin/sh\n{ sed 's/^/command /'; env | sed -n 's/^GIT_PUSH_OPTION_[0-9]*=/option /p'; } >seen\nexit 1\n";
  writeFileSync(join(cwd, "hooks/pre-receive"), hook, { mode: 0o755 });
  const pack = git(["pack-objects", "--stdout", "-q"], "");
  const [first, second] = ["a", "b"].map((name) => `${ZERO} ${TIP} refs/heads/${name}`);
  const lines = [
    second,
    `${first}\0 push-options`,
    `shallow ${TIP}`,
    `shallow ${TIP} x`,
    "push-cert",
    "skip",
    "",
    "\n",
  ];
  const inLine = textSplices("", "\0", "\n", " ", "\t", "=", "A", "push-options", "\0push-options", `\n${second}`);
  const pushes = mutated(
    fc.constantFrom([`${first}\0 report-status`, second, ""], [`${first}\0report-status push-options`, "", "skip", ""]),
    [
      splices(fc.subarray(lines, { maxLength: 1 })),
      fc.tuple(fc.nat(2), inLine).map(
        ([at, change]) =>
          (all) =>
            all.map((line, n) => (n === at ? change(line) : line)),
      ),
    ],
  );
  let compared = 0;
  const property = fc.property(pushes, (sent) => {
    const bytes = Buffer.concat([...sent.map((line) => (line ? packet(line) : FLUSH)), pack]);
    const push = unlessRefused(() => parsePush(bytes));
    if (!push?.commands.length) return;
    writeFileSync(join(cwd, "seen"), "");
    git(["receive-pack", "--stateless-rpc", "."], bytes);
    const seen = readFileSync(join(cwd, "seen"), "utf8").split("\n").filter(Boolean);
    const judged = push.commands.map(({ oldTip, newTip, ref }) => `command ${oldTip} ${newTip} ${ref}`);
    expect(judged).toEqual(expect.arrayContaining(seen.filter((line) => line.startsWith("command "))));
    expect(push.options.length).toBeGreaterThanOrEqual(seen.filter((line) => line.startsWith("option ")).length);
    if (seen.length > 0) compared++;
  });
  await fc.assert(property, { seed: 1, numRuns: 40 });
  expect(compared).toBeGreaterThan(5);
});

test("a fetch gives git's pack however the reply is cut, and a damaged reply only ever a refusal", async () => {
  const advertised = git(["upload-pack", "--stateless-rpc", "--advertise-refs", "."]);
  const abilities = parseAdvertisement(advertised);
  expect(abilities.refs.tips.get(abilities.refs.head)).toBe(TIP);
  const reply = git(["upload-pack", "--stateless-rpc", "."], fetchRequest(abilities, { wants: [TIP] }));
  const packOf = async (pieces) => Buffer.concat(await Array.fromAsync(packIn(pieces)));
  const pack = await packOf([reply]);
  expect(String(git(["index-pack", "--stdin"], pack))).toMatch(/^pack\t/);

  const damage = splices(fc.array(fc.constantFrom(0, 1, 3, 10, 32, 48, 49, 52, 102, 255), { maxLength: 4 }));
  const property = fc.asyncProperty(cuts, damage, async (at, damaged) => {
    expect((await packOf(inPieces(reply, at))).equals(pack)).toBe(true);
    unlessRefused(() => parseAdvertisement(Buffer.from(damaged(advertised))));
    await packOf(inPieces(Buffer.from(damaged(reply)), at)).catch((error) => expect(error).toBeInstanceOf(Failure));
  });
  await fc.assert(property, { seed: 1 });
});

test("the bases of a thin pack are found, wherever its objects end", async () => {
  const sizes = fc.array(fc.oneof(fc.integer({ min: 5, max: 50 }), fc.integer({ min: 380, max: 900 })), {
    maxLength: 3,
  });
  const property = fc.asyncProperty(sizes, fc.nat(200), async (counts, start) => {
    const noise = (name, count) => Array.from({ length: count }, (_, line) => hash("sha256", name + line)).join("\n");
    const old = [["old", noise("old", 50)]];
    const added = counts.map((count, at) => [`new${at}`, noise(`${at} ${start} `, count)]);
    const [base, head] = commits("refs/heads/thin", old, [...added, ["old", `${old[0][1]}!`]]);
    const pack = git(["pack-objects", "--stdout", "-q", "--thin", "--revs"], `${head}\n^${base}\n`);
    writeFileSync(join(cwd, "thin"), Buffer.concat([Buffer.alloc(start), pack]));
    const found = await deltaBases(join(cwd, "thin"), start, 20, new AbortController().signal);
    expect(found).toEqual([String(git(["rev-parse", `${base}:old`])).trim()]);
  });
  await fc.assert(property, { seed: 1, numRuns: 5 });
});

test("a remote's address names the host that git would go to", async () => {
  const urls = mutated(
    fc.constantFrom("https://me@a.test/b/c.git", "ssh://git@a.test:22/b/c", "git@a.test:b/c", "git://a.test/b/c"),
    [textSplices("", ..."@ : / # ? \\ [ ] %40 %2f b.test b.test@ b.test#@ b.test?@ b.test: [b.test]".split(" "))],
  );
  let compared = 0;
  const property = fc.property(urls, (url) => {
    const remote = parseRemoteUrl(url);
    if (!remote) return;
    // It only prints how it reads the address. For HTTP git leaves that to curl, which keeps to the standard.
    const authority = remote.transport.startsWith("http")
      ? URL.parse(url.replaceAll("\\", "%5C"))?.host
      : /(?:userandhost|hostandport)=(.*)/.exec(String(git(["fetch-pack", "--diag-url", url])))?.[1];
    if (!authority) return;
    compared++;
    expect(URL.parse(`https://${authority.replace(/^.*@|\.?(:\d*)?$/g, "")}`)?.hostname).toBe(remote.host);
  });
  await fc.assert(property, {
    seed: 1,
    numRuns: 60,
    examples: [["https://b.test#@a.test/b/c"], ["ssh://b.test%2f@a.test/b/c"]],
  });
  expect(compared).toBeGreaterThan(20);
});

test("a diff's hunks turn each old file into the new one, whatever the files are called or hold", async () => {
  const names = fc.string({
    unit: fc.constantFrom(...'ab "\\\n\r\té☃-', " b", "\u2028", "\x7f"),
    minLength: 1,
    maxLength: 4,
  });
  const line = fc.constantFrom(
    ...[
      "a",
      "b",
      "",
      " ",
      "é",
      "a\rb",
      "a\u2028b",
      "+",
      "-",
      "--- a/a",
      "+++ b/a",
      "@@ -1 +1 @@",
      "diff --git a/a b/a",
    ],
    ...[
      "\\ No newline at end of file",
      "Binary files a/a and b/a differ",
      "long enough to be found again when it moves",
    ],
  );
  const content = fc.tuple(fc.array(line), fc.constantFrom("", "\n")).map(([lines, end]) => lines.join("\n") + end);
  const maybe = fc.option(content, { freq: 3 });
  const files = fc.uniqueArray(fc.tuple(names, maybe, maybe), { selector: ([name]) => name, maxLength: 8 });
  const linesOf = (text = "") => (text === "" ? [] : text.replace(/\n$/, "").split("\n"));

  const property = fc.asyncProperty(files, cuts, async (all, at) => {
    const sides = [1, 2].map((side) => all.flatMap((file) => (file[side] === null ? [] : [[file[0], file[side]]])));
    const [before, after] = sides.map((side) => new Map(side.map(([name, text]) => [name, linesOf(text)])));
    const [base, head] = commits("refs/heads/diff", ...sides);
    const diff = await readDiff((args, output) => pipeline(inPieces(git(args), at), output), base, head);
    const patched = new Map(before);
    for (const { oldPath } of diff.files) patched.delete(oldPath);
    for (const { oldPath, newPath, hunks } of diff.files.filter(({ status }) => status !== "deleted")) {
      const changed = hunks.flatMap(({ lines }) => lines);
      const removed = changed.flatMap(({ kind, oldLine }) => (kind === "removed" ? [oldLine] : []));
      const lines = (before.get(oldPath) ?? []).filter((_, index) => !removed.includes(index + 1));
      for (const { kind, newLine, text } of changed) if (kind === "added") lines.splice(newLine - 1, 0, text);
      patched.set(newPath, lines);
    }
    expect(patched).toEqual(after);
  });
  await fc.assert(property, { seed: 1, numRuns: 15 });
});
