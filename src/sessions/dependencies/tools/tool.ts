import { execFile } from "node:child_process";
import { existsSync, readFileSync, statSync } from "node:fs";
import { mkdtemp, rm } from "node:fs/promises";
import { homedir, tmpdir } from "node:os";
import { join } from "node:path";
import { LRUCache } from "lru-cache";
import { Failure } from "../../../platform/failure.ts";
import { type Environment, ownProgramFolders } from "../../../platform/paths.ts";
import type { Registry } from "../../../policy/registries.ts";
import type { Secret } from "../../../roles/provider.ts";
import { writeSmallFiles } from "../../../workspace/files.ts";

/** One registry in a tool's settings. `address` is as it is written there, and may hold a password. */
export interface Configured extends Pick<Registry, "names" | "options"> {
  address: string;
  secret?: Secret;
}

export interface ToolSettings {
  registries: Configured[];
  /** The token that the user keeps for an address that is not among `registries`, such as one that a repository names. */
  secretFor?(url: string): Secret | undefined;
  /** Whether that token is kept for a whole host, or another path above this one. */
  keptForMore?(url: string): boolean;
}

/** All that is particular to one package tool. */
export interface Tool {
  read(user: UserTools): Promise<ToolSettings>;
  /** Its settings for a session, by their paths in the home folder. */
  write(registries: Registry[], sealedFor: (registry: Registry) => string): Record<string, string>;
  /** The names of the files that show that a project uses it. */
  marks: RegExp;
  /** The folder that it fills inside a project. */
  installsTo?: string;
  /** The repository's own settings for it, and the addresses of the registries in one. */
  projectSettings?: { path: RegExp; addresses(text: string): string[] };
}

interface Question {
  args(scratch: string): string[];
  /** The answer is reused until one of these changes. */
  dependsOn: string[];
  /** Files for the scratch folder. */
  files?: Record<string, string>;
  env?(scratch: string): Environment;
  /** What is wanted, from standard output followed by standard error. */
  pick(output: string): string | undefined;
}

const ANSWER_WITHIN_MS = 60_000;

/** What else an answer may depend on, such as a system-wide file, is noticed after this long. */
const answers = new LRUCache<string, string>({ max: 100, ttl: 30 * 60 * 1000 });

const TOOL_VARIABLE = /^(HOME|XDG_CONFIG.*|P?NPM_.*|PIP_.*|GO.*|CARGO_.*|RUSTUP_.*|MAVEN_.*|JAVA_.*)$/i;

/** The user's own tools, asked from outside any repository, so that none has a say in the answer. */
export class UserTools {
  readonly env: Environment;
  readonly home: string;
  readonly configHome: string;
  readonly #path: string[];

  constructor(env: Environment, repository: string | undefined) {
    this.#path = ownProgramFolders(env, repository);
    // Under `npm run` or `npx`, these hold what the project's .npmrc says.
    const fromProject = (name: string) => env.npm_execpath !== undefined && /^p?npm_/.test(name);
    const kept = Object.entries(env).filter(([name]) => !fromProject(name) && name !== "VIRTUAL_ENV");
    this.env = { ...Object.fromEntries(kept), PATH: this.#path.join(":"), PWD: "/", NO_COLOR: "1" };
    this.home = env.HOME || homedir();
    this.configHome = env.XDG_CONFIG_HOME || join(this.home, ".config");
  }

  find(...programs: string[]): string | undefined {
    return programs.flatMap((name) => this.#path.map((folder) => join(folder, name))).find(existsSync);
  }

  /** Empty for a file that is missing or cannot be read, as one that `sudo` left is. The tool has no more of it. */
  text(file: string): string {
    try {
      return readFileSync(file, "utf8");
    } catch {
      return "";
    }
  }

  /** Asks the first of `programs` that is installed. */
  async ask(programs: [string, ...string[]], question: Question): Promise<string> {
    const program = this.find(...programs);
    if (!program) throw unanswered(`${programs[0]} is not installed`, "Put it on your PATH");
    const key = JSON.stringify([
      question.args(""),
      [program, ...question.dependsOn].map((file) => [file, existsSync(file) && statSync(file).ctimeMs]),
      Object.entries(this.env).filter(([name]) => TOOL_VARIABLE.test(name)),
    ]);
    const answer = answers.get(key) ?? question.pick(await this.#run(program, question));
    // What it printed is not quoted, since that can hold a token.
    if (answer === undefined) throw unanswered(`${program} gave no answer`, "Check that it works in another folder");
    answers.set(key, answer);
    return answer;
  }

  async #run(program: string, { args, files = {}, env }: Question): Promise<string> {
    const scratch = await mkdtemp(join(tmpdir(), "purser-ask-"));
    try {
      writeSmallFiles(scratch, files);
      const options = { cwd: "/", env: { ...this.env, ...env?.(scratch) }, timeout: ANSWER_WITHIN_MS };
      return await new Promise((done) => {
        execFile(program, args(scratch), options, (_error, output, errors) =>
          done(`${output}\n${errors}`),
        ).stdin?.end();
      });
    } finally {
      await rm(scratch, { recursive: true, force: true });
    }
  }
}

function unanswered(why: string, fix: string): Failure {
  return new Failure({
    code: "registry-unknown",
    message: `Purser cannot tell which registry is meant: ${why}.`,
    fix: `${fix}, or name the registry's host with --allow.`,
  });
}

/** The object that a tool printed first, before any warnings. */
export const pickJson = (output: string) => /^\{$.*?^\}$/ms.exec(output)?.[0];

/** A file of one setting a line. */
export function lines(settings: [name: string, value: string][]): string {
  return settings.map(([name, value]) => `${`${name}=${value}`.replace(/\p{Cc}/gu, "")}\n`).join("");
}
