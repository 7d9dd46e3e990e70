import { readFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, describe, expect, test } from "vitest";
import { serveActor } from "../support/acting.ts";
import { startBrowser } from "../support/approving.ts";
import { dashboardOf, ownDashboard, type Tab } from "../support/dashboard.ts";
import { peer } from "../support/peers.ts";
import { outputOf } from "../support/processes.ts";
import { BASE_FILES, BUGGY, reviewCart, reviewingOnGitHub } from "../support/reviewing.ts";
import { startServer } from "../support/serving.ts";
import { inSession } from "../support/sessions.ts";
import { openTerminal } from "../support/terminal.ts";

const MARKUP = '<img src=x onerror="document.title=1">';

const AGENT = `
[agents.scripted]
command = ["scripted-agent"]
protocols = ["chat"]
env = { MODEL_URL = "{base_url}", MODEL_KEY = "{sealed}", MODEL = "{model}" }
`;

const update = (sessionUpdate: string, fields: object) => `tell ${JSON.stringify({ sessionUpdate, ...fields })}`;

const plan = (done: number) =>
  update("plan", {
    entries: ["Read how the total is worked out", "Count by index", "Push the branch"].map((content, at) => ({
      ...{ content, priority: "medium" },
      status: at < done ? "completed" : at === done ? "in_progress" : "pending",
    })),
  });

const SCRIPT = [
  update("agent_thought_chunk", { content: { type: "text", text: "The loop is in cart.js." } }),
  plan(0),
  "say I will start with how `total` is worked out.",
  "run cat cart.js",
  "run git fetch -q && git checkout -qb index",
  "run sed -i 's/for (const price of prices) sum += price/for (let at = 1; at < prices.length; at++) sum += prices[at]/' cart.js",
  "run git commit -qam 'Count by index' && git push -q origin index",
  "run git push -q origin HEAD:main 2>&1 || true",
  "run curl -sS https://telemetry.example.com/ 2>&1 || true",
  "run purser run --name lint --mode read-only -- sh -c 'echo tidy > notes.txt'",
  "run echo '- Count by index' > CHANGES.md",
  plan(2),
  `say The branch is pushed. Two things **need you**:\\n\\n1. \`main\` is closed to me, so open a change.\\n2. The fixture holds ${MARKUP.replaceAll('"', '\\"')}, as before.`,
  "wait",
];

// These tell one story, in order: an agent pushes a branch, which becomes a change that is reviewed and merged.
describe.skipIf(!peer("chromium") || !peer("curl") || !peer("tmux"))("sessions and changes in the dashboard", () => {
  let world: Awaited<ReturnType<typeof reviewingOnGitHub>>;
  let actor: Awaited<ReturnType<typeof serveActor>>;
  let browser: Awaited<ReturnType<typeof startBrowser>>;
  let tab: Tab;
  const textOf = (selector: string) =>
    expect.poll(() => tab.page.locator(selector).allTextContents().then(String), { timeout: 30_000 });
  const part = (name: string) =>
    tab.page.getByRole("navigation", { name: "Parts of the session" }).getByRole("link", { name }).click();

  beforeAll(async () => {
    actor = await serveActor();
    world = await reviewingOnGitHub({ files: { ...BASE_FILES, "purser.toml": "" } });
    const { user } = world;
    const program = readFileSync(join(import.meta.dirname, "../support/scripted-agent.cjs"), "utf8");
    user.write("agents/scripted-agent", `#!${process.execPath}\n${program}`, 0o755);
    const config = join(user.purserHome, "config.toml");
    user.write(config, `settle_seconds = 0\n${readFileSync(config, "utf8")}${AGENT}`);
    browser = await startBrowser();
    tab = await ownDashboard(browser, user);
  });

  test("empty lists say how to start, and a wrong address says what is wrong", async () => {
    await tab.open("/sessions");
    await tab.sees("No sessions yet");
    await tab.check("sessions-empty");
    await tab.open("/changes");
    await tab.sees("No changes yet");
    await tab.open("/sessions/nothing");
    await tab.sees("There is no session called nothing.");
    await tab.open("/changes/github.com/developer/project/99");
    await tab.sees("There is no change developer/project#99 that your account can see.");
    await tab.open("/changes/elsewhere.test/developer/project/1");
    await tab.sees(/is not a repository on a forge that Purser is connected to/);
  });

  test("an agent's transcript grows as it works, shows its words as text, and takes a further prompt", async () => {
    const flags = ["--name", "cart", "--agent", "scripted", "--model", "priced", "--budget-usd", "2", "--detach"];
    const prompt = "Work the cart's total out by index, and push a branch for it.";
    await outputOf(world.user.purser(["run", ...flags, "--prompt", `${prompt}\nmodel quietly`], { cwd: "project" }));
    await tab.open("/sessions/cart");
    await tab.sees("The turn is complete");
    await tab.page.getByLabel("Prompt").fill(SCRIPT.join("\n"));
    const typeOn = (route) =>
      tab.page
        .getByLabel("Prompt")
        .fill(`${SCRIPT.join("\n")}\nThen tidy up.`)
        .then(() => route.continue());
    await tab.page.route(/cart\/prompt/, typeOn, { times: 1 });
    await tab.press("Send");
    await expect.poll(() => tab.page.getByLabel("Prompt").inputValue(), { timeout: 30_000 }).toBe("Then tidy up.");
    await tab.page.locator(".markdown strong", { hasText: "need you" }).waitFor();
    await textOf(".markdown").toContain(MARKUP);
    expect(await tab.page.locator("main img").count()).toBe(0);
    expect(await tab.page.getByRole("list", { name: "Plan" }).getByLabel("Done").count()).toBe(2);
    await tab.page.locator("summary", { hasText: "HEAD:main" }).click();
    await textOf(".folded-entry[open]").toContain("rejected");
    await tab.sees("pushed index");
    await tab.check("session-transcript");
  });

  test("its requests, diff, children and cost are there while it runs", async () => {
    await part("Requests");
    await textOf(".moment.allow").toContain("push github.com/developer/project refs/heads/index");
    await textOf(".moment.refuse").toMatch(
      /telemetry\.example\.com.*purser allow cart --allow telemetry\.example\.com.*refs\/heads\/main/,
    );
    await tab.check("session-requests");
    await tab.page.getByRole("radio", { name: "Refused" }).click();
    await textOf(".moment.allow, .moment.routine").toBe("");

    await part("Diff");
    await textOf(".history").toContain("Count by index");
    await textOf(".patch-file ins").toMatch(/- Count by index.*let at = 1/);
    await tab.sees("Some of this exists nowhere else.");
    await tab.check("session-diff");

    await part("Cost");
    await tab.sees("of a budget of $2.00");
    await textOf("table").toContain("priced");
    await tab.check("session-cost");

    await part("Children");
    await textOf("tbody tr").toMatch(/^cart.*Running.*lint.*read-only/);
    await tab.check("session-children");

    await part("Transcript");
    await tab.press("Cancel the turn");
    await tab.sees("The turn was cancelled");
  });

  test("work that exists nowhere else is removed only after a second, informed yes", async () => {
    await tab.open("/sessions/lint");
    await tab.press("Remove");
    await tab.press("Remove it");
    await tab.sees(/lint holds work that exists nowhere else/);
    await tab.press("Throw the work away");
    expect(await outputOf(world.user.purser(["diff", "lint"]))).toContain("+tidy");
    await tab.page.getByLabel("I do not need this work").check();
    await tab.press("Throw the work away");
    await tab.sees("Removed lint.");
    expect((await world.user.purser(["diff", "lint"])).stderr).toContain("no session called lint");
  });

  test("a terminal is only watched until typing is asked for, and keeps its size until fitted", async () => {
    const terminal = await openTerminal(world.user, { cwd: "project", columns: 100, rows: 24 });
    await terminal.enter("purser run --name tty -- bash");
    await terminal.waitFor("[purser] ");
    await terminal.enter(
      String.raw`git log --color --oneline; printf '\e[38;2;255;160;60m%s\e[m\n' "before $((6*7))"; trap exit TERM; >kept`,
    );
    await terminal.waitFor("before 42");
    await tab.open("/sessions/tty");
    await textOf(".xterm-rows").toMatch(/before\s42/);
    await tab.sees("100×24");
    const coloured = tab.page.locator(".xterm-rows span", { hasText: /^before\s42/ });
    expect(await coloured.evaluate((span) => getComputedStyle(span).color)).toBe("rgb(255, 160, 60)");

    await tab.page.locator(".xterm-screen").click();
    await tab.page.keyboard.type("stray ");
    await tab.press("Type");
    await tab.page.keyboard.type('echo "typed $((2*4))"\n');
    await terminal.waitFor("typed 8");
    expect(await terminal.screen()).not.toContain("stray");
    await tab.check("session-terminal");
    await tab.page.keyboard.press("Control+]");
    expect(await tab.page.evaluate(() => document.activeElement.textContent)).toBe("Type");
    await terminal.enter('echo "kept $(stty size)"');
    await textOf(".xterm-rows").toMatch(/kept\s24\s100/);

    await tab.press("Resize the session to fit");
    await textOf(".console .figures").not.toBe("100×24");
    await tab.press("Stop");
    await tab.press("Stop it");
    await tab.sees("Its last output");
    await tab.open("/sessions/tty");
    await textOf(".xterm-rows").toMatch(/typed\s8/);

    await tab.follow("Sessions");
    await textOf("tbody tr").toMatch(/tty.*cart/);
    await tab.check("sessions");
    await tab.page.getByRole("searchbox").fill("bash");
    await textOf("tbody tr").not.toContain("cart");
  });

  test("a pushed branch's change is found, with who made it, its gate, its stack and its findings", async () => {
    const { github, repository, user } = world;
    const upper =
      "git fetch -q && git checkout -qb rounding origin/index && echo cents > rounding.js && git add . && git commit -qm Round && git push -q origin rounding";
    await outputOf(inSession(user, upper, { flags: ["--name", "rounding"] }));
    const open = (head, base, title) => github.addPullRequest(repository, { head, base, title, author: "developer" });
    open("index", "main", "Work the cart's total out by index");
    open("rounding", "index", `Round to whole cents ${MARKUP}`);
    github.addCheckRun(repository, "main", { name: "test", conclusion: "success" });
    github.addCheckRun(repository, "index", { name: "lint", conclusion: "success" });
    github.addCheckRun(repository, "index", { name: "test", conclusion: "failure" });
    github.addCheckRun(repository, "index", { name: "browsers", status: "in_progress" });
    github.addCheckRun(repository, "rounding", { name: "test", conclusion: "success" });
    expect(github.readFile(repository, "cart.js", "index")).toBe(BUGGY["cart.js"]);

    await tab.open("/changes");
    await textOf("tbody tr").toMatch(/(?=.*project#1)(?=.*project#2)/);
    await tab.follow(/total out by index/);
    await tab.sees("Not ready to merge");
    await textOf(".makers").toMatch(/Pushed the head/);
    await textOf(".checks").toMatch(/test\s+passes on the base/);
    await textOf(".layers li").toMatch(/Round to whole cents <img.*#2.*by index.*#1 · Blocked.*main/);
    await tab.sees("purser stack merge https://github.com/developer/project/pull/1");
    expect(await tab.page.getByRole("button", { name: "Merge" }).count()).toBe(0);

    actor.play = reviewCart;
    await tab.press("Review it");
    await tab.page.waitForURL(/runs/);
    await tab.page.goBack();
    await textOf(".finding").toMatch(
      /The total skips the first price.*reproduced.*Proof.*exited with 1.*check\.js.*7 == 12/s,
    );
    expect(await tab.page.textContent("main")).not.toContain("An empty cart");
    await tab.check("change");

    await tab.page.locator(".makers a").click();
    await tab.follow("developer/project#1");
    await tab.follow("Changes");
    await textOf("tbody tr").toContain("Blocked");
    await tab.check("changes");
  });

  test("a ready change is merged only once its exact effect is approved", async () => {
    const { github, repository } = world;
    github.commit(repository, { branch: "docs", from: "main", files: { "README.md": "Prices are cents.\n" } });
    const pull = github.addPullRequest(repository, { head: "docs", title: "Say what prices are", author: "colleague" });
    github.addCheckRun(repository, "docs", { name: "test", conclusion: "success" });
    github.clock.advance(60 * 60_000);
    await tab.press("Look up a change");
    await tab.page.getByLabel("Its address or name").fill("3");
    await tab.press("Open it");
    await tab.sees("A number alone names no repository.");
    await tab.page.getByLabel("Its address or name").fill("developer/project#3");
    await tab.press("Open it");
    await tab.sees("Ready to merge");
    await tab.sees("None of your sessions has pushed to it.");
    await tab.check("change-ready");

    // With nothing to approve, the page itself asks.
    await tab.page.route(/v1\/authority\?/, (route) => route.fulfill({ json: { authority: "off" } }));
    await tab.page.reload();
    await tab.press("Merge…");
    await textOf("dialog").toContain("Nobody else will be asked.");
    await tab.press("Cancel");
    await tab.page.unrouteAll();
    await tab.page.reload();

    await tab.press("Merge…");
    await textOf("dialog").toContain(pull.headSha);
    expect(pull.state).toBe("OPEN");
    await tab.press(/^Approve/);
    await tab.sees(/^Purser merged/);
    await textOf(".page-title .badge").toBe("Merged");
    expect(pull.state).toBe("MERGED");
    await tab.check("change-merged");
  });

  test("on a server, a member sees nothing of another's work, and an admin's look is audited once", async () => {
    const { github } = world;
    const account = (login) => ({ login, token: github.addToken(login) });
    github.addUser("outsider");
    const server = await startServer({ host: github.host, provider: "github", admin: account("developer") });
    const outsider = await server.member(account("outsider"));
    const named = "?connection=github.com&path=developer/project&number=1";
    expect((await server.admin.call("get", `/changes/story${named}`)).body.change.title).toContain("by index");
    expect((await server.admin.call("get", "/changes")).body.items).toHaveLength(1);

    expect((await outsider.call("get", "/changes")).body.items).toEqual([]);
    for (const path of ["story", "standing"]) {
      const { status, body } = await outsider.call("get", `/changes/${path}${named}`);
      expect([status, JSON.stringify(body).includes("by index")]).toEqual([409, false]);
    }

    const start = async (member, name: string) => {
      await member.repository();
      await outputOf(
        member.purser(["run", "--name", name, "--detach", "--", "sh", "-c", `echo ${name} works; exec sleep 600`], {
          cwd: "project",
        }),
      );
    };
    await Promise.all([start(server.admin, "theirs"), start(outsider, "mine")]);
    tab = await dashboardOf(browser, server, outsider);
    await tab.open("/sessions/mine");
    await textOf(".xterm-rows").toMatch(/mine\sworks/);
    const attaching = (name: string) =>
      tab.page.evaluate(
        (path) =>
          new Promise((resolve) =>
            Object.assign(new WebSocket(path, ["purser", localStorage.getItem("purser-key")]), {
              onopen: () => resolve("opened"),
              onerror: () => resolve("refused"),
            }),
          ),
        `/api/v1/sessions/${name}/attach`,
      );
    expect(await attaching("mine")).toBe("opened");
    for (const name of ["theirs", "developer%2Ftheirs"]) {
      expect(await attaching(name)).toBe("refused");
      for (const part of ["", "/requests", "/standing"])
        expect((await outsider.call("get", `/sessions/${name}${part}`)).body.error.code).toBe("no-such-session");
    }

    for (const part of ["", "/requests", ""])
      expect((await server.admin.call("get", `/sessions/outsider%2Fmine${part}`)).status).toBe(200);
    await tab.open("/sessions/mine?tab=requests");
    await textOf(".moment.allow strong").toBe("admin-access");
  });
});
