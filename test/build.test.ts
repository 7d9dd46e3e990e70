import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { bundle } from "../scripts/bundle.ts";
import { repositoryConfigJsonSchema } from "../src/policy/settings.ts";
import { CHECKOUT } from "./support/namespace/layout.ts";
import { outputOf, run } from "./support/processes.ts";

const buildInto = (folder: string) => run([process.execPath, join(CHECKOUT, "scripts/build.ts"), folder]);

function scratchFolder(): string {
  const folder = mkdtempSync(join(tmpdir(), "purser-build-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  return folder;
}

test("the committed schema of purser.toml is current (`npm run build` updates it)", () => {
  const committed = JSON.parse(readFileSync(join(CHECKOUT, "schema/purser.schema.json"), "utf8"));
  expect(committed).toEqual(repositoryConfigJsonSchema());
});

test("concurrent builds replace an older one whole, and credit what they bundle", { timeout: 180_000 }, async () => {
  const parent = scratchFolder();
  const out = join(parent, "dist");
  mkdirSync(out);
  for (const file of ["build-id", "stale.js"]) writeFileSync(join(out, file), "older");

  await Promise.all([outputOf(buildInto(out)), outputOf(buildInto(out))]);
  expect(readdirSync(parent)).toEqual(["dist"]);
  expect(readdirSync(out)).toContain("daemon.js");
  expect(readdirSync(out)).not.toContain("stale.js");
  expect(readFileSync(join(out, "build-id"), "utf8")).toMatch(/^[0-9a-f]{16}$/);
  expect(readFileSync(join(out, "THIRD-PARTY-NOTICES.txt"), "utf8")).toMatch(/^zod \S+ \(MIT\)\n\nMIT License/m);
  const bundled = JSON.parse(readFileSync(join(out, "sbom.cdx.json"), "utf8")).components.map(({ purl }) => purl);
  expect(bundled).toContainEqual(expect.stringMatching(/^pkg:npm\/%40peculiar\/x509@\d/));
  expect(bundled).not.toContainEqual(expect.stringContaining("vitest"));
  expect(readFileSync(join(out, "store-format"), "utf8")).toMatch(/^\d{3}-[a-z-]+$/);
});

test("the build will not replace a folder that holds something else", async () => {
  const out = scratchFolder();
  writeFileSync(join(out, "notes.txt"), "mine");
  expect(await buildInto(out)).toMatchObject({ code: 1, stderr: expect.stringContaining("new or empty folder") });
  expect(readdirSync(out)).toEqual(["notes.txt"]);
});

test("the build fails when an entry point is missing", async () => {
  const root = scratchFolder();
  await expect(bundle(root, join(root, "dist"))).rejects.toThrow("Could not resolve");
  expect(readdirSync(root)).toEqual([]);
});
