import { execFileSync } from "node:child_process";
import { mkdtempSync, readFileSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { shellQuote } from "../platform/text.ts";
import { writeSmallFiles } from "../workspace/files.ts";
import { Bench } from "./bench.ts";
import { openClone } from "./clone.ts";
import { sortCommits } from "./commits.ts";

/** Each of `shared`, `layer` and `trunk` is a list of commits, each given by the files that it writes. */
function restacking({ shared, layer, trunk }) {
  const cwd = realpathSync(mkdtempSync(join(tmpdir(), "purser-bench-")));
  onTestFinished(() => rmSync(cwd, { recursive: true }));
  const env = { PATH: process.env.PATH, HOME: cwd };
  const sh = (script, at = cwd) => execFileSync("sh", ["-ec", script], { cwd: at, env, encoding: "utf8" }).trim();
  const commit = (commits) => {
    for (const files of commits) {
      writeSmallFiles(cwd, files);
      sh(`git add ${Object.keys(files).map(shellQuote).join(" ")} && git commit -qm Edit`);
    }
    return sh("git rev-parse HEAD");
  };
  sh("git init -qb main && git config user.name developer && git config user.email developer@example.com");
  const [fork, head] = [commit(shared), commit(layer)];
  sh(`git checkout -qf ${fork}`);
  const descent = { number: 1, head, onto: commit(trunk), lower: [] };
  async function restack() {
    const bench = await Bench.open(await openClone({ cwd, env }), false);
    const { kept } = await sortCommits(descent, bench.history);
    // As for a layer below, on another base.
    await bench.rebase({ ...descent, number: 0, onto: fork, commits: kept.slice(-1) });
    return bench.rebase({ ...descent, commits: kept }).finally(() => bench.close());
  }
  return { restack, sh, parked: join(cwd, ".git/purser/conflict-1") };
}

const lines = (first, last) => `${first}\n2\n3\n4\n${last}\n`;

test.each([
  ["no", {}],
  ["long-standing", { shared: true }],
  ["the trunk's", { trunk: true }],
  ["an earlier commit's", { layer: true }],
])("edits in a folder are merged by %s attributes there", async (_whose, has) => {
  const [file, attributes] = ["deep/[é] */lock", { "deep/[é] */.gitattributes": "lock -merge\n" }];
  const { restack, sh } = restacking({
    shared: [{ [file]: lines(1, 5), "aside/kept": "kept\n", ...(has.shared && attributes) }],
    layer: [...(has.layer ? [attributes] : []), { [file]: lines("layer", 5) }],
    trunk: [{ [file]: lines(1, "trunk"), ...(has.trunk && attributes) }],
  });
  if (Object.keys(has).length > 0)
    return expect(restack()).rejects.toMatchObject({ problem: { code: "restack-conflict" } });
  const result = await restack();
  expect(sh(`git show '${result}:${file}' ${result}:aside/kept`)).toBe(`${lines("layer", "trunk")}kept`);
});

test("a file that was committed with other line endings than its attributes ask for is no obstacle, and stays so", async () => {
  const { restack, sh, parked } = restacking({
    shared: [{ "build.bat": "one\r\ntwo\r\n", "deep/story": "start\n" }, { ".gitattributes": "*.bat text eol=crlf\n" }],
    layer: [{ "deep/story": "layer\n" }],
    trunk: [{ "deep/story": "trunk\n" }],
  });
  await expect(restack()).rejects.toMatchObject({ problem: { code: "restack-conflict" } });
  expect(readFileSync(join(parked, "deep/story"), "utf8")).toContain("<<<<<<<");
  sh("echo both > deep/story && git add -u && GIT_EDITOR=true git rebase --continue 2>&1", parked);
  expect(sh(`git diff-tree -r --name-only HEAD ${await restack()}`)).toBe("deep/story");
});
