import type { Services } from "../api/context.ts";
import type { Serving } from "../team/serving.ts";
import { reachOtherServers } from "./reach.ts";

/** A terminal that is open has its key checked on this many looks, in case news of the key's end was lost. */
const LOOKS_BETWEEN_KEY_CHECKS = 6;

/** Keeps what each part holds in memory in step with the other servers, and takes up the work of one that has gone. */
export async function shareWork(services: Services, peer: Serving["peer"]): Promise<void> {
  await reachOtherServers(services, peer);
  const { replicas, broker, team, runs, events, hooks, automations, chats, threads, log } = services;
  const { approvals, driver, intents } = broker;
  const complain = (err: unknown) => log.error({ err }, "another server's news was not followed up");

  approvals.on("asked", (_asker, { id }) => replicas.tell("approval", id));
  approvals.on("decided", (_owner, { id }) => replicas.tell("approval", id));
  replicas.on("approval", (id) => approvals.emit("answered", id));
  replicas.on("merge", (id) => driver.heardOf(id).catch(complain));
  runs.onChange((id) => replicas.tell("run", id));
  replicas.on("run", (id) => runs.heardOf(id).catch(complain));
  replicas.on("inbox", () => events.wake());
  replicas.on("chat", () => void chats.resume());

  let isEcho = false;
  function checkKeys(): void {
    isEcho = true;
    team.emit("changed");
    isEcho = false;
  }
  team.on("changed", () => isEcho || replicas.tell("team"));
  replicas.on("team", checkKeys);

  function catchUp(): void {
    intents.freeStranded().catch(complain);
    driver.resume().catch(complain);
    events.wake();
    hooks.poller.wake();
    automations.wake();
  }
  let looks = 0;
  replicas.on("look", () => {
    catchUp();
    if (++looks % LOOKS_BETWEEN_KEY_CHECKS === 0) checkKeys();
  });
  replicas.on("gone", () => {
    log.warn("a server has gone, and its work is being taken over");
    catchUp();
    void runs.resume();
    threads.resume().catch(complain);
  });
  replicas.on("cut-off", () => {
    log.error("the database has not answered for a while, so this server lets go of its runs");
    runs.letGo().catch(complain);
  });
}
