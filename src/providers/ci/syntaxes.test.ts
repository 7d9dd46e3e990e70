import { describe, expect, test } from "vitest";
import { templatesOf } from "../azure-devops/template-syntax.ts";
import { usedBy } from "./actions-syntax.ts";

const readerOf = (texts) => async (files) =>
  Object.entries(texts).flatMap(([path, text]) => (files.has(path) ? { path, text } : []));

describe("what a workflow uses", () => {
  const FILES = ["action.yml", "ci/set/action.yaml", "ci/set/index.js", "ci/deep/action.yml", "ci/all.yml"];
  const others = { "ci/deep/action.yml": "runs: {steps: [uses: ./ci/set]}" };

  test.each([
    ["steps: [uses: actions/checkout@v4, uses: 'docker://ci/set', run: ./ci/all.yml]", []],
    ["steps: [uses: ./ci/set/]", ["ci/set/action.yaml"]],
    ["steps: [uses: $/ci/set]", ["ci/set/action.yaml"]],
    ["steps: [uses: ./]", ["action.yml"]],
    ["steps: [uses: ./ci/deep]", ["ci/set/action.yaml", "ci/deep/action.yml"]],
    ["job: {uses: ./ci/all.yml}", ["ci/all.yml"]],
    ["steps: [uses: Acme/App/ci/set@main, uses: acme/apple@v1]", ["ci/set/action.yaml"]],
    ["steps: [{with: {path: src}}, uses: ./src/ci/set]", ["ci/set/action.yaml"]],
    ["a: &a ./ci/set\nsteps: [uses: *a]", ["ci/set/action.yaml"]],
    ["steps: [uses: ./ci/set", FILES.filter((path) => !path.endsWith(".js"))],
  ])("%j", async (text, files) => {
    const read = readerOf({ ".github/workflows/ci.yml": text, ...others });
    expect(FILES.filter((await usedBy([".github/workflows"], "acme/app", read)).has)).toEqual(files);
  });
});

describe("an Azure pipeline's templates", () => {
  const FILES = ["a.yml", "ci/a.yml", "ci/jobs/a.yml", "ci/jobs/b.yml", "ci/run.sh"];
  const others = { "ci/jobs/b.yml": "steps: [template: a.yml]" };

  test.each([
    ["steps: [script: lint a.yml]", []],
    ["extends: {template: a.yml}", ["ci/a.yml"]],
    ["steps: [template: /a.yml]", ["a.yml"]],
    ["steps:\r\n- template: ..\\a.yml\r\n", ["a.yml"]],
    ["steps: [template: jobs/b.yml]", ["ci/jobs/a.yml", "ci/jobs/b.yml"]],
    ["steps: [template: a.yml@self]", ["a.yml", "ci/a.yml"]],
    [`steps:\n- \${{ if true }}:\n  - template: jobs/\${{ parameters.job }}.yml`, ["ci/jobs/a.yml", "ci/jobs/b.yml"]],
    [`steps:\n- template: \${{ parameters.file }}`, FILES.slice(0, -1)],
  ])("%j", async (text, files) => {
    const found = await templatesOf(["ci/main.yml"], readerOf({ "ci/main.yml": text, ...others }));
    expect(FILES.filter(found.has)).toEqual(files);
  });
});
