import { execFileSync } from "node:child_process";
import { availableParallelism, cpus, loadavg, release, totalmem } from "node:os";
import { basename } from "node:path";
import type { Reporter, TestCase, TestModule } from "vitest/node";

const COLUMNS = ["measure", "Purser", "against", "result", "target"];

function table(rows: string[][]): string {
  const widths = COLUMNS.map((title, index) => Math.max(title.length, ...rows.map((row) => row[index].length)));
  const lines = [COLUMNS, widths.map((width) => "-".repeat(width)), ...rows];
  return lines.map((cells) => `| ${cells.map((cell, index) => cell.padEnd(widths[index])).join(" | ")} |`).join("\n");
}

function showErrors(errors: readonly { stack?: string }[]) {
  for (const error of errors) console.error(`\n${error.stack}`);
}

/**
 * Figures go to standard output, as docs/performance.md holds them, each benchmark's as soon as it ends. Progress and
 * failures go to standard error.
 */
export class MarkdownReporter implements Reporter {
  onTestRunStart() {
    const git = execFileSync("git", ["--version"], { encoding: "utf8" }).trim().replace(" version", "");
    console.log(
      `${availableParallelism()} cores of ${cpus()[0].model.trim()}, ${Math.round(totalmem() / 2 ** 30)} GB, ` +
        `Linux ${release().split("-")[0]}, Node ${process.versions.node}, ${git}.\n` +
        `Load average ${loadavg()[0].toFixed(1)} before the run.`,
    );
  }

  onTestCaseReady(test: TestCase) {
    console.error(`measuring: ${test.name}`);
  }

  onUserConsoleLog({ content }) {
    process.stderr.write(content);
  }

  onTestModuleEnd(module: TestModule) {
    const tests = [...module.children.allTests()];
    const rows = tests.flatMap((test) => test.meta().rows ?? []);
    if (rows.length > 0) console.log(`\n### ${basename(module.moduleId, ".bench.ts")}\n\n${table(rows)}`);
    showErrors([...module.errors(), ...tests.flatMap((test) => test.result().errors ?? [])]);
  }

  onTestRunEnd(_modules: readonly TestModule[], unhandled: readonly { stack?: string }[]) {
    showErrors(unhandled);
  }
}
