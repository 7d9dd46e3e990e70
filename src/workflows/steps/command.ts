import { harmless } from "../../agents/acp/untrusted.ts";
import { digestOf } from "../../broker/effects.ts";
import { printable } from "../../platform/text.ts";
import type { Refusal } from "../../policy/refusal.ts";
import type { RunSettings } from "../../policy/settings.ts";
import { journalOf } from "./records.ts";
import type { Scene } from "./scene.ts";
import { runScript } from "./script.ts";
import type { RunRepository } from "./sessions.ts";

const DEFAULT_MINUTES = 10;
const MOST_HOSTS_TOLD = 3;

/** Of a long output, the start and the end are kept. */
const KEPT_FIRST = 4000;
const KEPT_LAST = 12_000;

export interface Command {
  repository: RunRepository;
  commit: string;
  /** From `commandGrant`. */
  grant: RunSettings;
  /** For `sh -c`, at the root of the workspace. */
  command: string;
  /** Written first, by path from that root. */
  files?: Record<string, string>;
  /** For the project's setup and the command together. */
  minutes?: number;
  /** The same command on the same commit runs once in a run, and is answered from the record after that. To run it again, vary this. */
  attempt?: number | string;
}

/** What Purser saw, as opposed to what anybody said. */
export interface CommandRecord {
  command: string;
  commit: string;
  /** Null if it never started, because the setup failed, or was stopped for taking too long. `output` says which. */
  exitCode: number | null;
  /** Both streams, safe to print. */
  output: string;
}

/** Runs a command on a fresh copy of a commit, in a sandbox that is thrown away. */
export async function runCommand(scene: Scene, { command, ...wanted }: Command): Promise<CommandRecord> {
  const [record] = await runCommands(scene, wanted, [command]);
  if (!record) throw new Error("a command left no record");
  return record;
}

/** The setup prints to the same stream, so its end is marked, and so is each command's, with its exit code. */
const IN_TURN = `mark=$1; shift; printf %s000 "$mark"; for each; do sh -c "$each"; printf %s%03d "$mark" $?; done`;

/** As `runCommand`, for commands that share one copy. Each runs, whatever became of those before. */
export async function runCommands(
  scene: Scene,
  wanted: Omit<Command, "command">,
  commands: string[],
): Promise<CommandRecord[]> {
  const { repository, commit, grant, files = {}, minutes = DEFAULT_MINUTES, attempt = 0 } = wanted;
  const key = digestOf([commit, grant, commands, Object.entries(files).sort(), attempt]);
  const journal = journalOf<CommandRecord[]>(scene, key);
  const [earlier] = await journal.read();
  if (earlier) return earlier;

  const mark = crypto.randomUUID();
  const output = new MarkedOutput(mark);
  let overdue = false;
  const { exitCode, refusals } = await runScript(scene, {
    session: { name: `command-${key.slice(0, 8)}`, repository, commit, grant },
    command: ["sh", "-c", IN_TURN, "sh", mark, ...commands],
    separateErrors: false,
    files,
    async read(process) {
      const deadline = setTimeout(() => {
        overdue = true;
        process.kill();
      }, minutes * 60_000);
      process.errors.resume();
      try {
        for await (const text of process.output.setEncoding("utf8")) output.add(text);
      } finally {
        clearTimeout(deadline);
      }
    },
  });
  const { ended, rest } = output.close();
  const cutShort = rest + (overdue ? `\n[stopped after ${minutes} minutes]` : "");
  const records = commands.map((command, index) => {
    const wasRunning = ended.length === index + 1;
    const unfinished = { exitCode: wasRunning && !overdue ? exitCode : null, output: cutShort };
    const own = ended[index + 1] ?? unfinished;
    const told = own.exitCode === 0 ? "" : hostsRefused(refusals);
    return { command, commit, ...own, output: told ? `${own.output.trimEnd()}\n${told}` : own.output };
  });
  await journal.add(records);
  return records;
}

/** A tool that is refused a host reports only a failed connection, and nobody sees this session's own summary. */
function hostsRefused(refusals: Refusal[]): string {
  const lines = refusals
    .filter(({ code }) => code === "host-not-granted")
    .slice(0, MOST_HOSTS_TOLD)
    .map(
      ({ message }) => `purser: ${printable(message)} To let it through, add it or its tool to allow in the profile.\n`,
    );
  return lines.join("");
}

/** Cuts a stream at each mark, which three digits follow, and keeps each part within bounds. */
class MarkedOutput {
  readonly #ended: { exitCode: number; output: string }[] = [];
  readonly #mark: string;
  #part = new Excerpt();
  /** What may be the start of a mark. */
  #held = "";

  constructor(mark: string) {
    this.#mark = mark;
  }

  add(piece: string): void {
    const pieces = (this.#held + piece).split(new RegExp(`${this.#mark}(\\d{3})`));
    const last = pieces.pop() ?? "";
    for (let at = 0; at < pieces.length; at += 2) {
      this.#part.add(pieces[at] ?? "");
      this.#ended.push({ exitCode: Number(pieces[at + 1]), output: this.#part.text() });
      this.#part = new Excerpt();
    }
    const doubtful = this.#mark.length + 2;
    this.#part.add(last.slice(0, -doubtful));
    this.#held = last.slice(-doubtful);
  }

  close() {
    this.#part.add(this.#held);
    return { ended: this.#ended, rest: this.#part.text() };
  }
}

class Excerpt {
  #text = "";
  #dropped = 0;

  add(piece: string): void {
    this.#text += piece;
    const excess = this.#text.length - KEPT_FIRST - KEPT_LAST;
    if (excess <= 0) return;
    this.#dropped += excess;
    this.#text = this.#text.slice(0, KEPT_FIRST) + this.#text.slice(-KEPT_LAST);
  }

  text(): string {
    const gap = this.#dropped > 0 ? `\n[${this.#dropped} characters left out]\n` : "";
    const whole = this.#text.slice(0, KEPT_FIRST) + gap + this.#text.slice(KEPT_FIRST);
    return harmless(whole, whole.length);
  }
}
