import { expect, onTestFinished, test, vi } from "vitest";
import { check, HEAD, readyChange } from "../../../test/gate/evidence.ts";
import { OWN_STATUS } from "../../gate/own-status.ts";
import { gateStatus } from "./gate-status.ts";

/** The statuses that are sent during so many looks, a tenth of a second apart. */
async function sentDuring(looks: number, evidenceAt: (look: number) => object) {
  vi.useFakeTimers({ toFake: ["Date"] });
  onTestFinished(() => void vi.useRealTimers());
  const sent = [];
  let look = 0;
  const forge = {
    evidence: async () => evidenceAt(look),
    openChanges: async () => [],
    setStatus: async (_change, { state }) => sent.push(state),
  };
  const run = {
    tools: {
      isOn: async () => look++ < looks,
      actor: async () => ({ forge }),
      intents: { perform: (_owner, { write }) => write().then(() => ({ outcome: "done" })) },
    },
    step: (key, work) => work({ key }),
    phase: async () => {},
    async waitUntil(name, lookOnce) {
      vi.advanceTimersByTime(100);
      return (await lookOnce()) ?? run.waitUntil(name, lookOnce);
    },
  };
  await gateStatus.run(run, { head: HEAD, automation: "gate", connection: "forge.test", topic: { path: "a/b" } });
  return sent;
}

test("a passing job of the gate's name is answered ever more seldom, and a new verdict at once", async () => {
  const withTests = (state) => readyChange({ checks: [check("tests", state), check(OWN_STATUS)] });
  const sent = await sentDuring(100, (look) => withTests(look < 100 ? "failed" : "passed"));
  expect(sent).toEqual(["failed", "failed", "failed", "failed", "passed", "pending"]);
});

test("a status that has passed does not stay so once the automation is off", async () => {
  expect(await sentDuring(1, () => readyChange())).toEqual(["passed", "pending"]);
});
