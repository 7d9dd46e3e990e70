import { Failure } from "../../platform/failure.ts";
import { LastingStream, PATIENCE_MS } from "../../platform/lasting-stream.ts";
import { NODE_HEADER } from "../../server/api/protocol.ts";
import type { ClientRole } from "../../sessions/console.ts";
import { type Attachment, openAttachment } from "../client.ts";
import { chosen } from "./choice.ts";
import { isOutage, persist } from "./persist.ts";

const CONNECT_MS = 10_000;

/** A connection that is back within this long is not worth a word. */
const UNREMARKED_MS = 2000;

/** As long as a session waits for the client that started it. */
const FIRST_PATIENCE_MS = 10_000;

/**
 * Attaches to a session on a server, through a stream that gets itself a new connection whenever it loses one. It emits
 * `news` for the user, and is destroyed with a `Failure` when it cannot go on.
 */
export async function openLastingAttachment(name: string, role: ClientRole, shell?: string): Promise<Attachment> {
  const ticket = crypto.randomUUID();
  const closed = new AbortController();
  const limits = { silenceMs: CONNECT_MS, signal: closed.signal };
  const dial = (node?: string) => openAttachment({ name, role, shell, ticket, node }, limits);
  const first = await persist(() => dial(), { patienceMs: role === "first" ? FIRST_PATIENCE_MS : 0 });
  const node = decodeURIComponent(String(first.headers[NODE_HEADER]));
  const stream = new LastingStream();

  stream.on("away", async () => {
    let remarked = false;
    const remark = setTimeout(() => {
      remarked = stream.emit("news", `The connection to ${chosen.server} is lost. Trying again; ${name} goes on.`);
    }, UNREMARKED_MS).unref();
    try {
      const { socket } = await persist(() => dial(node), { patienceMs: PATIENCE_MS, signal: closed.signal });
      if (remarked) stream.emit("news", "Connected again.");
      stream.connect(socket);
    } catch (error) {
      stream.destroy(error instanceof Failure ? lostForGood(name, error) : (error as Error));
    } finally {
      clearTimeout(remark);
    }
  });

  // A signal cannot be passed on without a connection, and must not be ignored.
  const giveUp = () => stream.away && stream.destroy(gaveUp(name));
  // Without a goodbye, the session would go on expecting a client whose window was closed.
  const leave = () => stream.destroy();
  const hangUp = () => {
    leave();
    process.off("SIGHUP", hangUp).kill(process.pid, "SIGHUP");
  };
  process.on("exit", leave);
  // In a pipeline, that signal is the command's.
  if (first.terminal && process.platform !== "win32") process.on("SIGHUP", hangUp);
  for (const signal of role === "first" ? ["SIGINT", "SIGTERM"] : []) process.on(signal, giveUp);
  stream.once("close", () => {
    closed.abort();
    process.off("exit", leave).off("SIGHUP", hangUp).off("SIGINT", giveUp).off("SIGTERM", giveUp);
  });
  stream.connect(first.socket);
  return { socket: stream, terminal: first.terminal };
}

function lostForGood(name: string, error: Failure): Failure {
  const { code, message, fix } = error.problem;
  return new Failure({
    code,
    message: `The connection to ${chosen.server} was lost. ${message}`,
    fix: isOutage(error)
      ? `No work is lost. Once the server answers, purser attach ${name} or purser diff ${name}.`
      : fix,
  });
}

function gaveUp(name: string): Failure {
  return new Failure({
    code: "cancelled",
    message: `Cancelled, with no connection to ${chosen.server}.`,
    fix: `${name} may still be running. purser stop ${name} ends it, and keeps its work.`,
  });
}
