// Usage: node test/guards/run.ts COPY [PROMISE | PART OF A GUARD'S NAME]...
// It edits the files in COPY, which scripts/guards makes.
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { chainOf, type Outcomes, runVitest } from "../../scripts/outcomes.ts";
import { findingIn } from "./finding.ts";
import { GUARDS, type Guard, promiseOf, without } from "./table.ts";

const [copy = "", ...wanted] = process.argv.slice(2);
const isWanted = (guard: Guard) =>
  wanted.length === 0 || wanted.some((word) => word === promiseOf(guard) || guard.name.includes(word));

const runTestOf = ({ test: [file, title] }: Guard) => runVitest(copy, [file, "-t", RegExp.escape(title)]);
const unedited = new Map<string, Outcomes>();

async function trial(guard: Guard): Promise<[result: string, shownBy: Outcomes]> {
  const before = unedited.get(String(guard.test)) ?? (await runTestOf(guard));
  unedited.set(String(guard.test), before);
  if (findingIn(before) !== "passed") return [before.tests.length > 0 ? "fails unedited" : "not run", before];

  const path = join(copy, guard.file);
  const source = readFileSync(path, "utf8");
  writeFileSync(path, without(guard, source));
  const after = await runTestOf(guard).finally(() => writeFileSync(path, source));
  return [findingIn(after) === "passed" ? "survived" : findingIn(after), after];
}

const results: string[] = [];
for (const guard of GUARDS.filter(isWanted)) {
  const [result, { tests, errors }] = await trial(guard);
  results.push(result);
  const chain = [...errors, ...tests.flatMap((test) => test.errors)].slice(0, 1).flatMap(chainOf);
  console.log(`${result.padEnd(14)}  promise ${promiseOf(guard)}: ${guard.name}`);
  for (const { message } of chain.slice(-1))
    console.log(`${" ".repeat(18)}${message.replace(/\s+/g, " ").slice(0, 200)}`);
}
const counts = [...Map.groupBy(results, String)].map(([result, { length }]) => `${length} ${result}`);
console.log(counts.join(", ") || "No guard has that promise or name.");
process.exitCode = results.length > 0 && results.every((result) => result === "caught") ? 0 : 1;
