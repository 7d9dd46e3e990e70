import { setFlagsFromString } from "node:v8";
import { shortId } from "../../git/object-id.ts";
import { reveal } from "../../platform/reveal.ts";
import { counted } from "../../platform/text.ts";
import { findBase } from "../../review/diff-base.ts";
import { workingDiff } from "../../review/diff-local.ts";
import { type ChangedDependency, type FiredProbe, type Scope, scopeOf } from "../../review/scope.ts";
import { note, report, styled, table } from "../output.ts";

interface Plan extends Scope {
  base: { name: string; commit: string };
}

const MOST_ROWS = 10;

/** `purser review --plan`: what a review of the local work would cover. It asks nothing but git. */
export async function planReview(named: string | undefined, json: boolean | undefined): Promise<undefined> {
  // Nearly all that is parsed lives to the end, so a young generation that grows slowly only copies it over and over.
  setFlagsFromString("--semi-space-growth-factor=32");
  const { git, name, commit } = await findBase(process.cwd(), process.env, named);
  const { diff, repositories } = await workingDiff(commit, git);
  for (const path of repositories)
    note(`${reveal(path)} is a repository of its own, so its files are not in the plan.`);
  return report<Plan>(json, { base: { name, commit }, ...scopeOf(diff) }, describe);
}

function rows(all: string[][]): string[] {
  const more = all.length > MOST_ROWS ? [styled("dim", `and ${all.length - MOST_ROWS} more, which --json lists`)] : [];
  return [...table(all.slice(0, MOST_ROWS).map((row) => row.map(reveal))), ...more].map((line) => `  ${line}`);
}

const section = (heading: string, all: string[][]) =>
  all.length > 0 ? ["", styled("bold", heading), ...rows(all)] : [];

function describeProbe({ id, title, places, checks }: FiredProbe): string[] {
  const where = places.map(({ path, line, side, why }) => [
    `${path}${line ? `:${line}` : ""}${side === "old" ? " (old)" : ""}`,
    why,
  ]);
  return [
    "",
    `${styled("bold", id)}: ${title}`,
    ...rows(where),
    ...checks.map((check) => styled("dim", `  - ${check}`)),
  ];
}

function describeDependency({ name, change, from, to, path }: ChangedDependency): string[] {
  return [name, change, [from, to].filter(Boolean).join(" → "), path];
}

function describe({ base, probes, read, leftOut, symbols, dependencies }: Plan): string[] {
  const since = `since ${reveal(base.name)} (${shortId(base.commit)})`;
  const files = read.length + leftOut.length;
  if (files === 0) return [`Nothing has changed ${since}. To compare with something else, use --base REV.`];
  const fired = probes.length === 0 ? "No probe fires" : `${counted(probes.length, "probe")} to answer`;
  return [
    `${counted(files, "file")} changed ${since}, ${read.length.toLocaleString("en")} to read. ${fired}.`,
    ...probes.flatMap(describeProbe),
    ...section("Dependencies", dependencies.map(describeDependency)),
    ...section(
      "Symbols",
      symbols.map(({ name, change, path }) => [name, change, path]),
    ),
    ...section(
      "Left out",
      leftOut.map(({ path, reason }) => [path, reason]),
    ),
  ];
}
