import { existsSync } from "node:fs";
import { join } from "node:path";
import { z } from "zod";
import { LOCAL_PERSON } from "../../src/identity/principal.ts";
import { Failure } from "../../src/platform/failure.ts";
import { defineWorkflow, provide } from "../../src/workflows/engine/workflow.ts";

// Stands in for src/server/workflows.ts in a daemon that a test builds. Files in the user's home say how far it gets.

const errand = defineWorkflow({
  name: "errand",
  version: 1,
  input: z.object({}),
  async run({ phase, step, waitUntil, origin, tools: { hosts, accounts } }) {
    const allowed = (what) => existsSync(join(origin.env.HOME, what));
    await phase("Working");
    await step("work", async ({ adopt }) => {
      const command = ["sh", "-c", `echo kept > notes.txt; ${allowed("finish") ? "" : "exec sleep 7300"}`];
      const request = { ...origin, command, settings: {}, accept: false, separateErrors: false, detach: true };
      const { record } = await hosts.own.host.start({ principal: LOCAL_PERSON, network: origin.network }, request);
      const ended = hosts.own.host.finish(record.id);
      await adopt(record);
      const used = { calls: 1, estimatedCalls: 0, input: 900, output: 100, cacheRead: 0, cacheWrite: 0, usd: 0.25 };
      await accounts.store.usage.add([record.id], { connection: "router", model: "m", billing: "priced", ...used });
      await ended;
    });
    await phase("Delivering");
    await waitUntil("a go-ahead", async () => allowed("go-ahead") || undefined, { everyMs: 200 });
    return step("deliver", () => {
      if (origin.env.ADDRESS) return { to: origin.env.ADDRESS };
      throw new Failure({ code: "no-address", message: "There is no address.", fix: "Set ADDRESS." });
    });
  },
});

export const workflowsOf = (services) => [provide(errand, () => services)];
