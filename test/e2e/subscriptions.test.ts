import { rmSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { developer } from "../support/developer.ts";
import { CLAUDE_COMMAND } from "../support/models/anthropic.ts";
import { CODEX_COMMAND, serveOpenAi } from "../support/models/openai.ts";
import { FINAL_REPLY } from "../support/models/script.ts";
import { CHATGPT_ACCOUNT, serveChatGptPlan, serveClaudePlan } from "../support/models/subscriptions.ts";
import { openSession, signIn } from "../support/open-session.ts";
import { peer } from "../support/peers.ts";
import { outputOf } from "../support/processes.ts";
import { openTerminal } from "../support/terminal.ts";

const SHOW_EVERYTHING = `grep -hzsE 'TOKEN|KEY' /proc/[0-9]*/environ | tr '\\0' '\\n'; cat ~/.codex/auth.json ~/.claude/.credentials.json; true`;
const EXPIRED = -60;

async function subscribed(connector, plan) {
  const user = developer();
  await user.repository();
  const file = plan.signIn(user);
  const { code, stderr } = await user.purser(["login", connector, "--subscription"]);
  expect({ code, stderr }).toEqual({ code: 0, stderr: expect.stringContaining("docs/sessions/agents.md#terms") });
  return { user, file };
}

const refusals = async (user) => JSON.parse(await outputOf(user.purser(["audit", "--refused", "--json"])));

describe.each([
  { agent: "claude", connector: "anthropic", servePlan: serveClaudePlan, command: CLAUDE_COMMAND },
  { agent: "codex", connector: "openai", servePlan: serveChatGptPlan, command: CODEX_COMMAND },
])("$agent with a subscription", ({ agent, connector, servePlan, command }) => {
  test.skipIf(!peer(agent))("promise 1: finishes a turn across an expiry, and stays signed in outside", async () => {
    const turn = { command: SHOW_EVERYTHING, beforeCommand: () => {} };
    const plan = await servePlan({ ...turn, beforeCommand: () => turn.beforeCommand() });
    const { user } = await subscribed(connector, plan);
    const { vendor, model } = plan;
    turn.beforeCommand = () => plan.signIn(user, EXPIRED);

    const inside = await user.purser(["run", "--", ...command], { cwd: "project" });
    expect(inside, inside.stderr).toMatchObject({ code: 0, stdout: expect.stringContaining(FINAL_REPLY) });
    expect(vendor).toMatchObject({ renewals: 1, revoked: false });
    expect(model.bodies).toHaveLength(2);
    expect(model.results).toEqual([expect.stringContaining("purser_sealed_")]);
    for (const secret of vendor.secrets) expect(model.results[0] + inside.stdout + inside.stderr).not.toContain(secret);
    expect(JSON.stringify(model.requests)).not.toContain("purser_sealed_");
    expect(await refusals(user)).toEqual([]);

    turn.beforeCommand = () => {};
    const outside = await user.run(command, { cwd: "project" });
    expect(outside, outside.stderr).toMatchObject({ code: 0, stdout: expect.stringContaining(FINAL_REPLY) });
    expect(user.read(agent === "codex" ? ".codex/auth.json" : ".claude/.credentials.json")).toContain(
      vendor.current.refresh,
    );
  });

  test.skipIf(!peer(agent) || !peer("tmux"))("on a terminal, starts signed in", async () => {
    const { user } = await subscribed(connector, await servePlan({ command: "true" }));
    const terminal = await openTerminal(user, { cwd: "project" });
    await terminal.enter(`purser run -- ${agent}`);
    await terminal.waitFor(/for shortcuts|shift\+tab/);
    await terminal.type("Do the task.");
    await terminal.waitFor("Do the task.");
    const submit = () => terminal.keys("Enter").then(() => terminal.screen());
    await expect.poll(submit, { interval: 250, timeout: 30_000 }).toContain(FINAL_REPLY);
    expect(await terminal.screen()).not.toMatch(/sign in|log ?in/i);
    // Codex has no setting that stops it from looking there for announcements.
    expect((await refusals(user)).filter(({ target }) => !target.startsWith("raw.githubusercontent.com"))).toEqual([]);
  });
});

describe.skipIf(!peer("codex"))("a session on a subscription", () => {
  const call = (path, flags = "") =>
    `curl -s ${flags} -H "Authorization: Bearer $(grep -o 'purser_sealed_[0-9a-f]*' ~/.codex/auth.json)" https://chatgpt.com/backend-api/${path}`;
  const USAGE = call("wham/usage");

  test("promise 2: gets inference in one workspace, and follows the agent outside", async () => {
    const plan = await serveChatGptPlan({ command: "true" });
    const { vendor, model } = plan;
    const { user, file } = await subscribed("openai", plan);
    expect(await outputOf(user.purser(["status"]))).toContain("subscription, as developer@example.com");
    const session = await openSession(user, ["--use", "openai"]);

    expect(await session.ok(call("wham/usage", "-H 'ChatGPT-Account-Id: another'"))).toContain("pro");
    expect(model.requests.at(-1).headers["chatgpt-account-id"]).toBe(CHATGPT_ACCOUNT);
    await session.sh(call("conversations"));
    expect(await session.ok(call("wham/tasks", "-d {}"))).toContain("not an operation");
    const credentialed = model.requests.filter(({ headers }) => headers.authorization);
    expect(credentialed.map(({ url }) => url)).toEqual(["/backend-api/wham/usage"]);
    await session.fails("curl -sf https://auth.openai.com/oauth/token");

    plan.signIn(user, EXPIRED);
    expect((await session.ok(`for each in 1 2 3 4; do ${USAGE} & done; wait`)).match(/pro/g)).toHaveLength(4);
    expect(vendor).toMatchObject({ renewals: 1, revoked: false });

    plan.signIn(user, 3600, "another");
    expect(await session.ok(USAGE)).toContain("another account");
    plan.signIn(user, EXPIRED);
    vendor.revoked = true;
    expect(await session.ok(USAGE)).toContain("Use codex once outside");
    rmSync(file);
    expect(await session.ok(USAGE)).toContain("Codex is not signed in");
  });

  test("goes back to a key, which is sent only to the host for keys", async () => {
    const plan = await serveChatGptPlan({ command: "true" });
    const keyed = await serveOpenAi({ command: "true", key: "sk-proj-Tb47cYe3real" });
    const { user } = await subscribed("openai", plan);
    await signIn(user, "openai", "sk-proj-Tb47cYe3real");
    const session = await openSession(user, ["--use", "openai"]);
    await session.fails(USAGE);
    expect(keyed.requests).toHaveLength(1);
    expect(plan.model.requests).toEqual([]);
  });
});

test("signing in says what is missing, and quotes nothing", async () => {
  const user = developer();
  user.write(".codex/auth.json", '{"OPENAI_API_KEY": "sk-proj-Tb47cYe3real"');
  const { code, stderr } = await user.purser(["login", "openai", "--subscription"]);
  expect({ code, stderr }).toEqual({ code: 1, stderr: expect.stringMatching(/holds none.*Run codex .*login/s) });
  expect(stderr).not.toContain("Tb47");
  expect((await user.purser(["login", "gemini", "--subscription"])).stderr).toContain("cannot use a subscription");
});
