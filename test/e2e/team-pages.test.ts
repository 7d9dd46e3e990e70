import { expect, test } from "vitest";
import { newDevice, startBrowser } from "../support/approving.ts";
import { developer } from "../support/developer.ts";
import { forwardTo, serve } from "../support/front.ts";
import { PASSWORD, startGitea } from "../support/gitea.ts";
import { movableClock } from "../support/github-user.ts";
import { peer } from "../support/peers.ts";
import { outputOf } from "../support/processes.ts";
import { browserAt, startBareServer } from "../support/serving.ts";

const URL = "https://purser.test";
const LINK = /https:\/\/purser\.test\/(approve\/[\da-f-]+|enrol)\/[\da-f]{32}/;

test.skipIf(!peer("gitea") || !peer("chromium"))(
  "a team goes from the first link to an approval, signing in at its forge",
  async () => {
    const operator = developer({ name: "operator" });
    const advance = movableClock(operator);
    const [gitea, browser, server] = await Promise.all([startGitea(), startBrowser(), startBareServer(operator, URL)]);
    await serve("purser.test", forwardTo(server.port));
    const [first] = [await gitea.createUser("first"), await gitea.createUser("second")];
    const application = { name: "Purser", redirect_uris: [`${URL}/sign-in/callback`], confidential_client: true };
    const { client_id, client_secret } = await gitea.api("POST", "/user/applications/oauth2", application, "first");

    const complaints: string[] = [];
    async function newVisitor(login: string) {
      const device = await newDevice(browser);
      const { page, press } = device;
      page.on(
        "console",
        (message) =>
          page.url().startsWith(URL) &&
          /Content Security|Trusted/.test(message.text()) &&
          complaints.push(message.text()),
      );
      const sees = (text: string) => page.getByText(text).first().waitFor();
      async function atTheForge() {
        await page.getByRole("link", { name: `Sign in with ${gitea.host}` }).click();
        await page.locator("#user_name").fill(login);
        await page.locator("#password").fill(PASSWORD);
        await page.locator("#password").press("Enter");
        await press("Authorize Application");
      }
      return { ...device, sees, atTheForge };
    }

    const admin = await newVisitor("first");
    await admin.page.goto(URL);
    await admin.sees("Nobody has been admitted yet");
    await admin.page.goto(server.firstLink);
    await admin.page.getByLabel("The forge's address").fill(`${gitea.url}/`);
    await admin.page.getByLabel("Client id").fill(client_id);
    await admin.press("Continue");
    await admin.sees("Choose its kind");
    await admin.page.getByLabel("Its kind").selectOption("Gitea");
    await admin.page.getByLabel("Client secret").fill(` ${client_secret} `);
    await admin.press("Continue");
    await admin.sees("becomes the first admin");
    await admin.atTheForge();
    await admin.page.getByLabel("Sidebar").getByText("first").waitFor();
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
    await admin.sees("Enter the code");
    await admin.press("Continue");
    await admin.sees("Let this terminal act as you?");
    await admin.press("Sign it in");
    expect((await login.done).stdout).toBe(`Signed in to ${URL} as first, an admin.\n`);

    const member = await newVisitor("second");
    await member.page.goto(URL);
    await member.sees("whom its admins have admitted");
    await member.atTheForge();
    await member.sees("second is not a member");
    await outputOf(laptop.purser(["members", "add", "second"]));
    await member.page.getByRole("link", { name: "Back" }).click();
    await member.page.getByRole("link", { name: /^Sign in/ }).click();
    await member.page.getByLabel("Sidebar").getByText("second").waitFor();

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
    await admin.page.goto(link);
    await admin.sees("release");
    await admin.approve(link);
    expect(await laptop.purser(["service", "approvals", "wait", id])).toMatchObject({ code: 0 });

    const adding = laptop.start(["purser", "passkey", "add"]);
    await adding.waitFor(LINK);
    await admin.page.goto(LINK.exec(adding.output.stderr)[0]);
    await admin.press("Create the passkey");
    expect(await adding.done).toMatchObject({ code: 0 });

    const renewals = () => gitea.requests.filter(({ url }) => url.endsWith("/access_token")).length;
    const before = renewals();
    advance(2 * 3_600_000);
    await outputOf(laptop.purser(["members", "add", "second"]));
    expect(renewals()).toBeGreaterThan(before);

    await member.page.goto(URL);
    await member.press("Sign out");
    await member.sees("whom its admins have admitted");
    expect(complaints).toEqual([]);
  },
);
