import { availableParallelism, totalmem } from "node:os";
import { join } from "node:path";
import { defineConfig } from "vitest/config";
import { markdownAsText } from "./test/support/markdown.ts";
import { CHECKOUT } from "./test/support/namespace/layout.ts";
import { namespacePool } from "./test/support/namespace/pool.ts";

const WORKERS_PER_CORE = 2;
const MEMORY_PER_WORKER = 2 ** 31;

export default defineConfig({
  test: {
    // A file spends part of its time waiting for a forge's queue or one of Purser's timers.
    maxWorkers: Math.ceil(Math.min(WORKERS_PER_CORE * availableParallelism(), totalmem() / MEMORY_PER_WORKER)),
    projects: [
      {
        plugins: [markdownAsText],
        test: {
          name: "unit",
          include: ["src/**/*.test.ts", "test/**/*.test.ts"],
          exclude: ["test/e2e/**"],
          env: { NODE_COMPILE_CACHE: join(CHECKOUT, "node_modules/.cache/purser-compiled") },
          testTimeout: 60_000,
          hookTimeout: 60_000,
        },
      },
      {
        plugins: [markdownAsText],
        test: {
          name: "e2e",
          include: ["test/e2e/**/*.test.ts"],
          pool: namespacePool,
          globalSetup: "test/support/namespace/stage.ts",
          setupFiles: "test/support/clean-up.ts",
          testTimeout: 300_000,
          hookTimeout: 300_000,
          // Many a look is a start of the CLI, which takes CPU from what is being waited for.
          expect: { poll: { timeout: 30_000, interval: 100 } },
        },
      },
    ],
  },
});
