// Runs Vitest for a script that needs to know how each test ended. The default export is the reporter that tells it.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdtempDisposableSync, readFileSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Reporter, SerializedError, TestModule } from "vitest/node";

export interface Thrown {
  name?: string;
  message: string;
  cause?: Thrown;
}

export interface Outcome {
  file: string;
  /** With the names of its suites, as `-t` sees it. */
  name: string;
  state: "passed" | "failed" | "skipped" | "pending";
  errors: Thrown[];
  meta: object;
}

export interface Outcomes {
  /** Those that ran. */
  tests: Outcome[];
  /** What failed outside any test: an import, a fixture, or Vitest itself. */
  errors: Thrown[];
}

export default class OutcomeReporter implements Reporter {
  onTestRunEnd(modules: readonly TestModule[], unhandled: readonly SerializedError[]): void {
    const tests = modules.flatMap((module) =>
      [...module.children.allTests()].map((test): Outcome => {
        const { state, errors = [] } = test.result();
        return { file: module.relativeModuleId, name: test.fullName, state, errors: [...errors], meta: test.meta() };
      }),
    );
    const suites = modules.flatMap((module) => [module, ...module.children.allSuites()]);
    const errors = [...suites.flatMap((suite) => suite.errors()), ...unhandled];
    const outcomes: Outcomes = { tests: tests.filter(({ state }) => state !== "skipped"), errors };
    writeFileSync(process.env.PURSER_TEST_OUTCOMES ?? "", JSON.stringify(outcomes));
  }
}

export async function runVitest(cwd: string, args: string[], env: Record<string, string> = {}): Promise<Outcomes> {
  using folder = mkdtempDisposableSync(join(tmpdir(), "purser-outcomes-"));
  const file = join(folder.path, "outcomes.json");
  const vitest = spawn(
    process.execPath,
    ["node_modules/vitest/vitest.mjs", "run", "--reporter=./scripts/outcomes.ts", ...args],
    { cwd, env: { ...process.env, ...env, PURSER_TEST_OUTCOMES: file }, stdio: ["ignore", "ignore", "pipe"] },
  );
  const [said] = await Promise.all([vitest.stderr.toArray(), once(vitest, "close")]);
  return existsSync(file)
    ? JSON.parse(readFileSync(file, "utf8"))
    : { tests: [], errors: [{ message: said.join("") }] };
}

/** The error, then its cause, and so on. */
export const chainOf = (error: Thrown): Thrown[] => [error, ...(error.cause ? chainOf(error.cause) : [])];
