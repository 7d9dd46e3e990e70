import { once } from "node:events";
import { api } from "../client.ts";
import { command, JSON_OPTION } from "../command.ts";
import { dimHeading, note, print, styled, table } from "../output.ts";
import { allOf, howMany, pagesOf } from "../pages.ts";

const SHOWN_BY_DEFAULT = 100;
const PAGE = 10_000;

export default command({
  usage:
    "audit [--session NAME] [--refused] [--search WORDS] [--since DATE] [--until DATE] [--all] [--last N] [--json]",
  options: {
    session: { value: "NAME", help: "Only this session's" },
    refused: { help: "Only what was not allowed" },
    search: { value: "WORDS", help: "Only entries with these words" },
    since: { value: "DATE", help: "Only from then on, such as 2026-05-01 (UTC) or 2026-05-01T09:00:00+02:00" },
    until: { value: "DATE", help: "Only before then" },
    all: { help: "The whole team's, for a server's admin" },
    last: { value: "N", help: `Only the newest N. The default is ${SHOWN_BY_DEFAULT}, or all with --json` },
    ...JSON_OPTION,
  },
  async run({ session, refused = false, all = false, search, since, until, last, json }) {
    const limit = howMany(last) ?? SHOWN_BY_DEFAULT;
    const filter = { session, search, since, until, refusedOnly: String(refused), all: String(all) };
    if (json && last === undefined) return printAll(filter);
    const entries = (await allOf((cursor) => api("get /audit", { ...filter, limit, cursor }), limit)).reverse();
    if (json) return void print(JSON.stringify(entries));
    if (entries.length === 0 && (refused || search || since || until))
      return void note("Nothing that is recorded matches.");
    if (entries.length === 0)
      return void note(session ? `Nothing is recorded for a session called ${session}.` : "Nothing is recorded yet.");

    const rows = entries.map(({ time, member, session: name, decision, action, target, reason, flag }) => [
      new Date(time).toLocaleString("sv-SE"),
      ...(all ? [member ?? "-"] : []),
      ...(session ? [] : [name ?? "-"]),
      ...[decision, action, target, flag ? `${reason} To allow it: ${flag}` : reason],
    ]);
    const heading = [
      "TIME",
      ...(all ? ["MEMBER"] : []),
      ...(session ? [] : ["SESSION"]),
      "DECISION",
      "ACTION",
      "TARGET",
      "REASON",
    ];
    const paint = (cell: string, row: number, column: number) =>
      row > 0 && heading[column] === "DECISION"
        ? styled(cell.startsWith("allow") ? "green" : "red", cell)
        : dimHeading(cell, row);
    if (last === undefined && entries.length === SHOWN_BY_DEFAULT)
      note(`These are the newest ${SHOWN_BY_DEFAULT}. --last N or --json shows more.`);
    table([heading, ...rows], paint).forEach(print);
  },
});

/** A page at a time, so that a long audit needs no more memory than a short one. */
async function printAll(filter: object): Promise<undefined> {
  let separator = "[\n";
  for await (const entries of pagesOf((cursor) =>
    api("get /audit", { ...filter, order: "oldest", limit: PAGE, cursor }),
  )) {
    if (!process.stdout.write(separator + entries.map((entry) => JSON.stringify(entry)).join(",\n")))
      await once(process.stdout, "drain");
    separator = ",\n";
  }
  print(separator === "[\n" ? "[]" : "\n]");
}
