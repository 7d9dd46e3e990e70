import { describe, expect, test } from "vitest";
import { includedBy as follow } from "../../src/providers/gitlab/ci-syntax.ts";
import { session } from "./session-harness.ts";

const FILES = [
  "a.yml",
  "ci/a.yml",
  "ci/b.yaml",
  "ci/run.sh",
  "ci/deep/a.yml",
  "apps/web/ci.yml",
  "apps/web/compose.yml",
  "templates/lint.yml",
];
const EVERY_YAML = FILES.filter((path) => path !== "ci/run.sh");

async function includedBy(root: string, others = {}) {
  const texts = Object.entries({ ".gitlab-ci.yml": root, ...others });
  const found = await follow(".gitlab-ci.yml", async (files) =>
    texts.filter(([path]) => files.has(path)).map(([path, text]) => ({ path, text })),
  );
  const foldersOf = (path: string) => [...path.matchAll(/\//g)].map(({ index }) => path.slice(0, index));
  return FILES.filter((path) => found.has(path) && foldersOf(path).every(found.reaches));
}

describe("what a pipeline includes", () => {
  test.each([
    ["test: {script: [lint a.yml], rules: [changes: [a.yml]]}", []],
    ["include: /ci/a.yml", ["ci/a.yml"]],
    ["\ufeffinclude:\r\n  - ./a.yml\r\n  - local: ci//b.yaml\r\n", ["a.yml", "ci/b.yaml"]],
    ["include: [{local: ci/a.yml, rules: [exists: [a.yml]]}, {template: a.yml}, 'https://x.test/$A']", ["ci/a.yml"]],
    ["include: ci/*", ["ci/a.yml", "ci/b.yaml"]],
    ["include: ci/**.yml", ["ci/a.yml", "ci/deep/a.yml"]],
    ["include: apps/*/ci.yml", ["apps/web/ci.yml"]],
    ["include: '**/a.yml'", ["a.yml", "ci/a.yml", "ci/deep/a.yml"]],
    ["include: apps/$APP/ci.yml", ["apps/web/ci.yml"]],
    ["spec: {}\n---\ninclude: apps/$[[ inputs.app ]]/ci.yml", ["apps/web/ci.yml"]],
    ["child: {trigger: {include: [local: ci/a.yml]}}", ["ci/a.yml"]],
    [".a: &a {local: a.yml}\n.b: &b [*b, {<<: *a}]\ninclude: *b", ["a.yml"]],
    ["include: {project: $CI_PROJECT_PATH, ref: $REF, file: [a.yml]}", ["a.yml"]],
    ["include: [component: $CI_SERVER_FQDN/$CI_PROJECT_PATH/lint@$CI_COMMIT_SHA]", ["templates/lint.yml"]],
    ["include: $FILE", EVERY_YAML],
    ["child: {trigger: {include: !reference [.files, list]}}", EVERY_YAML],
    ["include: [a.yml", EVERY_YAML],
  ])("%j", async (root, files) => {
    expect(await includedBy(root)).toEqual(files);
  });

  test("is followed through other files, and round a circle only once", async () => {
    const others = { "ci/b.yaml": "include: [a.yml]", "a.yml": "include: [ci/b.yaml, apps/web/ci.yml]" };
    expect(await includedBy("include: ci/*.yaml", others)).toEqual(["a.yml", "ci/b.yaml", "apps/web/ci.yml"]);
  });

  test("is every YAML file when the definition is too long to parse", async () => {
    expect(await includedBy("#include".repeat(2 ** 17 + 1))).toEqual(EVERY_YAML);
  });
});

describe("a commit through the API", () => {
  const raw = (path: string, branch: string) =>
    `projects/1/repository/files/${encodeURIComponent(path)}/raw?ref=refs%2Fheads%2F${branch}`;

  test.each([
    ["build/main.yml", true],
    ["./build//fix.yml", true],
    ["build/nested.yml", true],
    ["build/compose.yml", false],
  ])("to %s changes CI: %s", async (file_path, changes) => {
    const { forge, meaning } = session();
    forge[raw("ci/main.yml", "main")] = "include: build/main.yml";
    forge[raw("ci/main.yml", "fix")] = "include: build/fix.yml";
    forge[raw("build/fix.yml", "fix")] = "include: build/nested.yml";
    const body = { branch: "fix", actions: [{ action: "update", file_path }] };
    expect(await meaning("POST repository/commits", body)).toBe(
      `push update refs/heads/fix${changes ? ", change-ci" : ""}`,
    );
  });

  test.each(["./build/main.yml", "build/main.yml@acme/sub/app", "build/main.yml@Acme/Sub/App:main"])(
    "changes CI in the file that the setting %s names",
    async (setting) => {
      const { forge, meaning } = session();
      forge["projects/1"].ci_config_path = setting;
      expect(await meaning("PUT repository/files/build%2Fmain.yml", { branch: "fix" })).toMatch(/change-ci$/);
    },
  );
});
