import { readFileSync } from "node:fs";
import type { Duplex } from "node:stream";
import { isatty } from "node:tty";
import { Failure } from "../platform/failure.ts";
import { readFrames, writeFrame } from "../platform/frames.ts";
import type { TerminalSize } from "../sandbox/backend.ts";
import type { ClientRole } from "../sessions/console.ts";
import type { Ending } from "../sessions/live-session.ts";
import { noticesOnStandardError, TerminalNotices } from "./approvals/notices.ts";
import { daemonLost, insideSession, openAttachment } from "./client.ts";
import { describeEnding } from "./describe.ts";
import { DetachKeys } from "./detach-keys.ts";
import { EXIT } from "./exit-codes.ts";
import { note, whenReaderGoes } from "./output.ts";
import { chosen, serverFlag } from "./remote/choice.ts";

const FORWARDED_SIGNALS = ["SIGINT", "SIGTERM", "SIGQUIT", "SIGHUP"] as const;

/** How much input may be on its way before reading stops. */
const INPUT_WINDOW_BYTES = 1024 * 1024;

/** Undoes what a full-screen program may have left on: mouse and focus reports, paste brackets, keyboard protocols. */
const RESET_MODES = "\x1b[?1000;1002;1003;1004;1006;2004l\x1b[<u\x1b[>4m\x1b[?1l\x1b>\x1b[?25h\x1b[0m";
const [ENTER_OTHER_SCREEN, LEAVE_OTHER_SCREEN] = ["\x1b[?1049h", "\x1b[?1049l"];

export const onTerminal = () => isatty(0) && isatty(1) && !inBackground();

/** After `&`, or under timeout(1), a process that touches its terminal's input is suspended. */
function inBackground(): boolean {
  if (process.platform !== "linux" || !isatty(0)) return false;
  const [, , group, , , foreground] = readFileSync("/proc/self/stat", "utf8")
    .replace(/^.*\) /s, "")
    .split(" ");
  return foreground !== "-1" && foreground !== group;
}

export function terminalSize(): TerminalSize {
  const within = (value: number | undefined, usual: number) => Math.min(value || usual, 2000);
  return { columns: within(process.stdout.columns, 80), rows: within(process.stdout.rows, 24) };
}

/** Joins this process's streams to a session until it ends or the user detaches. Resolves to the exit code. */
export async function attachTo(
  name: string,
  as: ClientRole | { shell: string },
  show: (output: Buffer) => Buffer = (output) => output,
): Promise<number> {
  const [role, shell] = typeof as === "string" ? [as] : (["first", as.shell] as const);
  const { socket, terminal } = chosen.server
    ? await (await import("./remote/attachment.ts")).openLastingAttachment(name, role, shell)
    : await openAttachment({ name, role, shell });
  const interactive = role !== "follow" && terminal && onTerminal();
  const outcome = Promise.withResolvers<Ending | "detached" | Failure>();
  let onOtherScreen = false;
  const unacknowledged: number[] = [];
  let unacknowledgedBytes = 0;
  const notices = interactive ? new TerminalNotices((text) => process.stdout.write(text)) : noticesOnStandardError();

  socket.on("error", (error) => error instanceof Failure && outcome.resolve(error));
  socket.on("close", () => outcome.resolve(daemonLost(name))).on("news", (text: string) => notices.warn(text));
  readFrames(socket, (kind, payload) => {
    if (kind === "end") outcome.resolve(JSON.parse(payload.toString()));
    if (kind === "input-taken") {
      unacknowledgedBytes -= unacknowledged.shift() ?? 0;
      if (unacknowledgedBytes < INPUT_WINDOW_BYTES) process.stdin.resume();
    }
    // Inside a session, the person is told by the terminal of its outermost ancestor.
    if (kind === "notices" && role !== "follow" && !insideSession) notices.update(JSON.parse(payload.toString()));
    if (kind === "warning") notices.warn(payload.toString());
    if (kind !== "output" && kind !== "error-output") return;
    if (interactive) {
      const [entered, left] = [payload.lastIndexOf(ENTER_OTHER_SCREEN), payload.lastIndexOf(LEAVE_OTHER_SCREEN)];
      if (entered !== left) onOtherScreen = entered > left;
    }
    const stream = kind === "output" ? process.stdout : process.stderr;
    // Unlike `drain`, the callback also comes when the write fails.
    const more = stream.write(notices.pass(show(payload)), () => stream.writableLength === 0 && socket.resume());
    if (!more) socket.pause();
  });
  // The command finds out as it would outside, and the user still hears what it changed.
  if (role === "first" && !terminal) whenReaderGoes(() => writeFrame(socket, "output-unwanted"));

  const type = (bytes: Buffer) => {
    writeFrame(socket, "input", bytes);
    unacknowledged.push(bytes.length);
    unacknowledgedBytes += bytes.length;
    if (unacknowledgedBytes >= INPUT_WINDOW_BYTES) process.stdin.pause();
  };
  const detach = () => outcome.resolve("detached");
  const release =
    role === "follow" ? () => {} : interactive ? driveTerminal(socket, type, detach) : drivePipes(socket, type, role);
  const result = await outcome.promise;
  notices.close();
  release();
  socket.destroy();

  const cutShort = result === "detached" || result instanceof Failure || result.exitCode > 128;
  if (interactive && (cutShort || onOtherScreen))
    process.stdout.write(`${onOtherScreen ? LEAVE_OTHER_SCREEN : ""}${RESET_MODES}\n`);
  if (result instanceof Failure) {
    if (!interactive || shell || result.problem.code !== "attachment-gone") throw result;
    note(`${result.problem.message} Attaching again.`);
    return attachTo(name, "join", show);
  }
  const where = chosen.byFlag ? ` ${serverFlag()}` : "";
  if (result === "detached") {
    note(
      `${shell ? "That shell is closed. " : ""}${name} goes on running. purser attach ${name}${where} returns to it.`,
    );
    return EXIT.done;
  }
  if (role !== "follow" && !shell) [...(result.warnings ?? []), ...describeEnding(result)].forEach(note);
  if (role !== "follow" && !shell && where && (result.work.changed || result.driven || result.conversation))
    note(`Add${where} to those commands.`);
  return result.exitCode;
}

/** If the terminal is closed, this process dies and the session goes on. */
function driveTerminal(socket: Duplex, type: (bytes: Buffer) => void, detach: () => void): () => void {
  const keys = new DetachKeys();
  const resize = () => writeFrame(socket, "resize", JSON.stringify(terminalSize()));
  makeRaw();
  const press = (chunk: Buffer) => {
    const read = keys.read(chunk);
    if (read.typed.length > 0) type(read.typed);
    if (read.detach) detach();
  };
  process.stdin.on("data", press);
  // A question asked before the start leaves it paused.
  process.stdin.resume();
  process.stdout.on("resize", resize);
  resize();
  const stopForwarding = forwardSignals(socket, ["SIGINT", "SIGTERM"]);
  return () => {
    stopForwarding();
    process.stdout.off("resize", resize);
    process.stdin.off("data", press).setRawMode(false).pause();
  };
}

/** Node's raw mode still turns each line feed into a new line, which misplaces a full-screen program's cursor. */
function makeRaw(): void {
  process.stdin.setRawMode(true);
  if (process.platform !== "win32")
    process.getBuiltinModule("child_process").spawnSync("/bin/stty", ["-opost"], { stdio: [0, "ignore", "ignore"] });
}

/** For the client that started it, the session is a stage of a pipeline. One that joins later only looks in. */
function drivePipes(socket: Duplex, type: (bytes: Buffer) => void, role: ClientRole): () => void {
  const ended = () => role === "first" && writeFrame(socket, "input-end");
  if (inBackground()) ended();
  else process.stdin.on("data", type).on("end", ended).on("error", ended).resume();
  const stopForwarding = forwardSignals(socket, role === "first" ? FORWARDED_SIGNALS : []);
  return () => {
    stopForwarding();
    process.stdin.destroy();
  };
}

function forwardSignals(socket: Duplex, signals: readonly NodeJS.Signals[]): () => void {
  const forward = (signal: NodeJS.Signals) => writeFrame(socket, "signal", signal);
  for (const signal of signals) process.on(signal, forward);
  return () => {
    for (const signal of signals) process.off(signal, forward);
  };
}
