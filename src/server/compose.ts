import { copyFileSync, existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Logger } from "pino";
import { AgentRuns } from "../agents/acp/runs.ts";
import { Meter } from "../agents/metering/meter.ts";
import { ReportDesk } from "../agents/tools/reporting.ts";
import { GATEWAY_ADDRESS } from "../egress/address-book.ts";
import { loadMasterKey } from "../identity/master-key.ts";
import { Vault } from "../identity/vault.ts";
import { type Environment, type Paths, reviewKeyFile } from "../platform/paths.ts";
import { Upstreams } from "../platform/upstream.ts";
import { SandboxPool } from "../sandbox/pool.ts";
import { AuditBuffer } from "../sessions/audit-buffer.ts";
import { SessionRunner } from "../sessions/runner.ts";
import { openStore } from "../store/open.ts";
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
import { ownSite } from "./dashboard/own-site.ts";
import { wakeWaitingRuns } from "./delivery/waiting.ts";
import { Hooks } from "./events/hooks.ts";
import { Inbox } from "./events/inbox.ts";
import { tidyAfter } from "./run-leftovers.ts";
import { Team } from "./team/team.ts";
import { UserConfigFile } from "./user-config.ts";
import { Watchdogs } from "./watchdogs.ts";
import { workflowsOf } from "./workflows.ts";

/** Builds both halves and joins them. Call it only while holding the daemon's lock. */
export async function compose(
  paths: Paths,
  env: Environment,
  log: Logger,
  shutDown: () => void,
  publicUrl: string | undefined,
): Promise<{ services: Services; api: Api }> {
  const key = loadMasterKey(env, paths.data);
  const database = (file: string) =>
    env.PURSER_DATABASE_URL ? { url: env.PURSER_DATABASE_URL } : { file: join(paths.data, file) };
  const store = await openStore(database("purser.db"));
  const upstreams = new Upstreams();
  const accounts = new Accounts(
    store,
    new Vault(store.credentials, key),
    new UserConfigFile(paths.configFile),
    upstreams,
  );
  const hasMembers = (await store.members.where({ role: "admin" })).length > 0;
  const team = new Team({ accounts, key, publicUrl, hasMembers, env, dataFolder: paths.data });
  const node = nodeId(paths.data);
  const broker = createBroker(accounts, node, key, team.parts, (err) => log.error({ err }, "the broker failed"));
  const control = createControl(accounts, broker);
  await store.intents.abandon(node);
  await store.reviews.abandon(node);
  writeFileSync(reviewKeyFile(paths), broker.reviewKey);
  await broker.driver.resume();

  const audit = new AuditBuffer(control.audit, (err) => log.error({ err }, "the audit could not be written"));
  const books = createBooks(accounts, ({ problem }) => log.warn({ problem }, "a session was left without a title"));
  const meter = new Meter(books, (err) => log.error({ err }, "metering failed"));
  accounts.ownCalls.on("counted", (month, line) => meter.charge(month, line));
  const backend = new SandboxPool(GATEWAY_ADDRESS);
  const agents = new AgentRuns({ store: store.transcripts, endSession: (id) => void runner.stop(id) });
  const runner = new SessionRunner({
    ...{ paths, control, backend, upstreams, audit, log },
    node,
    models: meter,
    cliFolder: copyCli(join(paths.data, "cli")),
    async serveApi(folder, principal) {
      const server = await listen(api, services, { folder, name: SESSION_SOCKET, principal });
      return () => server.close().closeAllConnections();
    },
  });
  const runs = new Runs({
    ...{ store, node, key, location: database("runs.db") },
    workflows: () => workflowsOf(services),
    stopSession: (id) => runner.stop(id),
    tidy: (run, mayRetry) => tidyAfter(services, run, mayRetry),
    complain: (err) => log.error({ err }, "a run met an error"),
  });
  const events = new Inbox({ store, node, complain: (err) => log.error({ err }, "an event was not handled") });
  const hooks = new Hooks({ accounts, events, key, complain: (err) => log.error({ err }, "a poll failed") });
  const services: Services = {
    ...{ paths, accounts, broker, runner, meter, agents, runs, backend, audit, log, shutDown },
    events,
    hooks,
    chats: new Chats({ accounts, team, events, hooks, log }),
    threads: new Relay(() => services),
    automations: new Automations(
      () => services,
      (err) => log.error({ err }, "an automation was not started"),
    ),
    reports: new ReportDesk(),
    team,
  };
  const api = createApi(services);
  broker.page.serveWith(ownSite(api, services));
  await broker.page.resume();
  events.subscribe("chat", (event) => onChatEvent(services, event));
  announceApprovals(services);
  wakeWaitingRuns(services);
  const watchdogs = new Watchdogs(services);
  meter.observe(watchdogs);
  meter.observe(agents);
  agents.onStart((agent) => void watchdogs.follow(agent));
  return { services, api };
}

function nodeId(dataFolder: string): string {
  const file = join(dataFolder, "node-id");
  if (!existsSync(file)) writeFileSync(file, crypto.randomUUID(), { flush: true });
  return readFileSync(file, "utf8");
}

function copyCli(folder: string): string {
  rmSync(folder, { recursive: true, force: true });
  mkdirSync(folder);
  for (const name of readdirSync(import.meta.dirname).filter((each) => /^cli.*\.cjs$/.test(each))) {
    copyFileSync(join(import.meta.dirname, name), join(folder, name));
  }
  return folder;
}
