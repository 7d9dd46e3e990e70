import { beforeAll, describe, expect, test } from "vitest";
import { startGitHub } from "../fakes/github/serve.ts";
import { startBrowser } from "../support/approving.ts";
import { dashboardOf, ownDashboard, type Tab } from "../support/dashboard.ts";
import { signedDelivery } from "../support/delivering.ts";
import { developer } from "../support/developer.ts";
import { peer } from "../support/peers.ts";
import { type Server, startServer } from "../support/serving.ts";

const ESCALATE = `name: escalate
description: Files an issue for a critical alert, once somebody on call agrees.
on:
  hook: alerts
steps:
  - filter: event.data.level == "critical"
  - id: calm
    wait_for: hook.recoveries
    timeout: 0.1s
    may_fail: true
  - if: steps.calm.ok
    then:
      - set: recovered
        value: \${{ event.data.service }}
    else:
      - id: call
        ask: "\${{ event.data.service }} is still down. File an issue?"
        choices: [file, ignore]
      - filter: steps.call.choice == "file"
      - forge: open_issue
        title: "Alert: \${{ event.data.service }}"
        text: \${{ event.data.message }}
  - for_each: [status-page, on-call]
    steps:
      - set: last_told
        value: \${{ item }}
`;

const NAP = `name: nap
on: manual
inputs:
  length: { type: string }
steps:
  - sleep: \${{ inputs.length }}
`;

const MARKUP = '<img src=x onerror="alert(1)">';

// These tell one story, in order.
describe.skipIf(!peer("chromium"))("runs and automations in the dashboard", () => {
  let github: Awaited<ReturnType<typeof startGitHub>>;
  let browser: Awaited<ReturnType<typeof startBrowser>>;
  let server: Server;
  let tab: Tab;
  let runPath: string;

  async function write({ page }: Tab, source: string) {
    await page.getByRole("textbox", { name: "The automation's YAML" }).focus();
    await page.keyboard.press("Control+a");
    await page.keyboard.insertText(source);
  }
  const stepOf = ({ page }: Tab, text: string) => page.locator(".node", { hasText: text }).first();
  const latest = async () => (await server.admin.call("get", "/automations/escalate")).body;

  beforeAll(async () => {
    [github, browser] = await Promise.all([startGitHub(), startBrowser()]);
    github.addOrganization("acme", { members: { developer: "admin", robot: "admin", ana: "member" } });
    github.addRepository("acme/shop");
    const admin = { login: "developer", token: github.addToken("developer") };
    server = await startServer({ host: "github.com", provider: "github", admin });
    const signIn = { target: { name: "github.com" }, token: github.addToken("robot") };
    await server.admin.call("post", "/sign-in/token", signIn, { "purser-as": "service" });
    tab = await dashboardOf(browser, server, server.admin);
  });

  test("the editor names the line that is wrong, keeps a draft, and saves over nobody's version unseen", async () => {
    const { page, press, sees } = tab;
    await tab.follow("Automations");
    await sees("None of your own yet");
    await tab.check("automations");
    await tab.follow("New automation");
    await write(tab, ESCALATE.replace("steps.calm.ok", "steps.quiet.ok"));
    await sees("Line 11: if: no earlier step has the id quiet.");
    await tab.check("editor-invalid");
    await write(tab, ESCALATE);
    await stepOf(tab, "hook.recoveries").waitFor();

    await page.reload();
    await sees("This is your unsaved draft.");
    await press("Save");
    await sees("Where it is on");
    expect((await latest()).source).toBe(ESCALATE);

    await tab.follow("Edit");
    await write(tab, `${ESCALATE}concur`);
    await page.keyboard.type("r");
    await page.getByRole("option", { name: "concurrency" }).click();
    await page.keyboard.insertText("queue");
    await server.admin.call("post", "/automations", { source: `${ESCALATE}# Somebody else's.\n` });
    await page.keyboard.press("Control+s");
    await sees("Version 2 of escalate was saved while you were editing.");
    expect((await latest()).version).toBe(2);
    await press("Save over it");
    await sees("Waits its turn");
    expect(await latest()).toMatchObject({ version: 3, concurrency: "queue" });
  });

  test("it is switched on, tried on a stored event, and followed step by step as the service account's run", async () => {
    const { page, press, sees } = tab;
    await press("Switch on");
    await page.getByLabel("Repository").fill("https://github.com/acme/shop");
    await page.keyboard.press("Enter");
    await sees("github.com/acme/shop");

    const { secret } = (await server.admin.call("post", "/hooks", { target: "alerts", custom: true })).body;
    const alert = JSON.stringify({ level: "critical", service: "checkout", message: `5xx at 40%. ${MARKUP}` });
    const { path, ...delivery } = signedDelivery("alerts", secret, "alert-1", alert);
    await fetch(server.url + path, { method: "POST", ...delivery });
    await tab.follow("Events");
    await tab.follow("hook.alerts");
    await sees("5xx at 40%. <img");
    await tab.check("event");
    await tab.follow("Try escalate");
    await press("Try it");
    await sees("title: Alert: checkout");
    await tab.check("dry-run");

    await page.getByRole("navigation", { name: "This automation" }).getByText("Runs").click();
    await tab.follow("escalate on acme/shop");
    await stepOf(tab, "is still down").getByText("For an answer").waitFor();
    await sees("checkout is still down. File an issue?");
    expect(await stepOf(tab, "calm").innerText()).toContain("Failed, went on");
    expect(await stepOf(tab, "recovered").innerText()).toContain("Skipped");
    await tab.check("run-waiting");
    runPath = new URL(page.url()).pathname;

    await press("file");
    await sees("escalate is done.");
    await stepOf(tab, "last_told").getByText("Done").waitFor();
    expect(github.issue("acme/shop", 1)).toMatchObject({ title: "Alert: checkout" });
    expect(await page.locator("main img").count()).toBe(0);
  });

  test("a member reads an automation, and can neither change it nor see the service account's run", async () => {
    const member = await server.member({ login: "ana", token: github.addToken("ana") });
    const ana = await dashboardOf(browser, server, member);
    await ana.open("/automations/escalate");
    await stepOf(ana, "hook.recoveries").waitFor();
    expect(
      await ana.page
        .locator("main")
        .getByText(/^(Edit|Switch on)$/)
        .count(),
    ).toBe(0);
    await ana.open(`${runPath}?as=service`);
    await ana.sees("There is no run");
    await ana.open("/runs");
    await ana.sees(`purser do 'review 42' --server ${server.url}`);
    const graphFor = (who, headers = {}) => who.call("get", `${runPath}/graph`, undefined, headers);
    const asService = { "purser-as": "service" };
    expect((await graphFor(server.admin, asService)).body.automation.name).toBe("escalate");
    expect((await graphFor(member)).body.error.code).toBe("no-such-run");
    expect((await graphFor(member, asService)).body.error.code).toBe("admins-only");
  });

  test("on one's own machine, a run is started by hand with its inputs, cancelled and retried", async () => {
    const own = await ownDashboard(browser, developer({ name: "alone" }));
    const { page, press, sees } = own;
    await own.open("/automations/-/new");
    await write(own, NAP);
    await press("Save");
    await press("Run now");
    await page.getByLabel("Length").fill("2d");
    await press("Start the run");
    await stepOf(own, "Sleep").getByText("For 2d").waitFor();
    await press("Cancel run");
    await press("Cancel the run");
    await stepOf(own, "Sleep").getByText("Cancelled").waitFor();
    await press("Retry");
    await stepOf(own, "Sleep").getByText("Waiting").waitFor();
    await own.follow("Runs");
    await sees("Waiting for 2d");
    await own.check("runs");
  });
});
