import { chmodSync, mkdirSync, readFileSync, rmSync, statSync, writeSync } from "node:fs";
import type { IncomingMessage, ServerResponse } from "node:http";
import { join } from "node:path";
import pino from "pino";
import { LOCAL_PERSON } from "../identity/principal.ts";
import { Failure, messageOf } from "../platform/failure.ts";
import { DAEMON_SOCKET } from "../platform/local-socket.ts";
import { type Paths, pathsFor } from "../platform/paths.ts";
import { closeInheritedDescriptors } from "../sandbox/descriptors.ts";
import { errorReply } from "./api/app.ts";
import { listen } from "./api/listen.ts";
import { BUILD_HEADER, DAEMON_LEAVING, type ErrorBody } from "./api/protocol.ts";
import { compose } from "./compose.ts";
import { alreadyServed, takeDaemonLock } from "./daemon-lock.ts";
import { daemonLog, serverLog } from "./operating/log.ts";
import { tidyEndedRuns } from "./run-leftovers.ts";
import { tendSpareRoom } from "./spare-room.ts";
import type { Serving } from "./team/serving.ts";
import { openPort, type Port } from "./team/socket.ts";

// The per-user daemon. The CLI that starts it reads one line from its standard output: `ready`, or an error as JSON.
// Given an argument, it is a team's server: the same daemon with a port, in the foreground, and never idle.

const IDLE_EXIT_MS = 30 * 60 * 1000;
const FAREWELL_MS = 3000;

/** Whatever is not finished by then is treated as after a crash, which loses nothing. */
const LONGEST_FAREWELL_MS = 25_000;

/** The sticky bit, as on /tmp. */
const SHARED_FOLDER_BIT = 0o1000;

const LEAVING: ErrorBody = {
  error: { code: DAEMON_LEAVING, message: "The daemon is stopping.", fix: "Try again." },
  kind: "failed",
};

async function serve(paths: Paths, log: pino.Logger, port: Port | undefined): Promise<void> {
  const build = readFileSync(join(import.meta.dirname, "build-id"), "utf8");
  const socketFile = join(paths.data, DAEMON_SOCKET);
  const socketIdentity = () => statSync(socketFile, { throwIfNoEntry: false })?.ino;
  let calls = 0;
  let leaving = false;
  let drain: (() => Promise<void>) | undefined;

  async function shutDown(): Promise<void> {
    if (leaving) return;
    leaving = true;
    log.info("stopping");
    setTimeout(giveUp, (port?.serving.drainMs ?? 0) + LONGEST_FAREWELL_MS, new Error("it took too long"));
    await windDown().catch(giveUp);
  }

  function giveUp(err: unknown): never {
    log.error({ err }, "it did not stop cleanly");
    process.exit(1);
  }

  async function windDown(): Promise<void> {
    await Promise.all([drain?.(), services.broker.page.close()]);
    // The server goes on answering, so that a command that has just connected is told to try again. If the data folder
    // was replaced meanwhile, the socket there is another daemon's.
    if (socketIdentity() === ownSocket) rmSync(socketFile, { force: true });
    await services.chats.close();
    await Promise.all([services.events.close(), services.hooks.poller.close()]);
    await services.automations.close();
    // Runs come first, so that no step takes the end of its session for a result.
    await Promise.all([
      services.runs.close(),
      services.hosts.own.close(),
      services.laptop.close(),
      services.broker.driver.close(),
    ]);
    await Promise.all([tidying, services.threads.close()]);
    await services.replicas.leave();
    await services.accounts.store.close();
    // Clients are still being told how their sessions ended, or to try again.
    setInterval(() => server.getConnections((_, open) => open === 0 && process.exit(0)), 10);
    setTimeout(() => process.exit(0), FAREWELL_MS);
  }

  function gate(request: IncomingMessage, response: ServerResponse): boolean {
    const theirs = request.headers[BUILD_HEADER];
    const isStale = !port && theirs && theirs !== build;
    if (isStale && calls === 0 && services.hosts.own.busy + services.laptop.busy + services.runs.busy === 0)
      void shutDown();
    if (leaving) {
      request.resume().on("end", () => response.writeHead(503, { connection: "close" }).end(JSON.stringify(LEAVING)));
      return true;
    }
    calls++;
    response.once("close", () => calls--);
    idle.refresh();
    return false;
  }

  const seat = port && { capacity: port.serving.capacity, address: port.serving.peer?.address ?? null, build };
  const { services, api } = await compose(paths, process.env, log, () => setImmediate(shutDown), port?.publicUrl, seat);
  const tidy = await services.hosts.own.recover();
  if (services.replicas.shared) await (await import("./replicas/sharing.ts")).shareWork(services, port?.serving.peer);
  await tidyEndedRuns(services).catch((err: unknown) => log.error({ err }, "ended runs were not tidied"));
  const idle = setInterval(async () => {
    if (port || (await services.runs.pending())) return;
    if ((await services.hooks.poller.polled()).length > 0) return;
    if (await services.automations.scheduled()) return;
    if (services.broker.page.browsers.seenWithin(IDLE_EXIT_MS)) return;
    if (calls === 0 && services.hosts.own.busy + services.laptop.busy + services.broker.driver.busy === 0)
      await shutDown();
  }, IDLE_EXIT_MS);
  const server = await listen(api, services, {
    folder: paths.data,
    name: DAEMON_SOCKET,
    principal: LOCAL_PERSON,
    gate,
  });
  const ownSocket = socketIdentity();
  const tidying = tidy().catch((err: unknown) => log.error({ err }, "interrupted sessions were not tidied"));
  void services.runs.resume();
  services.automations.resume();
  void services.events.resume();
  services.hooks.poller.wake();
  void services.chats.resume();
  services.threads.resume().catch((err: unknown) => log.error({ err }, "threads were not told of their runs"));
  for (const signal of ["SIGTERM", "SIGINT"]) process.on(signal, shutDown);
  // One session's fault must not end all the others.
  process.on("uncaughtException", (err) => log.error({ err }, "an error was not handled"));
  if (port) drain = await (await import("./team/port.ts")).serveTeam(port, api, services, build);
  log.info({ build, node: services.replicas.id }, "started");
}

function makePrivate(folder: string): void {
  try {
    mkdirSync(folder, { recursive: true, mode: 0o700 });
    if (statSync(folder).mode & SHARED_FOLDER_BIT) throw new Error("it is shared with other users");
    chmodSync(folder, 0o700);
  } catch (error) {
    throw new Failure({
      code: "bad-data-folder",
      message: `Purser cannot keep its data in ${folder}: ${messageOf(error)}.`,
      fix: "Point PURSER_HOME at a folder of your own.",
    });
  }
}

function tell(line: string): void {
  try {
    writeSync(1, `${line}\n`);
  } catch {
    // The command that started the daemon has gone.
  }
}

closeInheritedDescriptors();
const serving: Serving | undefined = process.argv[2] ? JSON.parse(process.argv[2]) : undefined;
process.title = serving ? "purser-server" : "purser-daemon";
const paths = pathsFor(process.env);
let log: pino.Logger = pino({ enabled: false });
try {
  makePrivate(paths.data);
  log = serving ? serverLog(paths.logFile, process.env.PURSER_LOG_LEVEL) : daemonLog(paths.logFile);
  const lock = await takeDaemonLock(paths.data);
  if (serving && !lock) throw alreadyServed();
  if (lock) await tendSpareRoom(paths.data);
  if (lock) await serve(paths, log, serving && (await openPort(serving)));
  if (!serving) tell("ready");
  if (lock) process.on("exit", () => lock.close());
  else process.exit(0);
} catch (error) {
  const { body } = errorReply(error, { log, paths });
  if (serving) writeSync(2, `purser: ${body.error.message}\n${body.error.fix}\n`);
  else tell(JSON.stringify(body));
  process.exit(1);
}
