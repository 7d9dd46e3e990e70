import { expect, test } from "vitest";
import { grantOf } from "../../../test/policy/builders.ts";
import { isLive, leaseFor } from "./leases.ts";

test("promise 3: a lease leaves a node that is cut off five of its 60 seconds to notice", () => {
  expect(leaseFor({ grant: grantOf() }, []).validForMs).toBeLessThanOrEqual(55_000);
});

test.each([
  [["running", "running", "running"], true],
  [["running", "running", "ended"], false],
  [["running", "interrupted", "running"], false],
  [["ended", "running", "running"], false],
])("promise 3: a session at the end of the line %j is live: %s", (states, live) => {
  const family = states.map((state, at) => ({ id: `s${at}`, parent: at === 0 ? null : `s${at - 1}`, state }));
  expect(isLive("s2", family)).toBe(live);
});
