import { shortId } from "../../git/object-id.ts";
import { Failure } from "../../platform/failure.ts";
import { counted, listed, printable } from "../../platform/text.ts";
import { fromRaw } from "../../workspace/names.ts";
import type { CiChange } from "./ci-changes.ts";
import { DIFF, fetchCompared } from "./diffs.ts";
import { authorshipOf, type History } from "./history.ts";
import type { Objects } from "./objects.ts";

const REFS_SHOWN = 20;
const COMMITS_SHOWN = 50;
const CI_COMMITS_SHOWN = 10;
const FILES_SHOWN = 500;
/** For the CI definitions, and as much again for the whole diff, shared among the refs. */
const DIFF_BYTES = 64 * 1024;

export interface Inspected {
  ref: string;
  history: History;
  ci: CiChange[];
  dropped: string[];
}

const cut = (what: string) => `[Cut here: ${what}.]`;

/** For the person who is asked to approve. Headings start at the margin, where no text from a commit can. */
export async function previewOf(objects: Objects, all: Inspected[]): Promise<string> {
  const isSensitive = ({ ci, dropped }: Inspected) => Number(ci.length + dropped.length > 0);
  const shown = all.toSorted((a, b) => isSensitive(b) - isSensitive(a)).slice(0, REFS_SHOWN);
  const parts: string[] = [];
  for (const each of shown) parts.push(...(await sectionsOf(objects, each, Math.floor(DIFF_BYTES / shown.length))));
  if (all.length > shown.length) parts.push(cut(`${counted(all.length - shown.length, "more ref")} not shown`));
  return parts.join("\n\n");
}

async function sectionsOf(objects: Objects, { ref, history, ci, dropped }: Inspected, room: number): Promise<string[]> {
  const { next, old, bases, added, lost } = history;
  const move = next
    ? `${old ? shortId(old) : "new"} -> ${shortId(next)}`
    : old
      ? `was ${shortId(old)}`
      : "names no commit";
  const others = new Set(dropped);
  const replaced = lost.map(({ id }) => id).filter((id) => !others.has(id));
  const ciPaths = ci.map(({ path }) => fromRaw(path));
  const sections = [
    `${printable(ref)}: ${move}`,
    await commitList(objects, "Drops commits that someone else wrote", dropped),
    await commitList(
      objects,
      "Adds",
      added.map(({ id }) => id),
    ),
    await commitList(objects, "Removes or rewrites", replaced),
    ci.length > 0 && `Changes CI definitions: ${listed(ciPaths, COMMITS_SHOWN)}`,
  ];

  // These come first, so that no amount of other change can push them out of sight.
  const groups = [...Map.groupBy(ci, ({ before, commit }) => `${before} ${commit}`).values()];
  const shown = groups.slice(0, CI_COMMITS_SHOWN);
  for (const group of shown) {
    const places = [...new Set(group.flatMap((change) => change.places))].map((place) => fromRaw(place) || ".");
    const [{ before, commit }] = group as [CiChange];
    const diff = await diffOf(objects, before, commit, places.slice(0, FILES_SHOWN), Math.floor(room / shown.length));
    sections.push(`CI definitions in ${shortId(commit)}:\n${diff}`);
    if (places.length > FILES_SHOWN) sections.push(cut("more CI definitions change"));
  }
  if (groups.length > shown.length) sections.push(cut("more commits change CI definitions"));

  const from = old ?? bases[0];
  if (next && next !== from) {
    sections.push(
      `All changes${from ? ` since ${shortId(from)}` : ""}:\n${await diffOf(objects, from, next, [], room)}`,
    );
  }
  return sections.filter((section) => typeof section === "string");
}

async function commitList(objects: Objects, heading: string, ids: string[]): Promise<string | undefined> {
  if (ids.length === 0) return undefined;
  const commits = await authorshipOf(objects, ids.slice(0, COMMITS_SHOWN));
  const lines = commits.map(({ id, name, email, subject }) =>
    printable(`  ${shortId(id)} ${name} <${email}> ${subject}`),
  );
  if (ids.length > commits.length) lines.push(cut(`${counted(ids.length - commits.length, "more commit")} not shown`));
  return [`${heading} (${ids.length}):`, ...lines].join("\n");
}

/** Named paths are shown as text whatever they hold, since one NUL would otherwise hide a whole file. */
async function diffOf(objects: Objects, from: string | undefined, to: string, paths: string[], room: number) {
  const diff = (options: string) =>
    `from=\${1:-$(git hash-object -t tree /dev/null)} to=$2; shift 2
    { ${DIFF} ${options} "$from" "$to" -- "$@" || [ $? = 141 ] || kill $$; }`;
  const args = [from ?? "", to, ...paths];
  try {
    await fetchCompared(objects, FILES_SHOWN, diff("--raw"), args);
    const script = `${diff(paths.length > 0 ? "-p --text" : "-p")} | head -c ${room + 1}`;
    const output = await objects.run("object", script, args);
    const lines = output.toString("utf8", 0, room).replace(/\n$/, "").split(/\r?\n/);
    const text = lines.map((line) => line.split("\t").map(printable).join("\t")).join("\n");
    return output.length > room ? `${text}\n${cut("the rest of this diff is not shown")}` : text || "None.";
  } catch (error) {
    if (!(error instanceof Failure)) throw error;
    return cut(`this diff could not be read. ${error.message.replace(/\.$/, "")}`);
  }
}
