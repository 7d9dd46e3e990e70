import { usageFailure } from "../../platform/failure.ts";
import { printable } from "../../platform/text.ts";
import type { EventView } from "../../server/api/event-routes.ts";
import type { Operations } from "../../server/api/routes.ts";
import { api } from "../client.ts";
import { command, JSON_OPTION, misuse } from "../command.ts";
import { EXIT } from "../exit-codes.ts";
import { ago, dimHeading, note, report, table } from "../output.ts";

const USAGE = "events [show ID | retry ID | poll] [options]";

const HEADING = ["ID", "WHEN", "TYPE", "FROM", "VIA", "STATE"];
const SHOWN = 30;
const PAGE = 1000;

type State = Operations["get /events"]["input"]["state"];

export default command({
  usage: USAGE,
  operands: [0, 2],
  options: {
    limit: { value: "N", help: `List the latest N (default ${SHOWN}, or all with --json)` },
    state: { value: "STATE", help: "List only those that are pending, done, set-aside, duplicate or ignored" },
    ...JSON_OPTION,
  },
  examples: ["events", "events --state set-aside", "events poll"],
  async run({ limit, state, json }, [verb = "list", id]) {
    if (verb === "list" && id === undefined) return list(limit, state as State, json);
    if (limit !== undefined || state !== undefined)
      throw usageFailure("--limit and --state are for the list.", "Leave them out.");
    if (verb === "poll" && id === undefined) return poll(json);
    if (verb === "show" && id !== undefined) return report(json, await api("get /events/{id}", { id }), describe);
    if (verb === "retry" && id !== undefined)
      return report(json, await api("post /events/{id}/retry", { id }), () => ["It is being handed out again."]);
    throw misuse(USAGE, verb);
  },
});

const sourceOf = ({ connection, repository }: { connection: string; repository: string | null }) =>
  repository ? `${connection}/${repository}` : connection;

const stateOf = ({ state, failures }: EventView) =>
  state === "pending" && failures > 0 ? `failed ${failures}×, will be retried` : state;

async function list(limit: string | undefined, state: State, json: boolean | undefined): Promise<undefined> {
  if (limit !== undefined && !/^[1-9]\d*$/.test(limit))
    throw usageFailure("--limit must be a whole number above 0.", "Write, say, --limit 100.");
  const most = Number(limit ?? (json ? Number.POSITIVE_INFINITY : SHOWN));
  const events: EventView[] = [];
  let before: number | undefined;
  do {
    const page = await api("get /events", { state, before, limit: PAGE });
    events.push(...page.events.slice(0, most - events.length));
    before = page.next;
  } while (before !== undefined && events.length < most);
  if (json) return report(json, events.reverse(), () => []);

  const rows = events.reverse().map((one) => [one.id, ago(one.time), one.type, sourceOf(one), one.via, stateOf(one)]);
  if (rows.length === 0) note(state ? `No event is ${state}.` : "There are no events. See purser webhook --help.");
  else report(json, rows, () => table([HEADING, ...rows], dimHeading));
  const setAside = state ? [] : (await api("get /events", { state: "set-aside" })).events;
  if (setAside.length > 0)
    note(`${setAside.length} set aside after failing again and again: purser events --state set-aside`);
}

function describe({ event, ...view }: EventView & { event: object | undefined }): string[] {
  return [
    `${view.type} from ${sourceOf(view)}, by ${view.via}, ${ago(view.time)}: ${stateOf(view)}`,
    ...(view.reason ? [view.reason] : []),
    ...(view.state === "set-aside" ? [`Once that is put right: purser events retry ${view.id}`] : []),
    ...(event ? JSON.stringify(event, null, 2).split("\n") : []),
  ].map(printable);
}

async function poll(json: boolean | undefined): Promise<number> {
  const outcomes = await api("post /polls", {});
  if (!json && outcomes.length === 0) note("No repository is polled. Add one with purser webhook add REPO.");
  report(json, outcomes, () =>
    outcomes.map((one) => printable(`${sourceOf(one)}: ${one.problem ?? `${one.found} new`}`)),
  );
  return outcomes.some(({ problem }) => problem) ? EXIT.failed : EXIT.done;
}
