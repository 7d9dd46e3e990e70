import { expect, onTestFinished, vi } from "vitest";
import { z } from "zod";
import { Runs } from "../../src/workflows/engine/runs.ts";
import { defineWorkflow, provide } from "../../src/workflows/engine/workflow.ts";
import { engineBeside, KEY, ORIGIN } from "./places.ts";

export const workflowOf = (run, changes = {}) =>
  defineWorkflow({ name: "errand", version: 1, input: z.any(), run, ...changes });

/** A daemon's worth of runs, on the real engine and store. Sessions are only names, which `stopped` collects. */
export async function host(database, workflows, { node = "laptop", key = KEY, others } = {}) {
  const store = await database.open();
  const [stopped, complaints] = [[], []];
  const runs = new Runs({
    ...{ store, node, key, others, location: database.engine ?? engineBeside(database.location) },
    workflows: () => workflows.map((workflow) => provide(workflow, ({ owner }) => ({ greeting: `hello ${owner}` }))),
    stopSession: async (id) => stopped.push(id),
    complain: (error) => complaints.push(error),
  });
  let closing: Promise<void> | undefined;
  const close = () => (closing ??= runs.close());
  onTestFinished(close);
  await runs.resume();

  const reaches = (id, state, timeout = 25_000) =>
    vi.waitFor(
      async () => {
        const { run } = await runs.read("one", id);
        expect(run).toMatchObject({ state });
        return run;
      },
      { timeout, interval: 25 },
    );
  const begin = (options = {}, input = null) =>
    runs.start(workflows[0], input, { owner: "one", origin: ORIGIN, title: "An errand", ...options });
  return {
    ...{ runs, store, stopped, complaints, close, reaches, begin },
    start: async (options = {}, input = null) => (await begin(options, input)).run.id,
    retry: (id, env = ORIGIN.env) => runs.retry("one", id, { env, network: {} }),
    story: async (id) => (await runs.read("one", id)).events.map((event) => event.text ?? event.state ?? event.type),
  };
}

export const aborted = (signal) =>
  new Promise((resolve) => (signal.aborted ? resolve("cut") : signal.addEventListener("abort", () => resolve("cut"))));

export const eventually = (check) => vi.waitFor(check, { timeout: 25_000, interval: 10 });
