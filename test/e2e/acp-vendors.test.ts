import { dirname } from "node:path";
import { describe, expect, test } from "vitest";
import { driver } from "../support/driving.ts";
import { ROUTER_KEY, ROUTERS, serveRouter } from "../support/models/router.ts";
import { signIn } from "../support/open-session.ts";
import { peer } from "../support/peers.ts";
import { outputOf } from "../support/processes.ts";

describe.each([
  { agent: "claude", program: peer("claude-acp"), vendor: ROUTERS.anthropic, once: ["claude", "-p", "Hi."] },
  { agent: "codex", program: peer("codex-acp"), vendor: ROUTERS.openai, once: ["codex", "exec", "Hi."] },
])("$agent", ({ agent, program, vendor, once }) => {
  test.skipIf(!program || !peer(agent))(
    "is driven with its maker's key and no --model, and its own command follows a router",
    async () => {
      const [direct, routed] = [await serveRouter(vendor), await serveRouter(ROUTERS.openrouter)];
      const user = await driver();
      user.env.PATH = `${dirname(program)}:${user.env.PATH}`;
      for (const name of [vendor.connection, "openrouter"]) await signIn(user, name, ROUTER_KEY);

      const { stdout, stderr } = await user.drive("a", "Hi.", "--agent", agent);
      expect(stdout, stderr).toMatch(new RegExp(`through ${vendor.connection}.*Hello there.*completed`, "s"));
      expect(routed.calls).toEqual([]);

      direct.calls.length = 0;
      const run = ["run", "--name", "b", "--agent", agent, "--model", "vendor/priced", "--", ...once];
      expect(await outputOf(user.purser(run, { cwd: "project", input: "" }))).toContain("Hello there.");
      expect(routed.calls[0].body.model).toBe("vendor/priced");
      expect(direct.calls).toEqual([]);
      const sessions = JSON.parse(await outputOf(user.purser(["sessions", "--json"])));
      expect(sessions.at(-1).grant.connectors).toEqual(["openrouter"]);
    },
  );
});
