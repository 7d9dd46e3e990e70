import { shellQuote, shorten, spellSize } from "../../platform/text.ts";
import type { Operations } from "../../server/api/routes.ts";
import { api } from "../client.ts";
import { command, JSON_OPTION, misuse } from "../command.ts";
import { ago, dimHeading, note, report, table } from "../output.ts";
import { allOf, howMany } from "../pages.ts";

type Listed = Operations["get /sessions"]["output"]["items"][number];

/** Stands for a figure that is still being worked out. */
const PENDING = "…";

const HEADING = ["NAME", "STATE", "STARTED", "BRANCH", "UNPUSHED", "DISK", "WORKBENCH", "COMMAND"];

const USAGE = "sessions [list] [--search WORDS] [--last N] [--all] [--json]";

const SHOWN_BY_DEFAULT = 200;

export default command({
  usage: USAGE,
  operands: [0, 1],
  options: {
    search: { value: "WORDS", help: "Only those with these words in their name, title or command" },
    last: {
      value: "N",
      help: `The newest N, and all that run. The default is ${SHOWN_BY_DEFAULT}, or all with --json`,
    },
    all: { help: "The whole team's, for a server's admin" },
    ...JSON_OPTION,
  },
  async run({ all: whole = false, search, last, json }, [verb = "list"]) {
    if (verb !== "list") throw misuse(USAGE, verb);
    const most = howMany(last) ?? (json ? Number.POSITIVE_INFINITY : SHOWN_BY_DEFAULT);
    const filter = { standing: "true", all: String(whole), search, limit: Math.min(most + 1, 1000) };
    const found = await allOf((cursor) => api("get /sessions", { ...filter, cursor }), most + 1);
    const running =
      found.length > most ? await allOf((cursor) => api("get /sessions", { ...filter, state: "running", cursor })) : [];
    if (found.length > most && last === undefined)
      note(`These are the newest ${most}, and all that run. --last N or --json shows more.`);
    const sessions = [
      ...new Map([...found.slice(0, most), ...running].map((each) => [each.name, each])).values(),
    ].reverse();
    if (!json && sessions.length === 0 && search) return void note("No session has those words.");
    if (!json && sessions.length === 0) return void note("There are no sessions. purser run starts one.");
    return report(json, sessions, (all) => {
      const names = new Set(all.map(({ name }) => name));
      const roots = all.filter(({ parent }) => parent === null || !names.has(parent));
      const byParent = Map.groupBy(all, ({ parent }) => parent);
      return table([HEADING, ...roots.flatMap((root) => rowsOf(root, byParent, "", ""))], dimHeading);
    });
  },
});

function rowsOf(session: Listed, byParent: Map<string | null, Listed[]>, branch: string, indent: string): string[][] {
  const { name, state, exitCode, startedAt, workbench, diskBytes, command: words } = session;
  const row = [
    branch + name,
    state === "ended" ? `ended (${exitCode})` : state,
    ago(startedAt),
    shorten(session.branch ?? "-", 30),
    unpushed(session),
    typeof diskBytes === "number" ? spellSize(diskBytes) : PENDING,
    workbench,
    shorten(session.title || words.map(shellQuote).join(" ").replace(/\s+/g, " ") || "a shell", 50),
  ];
  const children = byParent.get(name) ?? [];
  const below = children.flatMap((child) =>
    child === children.at(-1)
      ? rowsOf(child, byParent, `${indent}└ `, `${indent}  `)
      : rowsOf(child, byParent, `${indent}├ `, `${indent}│ `),
  );
  return [row, ...below];
}

function unpushed({ work, conversation }: Listed): string {
  if (!work) return PENDING;
  if (!work.unsaved) return conversation ? "only a conversation" : "nothing";
  const lines = work.lines.filter((line) => !/\((pushed|applied)\)$|no new commits$/.test(line));
  return shorten(lines.map((line) => line.replace(/ \(not pushed\)$|, not committed$/, "")).join(", "), 40);
}
