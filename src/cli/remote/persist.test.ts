import { beforeEach, expect, test, vi } from "vitest";
import type { MergeReport } from "../../broker/merge/report.ts";
import { Failure } from "../../platform/failure.ts";
import { waitForAnswer } from "../approvals/seek.ts";
import { api } from "../client.ts";
import { followMerge } from "../merge/flow.ts";
import { chosen } from "./choice.ts";

vi.mock("../client.ts", () => ({ api: vi.fn() }));
vi.mock("node:timers/promises", () => ({ setTimeout: async () => {} }));

const failure = (code: string) => new Failure({ code, message: "It is away.", fix: "" });

beforeEach(() => {
  vi.mocked(api).mockReset();
  chosen.server = undefined;
});

const WAITS = [
  ["an approval", () => waitForAnswer("a1"), { state: "approved" }],
  ["a merge", () => followMerge({ id: "m1", outcome: "waiting" } as MergeReport), { outcome: "merged" }],
] as const;

test.each(WAITS)("the wait for %s outlasts a server's restart", async (_what, wait, answer) => {
  chosen.server = "https://purser.test";
  for (const code of ["store-failed", ...Array(10).fill("daemon-lost")])
    vi.mocked(api).mockRejectedValueOnce(failure(code));
  vi.mocked(api).mockResolvedValue(answer as never);
  expect(await wait()).toEqual(answer);
});

test.each(WAITS)("the wait for %s ends when no daemon lasts, and says that it is stored", async (_what, wait) => {
  vi.mocked(api).mockRejectedValue(failure("daemon-lost"));
  await expect(wait()).rejects.toMatchObject({ problem: { fix: expect.stringContaining("is stored") } });
});
