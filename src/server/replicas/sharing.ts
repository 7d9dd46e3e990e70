import { digestOf } from "../../broker/effects.ts";
import { PASS_MS } from "../../workflows/engine/failures.ts";
import type { Services } from "../api/context.ts";
import type { Serving } from "../team/serving.ts";
import { reachOtherServers } from "./reach.ts";

/** How often the keys of linked nodes, whose end may not have been heard of, and the servers' settings are checked. */
const LOOKS_BETWEEN_CHECKS = 6;

/** Keeps what each part holds in memory in step with the other servers, and takes up the work of one that has gone. */
export async function shareWork(services: Services, peer: Serving["peer"]): Promise<void> {
  await reachOtherServers(services, peer);
  const { replicas, accounts, broker, team, runs, events, hooks, automations, chats, threads, log } = services;
  const { approvals, driver, intents } = broker;
  const complain = (err: unknown) => log.error({ err }, "another server's news was not followed up");

  approvals.on("asked", (_asker, { id }) => replicas.tell("approval", id));
  approvals.on("decided", (_owner, { id }) => replicas.tell("approval", id));
  replicas.on("approval", (id) => approvals.emit("answered", id));
  replicas.on("merge", (id) => driver.heardOf(id).catch(complain));
  runs.onChange((id) => replicas.tell("run", id));
  replicas.on("run", (id) => runs.heardOf(id).catch(complain));
  replicas.on("offer", (server) => {
    // After the pass, and a moment for the teller to have stored it.
    if (["", replicas.id].includes(server)) setTimeout(() => void runs.resume(), 1.5 * PASS_MS).unref();
  });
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

  const settings = () => digestOf([accounts.config.lastGood(), team.publicUrl]);
  replicas.on("settings", (theirs) => {
    if (theirs !== settings()) log.warn("another server has a different config.toml or public URL");
  });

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
    if (++looks % LOOKS_BETWEEN_CHECKS !== 0) return;
    checkKeys();
    replicas.tell("settings", settings());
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
