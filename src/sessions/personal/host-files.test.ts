import { mkdtempDisposableSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, test } from "vitest";
import { writeSmallFiles } from "../../workspace/files.ts";
import { expand } from "./host-files.ts";

test.each([
  ["*.{md,sh}", ["a.md", "b.sh"]],
  [".{bashrc,zshrc}", [".bashrc"]],
  ["{.bashrc,a.md}", [".bashrc", "a.md"]],
  ["{agent,tool}{,s}", ["agent", "tools"]],
  ["tools/*", ["tools/one"]],
  ["{agent/*,tools}", ["agent/two", "tools"]],
])("%s names %j", (glob, paths) => {
  using folder = mkdtempDisposableSync(join(tmpdir(), "host-"));
  const files = ["a.md", "b.sh", ".hidden.md", ".bashrc", "agent/two", "tools/one", "tools/.history"];
  writeSmallFiles(folder.path, Object.fromEntries(files.map((path) => [path, ""])));
  expect(expand(folder.path, glob)).toEqual(paths);
});
