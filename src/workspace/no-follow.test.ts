import { mkdirSync, mkdtempDisposableSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, test } from "vitest";
import { isRealFolder, readStart } from "./no-follow.ts";

test("promise 7: no link is followed, at any depth, to a folder or to a file", () => {
  using root = mkdtempDisposableSync(join(tmpdir(), "purser-no-follow-"));
  mkdirSync(join(root.path, "real/inner"), { recursive: true });
  writeFileSync(join(root.path, "real/inner/key"), "text");
  symlinkSync("real", join(root.path, "link"));
  symlinkSync("inner", join(root.path, "real/link"));
  symlinkSync("key", join(root.path, "real/inner/link"));

  const folders = ["real/inner", "link/inner", "real/link"];
  expect(folders.filter((path) => isRealFolder(root.path, path))).toEqual(["real/inner"]);
  const files = [...folders.map((path) => `${path}/key`), "real/inner/link"];
  expect(files.filter((path) => readStart(root.path, path.split("/"), 9))).toEqual(["real/inner/key"]);
});
