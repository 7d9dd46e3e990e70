import { expect, test } from "vitest";
import { ATTENDED, readyChange } from "../../../../test/gate/evidence.ts";
import { rescueStranded } from "../../../broker/stack/authority.ts";
import { judge } from "../../../gate/judge.ts";
import { Failure } from "../../../platform/failure.ts";
import { readTimeline } from "./timeline.ts";

test("promise 6: a change whose timeline cannot be read is noted, and is not moved onto the trunk", async () => {
  const api = { get: () => Promise.reject(new Failure({ code: "refused", message: "Refused.", fix: "" })) };
  const { lastPush, pendingMerge } = await readTimeline(api, { path: "acme/widgets", number: 7 }, "head", 0);
  const evidence = readyChange({ lastPush, change: { pendingMerge } });
  expect(judge(evidence, ATTENDED).notes).toMatchObject([{ code: "auto-merge-unread" }]);

  const stack = { layers: [evidence.change], stranded: 6, trunk: { branch: "main" } };
  await expect(rescueStranded({}, {}, stack)).rejects.toThrow("may be set to merge by itself");
});
