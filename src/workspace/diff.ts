import { PassThrough, type Readable, Writable } from "node:stream";
import { printable } from "../platform/text.ts";
import type { Jail } from "./jail.ts";
import { movedRefs, newStashes, startOf, tipsOf } from "./layout.ts";
import { about, shortRef } from "./names.ts";
import { type Reader, walkEach, withReader } from "./reader.ts";
import { type Reading, readWorkspace } from "./snapshot.ts";
import type { Source } from "./source.ts";

export interface DiffOptions {
  stat?: boolean;
  color?: boolean;
  /** Leaves control characters in and includes binary files, as `git apply` needs. Not for a terminal. */
  exact?: boolean;
}

const TIME_LIMIT_MS = 10 * 60_000;

// biome-ignore lint/suspicious/noControlCharactersInRegex: finding them is the point
const CONTROL = /(\x1b\[(?:1|3[1-6]|41)?m)|\r(?!\n|\x1b\[m\n)|[\x00-\x08\x0b\x0c\x0e-\x1f\x7f]|\xc2[\x80-\x9f]/g;
/** The end of a chunk that may be the start of something that `CONTROL` must see whole. */
// biome-ignore lint/suspicious/noControlCharactersInRegex: as above
const UNFINISHED = /(?:\r?\x1b(?:\[\d{0,2})?|\r\x1b\[m|\r|\xc2)$/;

/** Everything since the start: the new commits, tags and stashes by name, then one patch from then to now. */
export function diffWork(dir: string, source: Source, jail: Jail, options: DiffOptions = {}): Readable {
  const result = new PassThrough();
  const closed = new AbortController();
  result.on("close", () => closed.abort());
  const signal = AbortSignal.any([closed.signal, AbortSignal.timeout(TIME_LIMIT_MS)]);
  withReader({ dir, source, jail, signal }, async (reader) => {
    const { readings, lost } = await readWorkspace(reader);
    for (const path of lost) result.write(`${about(path, "removed, or no longer a readable repository")}\n`);
    for (const reading of readings) {
      const { repository, state } = reading;
      const lines = await describeHistory(reader, reading);
      if (lines.length > 0) result.write(`${lines.join("\n")}\n\n`);
      const start = startOf(repository);
      if (start.tree === state.tree) continue;
      const prefix = repository.path && `${repository.path}/`;
      const args = [
        ...["diff-tree", "-r", "--find-renames", `--src-prefix=a/${prefix}`, `--dst-prefix=b/${prefix}`],
        options.stat ? "--stat" : options.exact ? "--binary" : "--patch",
        options.color ? "--color" : "--no-color",
      ];
      await reader.git(repository, [...args, start.tree, state.tree], { output: into(result, options) });
    }
  }).then(
    () => result.end(),
    (error) => result.destroy(error),
  );
  return result;
}

async function describeHistory(reader: Reader, { repository, state }: Reading): Promise<string[]> {
  const start = startOf(repository);
  const tips = movedRefs(start, state);
  if (!state.branch && state.commit && state.commit !== start.commit) tips.push(["HEAD", state.commit]);
  const walked = tips.flatMap(([ref, id]) => (ref.startsWith("refs/tags/") ? [] : [id]));
  const logs = await walkEach(reader, repository, ["log", "--format=  %h %s"], { tips: walked, known: tipsOf(start) });
  const lines: string[] = [];
  for (const [ref] of tips) {
    const kind = ref.startsWith("refs/tags/") ? "tag " : ref.startsWith("refs/heads/") ? "branch " : "";
    const aside = kind === "branch " && ref !== state.branch ? " (not checked out, so not in the patch)" : "";
    lines.push(about(repository.path, `${kind}${shortRef(ref)}${aside}`));
    if (kind === "tag ") continue;
    for (const line of logs.shift()?.split("\n").slice(0, -1) ?? []) lines.push(printable(line));
  }
  const stashes = newStashes(start, state).map(({ subject }) => about(repository.path, `stash ${printable(subject)}`));
  return [...lines, ...stashes];
}

/** Passes a patch on without ending `target`, and with no control sequence but git's own colours. */
function into(target: Writable, { color, exact }: DiffOptions): Writable {
  let held = "";
  const clean = (text: string) =>
    Buffer.from(
      text.replace(CONTROL, (_, colour?: string) => (colour ? (color ? colour : `?${colour.slice(1)}`) : "?")),
      "latin1",
    );
  return new Writable({
    write(chunk: Buffer, _encoding, done) {
      if (exact) return void target.write(chunk, done);
      const text = held + chunk.toString("latin1");
      held = UNFINISHED.exec(text.slice(-6))?.[0] ?? "";
      target.write(clean(text.slice(0, text.length - held.length)), done);
    },
    final(done) {
      target.write(clean(held), done);
    },
  });
}
