import { globSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path/posix";
import { describe, expect, test } from "vitest";
import { parseAst } from "vitest/node";
import { BUILT_IN_CONNECTORS } from "../src/providers/connector/built-in.ts";
import { CHAT_MANIFESTS, FORGE_MANIFESTS } from "../src/providers/manifests.ts";

/** The folders of src/. Each may import those after it. */
const LAYERS =
  `cli server workflows stacks review hosts agents sessions broker egress sandbox workspace identity providers store
  gate routing roles policy git platform`.split(/\s+/);

const REGISTRY = ["providers/registry.ts", "providers/manifests.ts"];
const PROVIDER_IDS = [
  ...[...FORGE_MANIFESTS, ...CHAT_MANIFESTS].map(({ id }) => id),
  ...Object.keys(BUILT_IN_CONNECTORS),
  "connector",
];

/** Ids that are everyday words here too. They count only when compared with something that names a provider. */
const AMBIGUOUS_IDS = ["git", "connector"];

function* nodesOf(value) {
  if (typeof value !== "object" || value === null) return;
  if (value.type) yield value;
  for (const child of Object.values(value)) yield* nodesOf(child);
}

/** `path` is relative to src/, and so are the imports, type-only and dynamic ones included. */
function parse(path: string, text: string) {
  const nodes = [...nodesOf(parseAst(text, { lang: "ts" }, path))];
  const specifiers = nodes.map((node) => node.source?.value).filter((specifier) => specifier?.startsWith("."));
  return { path, text, nodes, imports: specifiers.map((specifier) => join(dirname(path), specifier)) };
}

type Source = ReturnType<typeof parse>;

const layerOf = (path: string) => LAYERS.indexOf(path.split("/")[0]);

function upwardImports({ path, imports }: Source): string[] {
  if (layerOf(path) < 0) return [`${path} is in no known folder`];
  return imports.filter((target) => layerOf(target) < layerOf(path)).map((target) => `${path} imports ${target}`);
}

/** Other folders of src/providers hold code that providers share, which nothing outside may import either. */
function providerImports({ path, imports }: Source): string[] {
  const folderOf = (file: string) => /^providers\/([^/]+)\//.exec(file)?.[1];
  const isClosed = (folder?: string) =>
    folder && folder !== folderOf(path) && (!path.startsWith("providers/") || PROVIDER_IDS.includes(folder));
  if (REGISTRY.includes(path)) return [];
  return imports.filter((target) => isClosed(folderOf(target))).map((target) => `${path} imports ${target}`);
}

/** The pairs of expressions that a node compares. */
function comparedPairs(node) {
  if (node.type === "BinaryExpression" && /^[!=]==?$/.test(node.operator)) {
    return [
      [node.left, node.right],
      [node.right, node.left],
    ];
  }
  if (node.type === "SwitchStatement") return node.cases.map((branch) => [node.discriminant, branch.test]);
  if (node.type === "CallExpression" && node.callee.property?.name === "includes" && node.arguments[0]) {
    return (node.callee.object.elements ?? []).map((element) => [node.arguments[0], element]);
  }
  return [];
}

function providerComparisons({ path, text, nodes }: Source): string[] {
  if (path.startsWith("providers/")) return [];
  return nodes.flatMap(comparedPairs).flatMap(([subject, literal]) => {
    const compared = text.slice(subject.start, subject.end);
    const id = literal?.value;
    const isId = AMBIGUOUS_IDS.includes(id) ? /(provider|\bid)$/i.test(compared) : PROVIDER_IDS.includes(id);
    return isId ? [`${path} compares ${compared} with "${id}"`] : [];
  });
}

const src = join(import.meta.dirname, "../src");
const sources = globSync("**/*.ts", { cwd: src, exclude: ["**/*.test.ts"] }).map((path) =>
  parse(path, readFileSync(join(src, path), "utf8")),
);

describe.each([
  {
    rule: "imports point down the list of folders",
    check: upwardImports,
    broken: [
      ["policy/a.ts", 'import { b } from "../store/b.ts";'],
      ["policy/a.ts", 'import type { B } from "../store/b.ts";'],
      ["policy/a.ts", 'export * from "../store/b.ts";'],
      ["policy/deep/a.ts", 'await import("../../cli/b.ts");'],
      ["policy/a.ts", 'type B = import("../store/b.ts").B;'],
      ["policy/a.ts", 'import "../../test/support/b.ts";'],
      ["utilities/a.ts", ""],
    ],
    kept: [["store/a.ts", 'import "../policy/b.ts"; import "./c.ts"; import "node:fs";']],
  },
  {
    rule: "only the registry imports a provider's folder",
    check: providerImports,
    broken: [
      ["cli/a.ts", 'import "../providers/github/manifest.ts";'],
      ["providers/gitea/a.ts", 'import "../github/b.ts";'],
      ["providers/a.ts", 'import "./github/b.ts";'],
    ],
    kept: [
      ["providers/registry.ts", 'import "./github/index.ts";'],
      ["providers/github/rest/a.ts", 'import "../b.ts"; import "../../smart-http/c.ts";'],
      ["cli/a.ts", 'import "../providers/manifests.ts";'],
    ],
  },
  {
    rule: "nothing outside src/providers compares against a provider's id",
    check: providerComparisons,
    broken: [
      ["cli/a.ts", 'name === "github";'],
      ["cli/a.ts", '"anthropic" !== name;'],
      ["cli/a.ts", 'switch (name) { case "gitea": }'],
      ["cli/a.ts", '["gitea", "other"].includes(name);'],
      ["cli/a.ts", 'connection.provider === "git";'],
    ],
    kept: [
      ["cli/a.ts", 'program === "git";'],
      ["providers/a.ts", 'name === "github";'],
    ],
  },
])("$rule", ({ check, broken, kept }) => {
  test("holds in src/", () => {
    expect(sources.length).toBeGreaterThan(0);
    expect(sources.flatMap(check)).toEqual([]);
  });

  test.each(broken)("is broken by %s: %s", (path, text) => {
    expect(check(parse(path, text))).toHaveLength(1);
  });

  test.each(kept)("is kept by %s: %s", (path, text) => {
    expect(check(parse(path, text))).toEqual([]);
  });
});

test("the dashboard knows no provider", () => {
  const names = [...FORGE_MANIFESTS, ...CHAT_MANIFESTS].flatMap(({ id, title }) => [id, title ?? id]);
  const named = [...names, ...PROVIDER_IDS].filter((name) => !AMBIGUOUS_IDS.includes(name.toLowerCase()));
  const knowing = new RegExp(`\\b(${named.join("|")})\\b|src/providers/`, "i");
  const files = globSync("web/**/*.{ts,tsx,css}");
  expect(files.length).toBeGreaterThan(0);
  expect(files.filter((path) => knowing.test(readFileSync(path, "utf8")))).toEqual([]);
  expect([knowing.test('kind === "gitea"'), knowing.test("git push")]).toEqual([true, false]);
});

test("every property is awaited, since one that is not cannot fail its test", () => {
  const unawaited = (text: string) => /(?<!(?:await|return|=>)\s+)\bfc\.assert\(/.test(text);
  const tests = globSync("{src,test}/**/*.test.ts").filter((path) => path !== "test/structure.test.ts");
  expect(tests.filter((path) => unawaited(readFileSync(path, "utf8")))).toEqual([]);
  expect([unawaited("{\n  fc.assert(p);"), unawaited("{\n  await fc.assert(p);")]).toEqual([true, false]);
});
