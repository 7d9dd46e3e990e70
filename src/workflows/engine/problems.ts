import { Failure, type Problem } from "../../platform/failure.ts";
import { printable, shorten } from "../../platform/text.ts";
import type { RunRow } from "../../store/runs.ts";

export function noSuchRun(id: string): Failure {
  const message = `There is no run ${printable(shorten(id, 40))}.`;
  return new Failure({ code: "no-such-run", message, fix: "purser runs lists them." });
}

export function alreadyEnded({ id, state }: RunRow): Failure {
  const message = `Run ${id} has already ended: it is ${state}.`;
  return new Failure({ code: "run-ended", message, fix: `purser runs show ${id} shows how.` });
}

export function nothingToRetry({ id, state }: RunRow): Failure {
  const message = `Run ${id} is ${state}, and only a failed, cancelled or paused run can be retried.`;
  return new Failure({ code: "nothing-to-retry", message, fix: `purser runs show ${id} shows what it has done.` });
}

export function cancelled(id: string): Problem {
  const fix = `Its sessions' work is kept. purser runs retry ${id} carries on from where it stopped.`;
  return { code: "run-cancelled", message: `Run ${id} was cancelled.`, fix };
}

export function superseded(id: string, newer: string): Problem {
  const message = `Run ${newer} has taken the place of run ${id}.`;
  return { code: "run-superseded", message, fix: `purser runs follow ${newer} follows it.` };
}

export function versionMissing({ id, workflow, version }: RunRow): Problem {
  return {
    code: "workflow-version-missing",
    message: `Run ${id} began on version ${version} of the ${workflow} workflow, which this build of Purser does not have.`,
    fix: `Its finished steps and its sessions' work are kept. Start a new run, or go back to the Purser that began it and use purser runs retry ${id}.`,
  };
}

export function historyLost(id: string): Problem {
  return {
    code: "run-history-lost",
    message: `The engine no longer has the record of run ${id}'s steps.`,
    fix: `Its sessions' work is kept. purser runs retry ${id} does again each step that has no record.`,
  };
}
