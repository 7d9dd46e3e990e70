import type { Services } from "../api/context.ts";

/** A daemon that is started for one command is gone, or idle, by then. */
const FIRST_MS = 10 * 60_000;
const EVERY_MS = 6 * 60 * 60_000;

/** Applies the retention now and then, on one server. Its timer keeps no process alive. */
export function expireNowAndThen(services: Services, delay = FIRST_MS): void {
  const { replicas, log } = services;
  setTimeout(async () => {
    try {
      if (replicas.leads) log.info(await (await import("./retention.ts")).expire(services), "retention was applied");
    } catch (err) {
      log.error({ err }, "retention was not applied");
    }
    expireNowAndThen(services, EVERY_MS);
  }, delay).unref();
}

/**
 * A rotation and a restore wait for every server to leave, but cannot see one that is cut off. When that one is back,
 * its key and its memory are of a store that is gone, so it stops.
 */
export function leaveIfReplaced({ accounts, replicas, log, shutDown }: Services, generation: string): void {
  replicas.on("look", async () => {
    const row = await accounts.store.dataKey.read().catch(() => undefined);
    if (!row || row.generation === generation) return;
    log.error("the store has been restored or given a new key, so this server must start again");
    shutDown();
  });
}
