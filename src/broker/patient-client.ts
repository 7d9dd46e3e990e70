import { setTimeout as pause } from "node:timers/promises";
import { TooSlow } from "../identity/forge-client.ts";
import { Failure } from "../platform/failure.ts";
import { askedToWaitMs, isRateLimited } from "../providers/rate-limits.ts";
import type { ForgeClient, ForgeReply } from "../roles/provider.ts";

const TRIES = 3;
const FIRST_WAIT_MS = 250;

/** Past this, the caller is better served by the forge's refusal than by silence. */
const LONGEST_WAIT_MS = 60_000;

/** Tries a read up to three times, for as long apart as the forge asks. A write is sent once, whatever happens. */
export function patientClient(client: ForgeClient, wait: (ms: number) => Promise<unknown> = pause): ForgeClient {
  return async (call) => {
    const reads = call.onlyReads || (call.method ?? "GET") === "GET";
    for (let attempt = 1; ; attempt++) {
      const last = !reads || attempt === TRIES;
      const backOff = FIRST_WAIT_MS * attempt ** 2;
      const reply = await client(call).catch((error: unknown) => {
        if (last || !(error instanceof Failure) || error.problem.code !== "unreachable") throw error;
        // The first silence may be a connection that died in the pool. A second is the forge's.
        if (error instanceof TooSlow && attempt > 1) throw error;
      });
      const ms = reply ? delayAskedBy(reply, backOff) : backOff;
      if (reply && (last || ms === undefined || ms > LONGEST_WAIT_MS)) return reply;
      await wait(ms ?? backOff);
    }
  };
}

/** Undefined for a reply that is an answer. */
function delayAskedBy(reply: ForgeReply, backOff: number): number | undefined {
  if (!isRateLimited(reply) && reply.status < 500) return undefined;
  // A limit that names no end outlasts a brief wait, and GitHub counts asking again within a minute as abuse.
  return askedToWaitMs(reply) ?? (reply.status < 500 ? undefined : backOff);
}
