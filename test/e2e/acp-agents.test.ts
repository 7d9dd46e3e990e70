import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { describe, expect, test } from "vitest";
import { driver, eventsIn } from "../support/driving.ts";
import { ROUTER_KEY, ROUTERS, serveRouter } from "../support/models/router.ts";
import { signIn } from "../support/open-session.ts";
import { PEER_CACHE, peer } from "../support/peers.ts";
import { outputOf } from "../support/processes.ts";

const COMMAND = "echo fixed-$((6 * 7)) | tee fix.txt; env";

/** Only `scripts/test` with PURSER_TEST_ALL_AGENTS=1 installs these, so one that is missing is no fault. */
const ifInstalled = (name: string) => [join(PEER_CACHE, name, "bin", name)].find(existsSync);

describe.each([
  { agent: "claude", program: peer("claude-acp"), name: "Bash", input: { command: COMMAND } },
  {
    agent: "codex",
    program: peer("codex-acp"),
    name: "exec_command",
    input: { cmd: COMMAND, login: false, yield_time_ms: 30_000 },
  },
  {
    agent: "opencode",
    program: ifInstalled("opencode"),
    name: "bash",
    input: { command: COMMAND, description: "Fix" },
  },
  {
    agent: "gemini",
    program: ifInstalled("gemini"),
    name: "run_shell_command",
    input: { command: COMMAND.replace("$((6 * 7))", "4''2") },
  },
])("$agent", ({ agent, program, name, input }) => {
  test.skipIf(!program)("does a task through a router, remembers it, and is metered exactly", async () => {
    const router = await serveRouter(ROUTERS.litellm);
    let sent = 0;
    router.script = ({ body }) => {
      const usage = { input: 100 + 7 * router.calls.length, cached: 11, output: 20 + router.calls.length };
      sent += usage.input + usage.cached + usage.output;
      const wanted =
        JSON.stringify(body.tools ?? []).includes(`"${name}"`) && !JSON.stringify(body).includes("fixed-42");
      return wanted ? { call: { name, input }, usage } : { text: ["All ", "done."], usage };
    };
    const user = await driver();
    user.env.PATH = `${dirname(program)}:${user.env.PATH}`;
    const [host, ...flags] = ROUTERS.litellm.login;
    await signIn(user, host, ROUTER_KEY, flags);

    const first = await user.drive("a", "Do the task.", "--agent", agent, "--model", "priced", "--json");
    const events = eventsIn(first.stdout);
    expect(events.at(-1)?.outcome, first.stdout + first.stderr).toEqual({
      kind: "completed",
      reply: expect.stringContaining("All done."),
    });
    expect(events).toContainEqual(
      expect.objectContaining({ type: "tool-finished", failed: false, output: expect.stringContaining("fixed-42") }),
    );
    expect(await outputOf(user.purser(["diff", "a"]))).toContain("+fixed-42");
    const seen = JSON.stringify(router.calls);
    expect(seen).toContain("PURSER_SESSION=a");
    expect(seen + first.stdout).not.toContain(ROUTER_KEY);
    expect(seen, "Purser's tools are offered to the model").toMatch(/mcp_+purser|purser_gate/);
    expect(first.stderr).not.toMatch(/not let through|Not signed in/);

    const second = await user.purser(["prompt", "a", "And now say so again."]);
    expect(second.stdout, second.stderr).toMatch(
      /carries on.*\n> And now say so again\.\n(.*\n)* {2}All done\.\npurser: completed\.\n$/,
    );
    expect(second.stdout.match(/All done/g)).toHaveLength(1);
    expect(router.calls.map((call) => JSON.stringify(call))).toContainEqual(
      expect.stringMatching(/fixed-42.*say so again/),
    );
    const [session] = JSON.parse(await outputOf(user.purser(["sessions", "--json"])));
    expect(session.spending.tokens).toBe(sent);
  });
});
