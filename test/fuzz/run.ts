// scripts/fuzz has the usage.
import { globSync, readFileSync } from "node:fs";
import { availableParallelism } from "node:os";
import { parseArgs } from "node:util";
import { chainOf, type Outcome, runVitest } from "../../scripts/outcomes.ts";
import { shellQuote } from "../../src/platform/text.ts";
import type { Plan, Tally } from "./reseeding.ts";

const { values, positionals } = parseArgs({
  options: { seed: { type: "string" }, name: { type: "string", short: "t" } },
  allowPositionals: true,
});
const seconds = /^\d+$/.test(positionals[0] ?? "") ? Number(positionals.shift()) : 300;
const files = globSync("{src,test}/**/*.test.ts", { exclude: ["test/e2e/**"] })
  .filter((file) => positionals.length === 0 || positionals.some((path) => file.includes(path)))
  .filter((file) => readFileSync(file, "utf8").includes('from "fast-check"'));

const tallyOf = ({ meta }: Outcome) => meta as Tally;
const sum = (tests: Outcome[], what: "properties" | "cases") =>
  tests.reduce((total, test) => total + (tallyOf(test)[what] ?? 0), 0);

function run(plan: Plan, names: string[]) {
  const pattern = names.map((name) => RegExp.escape(name)).join("|");
  const args = ["--config", "test/fuzz/vitest.config.ts", ...files, ...(pattern ? ["-t", pattern] : [])];
  return runVitest(".", args, { PURSER_FUZZ: JSON.stringify(plan) });
}

async function fuzz(names: string[]) {
  const counted = await run({}, names);
  const found = counted.tests.filter((test) => tallyOf(test).properties > 0);
  if (counted.errors.length > 0 || found.length === 0) return { ...counted, tests: [] };
  const properties = sum(found, "properties");
  console.log(`Trying ${properties} properties for about ${seconds} seconds.`);
  const msEach = (seconds * 1000 * Math.min(availableParallelism(), files.length)) / properties;
  return run({ msEach }, [...new Set(found.map(({ name }) => name))]);
}

if (files.length === 0 || !/^\d*$/.test(values.seed ?? "")) {
  console.error(files.length === 0 ? "No test with a property is at that path." : "A seed is a whole number.");
  process.exit(2);
}
const names = values.name ? [values.name] : [];
const { tests, errors } = await (values.seed ? run({ seed: Number(values.seed) }, names) : fuzz(names));
const failed = tests.filter(({ state }) => state !== "passed");
for (const { message } of errors) console.log(`\n${message}`);
for (const test of failed) {
  console.log(`\n${test.file}: ${test.name}`);
  for (const { message } of test.errors.flatMap(chainOf)) console.log(message.replace(/\n+Hint:.*/s, ""));
  const seed = tallyOf(test).failingSeed ?? 0;
  console.log(`To replay it: scripts/fuzz --seed ${seed} ${test.file} -t ${shellQuote(test.name)}`);
}
const faults = failed.length + errors.length;
console.log(`\n${sum(tests, "cases")} fresh cases of ${sum(tests, "properties")} properties, ${faults} failed`);
process.exitCode = faults > 0 || tests.length === 0 ? 1 : 0;
