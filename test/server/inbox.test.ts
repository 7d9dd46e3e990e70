import { expect, test, vi } from "vitest";
import { ROUTES } from "../../src/server/api/routes.ts";
import { automationHost } from "../automations/host.ts";

const DAY_MS = 86_400_000;
const FAULT = { code: "fault", message: "It broke.", fix: "Mend it." };

async function team() {
  const { services, ...host } = await automationHost();
  const { store } = services.accounts;
  const as =
    (owner: string, role: string) =>
    (name: string, input = {}) => {
      const principal = { kind: "person", owner, member: { owner, role, login: owner, connection: "forge.test" } };
      return ROUTES[name].handle(ROUTES[name].input.parse(input), { ...services, principal, network: {} });
    };
  let count = 0;
  async function addRun(owner: string, title: string, ending?: object) {
    const run = await store.runs.add({
      ...{ id: `run${++count}`, owner, title, workflow: "do", version: 1, input: "{}", cwd: "/", origin: null },
      ...{ node: "elsewhere", dedupe_key: null, once: 0, group_key: null, lane: null },
    });
    if (ending) await store.runs.end(run, ending);
    return run;
  }
  const titlesFor = async (ask) => (await ask("readAttention")).concerns.map(({ title }) => title).sort();
  return { ...host, services, store, addRun, titlesFor, ada: as("ada", "admin"), ana: as("ana", "member"), as };
}

test("a member is shown what waits for them alone, and an admin also the service account's", async () => {
  const { services, store, addRun, titlesFor, ada, ana } = await team();
  for (const owner of ["ada", "ana", "service", "local"]) {
    const effects = [{ action: "tag", repository: "forge.test/acme/app", target: owner }];
    await services.broker.approvals.ask({ owner }, { summary: `of ${owner}`, effects });
    await addRun(owner, `of ${owner}`, { state: "failed", problem: FAULT });
  }
  const hook = { connection: "forge.test", repository: "acme/unannounced", owner: "ada", ciphertext: "" };
  await store.hooks.save({ ...hook, url: null, polled_at: null, poll_at: null, problem: "It is gone." });

  const waitingFor = async (ask) => (await ask("readInbox")).approvals.map(({ summary }) => summary);
  expect([await waitingFor(ana), await waitingFor(ada)]).toEqual([["of ana"], ["of ada", "of service"]]);
  expect(await titlesFor(ana)).toEqual(["Run failed: of ana"]);
  expect(await titlesFor(ada)).toEqual([
    "Cannot poll acme/unannounced",
    "Run failed: of ada",
    "Run failed: of service",
  ]);
});

test("a concern goes when it is tried again, dismissed by that person, or a week old", async () => {
  const { addRun, titlesFor, ada, as } = await team();
  await addRun("ada", "fix #1", { state: "failed", problem: FAULT });
  await addRun("ada", "fix #2", { state: "done", result: { outcome: "blocked", summary: "A check fails." } });
  await addRun("ada", "fix #3", { state: "done", result: { outcome: "done" } });
  await addRun("ada", "fix #4", { state: "cancelled", problem: FAULT });
  await addRun("service", "nightly", { state: "failed", problem: FAULT });
  await addRun("ada", "fix #1", { state: "done", result: { outcome: "done" } });
  expect(await titlesFor(ada)).toEqual(["Run failed: nightly", "Run stopped short: fix #2"]);

  const { concerns } = await ada("readAttention");
  await ada("dismiss", { keys: [concerns.find(({ ofService }) => ofService).key] });
  expect(await titlesFor(ada)).toEqual(["Run stopped short: fix #2"]);
  expect(await titlesFor(as("abe", "admin"))).toEqual(["Run failed: nightly"]);
  await addRun("service", "nightly", { state: "done", result: { outcome: "blocked", summary: "A step failed." } });
  expect(await titlesFor(ada)).toContain("Run stopped short: nightly");

  const later = vi.spyOn(Date, "now").mockReturnValue(Date.now() + 8 * DAY_MS);
  const left = await titlesFor(ada).finally(() => later.mockRestore());
  expect(left).toEqual([]);
});

test("a merge that did not land is a concern, unless it was called off or has landed since", async () => {
  const { store, titlesFor, ana } = await team();
  const reports = [
    [1, { outcome: "failed", problem: FAULT }],
    [1, { outcome: "merged" }],
    [2, { outcome: "unknown", problem: FAULT }],
    [3, { outcome: "failed", problem: { ...FAULT, code: "cancelled" } }],
  ];
  for (const [at, [number, ending]] of reports.entries()) {
    const report = JSON.stringify({ ...ending, change: { path: "acme/app", number } });
    const row = { id: `${at}`, owner: "ana", node: "n", content: "{}", report, created_at: Date.now() - 100 + at };
    await store.merges.add({ ...row, change: `forge.test/acme/app#${number}` });
    await store.merges.report({ id: row.id, node: row.node }, report, true);
  }
  expect(await titlesFor(ana)).toEqual(["Merge in doubt: acme/app#2"]);
});

test("a run's question is shown to its owner until it is answered", async () => {
  const { store, addRun, ada, ana } = await team();
  const run = await addRun("ana", "implement #7");
  await store.runs.tell(run.id, { type: "question", key: "k", text: "Which?", choices: ["this", "that"] });
  await store.runs.wait(run, "research/your answer");
  expect((await ana("readInbox")).questions).toMatchObject([{ run: run.id, key: "k", text: "Which?", from: "run" }]);
  expect((await ada("readInbox")).questions).toEqual([]);
  await store.runs.tell(run.id, { type: "answer", key: "k", text: "this" });
  expect((await ana("readInbox")).questions).toEqual([]);
});

test("the first steps are ticked off as they are done, and can be hidden", async () => {
  const { store, ada, ana } = await team();
  const left = async (ask) => (await ask("readAttention")).firstSteps.flatMap(({ title, done }) => (done ? [] : title));
  expect(await left(ana)).toEqual(["Sign in your terminal", "Start a session"]);
  await store.memberKeys.add({ owner: "ana", kind: "api", name: "a terminal", expires_at: null });
  expect(await left(ana)).toEqual(["Start a session"]);
  await ana("dismiss", { keys: ["first-steps"] });
  expect([await left(ana), (await left(ada)).length]).toEqual([[], 4]);
});
