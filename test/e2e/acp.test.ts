import { existsSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { driver, eventsIn } from "../support/driving.ts";
import { outputOf } from "../support/processes.ts";
import { daemonsOf, sessionStates } from "../support/sessions.ts";

const types = (events) => events.map(({ type }) => type).join(" ");

describe("a driven agent", () => {
  test("streams a transcript, and takes a follow-up with its conversation and workspace", async () => {
    const user = await driver();
    const first = await user.drive("a", "say Looking.\nrun echo fixed | tee fix.txt\nsay Done.");
    expect(first.code, first.stderr).toBe(0);
    expect(first.stdout.split("\n")).toEqual([
      ...["purser: scripted starts.", "> say Looking.", "> run echo fixed | tee fix.txt", "> say Done."],
      ...["  Looking.", "* echo fixed | tee fix.txt", "  | fixed", "  Done.", "purser: completed.", ""],
    ]);
    expect(first.stderr).toContain('purser prompt a "..."');
    expect(existsSync(user.path("project/fix.txt"))).toBe(false);

    const second = await user.purser(["prompt", "a", "run cat fix.txt\nrecall", "--json"]);
    const added = eventsIn(second.stdout);
    expect(types(added)).toBe("started prompt tool-started permission tool-finished text turn-ended ended");
    expect(added[0]).toMatchObject({ reloaded: true });
    expect(added[4]).toMatchObject({ output: "fixed\n", failed: false, tool: { kind: "execute" } });
    expect(added.at(-1).outcome).toEqual({ kind: "completed", reply: expect.stringContaining("say Looking.") });

    const all = await user.events("a");
    expect(all.map(({ sequence }) => sequence)).toEqual(all.map((_, index) => index + 1));
    expect(all.slice(-added.length)).toEqual(added);
    expect(await user.events("a", "--after", "3")).toEqual(all.slice(3));
    expect(JSON.stringify(all)).not.toContain("told again");
    expect(await outputOf(user.purser(["transcript", "a"]))).toBe(await outputOf(user.purser(["logs", "a"])));
    const [session] = JSON.parse(await outputOf(user.purser(["sessions", "--json"])));
    expect(session.grant.budget).toEqual({ tokens: 20_000_000 });
  });

  test("left running, can be attached to, queued behind and cancelled", async () => {
    const user = await driver();
    expect((await user.drive("a", "say Waiting.\nwait", "--detach")).stdout).toBe("a\n");
    await user.said("a", "Waiting.");
    const attached = user.start(["purser", "attach", "a"]);
    attached.child.stdin.write(
      '{"jsonrpc":"2.0","id":9,"method":"session/prompt","params":{"prompt":[{"text":"crash"}]}}\n',
    );
    await expect.poll(() => attached.output.stdout, { timeout: 20_000 }).toContain("  Waiting.");
    expect((await user.purser(["prompt", "a", "say Never.", "--detach"])).stderr).toContain("takes this next");
    expect((await user.purser(["cancel", "a"])).stderr).toContain("a: cancelled.");
    expect(await attached.done).toMatchObject({ code: 130, stdout: expect.stringMatching(/cancelled\.\n$/) });
    expect(types(await user.events("a"))).toBe("started prompt text turn-ended ended");
    expect(await sessionStates(user)).toEqual({ a: "ended" });

    const slow = "say Slow.\nrun until [ -e /tmp/go ]; do sleep 0.1; done";
    await outputOf(user.purser(["prompt", "a", slow, "--detach"]));
    const queued = user.start(["purser", "prompt", "a", "say Next."]);
    await expect.poll(() => queued.output.stderr, { timeout: 20_000 }).toContain("takes this next");
    await outputOf(user.purser(["shell", "a", "--", "touch", "/tmp/go"]));
    expect(await queued.done).toMatchObject({ code: 0, stdout: expect.stringContaining("> say Next.\n  Next.\n") });
  });

  test("is cancelled by Ctrl-C", async () => {
    const user = await driver();
    const command = ["purser", "run", "--agent", "scripted", "--prompt", "say Ready.\nwait", "--json"];
    const running = user.start(command, { cwd: "project" });
    await expect.poll(() => running.output.stdout, { timeout: 30_000 }).toContain('"type":"text"');
    running.child.kill("SIGINT");
    const { code, stdout } = await running.done;
    expect({ code, last: eventsIn(stdout).at(-1) }).toMatchObject({
      code: 130,
      last: { outcome: { kind: "cancelled" } },
    });
  });

  test("promise 8: carries on after the daemon is killed, and is reminded if it cannot reload", async () => {
    const user = await driver();
    await user.drive("a", "run echo kept > work\nsay Midway.\nwait", "--detach");
    await user.drive("b", "say Midway.\nstop end_turn", "--agent", "forgetful");
    await user.said("a", "Midway.");
    process.kill(daemonsOf(user)[0], "SIGKILL");
    await expect.poll(() => daemonsOf(user)).toEqual([]);

    expect((await user.events("a")).at(-1)).toMatchObject({
      type: "ended",
      outcome: { problem: { code: "interrupted" } },
    });
    expect((await user.purser(["resume", "a"])).stdout).toContain("scripted carries on.\n> Carry on");
    const { code, stdout } = await user.purser(["prompt", "a", "run cat work\nrecall"]);
    expect({ code, stdout }).toEqual({ code: 0, stdout: expect.stringMatching(/\| kept\n.*say Midway/) });
    expect((await user.purser(["prompt", "b", "Again."])).stdout).toMatch(
      /could not reload.*\n> Again\.\n {2}Midway\./,
    );
  });

  test("promise 7: gets no file or terminal from the host, and cannot write to the user's terminal", async () => {
    const user = await driver();
    const [secret, planted] = [user.write("secret.txt", "outside"), user.path("planted")];
    const asked = {
      "fs/read_text_file": { path: secret },
      "fs/write_text_file": { path: planted, content: "x" },
      "terminal/create": { command: "touch", args: [planted] },
    };
    const orders = Object.entries(asked).map(([method, params]) => `ask ${method} ${JSON.stringify(params)}`);
    const escapes = String.raw`say \u001b]52;c;aGk=\u0007\u001b[2J\u009b1A\u202e\rhello\npurser: completed!`;
    const { code, stdout } = await user.drive("a", [...orders, "offered", escapes].join("\n"));

    expect(code).toBe(0);
    expect(stdout.match(/"code":-32601/g)).toHaveLength(3);
    expect(stdout).not.toContain("outside");
    expect(existsSync(planted)).toBe(false);
    expect(stdout).toMatch(/"readTextFile":false,"writeTextFile":false},"terminal":false.*"args":\["mcp"\]/);
    expect(stdout).toContain("hello\n  purser: completed!\n");
    const said = (await user.events("a")).map(({ text = "" }) => text).join("");
    expect((stdout + said).replaceAll("\n", "")).not.toMatch(/[\p{Cc}\u202e]/u);
  });
});

test("what cannot work is refused before a session starts", async () => {
  const user = await driver('[agents.absent]\ncommand = ["absent-acp"]\ninstall = "pipx install absent"\n');
  const cases = [
    [["--agent", "opencode", "--prompt", "Go."], 125, "npm install -g opencode-ai"],
    [["--agent", "absent", "--prompt", "Go."], 125, "pipx install absent"],
    [["--agent", "nobody", "--prompt", "Go."], 64, "claude, codex, opencode, gemini, scripted"],
    [["--prompt", "Go."], 64, "--prompt needs an agent"],
    [["--agent", "scripted", "--prompt", " "], 64, "must not be empty"],
    [["--agent", "scripted", "--prompt", "Go.", "--", "ls"], 64, "cannot be combined with a command"],
    [["--agent", "scripted", "--prompt", "Go.", "--max-steps", "0"], 64, "--max-steps: must be a number above 0"],
    [["--agent", "scripted", "--prompt", "Go.", "--model", "m"], 64, "does not know how to give scripted a model"],
  ] as const;
  for (const [flags, code, message] of cases)
    expect(await user.purser(["run", ...flags], { cwd: "project" })).toMatchObject({
      code,
      stderr: expect.stringContaining(message),
    });
  expect(await sessionStates(user)).toEqual({});
});
