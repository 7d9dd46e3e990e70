import { digestOf } from "../../broker/effects.ts";
import { type MergeReport, refusalIn } from "../../broker/merge/report.ts";
import { isAdmin } from "../../identity/principal.ts";
import { sentenceOf } from "../../platform/failure.ts";
import { nameOf } from "../../roles/numbering.ts";
import type { RunRow } from "../../store/runs.ts";
import type { Ending } from "../../workflows/delivery/task.ts";
import { viewOf } from "../../workflows/engine/view.ts";
import type { Call } from "../api/context.ts";
import { forEachOwner } from "./inbox.ts";

/** For how long something that went wrong is shown, and so for how long its dismissal is remembered. */
export const SHOWN_FOR_MS = 7 * 24 * 60 * 60_000;

const LOOKED_AT = 100;

/** Something went wrong, and nothing will put it right unless a person looks. */
interface Concern {
  kind: "run" | "merge" | "session" | "sign-in" | "event" | "poll" | "schedule";
  /** The id or name of the thing of that kind. */
  subject: string;
  title: string;
  detail: string;
  /** Null for what is wrong for as long as it lasts. */
  time: number | null;
}

/** A later try at the same thing, however it went, takes the place of the earlier ones. */
function latestOf<T>(newestFirst: T[], sameBy: (each: T) => string): T[] {
  return [...Map.groupBy(newestFirst, sameBy).values()].flatMap((tries) => tries.slice(0, 1));
}

function concernOfRun(run: RunRow): Concern[] {
  const { id, title, state, problem, result } = viewOf(run);
  const about = { kind: "run", subject: id, time: run.ended_at } as const;
  if (state === "failed" || state === "paused")
    return [{ ...about, title: `Run ${state}: ${title}`, detail: problem?.message ?? "" }];
  const { outcome, summary = "" } = Object(result) as Partial<Ending>;
  const stoppedShort = outcome === "unknown" || outcome === "blocked";
  return stoppedShort ? [{ ...about, title: `Run stopped short: ${title}`, detail: summary }] : [];
}

async function concernsOfWork({ accounts }: Call, owner: string): Promise<Concern[]> {
  const { store } = accounts;
  const since = Date.now() - SHOWN_FOR_MS;
  const [runs, merges, sessions, directory] = await Promise.all([
    store.runs.newest({ owner }, LOOKED_AT),
    store.merges.newest(owner, LOOKED_AT),
    store.sessions.page({ owner, state: "interrupted", since, limit: LOOKED_AT }),
    accounts.directory(owner),
  ]);
  const unmerged = latestOf(merges, ({ change }) => change).flatMap(({ change, report, created_at }): Concern[] => {
    const ended: MergeReport = JSON.parse(report);
    if (!["blocked", "failed", "unknown"].includes(ended.outcome) || ended.problem?.code === "cancelled") return [];
    const title = `${ended.outcome === "unknown" ? "Merge in doubt" : "Not merged"}: ${nameOf(ended.change)}`;
    return [{ kind: "merge", subject: change, title, detail: refusalIn(ended).message, time: created_at }];
  });
  return [
    ...latestOf(runs, ({ title }) => title).flatMap(concernOfRun),
    ...unmerged,
    ...sessions.items.map(
      ({ name, endedAt, startedAt }): Concern => ({
        ...{ kind: "session", subject: name, title: `Session interrupted: ${name}`, time: endedAt ?? startedAt },
        detail: "Its work is kept, and it can be resumed.",
      }),
    ),
    ...directory.flatMap(({ connection: { id }, signIn, problem }): Concern[] =>
      signIn && problem
        ? [{ kind: "sign-in", subject: id, title: `Sign in to ${id} again`, detail: sentenceOf(problem), time: null }]
        : [],
    ),
  ];
}

/** These can name any repository, so they are for admins alone. */
async function concernsOfServer({ accounts: { store } }: Call): Promise<Concern[]> {
  const [events, hooks, switches] = await Promise.all([
    store.inbox.newest({ state: "set-aside" }, LOOKED_AT),
    store.hooks.list(),
    store.automations.switches(),
  ]);
  const lasting = (kind: Concern["kind"], subject: string, title: string, detail: string | null): Concern[] =>
    detail ? [{ kind, subject, title, detail, time: null }] : [];
  return [
    ...events.map(
      ({ id, type, repository, connection, reason, time }): Concern => ({
        ...{ kind: "event", subject: id, time, detail: reason ?? "" },
        title: `Event set aside: ${type} on ${repository ?? connection}`,
      }),
    ),
    ...hooks.flatMap(({ connection, repository, problem }) =>
      lasting("poll", `${connection}/${repository}`, `Cannot poll ${repository || connection}`, problem),
    ),
    ...switches.flatMap(({ automation, problem }) =>
      lasting("schedule", automation, `${automation} did not start on schedule`, problem),
    ),
  ];
}

/** What lasts comes first, and then the newest. */
export async function concernsOf(call: Call) {
  const { principal, accounts } = call;
  const [ofWork, ofServer, dismissed] = await Promise.all([
    forEachOwner(call, (owner) => concernsOfWork(call, owner)),
    isAdmin(principal) ? concernsOfServer(call) : [],
    accounts.store.dismissals.of(principal.owner),
  ]);
  const now = Date.now();
  const keyed = [...ofWork, ...ofServer.map((each) => ({ ...each, ofService: false }))].map((each) => ({
    ...each,
    key: digestOf([each.kind, each.subject, each.ofService, each.time ?? each.detail]).slice(0, 16),
  }));
  return latestOf(keyed, ({ key }) => key)
    .filter(({ key, time }) => !dismissed.has(key) && now - (time ?? now) < SHOWN_FOR_MS)
    .sort((one, other) => (other.time ?? now) - (one.time ?? now));
}
