import { defineConfig } from "vitest/config";

// Apart from the main configuration, so that no ordinary run can reach a real forge.
export default defineConfig({
  test: {
    include: ["test/live/suite.ts"],
    setupFiles: "test/support/clean-up.ts",
    reporters: "verbose",
    testTimeout: 300_000,
    hookTimeout: 300_000,
    expect: { poll: { timeout: 60_000, interval: 1000 } },
  },
});
