import { PassThrough } from "node:stream";
import { expect, onTestFinished, test, vi } from "vitest";
import { Failure } from "../../platform/failure.ts";
import { LastingCalls } from "./lasting-calls.ts";

const as = (role) => async () => ({ member: { role } });
const failing = (code) => () => Promise.reject(new Failure({ code, message: "No.", fix: "None." }));

test.each([
  ["its key is revoked", failing("no-key"), 2000, true],
  ["its admin is one no longer", as("member"), 2000, true],
  ["the store restarts", failing("store-failed"), 20_000, false],
  ["the store stays away", failing("store-failed"), 60_000, true],
  ["the forge is away for a moment", failing("unreachable"), 20_000, false],
  ["the forge stays away", failing("unreachable"), 60_000, true],
  ["nothing changes", as("admin"), 600_000, false],
])("with no news, a terminal where %s", async (_what, later, afterMs, isClosed) => {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  const terminal = new PassThrough();
  await new LastingCalls(vi.fn(later).mockImplementationOnce(as("admin"))).admit({ method: "GET" }, terminal);
  await vi.advanceTimersByTimeAsync(afterMs);
  expect(terminal.destroyed).toBe(isClosed);
});
