import { appendFileSync } from "node:fs";
import { flushCompileCache } from "node:module";
import { z } from "zod";
import { openStore } from "../../src/store/open.ts";
import { Runs } from "../../src/workflows/engine/runs.ts";
import { defineWorkflow, provide } from "../../src/workflows/engine/workflow.ts";
import { engineBeside, KEY, ORIGIN } from "./places.ts";

// A process that starts a run, or takes it up, and is killed at the moment that it is given.

const die = () => process.kill(process.pid, "SIGKILL");

export const mortalErrand = (diesIn?: string) =>
  defineWorkflow({
    name: "errand",
    version: 1,
    input: z.string(),
    async run({ step, phase, origin }, journal) {
      for (const name of ["find", "challenge", "publish"]) {
        await phase(name);
        await step(name, () => {
          appendFileSync(journal, `${name} `);
          if (name === diesIn) die();
        });
      }
      return origin;
    },
  });

if (import.meta.main) {
  // Node would save what it has compiled as it exits.
  flushCompileCache();
  const { location, journal, diesIn } = JSON.parse(process.argv[2]);
  const store = await openStore(location);
  if (diesIn === "starting") {
    const add = store.runs.add.bind(store.runs);
    store.runs.add = (run) => add(run).finally(die);
  }
  const errand = mortalErrand(diesIn);
  const runs = new Runs({
    ...{ store, node: "laptop", key: KEY, location: engineBeside(location) },
    workflows: () => [provide(errand, () => ({}))],
    stopSession: async () => {},
    complain: console.error,
  });
  await runs.resume();
  await runs.start(errand, journal, { owner: "one", origin: ORIGIN, title: "An errand", key: "only", once: true });
}
