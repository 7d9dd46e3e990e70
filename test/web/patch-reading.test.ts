import { createTwoFilesPatch } from "diff";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { piecesOf, readPatch } from "../../web/ui/patch-reading.ts";

const PATCH = String.raw`branch topic
  1a2b3c4 Count by index

diff --git a/cart.js b/cart.js
index 1111111..2222222 100644
--- a/cart.js
+++ b/cart.js
@@ -7,3 +7,3 @@ function total
 let sum = 0;
-for (let at = 0; at < n; at++)
+for (let at = 1; at < n; at++)
 return sum;
\ No newline at end of file
diff --git a/old name.md b/new name.md
similarity index 100%
rename from old name.md
rename to new name.md
diff --git a/run.sh b/run.sh
old mode 100644
new mode 100755
diff --git "a/caf\303\251.png" "b/caf\303\251.png"
new file mode 100644
index 0000000..3333333
Binary files /dev/null and "b/caf\303\251.png" differ
diff --git a/gone.sql b/gone.sql
deleted file mode 100644
index 4444444..0000000
--- a/gone.sql
+++ /dev/null
@@ -1 +0,0 @@
--- a comment
lib: branch inner
  5d6e7f8 Inside

diff --git a/lib/link b/lib/link
new file mode 120000
index 0000000..5555555
--- /dev/null
+++ b/lib/link
@@ -0,0 +1 @@
+/etc/hosts
`;

test("a session's diff is read into files, and the history around them", () => {
  const { files, notes } = readPatch(PATCH);
  expect(notes).toEqual(["branch topic", "  1a2b3c4 Count by index", "lib: branch inner", "  5d6e7f8 Inside"]);
  expect(files.map(({ path, remarks, added, removed }) => [path, remarks.join(), added, removed])).toEqual([
    ["cart.js", "", 1, 1],
    ["new name.md", "renamed from old name.md", 0, 0],
    ["run.sh", "mode 100644 → 100755", 0, 0],
    ["café.png", "new file,binary", 0, 0],
    ["gone.sql", "deleted", 0, 1],
    ["lib/link", "new file,symbolic link", 1, 0],
  ]);
  const [, , removed, added, last] = files[0].lines;
  expect([removed.oldLine, added.newLine, last.oldLine, last.newLine]).toEqual([8, 8, 9, 9]);
  expect([removed, added].map((line) => piecesOf(line).filter(({ changed }) => changed))).toEqual([
    [{ text: "0", changed: true }],
    [{ text: "1", changed: true }],
  ]);
});

test("a patch that cannot be read is shown whole", () => {
  const broken = "diff --git a/a b/a\n--- a/a\n+++ b/a\n@@ -1,9 +1,9 @@\n+only this";
  expect(readPatch(broken).files[0].lines.map(({ text }) => text)).toEqual(broken.split("\n"));
});

test("no content can hide a line, or pass for another file or a commit", async () => {
  const line = fc.oneof(
    fc.constantFrom(
      "diff --git a/x b/x",
      "-- a/x",
      "++ b/x",
      "@@ -1 +1 @@",
      "branch main",
      "\\ No newline",
      "",
      "a\u2028b",
    ),
    fc.string(),
  );
  await fc.assert(
    fc.property(fc.array(line), fc.array(line), (before, after) => {
      fc.pre(JSON.stringify(before) !== JSON.stringify(after));
      const [from, to] = [before, after].map((lines) => lines.map((each) => `${each}\n`).join(""));
      const patch = createTwoFilesPatch("a/f", "b/f", from, to, undefined, undefined, { context: 99 });
      const { files, notes } = readPatch(`diff --git a/f b/f\n${patch.slice(patch.indexOf("--- "))}`);
      const side = (number) =>
        files[0].lines
          .filter((each) => each[number])
          .map((each) =>
            piecesOf(each)
              .map(({ text }) => text)
              .join(""),
          );
      expect([files.length, notes, side("oldLine"), side("newLine")]).toEqual([1, [], before, after]);
    }),
    { seed: 11, numRuns: 200 },
  );
});
