import { joined } from "../../review/briefs.ts";
import { journalOf } from "./records.ts";
import type { RunTrace } from "./scene.ts";

export interface Work {
  /** The commit that is checked out. */
  head: string;
  /** The head if everything is committed, and otherwise a commit on top of it that holds the files as they are. */
  snapshot: string;
}

export interface PastTurn {
  /** Of its step. */
  key: string;
  prompt: string;
  /** As it stood afterwards. Its commits are in the run's repository. */
  work: Work;
}

/** The turns that a session has had, kept away from its node so that another session can take its place. */
export const pastOf = (run: RunTrace, session: string) => journalOf<PastTurn>(run, ["past", session]);

/** Puts a fresh workspace, which has the commits, into that state. */
export const restoring = ({ head, snapshot }: Work) =>
  `git reset -q --hard ${head} && git read-tree --reset -u ${snapshot} && git reset -q`;

/** For an agent that takes over from one whose node was lost. */
export function recapOf(past: PastTurn[], isRestored: boolean): string {
  const workspace = isRestored ? "holds what was done about them" : "is a fresh one, without what was done about them";
  const preface = `You were given these prompts earlier, on a machine that has been lost. Your workspace ${workspace}:`;
  return joined([preface, ...past.map(({ prompt }) => prompt), "The new prompt:"]);
}
