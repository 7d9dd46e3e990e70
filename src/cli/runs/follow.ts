import { Failure } from "../../platform/failure.ts";
import { printable, shorten } from "../../platform/text.ts";
import type { RunView } from "../../workflows/engine/view.ts";
import { api } from "../client.ts";
import { EXIT } from "../exit-codes.ts";
import { note } from "../output.ts";
import { awaitStored } from "../remote/persist.ts";
import { briefSpending } from "../spending.ts";
import { describeEvent, fixFor, isTold, statusOf } from "./describe.ts";

/** In a pipe, how long a quiet run goes before a line shows that it is alive. */
const QUIET_MS = 60_000;

const ERASE_LINE = "\r\x1b[2K";

/**
 * Shows a run's progress on standard error until it ends, and returns it as it ended. `after` skips earlier events.
 * Ctrl-C ends this command and leaves the run going. A daemon that dies is started again, and carries on.
 */
export async function followRun<Result>(started: RunView<Result>, after = 0): Promise<RunView<Result>> {
  const { id } = started;
  const display = process.stderr.isTTY && process.env.TERM !== "dumb" ? onTerminal() : inPipe();
  const leave = () => {
    display.clear();
    note(`run ${id} goes on. Follow it with purser runs follow ${id}, or end it with purser runs cancel ${id}.`);
    process.exit(EXIT.interrupted);
  };
  process.once("SIGINT", leave);
  try {
    // An upgrade may remove it while this waits.
    await import("../start-daemon.ts");
    note(`run ${id}: ${started.title}`);
    for (let seen = after; ; ) {
      const { run, events } = await nextNews(id, seen);
      seen = events.at(-1)?.sequence ?? seen;
      const cost = run.spending ? ` · ${briefSpending(run.spending)}` : "";
      const lines = events
        .filter(isTold)
        .map((event) => describeEvent(run, event) + (event.type === "ended" && event.sequence === seen ? cost : ""));
      display.show(run, lines);
      if (run.endedAt !== null) return run as RunView<Result>;
      for (const event of events) {
        if (event.type !== "approval" && event.type !== "question") continue;
        display.clear();
        if (!(await (await import("./attend.ts")).attend(id, event))) leave();
      }
    }
  } finally {
    display.clear();
    process.off("SIGINT", leave);
  }
}

/** The result of a run that has ended, or its problem as a `Failure`. */
export function resultOf<Result>(run: RunView<Result>): Result {
  if (run.problem) throw new Failure({ ...run.problem, fix: fixFor(run) });
  return run.result as Result;
}

function nextNews(id: string, after: number) {
  const fix = `The run is stored. purser runs follow ${id} takes it up again.`;
  return awaitStored(() => api("post /runs/{id}/follow", { id, after }), fix);
}

interface Display {
  show(run: RunView, lines: string[]): void;
  clear(): void;
}

/** Events scroll, above one line that is kept current. */
function onTerminal(): Display {
  const clear = () => void process.stderr.write(ERASE_LINE);
  return {
    clear,
    show(run, lines) {
      clear();
      lines.forEach(note);
      // With wrapping off, wide characters cannot spill onto a second line that would never be erased.
      const status = shorten(printable(statusOf(run)), (process.stderr.columns || 80) - 1);
      process.stderr.write(`\x1b[?7l${status}\x1b[?7h`);
    },
  };
}

function inPipe(): Display {
  let lastLine = Date.now();
  let lastWait: string | null = null;
  return {
    clear: () => {},
    show(run, lines) {
      const waitsAnew = run.waitingFor !== null && run.waitingFor !== lastWait;
      const quiet = lines.length === 0 && Date.now() - lastLine >= QUIET_MS;
      const all = waitsAnew || quiet ? [...lines, statusOf(run)] : lines;
      all.forEach(note);
      if (all.length > 0) lastLine = Date.now();
      lastWait = run.waitingFor ?? lastWait;
    },
  };
}
