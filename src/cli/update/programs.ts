import { execFile } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, dirname, join } from "node:path";
import { Failure, type Problem } from "../../platform/failure.ts";
import { ownProgramFolders } from "../../platform/paths.ts";

interface Result {
  ok: boolean;
  stdout: string;
  stderr: string;
}

export interface Npm {
  folder: string;
  /** Resolves to what it printed as JSON, which for some failures is a report. */
  run(...args: string[]): Promise<unknown>;
}

/** Hands `work` an npm in an empty project, so that no repository's `.npmrc` or programs have a say. */
export async function withNpm<T>(work: (npm: Npm) => Promise<T>): Promise<T> {
  // npm also looks in the folders above, and anybody can write to /tmp.
  const folder = mkdtempSync(join(homedir(), ".purser-update-"));
  try {
    writeFileSync(join(folder, "package.json"), "{}");
    return await work({ folder, run: (...args) => runNpm(folder, args) });
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

async function runNpm(cwd: string, args: string[]): Promise<unknown> {
  const all = [...args, "--json", "--ignore-scripts", "--no-fund", "--no-update-notifier"];
  // On Windows npm is a batch file, which only a shell would run.
  const { ok, stdout, stderr } =
    process.platform === "win32"
      ? await run(process.execPath, [join(dirname(process.execPath), "node_modules/npm/bin/npm-cli.js"), ...all], cwd)
      : await run("npm", all, cwd);
  const printed = jsonIn(stdout) as { error?: { summary?: string } } | undefined;
  if (!printed?.error && (ok || printed)) return printed;
  throw new Failure({
    code: "npm-failed",
    message: `npm ${args[0]} failed: ${printed?.error?.summary || stderr.trim()}`,
    fix: "Purser updates through your own npm and its settings. Check that npm view purser works, then try again.",
  });
}

/** Runs a command of the copy in `folder`, which need not be the version that is running. Resolves to its output. */
export async function runPurser(folder: string, ...args: string[]): Promise<string> {
  const { ok, stdout, stderr } = await run(process.execPath, [join(folder, "bin/purser.cjs"), ...args], process.cwd());
  if (ok) return stdout;
  const problem = (jsonIn(stdout) as { error?: Problem } | undefined)?.error;
  throw new Failure(
    problem ?? { code: "command-failed", message: `purser ${args[0]} failed.`, fix: stderr.trim().slice(0, 2000) },
  );
}

function jsonIn(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

function run(program: string, args: string[], cwd: string): Promise<Result> {
  const PATH = ownProgramFolders(process.env).join(delimiter);
  return new Promise((resolve) => {
    execFile(program, args, { cwd, env: { ...process.env, PATH }, maxBuffer: 64 << 20 }, (error, stdout, stderr) =>
      resolve({ ok: !error, stdout, stderr: stderr || (error?.message ?? "") }),
    );
  });
}
