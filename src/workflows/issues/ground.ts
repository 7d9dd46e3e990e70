import { digestOf } from "../../broker/effects.ts";
import { runGit, tryGit } from "../../git/run.ts";
import { Failure, type Problem, sentenceOf } from "../../platform/failure.ts";
import { printable, shorten } from "../../platform/text.ts";
import { isSelf } from "../../providers/meaning.ts";
import type { Comment, Issue } from "../../roles/forge.ts";
import type { Delivery } from "../delivery/task.ts";
import { getCommits } from "../steps/commits.ts";
import { withoutTags } from "../steps/quoting.ts";
import { openRepository, runGitOptions } from "../steps/repository.ts";
import { inScene, type Scene } from "../steps/scene.ts";
import type { Site } from "../steps/work.ts";
import { matchesOf, parseRecord, RECORD_FILE, type Rejection, recordText } from "./rejected-scope.ts";

// What issue work reads before any agent starts.

const LONGEST_TEXT = 20_000;
const LONGEST_COMMENT = 3000;
const MOST_COMMENTS = 20;

/** The latest default branch, fetched into the run's repository. */
export interface Ground extends Site {
  /** The text of the record of rejected scope, where there is one. */
  record?: string;
  rejected: Rejection[];
  /** Why the record cannot be read. It then counts as empty. */
  unreadable?: Problem;
}

export function groundOf(run: Delivery): Promise<Ground> {
  const { staffing, repository: on } = run.task;
  return inScene(run, "read the default branch", async (scene) => {
    const { forge } = await run.tools.actor();
    const { defaultBranch: branch } = await run.tools.describe(on.path);
    const tip = branch && (await forge.branchTip(on.path, branch));
    if (!branch || !tip)
      throw new Failure({
        code: "no-base",
        message: `${printable(on.path)} has no commits.`,
        fix: "Push a first one.",
      });
    const repository = await openRepository(scene, forge.links.clone(on.path), tip.length === 64 ? "sha256" : "sha1");
    await getCommits(scene, repository, [tip], (await run.tools.allowance(staffing, repository)).identity);
    const site = { repository, staffing, branch, base: { branch, tip }, start: tip };
    try {
      const record = await recordAt(scene, tip);
      return { ...site, record, rejected: parseRecord(record ?? "") };
    } catch (error) {
      if (!(error instanceof Failure) || error.problem.code !== "bad-record") throw error;
      return { ...site, rejected: [], unreadable: error.problem };
    }
  });
}

async function recordAt(scene: Scene, tip: string): Promise<string | undefined> {
  const git = runGitOptions(scene);
  const entry = (await runGit(["ls-tree", tip, "--", RECORD_FILE], git)).toString();
  if (!entry) return undefined;
  if (entry.startsWith("100")) return recordText(await runGit(["cat-file", "blob", `${tip}:${RECORD_FILE}`], git));
  throw new Failure({ code: "bad-record", message: `${RECORD_FILE} is not a plain file.`, fix: "Make it one." });
}

/** A file's text, or empty text for a folder. Undefined where the commit has neither. */
export async function contentAt(scene: Scene, commit: string, path: string): Promise<string | undefined> {
  const git = runGitOptions(scene);
  const file = await tryGit(["cat-file", "blob", `${commit}:${path}`], git);
  if (file.ok) return file.stdout.toString();
  return (await tryGit(["cat-file", "-e", `${commit}:${path}`], git)).ok ? "" : undefined;
}

/** An issue and its latest comments, cut to what a prompt can hold. */
export interface Thread extends Issue {
  comments: Pick<Comment, "author" | "text">[];
  /** What this account has posted with a mark since anyone last said anything else. */
  standing: { mark: string; url: string; text: string }[];
}

const MARKED = /\s*<!-- purser:([\w-]+) -->\s*$/;

export const markIn = ({ author, text }: Pick<Comment, "author" | "text">, login: string | undefined) =>
  isSelf(author.login, login) ? MARKED.exec(text)?.[1] : undefined;

/** The same for a repeated command, and so what it knows its earlier work by. */
export function markFor({ task }: Delivery, ...facts: unknown[]): string {
  return `${task.workflow}-${digestOf([task.repository.path, ...facts]).slice(0, 20)}`;
}

/** Case, spacing and punctuation make no other request. */
export const wordsOfRequest = ({ task }: Delivery) =>
  withoutTags(task.request)
    .toLowerCase()
    .match(/[\p{L}\p{N}]+/gu) ?? [];

export async function readThread({ tools }: Delivery, issue: Issue): Promise<Thread> {
  const { forge, login } = await tools.actor();
  const all = await forge.comments({ ...issue, kind: "issue" });
  const lastSaid = all.findLastIndex((comment) => !comment.author.isBot && !markIn(comment, login));
  return {
    ...issue,
    text: shorten(issue.text, LONGEST_TEXT),
    comments: all.slice(-MOST_COMMENTS).map(({ author, text }) => ({ author, text: shorten(text, LONGEST_COMMENT) })),
    standing: all.slice(lastSaid + 1).flatMap((comment) => {
      const mark = markIn(comment, login);
      return mark ? [{ mark, url: comment.url, text: comment.text.replace(MARKED, "") }] : [];
    }),
  };
}

/** Undefined where the request names no issue. */
export async function targetThread(run: Delivery): Promise<Thread | undefined> {
  const { target } = run.task;
  if (!target) return undefined;
  return run.step("read the issue", async () => {
    const issue = await (await run.tools.actor()).forge.issue({ path: target.path, number: target.number });
    if (issue) return readThread(run, issue);
    throw new Failure({ code: "no-issue", message: `Issue ${target.number} is gone.`, fix: "Name another." });
  });
}

export interface Listed extends Pick<Issue, "number" | "title" | "url" | "labels"> {
  /** Present if this account opened it through Purser. */
  mark?: string;
}

/** The newest first. */
export function openIssues(run: Delivery): Promise<Listed[]> {
  return run.step("list the open issues", async () => {
    const { forge, login } = await run.tools.actor();
    return (await forge.openIssues(run.task.repository.path))
      .toSorted((a, b) => b.number - a.number)
      .map(({ number, title, url, labels, ...said }) => ({ number, title, url, labels, mark: markIn(said, login) }));
  });
}

export const rejectionsOf = ({ rejected }: Ground, { number, title, text }: Issue) =>
  matchesOf(rejected, { number, text: `${title}\n${text}` });

/** The record does not overrule the user, who is only told. */
export function noteRejections({ log, task }: Delivery, ground: Ground, issue: Issue | undefined): void {
  if (ground.unreadable) log.notDone(`look for rejected scope: ${sentenceOf(ground.unreadable)}`);
  const matches = issue ? rejectionsOf(ground, issue) : matchesOf(ground.rejected, { text: withoutTags(task.request) });
  for (const { title, reason } of matches) log.found(`${RECORD_FILE} has "${title}": ${shorten(reason, 300)}`);
}
