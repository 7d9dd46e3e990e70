import { harmlessLine } from "../../agents/acp/untrusted.ts";
import { shortId } from "../../git/object-id.ts";
import { modeCovers } from "../../policy/modes.ts";
import { blocked, type Delivery, done, type Ending } from "../delivery/task.ts";
import { askQuestion, awaitApproval } from "./ask.ts";
import { commitsBeyond } from "./history.ts";
import { type Destination, push } from "./push.ts";
import { runGitOptions } from "./repository.ts";
import { inScene } from "./scene.ts";
import { discardSession } from "./sessions.ts";
import { describeValidation, type Validation, whyItCouldNotRun } from "./validation-result.ts";
import { allowanceAt, type Made, type Site, validateAt } from "./work.ts";

const PUSH = "push";

const REMEDIES: Partial<Record<Validation["outcome"], string>> = {
  "could-not-run": "Give the sandbox what the project needs with setup, carry or allow in your profile.",
  "fails-on-base": "That was left as it is, and may hide other failures.",
  none: "Name some under [validate] in its purser.toml.",
};

export interface Handover {
  to: Destination;
  /** Why it is not to be pushed, whatever the run's mode. */
  withheld?: string;
  /** Something that the user must agree to first, as a statement. */
  doubt?: string;
}

/**
 * Logs some work and pushes it, waiting for the user where that takes their say. Undefined means that the branch now has
 * it. Otherwise the work stays in its session, and this is how the run should end.
 */
export async function deliver(run: Delivery, site: Site, made: Made, handover: Handover): Promise<Ending | undefined> {
  const { log } = run;
  const { to, withheld } = handover;
  const kept = (why: string, end = blocked) => {
    const { session } = made;
    const where =
      made.head === site.start
        ? `Nothing was committed. purser transcript ${session} shows what the agent did, and purser diff ${session} any edits.`
        : `The work is kept: purser diff ${session}, or purser apply ${session}`;
    log.notDone(`push to ${to.branch}: ${why}\n${where}`);
    return end(`${log.entries.changed.length > 0 ? "The latest work was not" : "Nothing was"} pushed. ${why}`);
  };
  for (const { commands } of made.validations) for (const command of commands) log.ran(command);
  if (made.stopped) return kept(made.stopped);
  if (made.head === to.from) return undefined;

  const validation = await validationOf(run, site, made);
  if (validation.outcome === "failed") return kept(describeValidation(validation));
  if (!modeCovers(run.task.mode, "maintainer")) return kept("The request does not allow it.", done);
  if (withheld) return kept(withheld);
  const isInconclusive = validation.outcome === "could-not-run" || validation.outcome === "fails-on-base";
  const doubts = [
    handover.doubt,
    ...(isInconclusive ? [describeValidation(validation), ...validation.notes] : []),
    whyItCouldNotRun(validation),
  ]
    .filter(Boolean)
    .join(" ");
  if (doubts && (await askQuestion(run, `${doubts} Push it all the same?`, [PUSH, "keep"])) !== PUSH)
    return kept(doubts);

  await run.phase(`Pushing to ${harmlessLine(to.branch, 100)}`);
  const held = await pushWithApproval(run, site, validation, to);
  if (held) return kept(held);
  const commits = await inScene(run, "tidy", async (scene) => {
    for (const name of made.names) await discardSession(scene, name);
    return commitsBeyond(made.head, [site.base.tip, ...(to.from ? [to.from] : [])], runGitOptions(scene));
  });
  const lines = commits.map(({ id, subject }) => `${shortId(id)} ${harmlessLine(subject, 100)}`);
  log.changed([`push ${shortId(made.head)} to ${to.branch}`, ...lines].join("\n"));
  return undefined;
}

/** Validates the head unless that has been done, and writes the result into the report. */
export async function validationOf(
  run: Delivery,
  site: Site,
  { head, validations }: Pick<Made, "head" | "validations">,
): Promise<Validation> {
  const { log } = run;
  const known = validations.findLast(({ commit }) => commit === head);
  const validation = known ?? (await validateAt(run, site, head));
  if (!known) for (const command of validation.commands) log.ran(command);
  for (const { onBase } of validation.commands) if (onBase && onBase.exitCode !== 0) log.ran(onBase);
  for (const note of validation.notes) log.found(note);
  const remedy = REMEDIES[validation.outcome];
  if (remedy) log.notDone(`${describeValidation(validation)} ${remedy}`);
  return validation;
}

/** Says why, if it was not pushed. A yes can lapse while the daemon is down, and is then asked for again. */
async function pushWithApproval(run: Delivery, site: Site, validation: Validation, to: Destination) {
  for (;;) {
    const pushed = await inScene(run, "push", async (scene) =>
      push(scene, { ...site, validation, to, identity: (await allowanceAt(scene, site)).identity }),
    );
    if (pushed.outcome === "pushed") return undefined;
    if (pushed.outcome === "held") return pushed.why;
    if (!(await awaitApproval(run, pushed.approval))) return "The push was not approved.";
  }
}
