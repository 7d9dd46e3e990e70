import { availableParallelism } from "node:os";
import { join } from "node:path";
import { defineConfig } from "vitest/config";
import { markdownAsText } from "../support/markdown.ts";

const RESEEDING = join(import.meta.dirname, "reseeding.ts");

const reseeding = {
  name: "reseeding",
  enforce: "pre",
  resolveId: (id: string, importer?: string) => (id === "fast-check" && importer !== RESEEDING ? RESEEDING : undefined),
} as const;

export default defineConfig({
  root: join(import.meta.dirname, "../.."),
  plugins: [markdownAsText, reseeding],
  test: {
    include: ["src/**/*.test.ts", "test/**/*.test.ts"],
    maxWorkers: availableParallelism(),
    testTimeout: 120_000 + (JSON.parse(process.env.PURSER_FUZZ ?? "{}").msEach ?? 0) * 4,
    hookTimeout: 60_000,
  },
});
