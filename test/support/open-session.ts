import { randomUUID } from "node:crypto";
import { assert, vi } from "vitest";
import type { CommandOptions, Developer } from "./developer.ts";
import { outputOf } from "./processes.ts";

/** Runs each NUL-terminated script from standard input, and follows its output with its exit code between NULs. */
const SCRIPT_RUNNER = `while IFS= read -r -d '' script; do bash -c "$script" </dev/null 2>&1; printf '\\0%s\\0' $?; done`;

export type OpenSession = Awaited<ReturnType<typeof openSession>>;

export function signIn(user: Developer, name: string, token: string, flags: string[] = [], options?: CommandOptions) {
  return outputOf(user.purser(["login", name, "--with-token", ...flags], { ...options, input: token }));
}

/** A live `purser run` that takes one script after another, so that a test can act outside it in between. */
export async function openSession(user: Developer, flags: string[] = [], options: CommandOptions = {}) {
  const name = `s-${randomUUID().slice(0, 8)}`;
  const running = user.start(["purser", "run", "--name", name, ...flags, "--", "bash", "-c", SCRIPT_RUNNER], {
    cwd: "project",
    ...options,
  });
  let sent = 0;

  /** `output` is standard output and error together. */
  async function sh(script: string) {
    const index = 2 * sent++;
    running.child.stdin.write(`${script}\0`);
    const fields = () => running.output.stdout.split("\0").slice(index);
    await vi.waitUntil(() => fields().length > 2 || running.child.exitCode !== null, { timeout: 55_000, interval: 5 });
    const [output = "", code] = fields();
    if (code === undefined) throw new Error(`The session ended:\n${output}${running.output.stderr}`);
    return { code: Number(code), output: output.replace(/\n$/, "") };
  }

  async function expecting(success: boolean, script: string) {
    const { code, output } = await sh(script);
    assert((code === 0) === success, `${script}\nexited with ${code}:\n${output}`);
    return output;
  }

  await sh("true");
  return {
    name,
    sh,
    /** What Purser itself has printed so far. */
    notes: () => running.output.stderr,
    /** What its scripts have printed so far. */
    printed: () => running.output.stdout,
    /** The output of a script that must succeed. */
    ok: (script: string) => expecting(true, script),
    /** The output of a script that must fail. */
    fails: (script: string) => expecting(false, script),
    allow: (...words: string[]) => outputOf(user.purser(["allow", name, ...words])),
    /** Does what a refusal advises, exactly as a person would paste it. */
    async follow(advice: string) {
      const flag = /(?:allow it with|To allow it:|exactly, with) (--\S+ \S+?)\.?(?:\s|$)/.exec(advice)?.[1];
      if (!flag) throw new Error(`No flag is advised in:\n${advice}`);
      await outputOf(user.sh(`purser allow ${name} ${flag}`));
    },
    audit: async () => JSON.parse(await outputOf(user.purser(["audit", "--session", name, "--json"]))),
    /** Lets the command finish, and returns all that Purser printed. */
    async end() {
      running.child.stdin.end();
      return (await running.done).stderr;
    },
  };
}
