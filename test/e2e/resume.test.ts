import { mkdirSync, readdirSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { startGitHub } from "../fakes/github/serve.ts";
import { type Developer, developer } from "../support/developer.ts";
import { clone, commitOn, withToken } from "../support/github-user.ts";
import { CLAUDE_COMMAND, serveAnthropic } from "../support/models/anthropic.ts";
import { openSession, signIn } from "../support/open-session.ts";
import { peer } from "../support/peers.ts";
import { outputOf } from "../support/processes.ts";
import { daemonsOf, inSession, processesRunning, sessionFolders, sessionStates } from "../support/sessions.ts";
import { HOST_PROMPT, openTerminal } from "../support/terminal.ts";

async function withProject() {
  const user = developer();
  await user.repository();
  return user;
}

const named = (user: Developer, name: string, script: string, cwd = "project") =>
  outputOf(inSession(user, script, { flags: ["--name", name], cwd }));
const resume = (user: Developer, name: string, script: string) =>
  user.purser(["resume", name, "--", "bash", "-c", script]);
const json = async (user: Developer, ...args: string[]) => JSON.parse(await outputOf(user.purser([...args, "--json"])));

describe("resume", () => {
  test("has the same files, branch and grant, with new sealed values, and prune waits for the push", async () => {
    const github = await startGitHub();
    github.addRepository("developer/app");
    const user = await withToken(github);
    await clone(user, github, "developer/app");
    const first = await openSession(user, ["--env", "GREETING=hello"], { cwd: "app" });
    const { name } = first;
    await first.ok(`${commitOn("fix")} && git push -qu origin fix && echo $GH_TOKEN > ~/.old && echo kept > /tmp/note`);
    await first.ok("git commit -q --allow-empty -m Later");
    await first.allow("docs.example.com");
    expect((await user.purser(["resume", name])).stderr).toContain("is still running");
    await first.end();
    await named(user, "draft", "echo draft > draft.txt", "app");
    await named(user, "brought", "echo brought > brought.txt", "app");
    await outputOf(user.purser(["apply", "brought"], { cwd: "app" }));

    expect(await outputOf(user.purser(["sessions"]))).toMatch(
      /ended \(0\) .* fix +1 commit on fix|2 commits on fix \(1 not/,
    );
    expect(await json(user, "sessions")).toMatchObject([
      { name, branch: "fix", work: { unsaved: true }, diskBytes: expect.any(Number) },
      { name: "draft", branch: "main", work: { unsaved: true } },
      { name: "brought", work: { unsaved: false } },
    ]);
    expect(await json(user, "prune", "--dry-run")).toMatchObject({ removed: [{ name: "brought" }], undoRecords: 1 });
    expect([sessionFolders(user).length, readdirSync(`${user.purserHome}/applied`).length]).toEqual([3, 1]);

    const status = (token) =>
      `curl -so /dev/null -w '%{http_code} ' -H "Authorization: Bearer ${token}" https://api.github.com/repos/developer/app`;
    const again = await resume(
      user,
      name,
      `pwd; echo $GREETING; cat /tmp/note; git push -q; ${status("$GH_TOKEN")}; ${status("$(cat ~/.old)")}`,
    );
    expect(again.stdout).toMatch(new RegExp(`^${user.path("app")}\nhello\nkept\n200 40[13] $`));
    expect(again.stderr).toContain("docs.example.com");
    expect(github.git("developer/app", "log", "-1", "--format=%s", "fix").toString()).toContain("Later");
    expect(await json(user, "approvals")).toEqual([]);

    expect(await outputOf(user.purser(["prune"]))).toContain("Kept draft: its work exists nowhere else");
    expect([await sessionStates(user), readdirSync(`${user.purserHome}/applied`)]).toEqual([{ draft: "ended" }, []]);
  });

  test("promise 7: follows no link that the session left where home files and mount points go", async () => {
    const user = developer();
    await user.repository("code/project");
    await serveAnthropic({ command: "true", key: "a-key-for-tests" });
    await signIn(user, "anthropic", "a-key-for-tests");
    const own = user.write("own/settings.json", "{}");
    mkdirSync(user.path("empty"));
    const links = `touch work; ln -sf ${own} ~/.claude.json; cd ~; mv code .code; ln -s ${user.path("empty")} code`;
    await outputOf(inSession(user, links, { cwd: "code/project", flags: ["--name", "linked", "--use", "anthropic"] }));

    const { stdout } = await resume(
      user,
      "linked",
      "ls work; test -h ~/.claude.json || grep -c approved ~/.claude.json",
    );
    expect(stdout).toBe("work\n1\n");
    expect([user.read(own), readdirSync(user.path("empty"))]).toEqual(["{}", []]);
  });

  test("promise 8: takes up a session that a crash interrupted, once however many ask, and a child only under its parent", async () => {
    const user = await withProject();
    const session = await openSession(user);
    await session.ok("echo one > work; purser run --name child -- touch more");
    process.kill(daemonsOf(user)[0], "SIGKILL");
    await session.end();
    expect((await user.purser(["resume", "child"])).stderr).toContain(`Resume ${session.name} first`);

    const asked = [1, 2].map(() => user.purser(["resume", session.name, "--detach", "--", "sleep", "7300"]));
    expect((await Promise.all(asked)).map(({ code }) => code).sort()).toEqual([0, 125]);
    expect(await outputOf(resume(user, "child", "cat work more"))).toBe("one");
    expect((await user.purser(["resume", "--", "ls"])).code).toBe(64);
  });

  test.skipIf(!peer("claude"))(
    "keeps an agent's conversation when nothing else changed, and claude continues it",
    async () => {
      const user = await withProject();
      const model = await serveAnthropic({ command: "echo first-$((6 * 7))", key: "sk-ant-api03-for-tests" });
      await signIn(user, "anthropic", "sk-ant-api03-for-tests");
      const { stderr } = await user.purser(["run", "--name", "talk", "--", ...CLAUDE_COMMAND], { cwd: "project" });
      expect(stderr).toMatch(/talk changed nothing.*purser resume talk -- claude --continue/s);
      await named(user, "plain", "mkdir -p ~/.cache/tool; echo x > ~/.cache/tool/entry");
      expect(await outputOf(user.purser(["prune"]))).toContain("Kept talk: it holds a conversation");
      expect(await sessionStates(user)).toEqual({ talk: "ended" });

      model.bodies.length = 0;
      await outputOf(user.purser(["resume", "talk", "--", "claude", "--continue", "-p", "And then?"]));
      expect(model.bodies.join()).toMatch(/first-42.*And then\?/s);
      await outputOf(user.purser(["prune", "--conversations"]));
      expect(sessionFolders(user)).toEqual([]);
    },
  );
});

describe("shell", () => {
  test("shares the session's files, servers, processes and confinement, and is a stage of a pipeline", async () => {
    const user = await withProject();
    const session = await openSession(user);
    const shell = (script, input?) => user.purser(["shell", session.name, "--", "bash", "-c", script], { input });
    const confinement =
      "readlink /proc/self/ns/*; grep -E '^(Cap|NoNewPrivs|Seccomp|SigIgn|Uid)' /proc/self/status; ulimit -u; ls /proc/self/fd; echo $HOME $PATH";
    expect(await outputOf(shell(confinement))).toBe(await session.ok(confinement));

    await session.ok(`node -e 'http.createServer((_, r) => r.end("served")).listen(4000)' >/dev/null 2>&1 &`);
    const seen = await shell(
      "curl -s --retry 20 --retry-all-errors --retry-delay 1 localhost:4000; pgrep -c '^(node|MainThread|node-MainThread)$'; cat > typed; echo oops >&2; exit 7",
      "input",
    );
    expect(seen).toEqual({ code: 7, stdout: "served1\n", stderr: "oops\n" });
    expect(await session.ok("cat typed")).toBe("input");
    expect((await shell("sleep 7310 & seq 200000")).stdout).toMatch(/\n200000\n$/);
    expect(await session.fails(`purser shell ${session.name} -- true`)).toContain("A session cannot do this");

    const open = user.start(["purser", "shell", session.name, "--", "sh", "-c", "echo open; exec sleep 7311"]);
    await open.waitFor("open");
    await session.end();
    expect([(await open.done).code, processesRunning("sleep 7311")]).toEqual([137, []]);
    expect((await shell("true")).stderr).toContain(`purser resume ${session.name}`);
  });

  test.skipIf(!peer("tmux"))("has a terminal of its own, which follows the window and ends with it", async () => {
    const user = await withProject();
    await outputOf(user.purser(["run", "--detach", "--name", "live", "--", "sleep", "7320"], { cwd: "project" }));
    const terminal = await openTerminal(user);
    await terminal.enter("purser shell live; echo left $?");
    await terminal.waitFor("[purser] ");
    await terminal.resize(90, 30);
    await terminal.enter(
      "until [ \"$(stty size)\" = '30 90' ]; do sleep 0.1; done; echo resized $((1 + 1)); sleep 7321",
    );
    await terminal.waitFor("resized 2");
    await expect.poll(() => processesRunning("sleep 7321")).toHaveLength(1);
    await terminal.keys("C-c");
    await expect.poll(() => processesRunning("sleep 7321")).toEqual([]);
    await terminal.enter("exit 4");
    await terminal.waitFor(`left 4\n${HOST_PROMPT}`);

    await terminal.enter("purser shell live -- sleep 7322");
    await expect.poll(() => processesRunning("sleep 7322"), { timeout: 20_000 }).toHaveLength(1);
    await terminal.close();
    await expect.poll(() => processesRunning("sleep 7322"), { timeout: 20_000 }).toEqual([]);
    expect([await sessionStates(user), processesRunning("sleep 7320").length]).toEqual([{ live: "running" }, 1]);
  });
});
