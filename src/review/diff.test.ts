import { execFileSync } from "node:child_process";
import { chmodSync, mkdtempSync, renameSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import * as fc from "fast-check";
import { expect, onTestFinished, test } from "vitest";
import { diffArguments, parseDiff, readDiff } from "./diff.ts";
import { scopeOf } from "./scope.ts";

function repository() {
  const cwd = mkdtempSync(join(tmpdir(), "purser-diff-"));
  onTestFinished(() => rmSync(cwd, { recursive: true }));
  const git = (...args: string[]) =>
    execFileSync("git", args, { cwd, env: { PATH: process.env.PATH, HOME: cwd }, maxBuffer: 1e8, stdio: "pipe" });
  const path = (name: string) => join(cwd, name);
  git("init", "-q");
  const tree = (files: Record<string, string | Buffer> = {}) => {
    for (const [name, content] of Object.entries(files)) writeFileSync(path(name), content);
    git("add", "-A");
    return git("write-tree").toString().trim();
  };
  return { git, path, tree, diff: (base: string, head: string) => parseDiff(git(...diffArguments(base, head))) };
}

test("every kind of change is told apart, under any name", () => {
  const { git, path, tree, diff } = repository();
  const odd = ['a "b\\c', "line\nbreak", "naïve\t☃", "x b", "-dash"];
  const base = tree({
    gone: "1\n",
    old: "a long line that moves\n",
    mode: "2\n",
    link: "3\n",
    "crlf.txt": "a\r\nb\r\n",
  });
  rmSync(path("gone"));
  renameSync(path("old"), path("new name"));
  chmodSync(path("mode"), 0o755);
  rmSync(path("link"));
  symlinkSync("mode", path("link"));
  tree({
    ...Object.fromEntries(odd.map((name, index) => [name, `diff --git a/${index} b/x\n@@ -1 +1 @@`])),
    "crlf.txt": "a\r\nc\r\n",
    empty: "",
    image: Buffer.of(1, 0, 0, 0, 2),
    "wide.sql": Buffer.from("\ufeffDROP TABLE a;\r\nGO\r\n", "utf16le"),
  });
  git("update-index", "--add", "--cacheinfo", `160000,${"1".repeat(40)},inner`);
  const files = Object.fromEntries(
    diff(base, git("write-tree").toString().trim()).files.map((file) => [file.path, file]),
  );
  const texts = (name: string) => files[name].hunks.flatMap(({ lines }) => lines.map(({ text }) => text));

  expect(files).toMatchObject({
    gone: { status: "deleted", oldPath: "gone" },
    "new name": { status: "renamed", oldPath: "old", hunks: [] },
    mode: { status: "modified", oldMode: "100644", newMode: "100755", hunks: [] },
    empty: { status: "added", hunks: [] },
    image: { binary: true, hunks: [] },
    inner: { submodule: true },
  });
  expect(texts("link")).toEqual(["3", "mode"]);
  expect(texts("wide.sql").slice(0, 2)).toEqual(["DROP TABLE a;", "GO"]);
  expect(odd.map(texts)).toEqual(odd.map((_, index) => [`diff --git a/${index} b/x`, "@@ -1 +1 @@"]));
  expect(files["crlf.txt"].hunks[0].lines).toEqual([
    { kind: "context", text: "a", oldLine: 1, newLine: 1 },
    { kind: "removed", text: "b", oldLine: 2 },
    { kind: "added", text: "c", newLine: 2 },
  ]);
});

test("hunks are those that git prints by default, however its output is cut into chunks", async () => {
  const { git, tree } = repository();
  const edit = fc.array(fc.constantFrom(..."k".repeat(12), "drop", "replace"), { maxLength: 120, size: "max" });
  const property = fc.asyncProperty(edit, fc.integer({ min: 1, max: 40 }), async (edits, size) => {
    const line = (index: number) => `${index % 9 ? " " : ""}line ${index}\n`;
    const base = tree({ a: edits.map((_, index) => line(index)).join(""), b: "1" });
    const head = tree({
      a: edits.map((how, index) => ({ k: line(index), drop: "", replace: `new ${index}\n` })[how]).join(""),
      b: "2",
    });
    const { files } = await readDiff(
      async (args, output) => {
        const bytes = git(...args);
        for (let at = 0; at < bytes.length; at += size) output.write(bytes.subarray(at, at + size));
        await new Promise((resolve) => output.end(resolve));
      },
      base,
      head,
    );
    const range = (start: number, count: number) => (count === 1 ? start : `${start},${count}`);
    const headers = files
      .flatMap(({ hunks }) => hunks)
      .map((hunk) =>
        `@@ -${range(hunk.oldStart, hunk.oldCount)} +${range(hunk.newStart, hunk.newCount)} @@ ${hunk.heading}`.trim(),
      );
    expect(headers).toEqual(git("diff", base, head).toString().match(/^@@.*/gm));
  });
  await fc.assert(property, { seed: 7, numRuns: 25 });
});

test("output that is cut short is refused", () => {
  const { git, tree } = repository();
  const output = git(...diffArguments(tree(), tree({ a: "1\n2\n" })));
  for (const length of [20, -3, -1]) expect(() => parseDiff(output.subarray(0, length))).toThrow("cut short");
});

test("probes see the loop and the comment that open above a hunk", () => {
  const { tree, diff } = repository();
  const filler = "        count += 1\n".repeat(10);
  const files = (extra: (line: string) => string) => ({
    "a.py": `def run(ids):\n    for id in ids:\n${filler}${extra("        requests.get(id)\n")}${filler}`,
    "b.c": `/*\n${filler}${extra("system(command);\n")}${filler}*/\n`,
  });
  const { probes } = scopeOf(diff(tree(files(() => "")), tree(files((line) => line))));
  expect(probes).toMatchObject([{ id: "hot-path", places: [{ path: "a.py", line: 13, side: "new" }] }]);
});

test("a file past the limit is listed, and a comment excuses only what fires nothing", () => {
  const { tree, diff } = repository();
  const mark = "// Code generated by a tool. DO NOT EDIT.\n";
  const base = tree({ "old.go": "package a\n" });
  const head = tree({
    "huge.txt": "a".repeat(17 * 1024 * 1024),
    "old.go": `${mark}package a\n`,
    "plain.go": `${mark}package b\n`,
    "sly.go": `${mark}exec.Command("sh", "-c", script)\n`,
  });
  expect(scopeOf(diff(base, head))).toMatchObject({
    read: ["old.go", "sly.go"],
    leftOut: [
      { path: "huge.txt", reason: "too-large" },
      { path: "plain.go", reason: "generated" },
    ],
  });
});

test("a change past a limit is refused before it is parsed", () => {
  const record = ":000000 100644 0 1 A\0a.js\0";
  for (const line of ["+\n", "+\r"])
    expect(() => parseDiff(`${record}\0diff --git a/a.js b/a.js\n${line.repeat(3e6)}`)).toThrow("3,000,000 lines");
  expect(() => parseDiff(record.repeat(1_500_000))).toThrow("32 MB of file names");
});
