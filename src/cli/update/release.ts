import { hash } from "node:crypto";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import manifest from "#package" with { type: "json" };
import { Failure } from "../../platform/failure.ts";
import type { Offer } from "./choice.ts";
import type { Npm } from "./programs.ts";
import { doubtAbout } from "./provenance.ts";

const { name } = manifest;

export async function latestRelease(npm: Npm): Promise<Offer> {
  // Asked for one field, npm prints its bare value.
  const viewed = await npm.run("view", `${name}@latest`, "name", "version", "deprecated", "--prefer-online");
  const { version, deprecated } = Object([viewed].flat()[0]);
  return { version: String(version), deprecated: deprecated && String(deprecated) };
}

/** Resolves to the release's file, once its signature and provenance hold. Nothing of it has been run. */
export async function fetchVerified(npm: Npm, version: string, source: string): Promise<string> {
  await npm.run("install", `${name}@${version}`, "--save-exact", "--no-audit");
  const audit = await npm.run("audit", "signatures", "--include-attestations");
  await npm.run("pack", `${name}@${version}`, "--pack-destination", npm.folder);
  const file = join(npm.folder, `${name}-${version}.tgz`);
  const doubt = doubtAbout(audit, { name, version, source, sha512: hash("sha512", readFileSync(file)) });
  if (!doubt) return file;
  throw new Failure({
    code: "unverified-release",
    message: `Purser ${version} was not installed, because ${doubt}.`,
    fix: `Nothing was changed. It takes a current npm, and a registry that passes signatures on. With those, report this at ${source}.`,
  });
}
