import { defineConfig } from "vitest/config";
import { BaseSequencer, type TestSpecification } from "vitest/node";
import { markdownAsText } from "../test/support/markdown.ts";
import { CHECKOUT } from "../test/support/namespace/layout.ts";
import { namespacePool } from "../test/support/namespace/pool.ts";
import { MarkdownReporter } from "./support/reporter.ts";

class ByName extends BaseSequencer {
  override async sort(files: TestSpecification[]) {
    return files.toSorted((a, b) => a.moduleId.localeCompare(b.moduleId));
  }
}

// Each benchmark runs as an end-to-end test does: against a fresh build, in namespaces of its own.
export default defineConfig({
  root: CHECKOUT,
  plugins: [markdownAsText],
  test: {
    include: ["bench/*.bench.ts"],
    pool: namespacePool,
    globalSetup: "test/support/namespace/stage.ts",
    setupFiles: "test/support/clean-up.ts",
    fileParallelism: false,
    sequence: { sequencer: ByName },
    testTimeout: 900_000,
    hookTimeout: 120_000,
    expect: { poll: { timeout: 15_000, interval: 25 } },
    reporters: [new MarkdownReporter()],
  },
});
