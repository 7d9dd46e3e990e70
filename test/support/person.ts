import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { cleanUp } from "./clean-up.ts";
import { outputOf, run, start } from "./processes.ts";

/** A variable set to `undefined` is left out. */
export type Variables = Record<string, string | undefined>;

export interface CommandOptions {
  /** Absolute, or relative to the home folder, which is the default. */
  cwd?: string;
  input?: string | Uint8Array;
  env?: Variables;
}

/** A person whose files, and Purser's, are all in the folder `machine`. Of this process's environment they get only the PATH. */
export function personAt(machine: string, name: string, extra: Variables) {
  const home = join(machine, "home");
  const purserHome = join(machine, "purser");
  const email = `${name}@example.com`;
  const env: Variables = {
    PATH: process.env.PATH,
    HOME: home,
    SHELL: "/bin/bash",
    LANG: "C.UTF-8",
    PURSER_HOME: purserHome,
    GIT_CONFIG_NOSYSTEM: "1",
    ...extra,
  };
  const path = (relative: string) => resolve(home, relative);
  const placed = (options: CommandOptions = {}) => ({
    ...options,
    cwd: path(options.cwd ?? "."),
    env: { ...env, ...options.env },
  });

  const self = {
    name,
    email,
    home,
    purserHome,
    env,
    path,
    /** Writes a file, making its folders, and returns its absolute path. */
    write(file: string, content: string | Uint8Array, mode?: number): string {
      mkdirSync(dirname(path(file)), { recursive: true });
      writeFileSync(path(file), content, { mode });
      return path(file);
    },
    read: (file: string) => readFileSync(path(file), "utf8"),
    run: (command: string[], options?: CommandOptions) => run(command, placed(options)),
    sh: (script: string, options?: CommandOptions) => self.run(["bash", "-c", script], options),
    purser: (args: string[], options?: CommandOptions) => self.run(["purser", ...args], options),
    /** Throws unless git succeeds, and returns what it printed. Use `run` to see a failure. */
    git: (args: string[], options?: CommandOptions) => outputOf(self.run(["git", ...args], options)),
    /** Starts a command in the background, with its standard input open. */
    start(command: string[], options?: Omit<CommandOptions, "input">) {
      const running = start(command, placed(options));
      cleanUp(() => running.child.kill("SIGKILL"));
      return running;
    },
    /** Makes a repository whose `main` has one commit of these files, and returns its absolute path. */
    async repository(folder = "project", files: Record<string, string> = { "README.md": "# Project\n" }) {
      for (const [file, content] of Object.entries(files)) self.write(join(folder, file), content);
      await outputOf(self.sh("git init -q && git add -A && git commit -qm 'Start the project'", { cwd: folder }));
      return path(folder);
    },
  };

  self.write(".gitconfig", `[user]\n\tname = ${name}\n\temail = ${email}\n[init]\n\tdefaultBranch = main\n`);
  cleanUp(() => existsSync(env.PURSER_HOME ?? home) && self.run(["purser", "daemon", "stop", "--force"]));
  return self;
}
