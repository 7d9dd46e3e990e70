import { existsSync, mkdirSync, mkdtempSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { cleanUp } from "./clean-up.ts";
import { stagedPaths, TEST_USER } from "./namespace/layout.ts";
import { testAuthority } from "./network.ts";
import { outputOf, run, start } from "./processes.ts";

/** A variable set to `undefined` is left out. */
export type Variables = Record<string, string | undefined>;

export interface CommandOptions {
  /** Absolute, or relative to the home folder, which is the default. */
  cwd?: string;
  input?: string | Uint8Array;
  env?: Variables;
}

export type Developer = ReturnType<typeof developer>;

/** A person at a machine of their own: a new home folder, a git identity, and the built `purser` on the PATH. */
export function developer({ name = "developer", env: extra = {} }: { name?: string; env?: Variables } = {}) {
  const machine = mkdtempSync("/home/machine-");
  const home = join(machine, "home");
  const purserHome = join(machine, "purser");
  const email = `${name}@example.com`;
  const env: Variables = {
    PATH: process.env.PATH,
    HOME: home,
    USER: TEST_USER.name,
    SHELL: "/bin/bash",
    LANG: "C.UTF-8",
    PURSER_HOME: purserHome,
    NODE_EXTRA_CA_CERTS: testAuthority.file,
    GIT_SSL_CAINFO: testAuthority.file,
    SSL_CERT_FILE: testAuthority.file,
    GIT_CONFIG_NOSYSTEM: "1",
    NODE_COMPILE_CACHE: process.env.NODE_COMPILE_CACHE,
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
    purser(args: string[], options?: CommandOptions) {
      const { buildErrors } = stagedPaths();
      if (existsSync(buildErrors)) throw new Error(readFileSync(buildErrors, "utf8"));
      return self.run(["purser", ...args], options);
    },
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
