import { isUnderWay, type MergeReport } from "../../broker/merge/report.ts";
import { usageFailure } from "../../platform/failure.ts";
import { refOf } from "../../roles/numbering.ts";
import type { Operations } from "../../server/api/routes.ts";
import { seekApproval } from "../approvals/seek.ts";
import { api } from "../client.ts";
import { note } from "../output.ts";
import { awaitStored } from "../remote/persist.ts";

type Request = Operations["post /merges"]["input"];

/** Asks for a merge, and for its approval if this is somewhere that one can be had. */
export async function requestMerge(request: Request): Promise<MergeReport> {
  const { report, asked } = await api("post /merges", request);
  if (!report.approval || !asked) return report;
  await seekApproval(report.approval, asked);
  // The approval is for the head that was shown, so that is the one asked for.
  return (await api("post /merges", { ...request, head: report.head })).report;
}

/**
 * Follows a merge until it ends, or `enough` is known. It is stored, so it goes on if this terminal, or even the
 * daemon, does not. Ctrl-C calls it off.
 */
export async function followMerge(started: MergeReport, enough = (_: MergeReport) => false): Promise<MergeReport> {
  const { id } = started;
  if (!id) return started;
  const callOff = () => {
    note("calling it off.");
    api("post /merges/{id}/cancel", { id }).catch(() => note("that failed. Use purser merge --cancel."));
  };
  process.once("SIGINT", callOff);
  try {
    let report = started;
    for (let told: string | undefined; isUnderWay(report) && !enough(report); ) {
      if (report.progress && report.progress !== told) note(`${refOf(report.change)}: ${report.progress}`);
      told = report.progress;
      report = await nextReport(id, told);
    }
    return report;
  } finally {
    process.off("SIGINT", callOff);
  }
}

export function nextReport(id: string, known?: string): Promise<MergeReport> {
  const fix = "The merge is stored, and may still happen. purser merge --list shows whether it is waiting.";
  return awaitStored(() => api("post /merges/{id}/follow", { id, known }), fix);
}

const UNITS_MS: Record<string, number> = { ms: 1, s: 1000, m: 60_000 };

export function settleMsOf(text: string | undefined): number | undefined {
  if (text === undefined) return undefined;
  const [, amount, unit = "s"] = /^(\d+(?:\.\d+)?)(ms|s|m)?$/.exec(text.trim().toLowerCase()) ?? [];
  const ms = Math.round(Number(amount) * (UNITS_MS[unit] ?? 1));
  if (ms <= 60 * 60_000) return ms;
  throw usageFailure("--settle takes a time of at most an hour.", "Write it as 0, 30s or 2m.");
}
