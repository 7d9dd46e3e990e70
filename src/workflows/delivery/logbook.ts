import type { MergeReport } from "../../broker/merge/report.ts";
import type { Verdict } from "../../gate/verdict.ts";
import type { Numbered } from "../../roles/forge.ts";
import type { CommandRecord } from "../steps/command.ts";
import type { Ending, Task } from "./task.ts";

export interface Entry {
  text: string;
  url?: string;
}

/** What Purser observed in a run. Its texts may come from a forge or a model, so make them printable to show them. */
export interface Report extends Pick<Task, "request" | "workflow" | "mode"> {
  /** A run that `failed` has a problem too, and reports what it had observed by then. */
  outcome: Ending["outcome"] | "failed";
  summary: string;
  target: Task["target"] | null;
  /** Answers, findings and drafts. */
  found: Entry[];
  changed: Entry[];
  /** Only a command that failed keeps its output. */
  ran: CommandRecord[];
  notDone: Entry[];
  /** From a gate that ran after everything else. */
  verdict: Verdict | null;
  merge: MergeReport | null;
}

const KEPT_OUTPUT = 2000;

/** Gathers the report. It is filled afresh each time that the run is taken up, so write to it between steps, not in one. */
export class Logbook {
  readonly entries: Pick<Report, "found" | "changed" | "ran" | "notDone"> = {
    found: [],
    changed: [],
    ran: [],
    notDone: [],
  };

  /** The change that the final gate judges and any merge is of: the target, or one that the run has opened. */
  change: Numbered | undefined;
  merge: MergeReport | undefined;
  /** For work whose very last step is a gate, so that the report's verdict is the one that its ending rests on. */
  verdict: Verdict | undefined;

  /** The text may have several lines. */
  found(text: string, url?: string): void {
    this.entries.found.push({ text, url });
  }

  /** `write` and `writeAll` log their own. */
  changed(text: string, url?: string): void {
    this.entries.changed.push({ text, url });
  }

  ran({ command, commit, exitCode, output }: CommandRecord): void {
    this.entries.ran.push({ command, commit, exitCode, output: exitCode === 0 ? "" : output.slice(-KEPT_OUTPUT) });
  }

  /** Say why, and what would get it done. */
  notDone(text: string, url?: string): void {
    this.entries.notDone.push({ text, url });
  }
}
