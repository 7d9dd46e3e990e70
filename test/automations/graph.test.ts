import { expect, test } from "vitest";
import { automationHost } from "./host.ts";

/** Each step as `KIND: STATE`, in the order of the file. */
const statesOf = (steps) =>
  steps.flatMap(({ kind, id, progress, branches }) => [
    `${id ?? kind}: ${progress.state}${progress.detail ? ` (${progress.detail})` : ""}`,
    ...branches.flatMap((branch) => statesOf(branch.steps)),
  ]);

async function hostWithGraphs() {
  const host = await automationHost();
  return {
    ...host,
    async start(steps: string, inputs = "") {
      await host.save(`name: mine\non: manual\n${inputs}steps:\n${steps}`);
      return (await host.post("/automations/mine/runs")).id;
    },
    states: async (id: string) => statesOf((await host.call("GET", `/runs/${id}/graph`)).automation.steps),
  };
}

test("a run's graph follows its branches, rounds and waits, on the text that it began with", async () => {
  const host = await hostWithGraphs();
  const id = await host.start(`
  - { id: hasty, wait_for: hook.never, timeout: 0.001s, may_fail: true }
  - if: steps.hasty.ok
    then: [{ id: taken, set: a, value: 1 }]
    else: [{ id: other, set: a, value: 2 }, { id: twin, set: b, value: 2 }]
  - for_each: [1, 2, 3]
    steps:
      - filter: item == 2
      - { id: patient, wait_for: hook.go }
  - { id: last, get: a }
`);
  const before = [
    ...["hasty: tolerated (No hook.never came within 0.001s.)", "if: done"],
    ...["taken: skipped", "other: done", "twin: done"],
  ];
  await host.reach(/hook.go/);
  await host.save("name: mine\non: manual\nsteps: [{ sleep: 1s }]");
  expect((await host.states(id)).slice(0, 5)).toEqual(before);
  expect((await host.states(id)).slice(5)).toEqual([
    ...["for_each: running (round 2 of 3)", "filter: done"],
    ...[expect.stringMatching(/^patient: waiting .*hook.go/), "last: pending"],
  ]);

  await host.send("go", {});
  await host.reach("done");
  expect(await host.states(id)).toEqual([
    ...before,
    ...["for_each: done (round 3 of 3)", "filter: filtered", "patient: skipped", "last: done"],
  ]);
});

test("it shows where a run failed or was cancelled, and takes that back on a retry", async () => {
  const host = await hostWithGraphs();
  const broken = await host.start(`
  - { id: kept, get: nothing }
  - filter: steps.kept.value.deeper == 1
  - { id: after, sleep: 1s }
`);
  await host.reach("failed");
  expect(await host.states(broken)).toEqual([
    ...["kept: done", expect.stringMatching(/^filter: failed \(steps.kept.value.deeper == 1 has no value/)],
    "after: pending",
  ]);

  const long = await host.start("  - repeat: 2\n    steps: [{ sleep: 1d }]\n");
  await host.reach("failed", /1d/);
  await host.post(`/runs/${long}/cancel`);
  expect(await host.states(long)).toEqual(["repeat: cancelled (round 1 of 2)", "sleep: cancelled"]);
  await host.post(`/runs/${long}/retry`);
  await host.reach("failed", /1d/);
  expect(await host.states(long)).toEqual(["repeat: running (round 1 of 2)", expect.stringMatching(/^sleep: waiting/)]);
});

test("checking a file draws it without evaluating anything, and a save never replaces a version unseen", async () => {
  const host = await automationHost();
  const source = (text: string) => `name: mine\non: manual\nsteps:\n  - set: a\n    value: ${text}\n`;
  const { steps } = await host.post("/automations/check", { source: source(`\${{ 1 / 0 }}`) });
  expect(steps).toMatchObject([{ line: 4, kind: "set", text: "a", fields: { value: "‹1 / 0›" } }]);

  const save = (text: string, version: number, name = "mine") =>
    host.post("/automations", { source: source(text), replaces: { name, version } });
  expect(await save("one", 0, "")).toMatchObject({ version: 1 });
  await expect(save("renamed", 1, "another")).rejects.toThrow("There is an automation called mine already.");
  expect(await save("two", 1)).toMatchObject({ version: 2 });
  await expect(save("stale", 1)).rejects.toThrow("Version 2 of mine was saved while you were editing.");
  expect((await host.call("GET", "/automations/mine")).source).toBe(source("two"));
});
