import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { FORGE_MANIFESTS } from "../src/providers/manifests.ts";
import { createProvider } from "../src/providers/registry.ts";

const yes = (held: unknown) => (held ? "yes" : "no");

const having =
  (what: string) =>
  ({ forge }) =>
    yes(!forge.capabilities.lacks?.includes(what));

/** Each row of the table, and where a provider declares it. */
const ROWS = {
  "sign-in with a short code": ({ provider }) => yes(provider.deviceFlow),
  "your own App": ({ provider }) => yes(provider.apps),
  "a token is for": ({ manifest }) => `one ${manifest.tenants?.called ?? "host"}`,
  "a change is written": ({ forge }) => `\`${forge.capabilities.changeSign ?? "#"}7\``,
  "issues belong to": ({ forge }) => `the ${forge.capabilities.issuesBelongTo ?? "repository"}`,
  "merge queues or trains": ({ forge }) => yes(forge.capabilities.mergeQueues),
  "the forge's own stacks": ({ forge }) => yes(forge.capabilities.nativeStacks),
  "suggestions in a review": ({ forge }) => yes(forge.commentStyle.suggestionInfo),
  "replying in a thread": ({ forge }) => yes(forge.replyToThread),
  "resolving a thread": ({ forge }) => yes(forge.resolveThread),
  "who resolved a thread": having("thread-resolvers"),
  "a check's log": ({ forge }) => yes(forge.checkLog),
  "running a check again": ({ forge }) => yes(forge.rerunCheck),
  "the gate as a status": ({ forge }) => yes(forge.setStatus),
  "assignees on a change": having("change-assignees"),
  "several assignees": having("several-assignees"),
  "a renamed repository's old name": having("former-names"),
  "hooks and polling": ({ provider }) => yes(provider.events),
  "members sign in with OAuth": ({ provider }) => yes(provider.people?.("tenant").oauth),
};

const unused = () => Promise.reject(new Error("declaring takes no call"));

test("the table of forges says what each provider declares", () => {
  const forges = FORGE_MANIFESTS.flatMap((manifest) => {
    const provider = createProvider({ connection: { id: "forge.test", provider: manifest.id, basePath: "" } });
    return provider.forge ? [{ manifest, provider, forge: provider.forge(unused) }] : [];
  });
  const declared = [
    ["", ...forges.map(({ manifest }) => manifest.title)],
    ...Object.entries(ROWS).map(([name, cell]) => [name, ...forges.map(cell)]),
  ];
  const [, table] = readFileSync("docs/providers.md", "utf8").split("## What differs");
  const written = table
    .split("\n## ")[0]
    .split("\n")
    .filter((line) => /^\| [^-]/.test(line))
    .map((line) =>
      line
        .split("|")
        .slice(1, -1)
        .map((cell) => cell.trim()),
    );
  expect(written, declared.map((row) => `| ${row.join(" | ")} |`).join("\n")).toEqual(declared);
});
