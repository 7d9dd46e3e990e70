import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import {
  chmodSync,
  cpSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { join, relative } from "node:path";
import type { TestProject } from "vitest/node";
import { bundle } from "../../../scripts/bundle.ts";
import { makeWhole } from "../made-once.ts";
import { CHECKOUT, stagedPaths } from "./layout.ts";

const BUILDS = join(CHECKOUT, "node_modules/.cache/purser-builds");
const NOT_BUILT = /^(test|bench|docs)\/|\.test\.ts$/;

/** Gives this run a build of its own, so that edits and builds in the checkout cannot disturb it. */
export default async function stage(project: TestProject) {
  const folder = mkdtempSync("/tmp/purser-stage-");
  const paths = stagedPaths(folder);

  const listing = ["-c", `safe.directory=${CHECKOUT}`, "ls-files", "-z", "--cached", "--others", "--exclude-standard"];
  const files = execFileSync("git", listing, { cwd: CHECKOUT, encoding: "utf8" })
    .split("\0")
    .filter((file) => file && existsSync(join(CHECKOUT, file)));
  for (const file of files) cpSync(join(CHECKOUT, file), join(paths.source, file));

  for (const part of ["bin", "package.json"])
    cpSync(join(CHECKOUT, part), join(paths.package, part), { recursive: true });
  mkdirSync(paths.bin);
  symlinkSync(relative(paths.bin, join(paths.package, "bin/purser.cjs")), join(paths.bin, "purser"));
  // A broken build fails the tests that run Purser, and leaves those of the fakes alone.
  await build(files, join(paths.package, "dist")).catch((error) => writeFileSync(paths.buildErrors, error.message));

  execFileSync("chmod", ["-R", "a+rX", folder]);
  mkdirSync(paths.shared);
  chmodSync(paths.shared, 0o777);
  project.provide("stage", folder);
  return () => rmSync(folder, { recursive: true });
}

/** The last build is kept, so a run after an edit to the tests alone does not wait for another. */
async function build(files: string[], out: string): Promise<void> {
  const before = digestOf(files);
  const kept = join(BUILDS, before);
  if (existsSync(kept)) return cpSync(kept, out, { recursive: true });
  await bundle(CHECKOUT, out);
  if (digestOf(files) !== before) return;
  await makeWhole(kept, (folder) => cpSync(out, folder, { recursive: true }));
  // Another run of the same sources may be reading this one, or making it.
  for (const older of readdirSync(BUILDS).filter((name) => !name.startsWith(before)))
    rmSync(join(BUILDS, older), { recursive: true, force: true });
}

function digestOf(files: string[]): string {
  const hash = createHash("sha256");
  for (const file of files.filter((each) => !NOT_BUILT.test(each)))
    hash.update(`${file}\0`).update(readFileSync(join(CHECKOUT, file)));
  return hash.digest("hex");
}
