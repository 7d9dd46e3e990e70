// Usage: node scripts/release-notes.ts TAG
// Prints that version's part of the changelog. Fails unless the tag, the package, the chart and the changelog agree.
import { readFileSync } from "node:fs";
import { parse } from "yaml";

const read = (file: string) => readFileSync(file, "utf8");

const { version } = JSON.parse(read("package.json"));
const { appVersion } = parse(read("deploy/helm/purser/Chart.yaml"));
const [, ...notes] =
  read("CHANGELOG.md")
    .split(/^## /m)
    .find((section) => section.split(/\s/)[0] === version)
    ?.split("\n") ?? [];

const faults = [
  ...(process.argv[2] === `v${version}` ? [] : [`The tag is ${process.argv[2]}, and package.json says ${version}.`]),
  ...(appVersion === version ? [] : [`The chart's appVersion is ${appVersion}, and package.json says ${version}.`]),
  ...(notes.join("").trim() ? [] : [`CHANGELOG.md says nothing under "## ${version}".`]),
];
if (faults.length > 0) {
  console.error(faults.join("\n"));
  process.exit(1);
}
console.log(notes.join("\n").trim());
