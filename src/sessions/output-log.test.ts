import { mkdtempDisposableSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, test } from "vitest";
import { OutputLog, readOutputLog } from "./output-log.ts";

const MB = 1024 * 1024;

test("a log keeps to its size however often its session is resumed", () => {
  using folder = mkdtempDisposableSync(join(tmpdir(), "log-"));
  const path = join(folder.path, "output.log");
  for (const letter of "abcde") {
    const log = new OutputLog(path);
    log.append(Buffer.alloc(4 * MB, letter));
    log.close();
  }
  const kept = readOutputLog(path);
  expect([kept.length, kept.toString("latin1", 0, 1), kept.toString("latin1", kept.length - 1)]).toEqual([
    12 * MB,
    "c",
    "e",
  ]);
});
