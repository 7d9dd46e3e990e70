import { blocks, type Case, doubts, type Finding, note } from "../findings.ts";
import { listsMergeLabel } from "../policy.ts";

export function judgeNotOpen({ evidence: { change } }: Case): Finding[] {
  const [message, fix] =
    change.state === "merged"
      ? ["The change is already merged.", "Open a new change for further work."]
      : ["The change is closed.", "Reopen it."];
  return [blocks("people", { code: "not-open", message, fix })];
}

export function judgeState({ evidence: { change, steady }, policy }: Case): Finding[] {
  const findings: Finding[] = [];
  if (change.draft) {
    findings.push(
      blocks("people", { code: "draft", message: "The change is a draft.", fix: "Mark it ready for review." }),
    );
  }
  if (!steady) {
    const message = "The head or the base moved each time that Purser looked.";
    findings.push(doubts("forge", { code: "head-moving", message, fix: "Try again once the pushes have stopped." }));
  }
  if (change.pendingMerge === "queued") findings.push(note("queued", "The change is in the merge queue."));
  if (change.pendingMerge === "auto-merge") {
    findings.push(note("auto-merge", "Auto-merge is on, so the forge may merge it whatever this verdict says."));
  }
  if (change.pendingMerge === "unknown") {
    findings.push(note("auto-merge-unread", "Whether auto-merge is on could not be read."));
  }
  for (const label of change.labels.filter((name) => listsMergeLabel(policy, name))) {
    findings.push(
      note("merge-label", `It has the label "${label}", so a bot may merge it whatever this verdict says.`),
    );
  }
  return findings;
}
