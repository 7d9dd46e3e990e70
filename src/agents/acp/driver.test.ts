import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { DEFAULT_TURN_LIMITS } from "../../policy/agent-settings.ts";
import { openStore } from "../../store/open.ts";
import { Driver } from "./driver.ts";
import { ModelHealth } from "./model-health.ts";
import { problemsOf } from "./problems.ts";
import { Transcript } from "./transcript.ts";

const AGENT = join(import.meta.dirname, "../../../test/support/scripted-agent.cjs");
const problems = problemsOf("a", "scripted", undefined);

async function driving(wrap = (store) => store) {
  const home = mkdtempSync(join(tmpdir(), "driver-"));
  const store = await openStore({ file: join(home, "store.db") });
  const child = spawn(process.execPath, [AGENT], { cwd: home, env: { HOME: home } });
  const exited = once(child, "close").then(([code]) => code ?? 137);
  const transcript = new Transcript({
    ...{ store: wrap(store.transcripts), session: "a", startsAfter: 0, show() {} },
    broken: (error) => driver.fail(problems.unrecorded(error)),
  });
  const driver = new Driver({
    ...{ session: "a", cwd: home, transcript, startsAfter: 0, problems, limits: DEFAULT_TURN_LIMITS },
    process: { input: child.stdin, output: child.stdout, errors: child.stderr, exited },
    about: { agent: "scripted", model: null, router: null },
    health: new ModelHealth({ problems, lapsed() {}, alive() {}, hopeless() {} }),
    earlier: {},
    remember() {},
    endSession: () => child.kill("SIGKILL"),
  });
  onTestFinished(async () => {
    await driver.stop(problems.stopped());
    await store.close();
    rmSync(home, { recursive: true });
  });
  const speaking = async () => {
    for await (const event of driver.events(0)) if (event.type === "text") return;
  };
  return { driver, speaking };
}

test("a nudge breaks into the turn, and its waiter gets what follows", async () => {
  const { driver, speaking } = await driving();
  const outcome = driver.prompt("say Stuck.\nwait");
  await speaking();
  driver.nudge("say Moving on.");
  expect(await outcome).toEqual({ kind: "completed", reply: "Moving on.\n" });
  await driver.stop(problems.stopped());
  const prompts = (await Array.fromAsync(driver.events(0))).filter(({ type }) => type === "prompt");
  expect(prompts.map(({ from }) => from)).toEqual(["user", "nudge"]);
});

test("a cancel ends the running turn, those that wait, and the agent", async () => {
  const { driver, speaking } = await driving();
  const turns = [driver.prompt("say One.\nwait"), driver.prompt("say Never.")];
  await speaking();
  driver.cancel();
  expect(await Promise.all(turns)).toEqual([{ kind: "cancelled" }, { kind: "cancelled" }]);
  expect(await driver.ended).toEqual({ kind: "cancelled" });
});

test("an agent keeps the first reason for its stop", async () => {
  const { driver, speaking } = await driving();
  const last = driver.prompt("say Two.\nhang");
  await speaking();
  void driver.stop(problems.time(1));
  expect(await driver.stop(problems.stopped())).toEqual({ kind: "stopped", problem: problems.time(1) });
  expect(await last).toEqual(await driver.ended);
  expect(() => driver.prompt("say Late.")).toThrow("The agent is ending.");
});

test("a reader gets every event once, wherever and whenever it starts", async () => {
  const { driver } = await driving();
  const early = Array.fromAsync(driver.events(0));
  await Promise.all(Array.from({ length: 30 }, () => driver.prompt("say A.\nrun true\nrun true")));
  const midway = Array.fromAsync(driver.events(150));
  await driver.stop(problems.stopped());
  const all = await early;
  expect(all.map(({ sequence }) => sequence)).toEqual(Array.from({ length: 272 }, (_, index) => index + 1));
  expect(await midway).toEqual(all.slice(150));
  expect(await Array.fromAsync(driver.events(0))).toEqual(all);
});

test("a store that fails ends the agent, and leaves no gap once it is back", async () => {
  let failures = 1;
  const { driver } = await driving((store) => ({
    after: (...given) => store.after(...given),
    append: (...given) => (failures-- > 0 ? Promise.reject(new Error("disk full")) : store.append(...given)),
  }));
  expect(await driver.prompt("wait")).toMatchObject({ kind: "failed", problem: { code: "transcript-failed" } });
  const events = await Array.fromAsync(driver.events(0));
  expect(events.map(({ type }) => type)).toEqual(["started", "prompt", "turn-ended", "ended"]);
});
