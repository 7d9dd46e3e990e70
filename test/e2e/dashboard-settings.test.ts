import { readFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, describe, expect, test } from "vitest";
import { openStore } from "../../src/store/open.ts";
import { startGitHub } from "../fakes/github/serve.ts";
import { startBrowser } from "../support/approving.ts";
import { dashboardOf, type Tab } from "../support/dashboard.ts";
import { developer } from "../support/developer.ts";
import { ROUTER_KEY, ROUTERS, serveRouter } from "../support/models/router.ts";
import { peer } from "../support/peers.ts";
import { type Member, type Server, startServer } from "../support/serving.ts";

const PROFILES = `
[profiles.automation]
description = "For what an event starts."
mode = "review"
budget_usd = 5
env = ["NPM_TOKEN=hunter2"]
`;

// These tell one story, in order.
describe.skipIf(!peer("chromium"))("a team's settings in the dashboard", () => {
  let github: Awaited<ReturnType<typeof startGitHub>>;
  let browser: Awaited<ReturnType<typeof startBrowser>>;
  let server: Server;
  let tab: Tab;
  let ana: Member;

  const part = (name: string) =>
    tab.page.getByRole("navigation", { name: "Settings" }).getByText(name, { exact: true }).click();
  const confirm = (name: string) => tab.page.getByRole("dialog").getByRole("button", { name, exact: true }).click();
  async function submit(values: Record<string, string>) {
    for (const [name, value] of Object.entries(values)) await tab.page.getByLabel(name, { exact: true }).fill(value);
    await tab.page.keyboard.press("Enter");
  }

  beforeAll(async () => {
    [github, browser] = await Promise.all([startGitHub(), startBrowser()]);
    github.addOrganization("acme", { members: { developer: "admin", robot: "admin", ana: "member" } });
    github.addRepository("acme/shop");
    const admin = { login: "developer", token: github.addToken("developer") };
    server = await startServer({ host: "github.com", provider: "github", admin });
    server.operator.write(join(server.operator.purserHome, "config.toml"), PROFILES);
    tab = await dashboardOf(browser, server, server.admin);
  });

  test("an admin signs the service account in, watches a repository, and chooses a model", async () => {
    const { page, press, sees } = tab;
    await serveRouter(ROUTERS.openrouter);
    await tab.follow("Settings");
    await page.getByRole("radio", { name: "Service account" }).click();
    await press("Sign in github.com");
    await submit({ Token: "not-a-real-token" });
    await page.getByRole("dialog").getByRole("alert").waitFor();
    const token = github.addToken("robot");
    await submit({ Token: token });
    await sees("As robot, with a token");
    expect(await page.content()).not.toContain(token);
    await tab.check("connections");

    await part("Repositories");
    await press("Watch a repository");
    await submit({ Repository: "https://github.com/acme/shop" });
    await sees("heard through a hook");
    await tab.check("repositories");

    await part("Models");
    await press("Sign in openrouter");
    await submit({ Token: ROUTER_KEY });
    await press("Choose the model for titles");
    await press("Use vendor/priced at openrouter");
    await page.getByRole("button", { name: "Unset the model for titles" }).waitFor();
    await tab.check("models");
    expect((await server.admin.call("get", "/models", undefined, { "purser-as": "service" })).body.chosen).toEqual({
      title: { connection: "openrouter", model: "vendor/priced" },
    });

    await part("Profiles");
    await sees("NPM_TOKEN=…");
    await tab.check("profiles");
  });

  test("an admin lets somebody in and limits them, and they see that and can change none of it", async () => {
    const { page, press, sees } = tab;
    await tab.follow("Settings");
    await part("People");
    await press("Add a member");
    await submit({ "Login at the forge": "ana" });
    await page.getByRole("button", { name: "Remove ana" }).waitFor();
    await tab.check("people");
    ana = await server.signIn({ login: "ana", token: github.addToken("ana") });

    await part("Limits");
    await page.getByLabel("Whose limits").selectOption("ana");
    await sees("Spent this month");
    await submit({ Repositories: "acme/*, other/app", Connectors: "none", "Dollars a month": "12,50" });
    await sees("“12,50” is not an amount.");
    await submit({ "Dollars a month": "$1,250" });
    await sees("of $1,250.00");
    await tab.check("limits");
    const { limits, own } = (await ana.call("get", "/limits")).body;
    expect(limits).toMatchObject({ repo: ["acme/*", "other/app"], use: [], budget_usd: 1250 });
    expect(own.sort()).toEqual(["budget_usd", "repo", "use"]);

    const hers = await dashboardOf(browser, server, ana);
    for (const [path, text] of Object.entries({ limits: "acme/*, other/app", people: "robot at github.com" })) {
      await hers.open(`/settings/${path}`);
      await hers.sees(text);
      expect(await hers.page.locator("main").getByRole("button").count()).toBe(0);
    }
    await hers.page.close();
  });

  test("a key is shown once and dies when it is revoked, and a passkey is removed only with a passkey", async () => {
    const { page, press, sees } = tab;
    await part("Keys");
    await press("Make a key");
    await submit({ Name: "ci" });
    const key = await page.locator(".secret code").innerText();
    await press("Done");
    await tab.check("keys");
    expect(await page.content()).not.toContain(key);
    expect((await server.call(key, "get", "/keys")).status).toBe(200);
    await press("Revoke ci");
    await confirm("Revoke");
    await page.getByRole("button", { name: "Revoke ci" }).waitFor({ state: "detached" });
    expect((await server.call(key, "get", "/keys")).status).toBe(401);

    await part("Passkeys");
    await press("Add a passkey");
    await submit({ "Name (optional)": "laptop" });
    await press("Create the passkey");
    await tab.follow("Your passkeys");
    await sees("laptop");
    await tab.check("passkeys");
    await press("Remove laptop");
    await confirm("Continue");
    await page.getByRole("button", { name: /^Approve/ }).waitFor();
    expect((await server.admin.call("get", "/passkeys")).body).toHaveLength(1);
    await press(/^Approve/);
    await sees("No passkey yet");
  });

  test("a machine joins with a token from the page, and is drained and removed there", async () => {
    const { page, press, sees } = tab;
    await part("Nodes");
    await press("Add a node");
    await press("Make a token");
    const env = { PURSER_NODE_TOKEN: await page.locator(".secret code").innerText() };
    const command = (await page.locator("dialog .command:not(.secret) code").innerText()).split(" ");
    await developer({ name: "worker", env })
      .start([...command, "--name", "build-1"])
      .waitFor(/^Linked to /m);
    await press("Done");
    await press("Drain build-1");
    await sees("Drained");
    await tab.check("nodes");
    const joined = async () => (await server.admin.call("get", "/nodes")).body.filter(({ kind }) => kind === "node");
    expect(await joined()).toMatchObject([{ name: "build-1", drained: true }]);
    await press("Remove build-1");
    await confirm("Remove");
    await expect.poll(joined).toEqual([]);
  });

  test("spending is shown by day and by member, and the audit is searched and exported", async () => {
    const { page, press, sees } = tab;
    const store = await openStore({ file: join(server.operator.purserHome, "purser.db") });
    const [{ owner }] = (await store.members.where({})).filter(({ login }) => login === "ana");
    const call = { connection: "openrouter", calls: 1, input: 900, output: 100, cacheRead: 0, cacheWrite: 0 };
    await store.dailyUsage.add({ owner }, { ...call, model: "big", billing: "priced", usd: 3 });
    await store.dailyUsage.add({ owner }, { ...call, model: "odd", billing: "unknown", usd: null });
    const refusal = {
      time: Date.now(),
      owner,
      action: "push",
      decision: "refuse",
      reason: "It is the default branch.",
    };
    await store.audit.append([{ ...refusal, target: "github.com/acme/shop main" }]);
    await store.close();

    await tab.follow("Spending");
    await page.getByRole("row", { name: /odd.*Unknown/ }).waitFor();
    await page.getByRole("radio", { name: "Member" }).click();
    await page.getByRole("row", { name: /ana.*at least \$3.00/ }).waitFor();
    await tab.check("spending");

    await tab.follow("Audit");
    await sees("add-key");
    await tab.check("audit");
    await page.getByRole("searchbox").fill("DEFAULT branch");
    await page.getByText("add-key").first().waitFor({ state: "detached" });
    await press("Export");
    const [file] = await Promise.all([page.waitForEvent("download"), press("Download")]);
    expect(
      readFileSync(await file.path(), "utf8")
        .split("\r\n")
        .slice(1),
    ).toEqual([expect.stringContaining('"ana","","","push","github.com/acme/shop main","refuse"'), ""]);
  });
});
