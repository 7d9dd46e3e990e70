import { sentenceOf } from "../../platform/failure.ts";
import { sarifOf } from "../../review/render/sarif.ts";
import { terminalLines } from "../../review/render/terminal.ts";
import type { RunView } from "../../workflows/engine/view.ts";
import type { ReviewOutput } from "../../workflows/review-input.ts";
import { seekApprovalNamed } from "../approvals/seek.ts";
import { api, place } from "../client.ts";
import { EXIT } from "../exit-codes.ts";
import { note, printJson, report, styled } from "../output.ts";
import { canAsk } from "../prompts.ts";
import { chosen } from "../remote/choice.ts";
import { followRun, resultOf } from "../runs/follow.ts";

const EXIT_CODES = { clean: EXIT.done, findings: EXIT.failed, incomplete: EXIT.unknown };

type Flags = Partial<Record<"post" | "full" | "security" | "json" | "sarif", boolean>> &
  Partial<Record<"base" | "agent" | "model" | "profile", string>>;

/** Posting may take an approval. Someone at a terminal is asked for it, and the run then carries on. */
async function seeThrough(started: RunView<ReviewOutput>): Promise<RunView<ReviewOutput>> {
  const run = await followRun(started);
  const approval = run.problem?.approval;
  if (!approval || !canAsk()) return run;
  await seekApprovalNamed(approval);
  const { events } = await api("get /runs/{id}", { id: run.id });
  await api("post /runs/{id}/retry", { id: run.id, env: place().env });
  return followRun(run, events.at(-1)?.sequence);
}

/** Starts a review, follows it, and prints its result. */
export async function runReview(ref: string | undefined, flags: Flags): Promise<number> {
  const { post, full, base, agent, model, profile } = flags;
  const focus = flags.security ? "security" : undefined;
  const isLocal = ref === undefined && !post;
  const sent = isLocal && chosen.server ? await (await import("../remote/review.ts")).sendForReview(base) : undefined;
  const started = await api("post /reviews", {
    sent,
    ref,
    post,
    full,
    base,
    focus,
    settings: { agent, model, profile },
    ...place(),
  });
  return printReview(await seeThrough(started.run), flags);
}

/** Prints the result of a review that has ended, and gives the exit code. */
export function printReview(run: RunView<ReviewOutput>, flags: Pick<Flags, "json" | "sarif">): number {
  const { report: review, reruns, publication } = resultOf(run);
  const width = Math.min(process.stdout.columns || 100, 120);
  if (flags.sarif) printJson(sarifOf(review));
  else {
    const whole = { ...review, reruns, publication, run: run.id, spending: run.spending };
    report(flags.json, whole, () => terminalLines(review, { paint: styled, width }));
  }

  if (publication?.outcome === "superseded") {
    // A failure would put a second JSON document after the report.
    note(
      "the change moved or closed during its review, so no verdict was posted. Repeat the command to review it anew.",
    );
    return EXIT.failed;
  }
  for (const problem of publication?.problems ?? []) note(sentenceOf(problem));
  if (publication)
    note(`${publication.outcome === "published" ? "posted" : "nothing new to post"}: ${publication.url}`);
  else if (review.subject.change) note("nothing was posted. Add --post to publish this review.");
  return EXIT_CODES[review.outcome];
}
