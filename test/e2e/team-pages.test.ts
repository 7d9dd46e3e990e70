import { once } from "node:events";
import { expect, onTestFinished, test } from "vitest";
import { WebSocket } from "ws";
import { openStore } from "../../src/store/open.ts";
import { PAGES } from "../../web/pages.ts";
import { startBrowser } from "../support/approving.ts";
import { newTab } from "../support/dashboard.ts";
import { developer } from "../support/developer.ts";
import { forwardTo, forwardUpgradesTo, serve } from "../support/front.ts";
import { PASSWORD, startGitea } from "../support/gitea.ts";
import { movableClock } from "../support/github-user.ts";
import { peer } from "../support/peers.ts";
import { outputOf } from "../support/processes.ts";
import { browserAt, startBareServer } from "../support/serving.ts";

const URL = "https://purser.test";
const LINK = /https:\/\/purser\.test\/(approve\/[\da-f-]+|enrol)\/[\da-f]{32}/;

test.skipIf(!peer("gitea") || !peer("chromium"))(
  "a team goes from the first link to an approved merge, and no member sees or approves another's work",
  async () => {
    const operator = developer({ name: "operator" });
    operator.write(`${operator.purserHome}/config.toml`, "settle_seconds = 0\n");
    const advance = movableClock(operator);
    const [gitea, browser, server] = await Promise.all([startGitea(), startBrowser(), startBareServer(operator, URL)]);
    await serve("purser.test", forwardTo(server.port), { upgrade: forwardUpgradesTo(server.port) });
    const [first] = [await gitea.createUser("first"), await gitea.createUser("second")];
    const application = { name: "Purser", redirect_uris: [`${URL}/sign-in/callback`], confidential_client: true };
    const { client_id, client_secret } = await gitea.api("POST", "/user/applications/oauth2", application, "first");

    async function newVisitor(login: string) {
      const tab = await newTab(browser, URL);
      const { page, press } = tab;
      async function atTheForge() {
        await page.getByRole("link", { name: `Sign in with ${gitea.host}` }).click();
        await page.locator("#user_name").fill(login);
        await page.locator("#password").fill(PASSWORD);
        await page.locator("#password").press("Enter");
        await press("Authorize Application");
      }
      const isIn = () => page.getByLabel("Sidebar").getByText(login).waitFor();
      /** As the dashboard's own script calls it. */
      const call = (path: string, body?: object) =>
        page.evaluate(
          async ([path, body]) => {
            const reply = await fetch(path, {
              headers: { "purser-page": localStorage.getItem("purser-key") },
              ...(body && { method: "POST", body }),
            });
            return (await reply.json()).error?.code ?? "allowed";
          },
          [path, body && JSON.stringify(body)],
        );
      return { ...tab, atTheForge, isIn, call };
    }

    const admin = await newVisitor("first");
    await admin.page.goto(URL);
    await admin.sees("Nobody has been admitted yet");
    await admin.page.goto(server.firstLink);
    await admin.page.getByLabel("The forge's address").fill(`${gitea.url}/`);
    await admin.page.getByLabel("Client id").fill(client_id);
    await admin.press("Continue");
    await admin.sees("Choose its kind");
    await admin.check("setup");
    await admin.page.getByLabel("Its kind").selectOption("Gitea");
    await admin.page.getByLabel("Client secret").fill(` ${client_secret} `);
    await admin.press("Continue");
    await admin.sees("becomes the first admin");
    await admin.audit("onward");
    await admin.atTheForge();
    await admin.isIn();
    await admin.sees("Admit your team");
    await admin.check("first-steps");
    expect(await admin.page.context().cookies(URL)).toMatchObject([
      { name: "__Host-purser", httpOnly: true, secure: true },
    ]);

    const stranger = browserAt(URL);
    expect((await stranger("/sign-in/token", { forge: gitea.host, token: first.token })).text).toContain(
      "does not sign anybody in",
    );
    expect((await stranger("/sign-in/callback?code=x&state=y")).text).toContain("not begun in this browser");
    expect((await stranger("/sign-in?next=//elsewhere.test")).text).not.toContain("elsewhere");

    const laptop = developer({ name: "first", env: { PURSER_SERVER: "purser.test", USER: "first" } });
    const login = laptop.start(["purser", "login"]);
    await login.waitFor(/code \S+\n/);
    const [, where, code] = /Open (\S+) and enter the code (\S+)/.exec(login.output.stderr);
    await admin.page.goto(where);
    await admin.page.getByLabel("Code").fill(code);
    await admin.audit("device");
    await admin.press("Continue");
    await admin.sees("Let this terminal act as you?");
    await admin.audit("device-answer");
    await admin.press("Sign it in");
    expect((await login.done).stdout).toBe(`Signed in to ${URL} as first, an admin.\n`);

    const member = await newVisitor("second");
    await member.page.goto(`${URL}/audit?search=a%20b`);
    await member.sees("whom its admins have admitted");
    await member.check("sign-in");
    await member.atTheForge();
    await member.sees("second is not a member");
    await member.audit("not-a-member");
    await outputOf(laptop.purser(["members", "add", "second"]));
    await member.page.getByRole("link", { name: "Back" }).click();
    await member.page.getByRole("link", { name: /^Sign in/ }).click();
    await member.isIn();
    expect(member.page.url()).toBe(`${URL}/audit?search=a%20b`);

    // Nobody started this session, so an admin answers for it.
    await outputOf(laptop.purser(["service", "login", gitea.host, "--with-token"], { input: first.token }));
    await gitea.createRepository("first/app");
    await operator.git(["clone", gitea.cloneUrl("first/app", first), "project"]);
    await operator.git(["remote", "set-url", "origin", gitea.cloneUrl("first/app")], { cwd: "project" });
    await outputOf(
      operator.purser(["service", "run", "--detach", "--name", "chore", "--", "sleep", "600"], { cwd: "project" }),
    );
    const asked = await laptop.purser(["service", "shell", "chore", "--", "purser", "lease", "release", "--json"]);
    const [{ id, link }] = JSON.parse(await outputOf(laptop.purser(["service", "approvals", "--json"])));
    expect(link, asked.stderr).toMatch(LINK);
    await member.page.goto(link);
    await member.sees("There is no approval");
    await admin.open("/");
    await admin.page.getByRole("listitem").filter({ hasText: "Service account" }).getByText("release").waitFor();
    await admin.approve(link);
    expect(await laptop.purser(["service", "approvals", "wait", id])).toMatchObject({ code: 0 });

    const adding = laptop.start(["purser", "passkey", "add"]);
    await adding.waitFor(LINK);
    await admin.page.goto(LINK.exec(adding.output.stderr)[0]);
    await admin.sees("Add a passkey called");
    await admin.check("enrolment");
    await admin.press("Create the passkey");
    expect(await adding.done).toMatchObject({ code: 0 });

    await laptop.git(["clone", gitea.cloneUrl("first/app", first), "app"]);
    await laptop.git(["remote", "set-url", "origin", gitea.cloneUrl("first/app")], { cwd: "app" });
    laptop.write("app/cart.js", "export const total = (cents) => cents / 100;\n");
    const work = "git switch -qc cents && git add -A && git commit -qm 'Add up in cents' && git push -q origin cents";
    await outputOf(laptop.purser(["run", "--name", "rounding", "--", "sh", "-c", work], { cwd: "app" }));
    const change = await gitea.createPullRequest("first/app", "first", "cents", { title: "Add up the cart in cents" });
    const isMerged = async () => (await gitea.api("GET", `/repos/first/app/pulls/${change.number}`)).merged;
    const merging = laptop.start(["purser", "do", `merge ${change.html_url}`, "--yes"]);
    await merging.waitFor(LINK);
    const [asking] = JSON.parse(await outputOf(laptop.purser(["approvals", "--json"])));
    const [run] = JSON.parse(await outputOf(laptop.purser(["runs", "--json"])));

    for (const path of ["/", "/runs", "/sessions", "/changes", "/audit"]) {
      await member.open(path);
      expect(await member.page.textContent("body"), path).not.toMatch(/first\/app|cart in cents|chore|rounding/);
    }
    await member.open(asking.link);
    await member.sees("There is no approval");
    await member.audit("not-yours");
    const tries = {
      [`${asking.link}/view`]: [undefined, "no-such-approval"],
      [`${asking.link}/challenge`]: [{}, "no-such-approval"],
      [`${asking.link}/approve`]: [{}, "no-such-approval"],
      [`${asking.link}/deny`]: [{}, "no-such-approval"],
      "/api/v1/approvals/approve": [{ ids: [asking.id] }, "no-such-approval"],
      [`/api/v1/runs/${run.id}`]: [undefined, "no-such-run"],
      [`/api/v1/runs/${run.id}/cancel`]: [{}, "no-such-run"],
      "/api/v1/sessions/rounding/diff": [undefined, "no-such-session"],
      "/api/v1/sessions/first%2Frounding/diff": [undefined, "no-such-session"],
      "/api/v1/sessions?all=true": [undefined, "admins-only"],
      "/api/v1/audit?all=true": [undefined, "admins-only"],
      "/api/v1/inbox": [undefined, "allowed"],
    };
    for (const [path, [body, answer]] of Object.entries(tries))
      expect(await member.call(path, body), path).toBe(answer);

    // Another site can make the admin's browser send its cookie, and gets nothing by it.
    const [{ name, value }] = await admin.page.context().cookies(URL);
    const forged = (headers: object) =>
      fetch(`${URL}/api/v1/approvals/deny`, {
        ...{ method: "POST", body: JSON.stringify({ ids: [asking.id] }) },
        headers: { cookie: `${name}=${value}`, ...headers },
      }).then(({ status }) => status);
    const elsewhere = { origin: "https://elsewhere.test" };
    for (const headers of [{}, { origin: URL }, elsewhere, { ...elsewhere, "purser-page": "1" }])
      expect(await forged(headers)).toBe(401);
    expect(await admin.call("/api/v1/approvals/approve", { ids: [asking.id] })).toBe("passkey-needed");
    expect(await isMerged()).toBe(false);

    await admin.open("/");
    await admin.sees("Waiting for you");
    await admin.check("team-inbox");
    await admin.follow(/Add up the cart in cents/);
    await admin.sees(change.head.sha);
    await admin.check("team-approval");
    await admin.press("Approve with a passkey");
    await admin.sees("Approved.");
    expect([(await merging.done).code, await isMerged()]).toEqual([0, true]);

    const examples = {
      "/runs/$id": `/runs/${run.id}`,
      "/automations/$name": "/automations/review",
      "/automations/$name/edit": "/automations/review/edit",
      "/sessions/$name": "/sessions/rounding",
      "/changes/$connection/$": `/changes/${gitea.host}/first/app/${change.number}`,
    };
    for (const { path } of PAGES.filter(({ open }) => !open)) {
      await admin.open(examples[path] ?? path);
      await admin.audit(`tour${path.replace(/\W+/g, "-")}`);
      expect(await admin.page.getByRole("alert").allTextContents(), path).toEqual([]);
    }

    const store = await openStore({ file: `${operator.purserHome}/purser.db` });
    onTestFinished(() => store.close());
    const [{ owner }] = await store.members.where({ role: "member" });
    await store.members.linkChat({ connection: "chat.test", chat_user: "U1", name: "Second", owner });
    await member.open("/settings/keys");
    await member.press("Unlink Second");
    await member.sees("Unlinked.");
    expect(await store.members.chatLinks({ owner })).toEqual([]);

    const renewals = () => gitea.requests.filter(({ url }) => url.endsWith("/access_token")).length;
    const before = renewals();
    advance(2 * 3_600_000);
    await outputOf(laptop.purser(["members", "add", "second"]));
    expect(renewals()).toBeGreaterThan(before);

    const pageKey = await admin.page.evaluate(() => localStorage.getItem("purser-key"));
    const terminalFrom = (origin: string, key = pageKey) =>
      new WebSocket(`ws://127.0.0.1:${server.port}/api/v1/sessions/service%2Fchore/attach`, ["purser", key], {
        headers: { origin, cookie: `${name}=${value}` },
      });
    await expect(once(terminalFrom(elsewhere.origin), "open")).rejects.toThrow("401");
    await expect(once(terminalFrom(URL, "none"), "open")).rejects.toThrow("401");
    const terminal = terminalFrom(URL);
    await once(terminal, "open");
    const closed = once(terminal, "close");
    await admin.open("/");
    await admin.press("Sign out");
    await admin.sees("whom its admins have admitted");
    await closed;
    expect(await admin.call("/api/v1/inbox")).toBe("no-key");
  },
);
