import { shortId } from "../git/object-id.ts";
import { listed } from "../platform/text.ts";
import type { RefUpdate } from "./actions.ts";
import { branchOf } from "./branches.ts";
import type { Grant } from "./grant.ts";
import { ask, type Decision, needsApproval, refuse } from "./refusal.ts";

interface NamedChange {
  number: number;
  /** As its forge writes it, such as `#7` or `!7`. */
  name: string;
}

/** The open changes that a branch takes part in. */
export interface BranchChanges {
  /** Those that it heads and that would merge by themselves: queued, armed, or labelled for a merge bot. */
  armed: NamedChange[];
  /** Those that it is the base of. */
  incoming: (NamedChange & { head: string })[];
}

export const NO_CHANGES: BranchChanges = { armed: [], incoming: [] };

/** What the commits of a write to a ref mean, whoever's branch it is. */
export function decideCommits(grant: Grant, update: RefUpdate, changes: BranchChanges): Decision[] {
  if (update.newTip && !update.findings && branchOf(update.ref) !== undefined) {
    return [
      refuse({
        code: "not-inspected",
        message: "The commits of this push were not inspected.",
        fix: "Push them with git.",
      }),
    ];
  }
  const { ciFiles = [], dropped = [] } = update.findings ?? {};
  const shortIds = dropped.map(shortId);
  return [
    ...(ciFiles.length > 0 ? [ask("change-ci", needsApproval(`change CI definitions (${listed(ciFiles, 3)})`))] : []),
    ...(dropped.length > 0
      ? [ask("drop-commits", needsApproval(`drop someone else's commits (${listed(shortIds, 3)})`))]
      : []),
    ...mergesUngated(grant, update, changes),
  ];
}

/** No approval lifts these, since the gate cannot judge a head that is not there yet, or pin a write that is a push. */
function mergesUngated(
  grant: Grant,
  { ref, change, newTip, findings }: RefUpdate,
  { armed, incoming }: BranchChanges,
): Decision[] {
  if (change === "delete") return [];
  const [first] = armed;
  if (first) {
    return [
      refuse({
        code: "would-merge",
        message: `${first.name} is set to merge by itself, so this push would be merged with no verdict and no approval.`,
        fix: `Take it out of the queue, turn auto-merge off or remove its merge label. Then push, and use purser merge ${first.number}.`,
      }),
    ];
  }
  if (change === "create" || !(newTip || findings) || grant.namedBranches.includes(branchOf(ref) ?? "")) return [];
  const merged = incoming.find(({ head }) => findings?.gained?.includes(head) ?? true);
  if (!merged) return [];
  return [
    refuse({
      code: "would-merge",
      message: `This push ${findings?.gained ? "would" : "may"} merge ${merged.name} with no verdict and no approval.`,
      fix: `Use purser merge ${merged.number}.`,
    }),
  ];
}
