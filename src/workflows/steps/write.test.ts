import { expect, test, vi } from "vitest";
import { Failure } from "../../platform/failure.ts";
import { write } from "./write.ts";

vi.mock("./resending.ts", () => ({ resendingOnRetry: (_run, _step, send) => send(false) }));

/** A run whose owner approves everything, on a forge where assigning also takes leave for `needed`. */
async function assignOn(kind, needed, capabilities = {}) {
  const effects = [];
  const topic = { url: "https://forge.test/7", assignees: [] };
  const tools = {
    actor: async () => ({ forge: { capabilities } }),
    approvals: { find: async () => ({ state: "approved" }) },
    person: {
      propose: async (question) => `${effects.push(...question.effects)}`,
      await() {},
      hasRetried: () => false,
    },
    judgedForge: async (leave) => ({
      topic: async () => topic,
      async setAssignees(_on, names) {
        if (!leave?.actions.includes(needed)) throw new Failure({ code: "needs-approval", message: "", fix: "" });
        topic.assignees = names;
      },
    }),
    intents: {
      perform: (_owner, intent) =>
        intent.write().then(
          async () => ({ outcome: "done", receipt: await intent.readBack() }),
          ({ problem }) => ({ outcome: "failed", problem }),
        ),
      wasSent: async () => false,
    },
  };
  const run = {
    ...{ tools, log: { changed() {}, notDone() {} } },
    task: { mode: "maintainer", repository: { connection: "forge.test", path: "acme/app" } },
    step: (key, work) => work({ key }),
    waitUntil: (_what, look) => look(),
  };
  const written = await write(run, {
    tool: "assign",
    on: { kind, number: 7 },
    input: { names: ["Copilot"] },
    what: "assign",
  });
  return { written, effects };
}

test("a run assigns an agent once that is approved, and the approval says that it starts a workflow", async () => {
  expect(await assignOn("issue", "run-workflow")).toMatchObject({
    written: { outcome: "done" },
    effects: [{ action: "assign or run-workflow", text: "names: Copilot" }],
  });
});

test.each([
  ["change", "!7 (assign)"],
  ["issue", "#7 (assign)"],
])("where changes are numbered apart, the approval of a write on the %s 7 names %s", async (kind, target) => {
  expect((await assignOn(kind, "assign", { changeSign: "!" })).effects).toMatchObject([{ target }]);
});
