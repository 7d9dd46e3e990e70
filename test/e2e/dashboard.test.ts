import { once } from "node:events";
import { createServer } from "node:http";
import { beforeAll, describe, expect, test } from "vitest";
import { askedFor, startBrowser } from "../support/approving.ts";
import { cleanUp } from "../support/clean-up.ts";
import { firstLoadOf, newTab, type Tab } from "../support/dashboard.ts";
import { auditOf } from "../support/github-user.ts";
import { mergingOnGitHub, REPOSITORY } from "../support/merging.ts";
import { type OpenSession, openSession } from "../support/open-session.ts";
import { peer } from "../support/peers.ts";
import { outputOf } from "../support/processes.ts";

const DEPLOY = `
name: deploy
on: manual
steps:
  - id: where
    ask: "The release is built.\\nWhere should it go?"
    choices: [staging, production]
  - run: exit 3
`;

const CART = `export function total(lines) {
  const cents = lines.reduce((sum, { price, count }) => sum + Math.round(price * 100) * count, 0);
  return cents / 100;
}
`;

// These tell one story, in order.
describe.skipIf(!peer("chromium") || !peer("gh"))("purser ui", () => {
  let world: Awaited<ReturnType<typeof mergingOnGitHub>>;
  let browser: Awaited<ReturnType<typeof startBrowser>>;
  let session: OpenSession;
  let link: string;
  let tab: Tab;
  const purser = (...args: string[]) => outputOf(world.user.purser(args, { cwd: "project" }));
  const key = () => tab.page.evaluate(() => localStorage.getItem("purser-key"));
  async function ask(path: string, headers = {}, body?: object) {
    const post = body && { method: "POST", body: JSON.stringify(body) };
    const reply = await fetch(`${tab.origin}/api/v1${path}`, { ...post, headers });
    return reply.status;
  }

  beforeAll(async () => {
    [world, browser] = await Promise.all([mergingOnGitHub(), startBrowser()]);
    link = (await purser("ui")).trim();
    tab = await newTab(browser, new URL(link).origin);
  });

  test("its link signs one browser in, once, and the first load is small", async () => {
    await tab.open("/");
    await tab.sees("Open this from your terminal");
    await tab.check("signed-out");

    await tab.page.close();
    tab = await newTab(browser, tab.origin);
    expect(await firstLoadOf(tab, link)).toBeLessThan(250_000);
    await tab.sees("Nothing is waiting for you");
    expect(tab.page.url()).toBe(`${tab.origin}/`);
    await tab.check("inbox-empty");

    const late = await newTab(browser, tab.origin);
    await late.open(link);
    await late.sees("Open this from your terminal");
    await late.page.close();
  });

  test("its key works only from the dashboard, for what a browser may do, and reaches no other port", async () => {
    const own = { authorization: `Bearer ${await key()}`, origin: tab.origin };
    expect(await ask("/sessions", own)).toBe(200);
    expect([await ask("/sessions"), await ask("/sessions", { authorization: "Bearer 0" })]).toEqual([401, 401]);
    expect(await ask("/sessions", { ...own, origin: "http://localhost:1" })).toBe(403);
    for (const path of ["/sessions", "/daemon/stop", "/dashboard"])
      expect(await ask(path, own, { command: ["true"], settings: {} }), path).toBe(403);
    expect(await ask("/tasks/plan", own, { text: "status", cwd: "/etc" })).toBe(403);

    const neighbour = createServer(({ headers }, reply) => reply.end(JSON.stringify(headers))).listen(0);
    await once(neighbour, "listening");
    cleanUp(() => neighbour.close().closeAllConnections());
    const secret = await key();
    const reply = await tab.page.goto(`http://localhost:${neighbour.address().port}/`);
    expect([await reply.text(), await key()]).toEqual([expect.not.stringContaining(secret), null]);
  });

  test("what a session asks for arrives by itself, and is approved by keyboard", async () => {
    await tab.open("/");
    session = await openSession(world.user);
    expect(await session.fails("purser ui")).toContain("A session cannot");
    world.github.commit(REPOSITORY, { branch: "rounding", from: "main", files: { "cart.js": CART } });
    const title = "Add up the cart in cents";
    const { number } = world.github.addPullRequest(REPOSITORY, {
      head: "rounding",
      base: "main",
      title,
      author: "developer",
    });
    world.check("rounding", "success");
    const merge = `gh pr merge ${number} --squash`;
    await askedFor(session, merge);
    await askedFor(session, "git tag v1.4.0 && git push origin v1.4.0");
    world.user.write("project/deploy.yml", DEPLOY);
    await purser("automations", "save", "deploy.yml");
    await purser("automations", "run", "deploy", "--detach");
    await tab.sees("The release is built. Where should it go?");
    await tab.sees("v1.4.0");
    await tab.sees(`Session ${session.name}`);
    await tab.check("inbox");

    await tab.page.keyboard.press("j");
    await tab.page.keyboard.press("Enter");
    await tab.sees(world.tip("rounding"));
    await tab.check("approval");
    expect(world.writes()).toEqual([]);
    await tab.page.getByRole("button", { name: "Approve" }).press("Enter");
    await tab.sees("Approved.");
    await session.ok(merge);
    expect(world.stateOf(number)).toBe("merged");
    expect(await auditOf(world.user)).toContainEqual(
      expect.objectContaining({ action: "approve", reason: "by the browser of the user" }),
    );

    await tab.follow("Next approval");
    await tab.press("Deny");
    await tab.sees("It is denied.");
    await tab.page.keyboard.type("gi");
    await tab.press("production");
    await tab.sees("Nothing is waiting for you");
    const concern = tab.page.getByRole("region", { name: "Needs attention" });
    await concern.getByRole("link", { name: /deploy/ }).waitFor();
    await tab.audit("attention");
    await concern.getByRole("button", { name: "Dismiss" }).click();
    await concern.waitFor({ state: "detached" });
  });

  test("the palette finds things, a theme is remembered, and a phone has a menu", async () => {
    const { page } = tab;
    await page.keyboard.press("Control+k");
    await page.getByRole("combobox").fill(session.name);
    await page.getByRole("option", { name: session.name }).waitFor();
    await tab.check("palette");
    await page.getByRole("combobox").fill("dark theme");
    await page.keyboard.press("Enter");
    await tab.open("/no/such/page");
    await tab.sees("There is nothing at this address");
    expect(await page.evaluate(() => getComputedStyle(document.body).colorScheme)).toBe("dark");
    await tab.press(/^Theme/);

    await page.keyboard.press("?");
    await tab.sees("Keyboard shortcuts");
    await tab.check("shortcuts");
    // A headless browser hides scroll bars. A press on the border beside one has the same target.
    const box = await page.getByRole("dialog").boundingBox();
    await page.mouse.click(box.x + box.width - 0.5, box.y + box.height / 2);
    expect(await page.getByRole("dialog").count()).toBe(1);
    await page.mouse.click(box.x + box.width + 20, box.y + box.height / 2);
    await page.getByRole("dialog").waitFor({ state: "detached" });
    await page.setViewportSize({ width: 390, height: 800 });
    await tab.press("Menu");
    await page.getByRole("dialog").getByRole("link", { name: "Inbox" }).click();
    await page.getByRole("dialog").waitFor({ state: "detached" });
    await tab.sees("Nothing is waiting for you");
  });

  test("it says when the daemon has gone, and its key goes with the daemon", async () => {
    const old = { authorization: `Bearer ${await key()}` };
    await purser("daemon", "stop", "--force");
    await tab.sees("Purser is not running.");
    const again = (await purser("ui")).trim();
    expect((await fetch(new URL("/api/v1/sessions", again), { headers: old })).status).toBe(401);
    await tab.page.goto(again);
    await tab.page.getByText("Purser is not running.").waitFor({ state: "detached" });
    await tab.sees("Nothing is waiting for you");
  });
});
