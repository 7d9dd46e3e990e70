// What tests get in place of fast-check under scripts/fuzz, so that a property is written once for both uses.
import { randomInt } from "node:crypto";
import * as fc from "fast-check";
import { beforeEach } from "vitest";

export * from "fast-check";

/** With neither field, properties are counted and not run. */
export interface Plan {
  msEach?: number;
  seed?: number;
}

export interface Tally {
  properties: number;
  cases: number;
  failingSeed?: number;
}

const plan: Plan = JSON.parse(process.env.PURSER_FUZZ ?? "{}");
let tally: Tally;

beforeEach(({ task }) => {
  tally = Object.assign(task.meta, { properties: 0, cases: 0 });
});

function* seeds({ msEach = 0, seed }: Plan) {
  const until = performance.now() + msEach;
  do yield seed ?? randomInt(2 ** 31);
  while (performance.now() < until);
}

export const assert: typeof fc.assert = async (property, parameters = {}) => {
  tally.properties++;
  if (plan.msEach === undefined && plan.seed === undefined) return;
  // A test may go on to check what its own seed covered.
  await fc.assert(property, parameters);
  for (const seed of seeds(plan)) {
    tally.failingSeed = seed;
    await fc.assert(property, { ...parameters, seed });
    tally.failingSeed = undefined;
    tally.cases += parameters.numRuns ?? 100;
  }
};
