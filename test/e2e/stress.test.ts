import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { developer } from "../support/developer.ts";
import { movableClock } from "../support/github-user.ts";
import { mergingOnGitHub } from "../support/merging.ts";
import { openSession } from "../support/open-session.ts";
import { outputOf } from "../support/processes.ts";
import { inSession, sessionStates } from "../support/sessions.ts";
import { smallDisks } from "../support/small-disk.ts";

const HOUR_MS = 3_600_000;

const saysFull = { stderr: expect.stringMatching(/disk is full[^\n]*\nMake room/) };

test("promise 8: a full disk is named as such, loses no work, and can be cleared with Purser's own commands", async () => {
  const user = developer();
  const [data, checkout] = await smallDisks(user, 40, [user.purserHome, user.path("project")]);
  await outputOf(user.sh("git init -q && echo one > a && git add a && git commit -qm Start", { cwd: "project" }));
  await outputOf(inSession(user, "head -c 1M /dev/zero > junk", { flags: ["--name", "junk"] }));
  const session = await openSession(user);
  // A file with holes takes no room here, so the session is not stopped for filling the disk. Applied, it takes its size.
  await session.ok("echo two >> a && truncate -s 400K large");

  data.fill();
  await session.fails("curl https://example.com");
  expect(await session.end()).toContain("its files are kept");
  expect(await inSession(user, "true")).toMatchObject({ code: 125, ...saysFull });
  data.makeRoom();
  await expect.poll(() => sessionStates(user)).toEqual({ junk: "ended", [session.name]: "ended" });
  expect(await session.audit()).toContainEqual(expect.objectContaining({ decision: "refuse" }));

  await outputOf(user.purser(["daemon", "stop"]));
  data.fill();
  await outputOf(user.purser(["rm", "--force", "junk"]));
  data.makeRoom();

  checkout.fill(200 * 1024);
  expect(await user.purser(["apply", session.name])).toMatchObject({ code: 1, ...saysFull });
  expect(await user.git(["status", "--short"], { cwd: "project" })).toBe("?? ballast");
  checkout.makeRoom();
  await outputOf(user.purser(["apply", session.name]));
  expect(readFileSync(`${checkout.outside}/a`, "utf8")).toBe("one\ntwo\n");
});

test("a client that never reads holds nobody up, and a forge that is out of quota is named and left alone", async () => {
  const { user, github, open } = await mergingOnGitHub();
  const flood = `const requests = "GET /api/v1/sessions HTTP/1.1\\r\\nhost: api.github.com\\r\\n\\r\\n".repeat(1000);
    for (const socket of [require("net").connect("/run/purser/api.sock"), require("tls").connect(443, "api.github.com", { servername: "api.github.com" })]) {
      const send = () => socket.write(requests, (error) => error || setImmediate(send));
      socket.on("error", () => {}).on("close", () => console.log("cut off")).once("connect", send);
    }`;
  const flooded = await inSession(user, "node -", { input: flood });
  expect(flooded).toMatchObject({ code: 0, stdout: "cut off\ncut off\n" });

  const change = String(open("topic"));
  const resetsAt = Math.floor((github.clock.now() + HOUR_MS / 2) / 1000);
  const headers = { "x-ratelimit-remaining": "0", "x-ratelimit-reset": String(resetsAt) };
  github.fail("api.github.com", { status: 403, message: "API rate limit exceeded", headers, times: Infinity });
  const ask = () => Promise.all([["gate", change], ["status"]].map((args) => user.purser(args, { cwd: "project" })));
  const told = expect.stringMatching(/is limiting requests.*Try again in \d+ minutes/s);
  expect(await ask()).toMatchObject([{ code: 1, stderr: told }, { stdout: told }]);
  const asked = github.requests.length;
  expect(await ask()).toMatchObject([{ code: 1, stderr: told }, { stdout: told }]);
  expect(github.requests).toHaveLength(asked);
});

test("polls miss nothing on a clock that is hours ahead of the forge's, and they and runs go on when it is put right", async () => {
  const { user, github, configure } = await mergingOnGitHub();
  await outputOf(user.purser(["daemon", "stop"]));
  const moveClock = movableClock(user);
  moveClock(5 * HOUR_MS);
  configure("poll_seconds = 1\n");
  const purser = (...args: string[]) => outputOf(user.purser(args, { cwd: "project" }));
  const opened = async () =>
    JSON.parse(await purser("events", "--json")).filter(({ type }) => type === "issue.opened").length;
  await purser("webhook", "add", "developer/project");

  github.addIssue("developer/project", { title: "First" });
  await purser("events", "poll");
  expect(await opened()).toBe(1);

  await purser("automations", "save", user.write("nap.yaml", "name: nap\non: manual\nsteps: [{ sleep: 2s }]"));
  await purser("automations", "run", "nap", "--detach");
  const napping = async () => JSON.parse(await purser("runs", "--json"))[0].state;
  await expect.poll(napping).not.toBe("running");
  moveClock(-5 * HOUR_MS);
  github.addIssue("developer/project", { title: "Second" });
  await expect.poll(opened, { interval: 500 }).toBe(2);
  await expect.poll(napping, { interval: 500 }).toBe("done");
});
