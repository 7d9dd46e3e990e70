import { setTimeout as pause } from "node:timers/promises";
import type { MergeReport } from "../../broker/merge/report.ts";
import { Failure } from "../../platform/failure.ts";
import { refOf } from "../../roles/numbering.ts";
import type { Hands, LayerName, Reach } from "../../stacks/hands.ts";
import { onceCaughtUp } from "../../stacks/regate.ts";
import type { RestackReport } from "../../stacks/restack-whole.ts";
import { seekApproval } from "../approvals/seek.ts";
import { api, insideSession, place } from "../client.ts";
import type { Subject } from "../gate/subject.ts";
import { watch } from "../gate/watch.ts";
import { followMerge, nextReport } from "../merge/flow.ts";
import { note } from "../output.ts";
import { canAsk, confirm } from "../prompts.ts";
import { describeMoves } from "./describe.ts";
import { startScript } from "./script.ts";

const QUEUE_POLL_MS = 1000;

/** Works on the stack that `ref` names, through the API and from this terminal. */
export function terminalHands(ref: string | undefined, yes: boolean | undefined, settleMs?: number): Hands {
  /** Another layer is named in the way that the user named theirs. */
  const typed = (layer: LayerName) => ({
    ref: layer ? (ref?.includes("://") ? layer.url : `${layer.path}#${layer.number}`) : ref,
    ...place(),
  });

  /** `--yes` is the user's answer only where their terminal's would be. */
  async function obtainApproval(id: string): Promise<void> {
    const { approvals, ...how } = await api("post /approvals/show", { ids: [id] });
    if (yes && !insideSession && !how.byPasskey) await api("post /approvals/approve", { ids: [id] });
    else await seekApproval(approvals, how);
  }

  const reach: Reach = {
    ...{ place: place(), startScript, obtainApproval },
    judge: (layer) => api("post /stacks", typed(layer)),
    locate: (layer, remotes) => api("post /stacks/branches", { ...typed(layer), remotes }),
    retarget: (layer) => api("post /stacks/retarget", typed(layer)),
    planMerge: (ask, dryRun) => api("post /stacks/merge-plan", { ...typed(undefined), ...ask, settleMs, dryRun }),
    requestMerge: async (layer, ask) => (await api("post /merges", { ...typed(layer), ...ask, settleMs })).report,
  };

  return {
    ...{ note, obtainApproval, approvesUnseen: yes === true, followMerge: followThroughQueue },
    step: (_name, work) => work(reach),
    confirmRestack: async (planned) => (yes ? undefined : confirmRestack(planned)),
    async awaitChecks(layer, stale) {
      const subject: Subject = {
        judge: () =>
          onceCaughtUp(
            () => api("post /gate", typed(layer)),
            ({ verdict }) => verdict.head === stale,
          ),
        pulse: async (head) => (await api("post /gate/pulse", { ...typed(layer), head })).pulse,
      };
      return (await watch(subject, note)).verdict;
    },
  };
}

/** In a session nobody is there to ask, and the grant decides, as it does for any push. */
async function confirmRestack(planned: RestackReport): Promise<void> {
  if (insideSession) return;
  note(["restacking would do this:", ...describeMoves(planned)].join("\n"));
  if (canAsk() && (await confirm("Force-push these branches?"))) return;
  throw new Failure({
    code: "not-confirmed",
    message: "Nothing was pushed.",
    fix: canAsk() ? "Repeat the command when you want it done." : "There is no terminal to ask on. Add --yes to do it.",
  });
}

async function followThroughQueue(started: MergeReport): Promise<MergeReport> {
  let report = await followMerge(started);
  if (report.outcome === "queued") note(`${refOf(report.change)} is in the merge queue. Waiting for it to be merged.`);
  while (report.outcome === "queued" && report.id) {
    await pause(QUEUE_POLL_MS);
    report = await nextReport(report.id);
  }
  return report;
}
