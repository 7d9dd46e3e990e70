import { expect, test } from "vitest";
import { linesOfDetail } from "./presentation.ts";

test("a diff's file names are no changes, and changes that look like them are", () => {
  const diff = [
    "diff --git a/x b/x",
    "index 1..2",
    "--- a/x",
    "+++ b/x",
    "@@ -1,2 +1,2 @@",
    " index 1",
    "--- a",
    "+++ b",
  ];
  expect(linesOfDetail(diff.join("\n")).map(({ kind }) => kind)).toEqual(
    "heading plain plain plain heading plain removed added".split(" "),
  );
});
