import { judge } from "../../gate/judge.ts";
import { ownClosures } from "../../gate/own-words.ts";
import { messageOf } from "../../platform/failure.ts";
import { shorten } from "../../platform/text.ts";
import type { Evidence, Remark } from "../../roles/evidence.ts";
import type { Forge, Numbered } from "../../roles/forge.ts";
import { excerptOf } from "./log-excerpt.ts";

// An agent pays for every character, so each of these says how much it left out instead of giving everything.

const MOST_LOGS = 5;
const ROOM_FOR_LOGS = 8000;
const MOST_ITEMS = 30;
const LONGEST_COMMENT = 1500;
const LAST_REPLIES = 3;

export async function failingChecks(forge: Forge, change: Numbered) {
  return failingIn(forge, await forge.evidence(change));
}

export async function failingIn(forge: Forge, evidence: Evidence) {
  const { head, checks } = judge(evidence, { unattended: false });
  // What this change broke comes first.
  const failed = checks
    .filter(({ state }) => state === "failed")
    .toSorted((a, b) => Number(a.origin === "fails-on-base") - Number(b.origin === "fails-on-base"));
  const room = ROOM_FOR_LOGS / Math.min(failed.length, MOST_LOGS);
  const logOf = async (check: (typeof failed)[number]) => {
    const log = await forge
      .checkLog?.(evidence.change.path, head, check)
      .catch((error: unknown) => `The log could not be read: ${messageOf(error)}`);
    return log && excerptOf(log, room);
  };
  const failing = await Promise.all(
    failed.slice(0, MOST_ITEMS).map(async (check, index) => {
      const { name, required, origin, url } = check;
      return { name, required, origin, url, log: index < MOST_LOGS ? await logOf(check) : undefined };
    }),
  );
  return {
    head,
    failing,
    leftOut: failed.length - failing.length,
    pending: checks.filter(({ state }) => state === "pending").length,
  };
}

export async function unresolvedFeedback(forge: Forge, change: Numbered) {
  const [evidence, allThreads] = await Promise.all([forge.evidence(change), forge.threads(change)]);
  const said = ({ author, url, text }: Remark) => ({ author, url, text: shorten(text, LONGEST_COMMENT) });
  // A reviewer's later verdict replaces their earlier one.
  const verdicts = evidence.reviews.items
    .filter(({ state }) => state !== "commented")
    .toSorted((a, b) => a.submittedAt - b.submittedAt);
  const standing = [...new Map(verdicts.map((review) => [review.author, review])).values()];
  const changesRequested = standing.filter(({ state }) => state === "changes-requested");
  const since = evidence.lastPush?.at ?? 0;
  const remarks = [...evidence.comments.items, ...evidence.reviews.items.filter(({ state }) => state === "commented")];
  const comments = remarks.filter(({ text, changedAt }) => text.trim() !== "" && changedAt >= since);
  const closed = new Set(ownClosures(evidence).map(({ id }) => id));
  const threads = allThreads.filter(({ id, resolved }) => !resolved && !closed.has(id));
  return {
    head: evidence.change.head.commit,
    changesRequested: changesRequested.slice(0, MOST_ITEMS).map(said),
    threads: threads.slice(0, MOST_ITEMS).map(({ id, file, line, url, comments: all }) => ({
      ...{ id, file, line, url },
      comments: all
        .filter((_, index) => index === 0 || index >= all.length - LAST_REPLIES)
        .map(({ author, text }) => ({ author: author.login, bot: author.isBot, text: shorten(text, LONGEST_COMMENT) })),
      ...(all.length > 1 + LAST_REPLIES && { earlierRepliesLeftOut: all.length - 1 - LAST_REPLIES }),
    })),
    commentsSinceLastPush: comments.slice(-MOST_ITEMS).map(said),
    leftOut: [changesRequested, threads, comments].reduce(
      (sum, { length }) => sum + Math.max(0, length - MOST_ITEMS),
      0,
    ),
    unreadable: evidence.reviews.unreadable ?? evidence.comments.unreadable ?? undefined,
  };
}
