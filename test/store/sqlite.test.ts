import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { expect, onTestFinished, test } from "vitest";
import { openStore } from "../../src/store/open.ts";

function newFile() {
  const folder = mkdtempSync(join(tmpdir(), "purser-store-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  return { folder, file: join(folder, "purser.db") };
}

test("a store that cannot be opened is named to whoever starts Purser", async () => {
  const { file } = newFile();
  writeFileSync(file, "not a database".repeat(100));
  await expect(openStore({ file })).rejects.toThrow(`The store at ${file} failed: file is not a database.`);
});

test("a later failure, which any caller may hear of, gives its cause and no path", async () => {
  const { folder, file } = newFile();
  const store = await openStore({ file });
  onTestFinished(() => store.close());
  using other = new DatabaseSync(file);
  other.exec("drop table trusted_files");
  const { problem } = await store.trust.has("one", "hash").catch((error) => error);
  expect(problem).toMatchObject({ code: "store-failed", message: expect.stringContaining("no such table") });
  expect(JSON.stringify(problem)).not.toContain(folder);
});
