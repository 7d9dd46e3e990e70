import type { MergeReport } from "../../broker/merge/report.ts";
import { reviewSubjectOf } from "../../gate/review-verdict.ts";
import type { Book } from "../../review/ledger/entries.ts";
import { ledgerKey } from "../../review/ledger/ledger.ts";
import { inState, located, reportOf } from "../../review/ledger/passes.ts";
import { effortOf, verdictOf } from "../../review/render/words.ts";
import { nameOf, refOf } from "../../roles/numbering.ts";
import type { KnownChange } from "../../store/changes.ts";
import type { Store } from "../../store/open.ts";

const MOST_PUSHES = 200;

const timeOf = (at: number) => new Date(at).toISOString();

export function viewOfChange({ connection, change, judged, activeAt }: KnownChange) {
  return {
    ...{ ...change, connection, ref: refOf(change), name: nameOf(change), activeAt: timeOf(activeAt) },
    judged: judged && { ...judged, at: timeOf(judged.at) },
  };
}

/** All that the store knows of one of an owner's changes. It asks no forge. */
export async function storyOf(store: Store, owner: string, known: KnownChange) {
  const [makers, ledger, merge] = await Promise.all([
    makersOf(store, owner, known.key),
    store.reviews.ledger(ledgerKey(owner, reviewSubjectOf(known.change))),
    store.merges.latest({ owner, change: known.key }),
  ]);
  const book: Book | null = JSON.parse(ledger.content);
  return {
    change: viewOfChange(known),
    makers,
    review: book && reviewIn(book),
    merge: merge ? (JSON.parse(merge.report) as MergeReport) : null,
  };
}

/** Who pushed to it, the latest first. A run pushes from sessions that it then removes, so it stands for them. */
async function makersOf(store: Store, owner: string, change: string) {
  const pushes = await store.changes.pushes({ owner, change }, MOST_PUSHES);
  const groups = Map.groupBy(pushes, ({ run, session_id }) => run ?? session_id);
  return Promise.all(
    [...groups].map(async ([id, own]) => {
      const pushed = own.map(({ commit, time }) => ({ commit, time: timeOf(time) }));
      const run = own[0]?.run ? await store.runs.find(id) : undefined;
      if (run) {
        const spending = (await store.usage.ofRuns([id])).get(id) ?? null;
        return { kind: "run" as const, id, title: run.title, state: run.state, spending, pushed };
      }
      const [[session], spending, titles] = await Promise.all([
        store.sessions.where({ id }),
        store.usage.of([id]),
        store.models.titles([id]),
      ]);
      return {
        ...{ kind: "session" as const, id, name: own[0]?.session ?? "", title: titles.get(id) ?? null, pushed },
        state: session?.state ?? ("removed" as const),
        spending: spending.get(id) ?? null,
      };
    }),
  );
}

function reviewIn(book: Book) {
  const report = reportOf(book);
  const links = Object.fromEntries(book.entries.flatMap(({ id, posted }) => (posted ? [[id, posted.url]] : [])));
  return {
    ...{ ...report, verdict: verdictOf(report), effort: effortOf(report) },
    /** By any head, where a report has only those that the latest fixed. */
    fixed: inState(book, "fixed").map(located),
    /** Where each finding that was posted is on the forge. */
    links: links as Record<string, string>,
    startedAt: timeOf(book.latest.startedAt),
  };
}
