import { existsSync, readFileSync } from "node:fs";
import type { Logger } from "pino";
import { Hosts } from "../hosts/hosts.ts";
import { createNodeHalf } from "../hosts/node-half.ts";
import { unlock } from "../identity/data-key.ts";
import { LOCAL_PERSON } from "../identity/principal.ts";
import { Vault } from "../identity/vault.ts";
import { replaceFile } from "../platform/durable.ts";
import { isDiskFull } from "../platform/full-disk.ts";
import { type Environment, nodeIdFile, type Paths, reviewKeyFile } from "../platform/paths.ts";
import { Upstreams } from "../platform/upstream.ts";
import { isStoreFailure } from "../store/failures.ts";
import { locationsOf, openStore } from "../store/open.ts";
import { Runs } from "../workflows/engine/runs.ts";
import { type Api, createApi } from "./api/app.ts";
import type { Services } from "./api/context.ts";
import { listen } from "./api/listen.ts";
import { SESSION_SOCKET } from "./api/protocol.ts";
import { announceApprovals } from "./approval-notices.ts";
import { Automations } from "./automations/automations.ts";
import { onChatEvent } from "./chat/built-in.ts";
import { Chats } from "./chat/chats.ts";
import { Relay } from "./chat/relay.ts";
import { Accounts } from "./control/accounts.ts";
import { createBooks } from "./control/books.ts";
import { createBroker } from "./control/broker.ts";
import { createControl } from "./control/control.ts";
import { insisting } from "./control/insisting.ts";
import { ownSite } from "./dashboard/own-site.ts";
import { wakeWaitingRuns } from "./delivery/waiting.ts";
import { Hooks } from "./events/hooks.ts";
import { Inbox } from "./events/inbox.ts";
import { expireNowAndThen, leaveIfReplaced } from "./keeping/upkeep.ts";
import { Replicas, type Seat } from "./replicas/replicas.ts";
import { tidyAfter } from "./run-leftovers.ts";
import { Team } from "./team/team.ts";
import { Laptop } from "./uplink/laptop.ts";
import { UserConfigFile } from "./user-config.ts";
import { workflowsOf } from "./workflows.ts";

/** Builds both halves and joins them. Call it only while holding the daemon's lock. */
export async function compose(
  paths: Paths,
  env: Environment,
  log: Logger,
  shutDown: () => void,
  publicUrl: string | undefined,
  seat?: Seat,
): Promise<{ services: Services; api: Api }> {
  const locations = locationsOf(env, paths.data);
  const store = await openStore(locations.store);
  const { key, generation } = await unlock(store.dataKey, env, paths.data);
  const upstreams = new Upstreams();
  const accounts = new Accounts(
    store,
    new Vault(store.credentials, key),
    new UserConfigFile(paths.configFile),
    upstreams,
  );
  const hasMembers = (await store.members.where({ role: "admin" })).length > 0;
  const team = new Team({ accounts, key, publicUrl, hasMembers, env, dataFolder: paths.data });
  const node = nodeId(paths);
  const replicas = new Replicas({ store, id: node, seat, complain: (err) => log.error({ err }, "a heartbeat failed") });
  await replicas.join();
  const broker = createBroker(accounts, replicas, key, team.parts, (err) => log.error({ err }, "the broker failed"));
  const control = createControl(accounts, broker);
  replaceFile(reviewKeyFile(paths), broker.reviewKey);
  await broker.driver.resume();

  const books = createBooks(accounts, ({ problem }) => log.warn({ problem }, "a session was left without a title"));
  const forNodes = { control, books, transcripts: store.transcripts };
  const own = createNodeHalf({
    ...{ node, paths, env, upstreams, log, transcripts: store.transcripts },
    // A node elsewhere has its outbox for this.
    control: {
      ...control,
      end: insisting(control.end, isStoreFailure),
      forget: insisting(control.forget, isStoreFailure),
    },
    books: { ...books, record: insisting(books.record, isDiskFull) },
    async serveApi(folder, principal) {
      const server = await listen(api, services, { folder, name: SESSION_SOCKET, principal });
      return () => server.close().closeAllConnections();
    },
  });
  const unasked = (err: unknown) => log.error({ err }, "a node could not be asked");
  const hosts = new Hosts({ own, store, control, network: team.network, complain: unasked });
  accounts.ownCalls.on("counted", (owner, month, line) =>
    hosts.everywhere(owner, (host) => host.charge(month, line)).catch(unasked),
  );
  const runs = new Runs({
    ...{ store, node, key, location: locations.runs },
    others: replicas.shared
      ? {
          alive: async () => (await replicas.live()).map(({ id }) => id).filter((id) => id !== node),
          staysWhereAsked: ({ owner }) => owner === LOCAL_PERSON.owner,
          offer: (server = "") => replicas.tell("offer", server),
        }
      : undefined,
    workflows: () => workflowsOf(services),
    stopSession: (id) => hosts.stop(id),
    tidy: (run, mayRetry) => tidyAfter(services, run, mayRetry),
    complain: (err) => log.error({ err }, "a run met an error"),
  });
  const events = new Inbox({
    store,
    node,
    replicas,
    complain: (err) => log.error({ err }, "an event was not handled"),
  });
  const hooks = new Hooks({ accounts, events, key, complain: (err) => log.error({ err }, "a poll failed") });
  const services: Services = {
    ...{ paths, accounts, broker, hosts, runs, log, shutDown },
    events,
    hooks,
    forNodes,
    laptop: new Laptop({ machine: node, paths, config: accounts.config, upstreams, log }),
    chats: new Chats({ accounts, team, replicas, events, hooks, log }),
    threads: new Relay(() => services),
    automations: new Automations(
      () => services,
      (err) => log.error({ err }, "an automation was not started"),
    ),
    team,
    replicas,
  };
  const api = createApi(services);
  broker.page.serveWith(ownSite(api, services));
  events.subscribe("chat", (event) => onChatEvent(services, event));
  announceApprovals(services);
  wakeWaitingRuns(services);
  expireNowAndThen(services);
  leaveIfReplaced(services, generation);
  return { services, api };
}

function nodeId(paths: Paths): string {
  const file = nodeIdFile(paths);
  if (!existsSync(file)) replaceFile(file, crypto.randomUUID(), { flush: true });
  return readFileSync(file, "utf8");
}
