import { once } from "node:events";
import { connect } from "node:net";
import { join } from "node:path";
import { setTimeout as pause } from "node:timers/promises";
import { Failure } from "../platform/failure.ts";
import { type FileLock, tryFileLock } from "../platform/file-lock.ts";
import { DAEMON_SOCKET, socketAddress } from "../platform/local-socket.ts";

const PATIENCE_MS = 60_000;

export const tryLock = (dataFolder: string) => tryFileLock(join(dataFolder, "daemon.lock"));

/** Makes this process the one daemon for `dataFolder`, or returns undefined once another is serving. */
export async function takeDaemonLock(dataFolder: string): Promise<FileLock | undefined> {
  // Whoever holds it may be starting, or on its way out.
  for (
    const deadline = performance.now() + PATIENCE_MS;
    performance.now() < deadline;
    await pause(10 + 40 * Math.random())
  ) {
    const lock = tryLock(dataFolder);
    if (lock) return lock;
    if (await isServing(dataFolder)) return undefined;
  }
  throw new Failure({
    code: "daemon-stuck",
    message: `Another daemon holds ${dataFolder} but does not answer.`,
    fix: "End the process called purser-daemon. Sessions' work is kept.",
  });
}

export function alreadyServed(): Failure {
  return new Failure({
    code: "already-served",
    message: "Another Purser is serving from this data folder.",
    fix: "End it with purser daemon stop, or give this one a PURSER_HOME of its own.",
  });
}

async function isServing(dataFolder: string): Promise<boolean> {
  const address = socketAddress(dataFolder, DAEMON_SOCKET);
  const socket = connect(address.path);
  const serving = await once(socket, "connect").then(
    () => true,
    () => false,
  );
  socket.destroy();
  address.release();
  return serving;
}
