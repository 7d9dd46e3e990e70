import { counted } from "../../platform/text.ts";
import { blocked, type Delivery, done, type Ending, type Work } from "../delivery/task.ts";
import { type Write, writeAll } from "../steps/write.ts";
import {
  type Ground,
  groundOf,
  type Listed,
  markFor,
  noteRejections,
  openIssues,
  type Thread,
  targetThread,
  wordsOfRequest,
} from "./ground.ts";

export interface Draft {
  title: string;
  text: string;
}

/** Only the last carries the plain mark, so a repeated command carries on where an earlier one stopped part-way. */
const partMark = (mark: string, index: number, count: number) => (index === count - 1 ? mark : `${mark}-${index + 1}`);

/** What there is to write issues from. */
export interface Subject {
  ground: Ground;
  /** The issue that the request names. */
  issue: Thread | undefined;
  open: Listed[];
}

export interface Drafts {
  /** Such as `a bug report`. */
  what: string;
  issues: Draft[];
}

/**
 * The workflow that shows what `draft` gives for one approval, and opens it in order. It drafts nothing while the last
 * issue that it opened for the same request is still open.
 */
export function openingIssues(draft: (run: Delivery, subject: Subject) => Promise<Drafts | Ending>): Work {
  return async (run) => {
    const issue = await targetThread(run);
    const open = await openIssues(run);
    const mark = markFor(run, issue?.number ?? wordsOfRequest(run));
    if (open.some((each) => each.mark === mark)) {
      const earlier = open.filter((each) => each.mark?.startsWith(mark)).reverse();
      for (const { number, title, url } of earlier) run.log.found(`#${number} ${title}`, url);
      return done(`This was published before, as ${counted(earlier.length, "issue")}. Nothing was added.`);
    }

    const ground = await groundOf(run);
    noteRejections(run, ground, issue);
    const drafted = await draft(run, { ground, issue, open });
    if ("outcome" in drafted) return drafted;
    const writes = drafted.issues.map(
      (input, index, all): Write => ({
        ...{ tool: "open_issue", input, what: `open the issue "${input.title}"` },
        mark: partMark(mark, index, all.length),
      }),
    );
    return publish(run, drafted.what, writes);
  };
}

export const summaryOf = ({ task }: Delivery, what: string) => `publish ${what} in ${task.repository.path}`;

export async function publish(run: Delivery, what: string, writes: Write[], approval?: string): Promise<Ending> {
  if (writes.length === 0) return done("This was published before. Nothing was added.");
  const { mode, workflow } = run.task;
  const written = await writeAll(run, writes, { show: summaryOf(run, what), approval, chained: true });
  const made = written.filter(({ outcome }) => outcome === "done").length;
  if (made === writes.length) return done(`Published ${what}.`);
  if (made > 0) return blocked(`Published only part of ${what}.`);
  const wasOnlyAsked = mode !== "maintainer" && (workflow !== "research" || mode === "read-only");
  return (wasOnlyAsked ? done : blocked)(`Drafted ${what}, and published nothing.`);
}
