import { shortId } from "../../git/object-id.ts";
import { counted } from "../../platform/text.ts";
import { joined } from "../../review/briefs.ts";
import { codeSpan } from "../../review/publish/markdown.ts";
import { exitOf } from "../../review/render/words.ts";
import { describeValidation, type Validation } from "../steps/validation-result.ts";
import type { Built } from "./building.ts";
import type { Thread } from "./ground.ts";
import { bullets, line, paragraphs, section } from "./texts.ts";

/** The agent's account, and then what Purser saw for itself. */
export function descriptionOf({ account, validation, proof, findings }: Built, issue: Thread | undefined): string {
  const [before, after] = proof?.runs ?? [];
  const checks = [
    before && after && `${codeSpan(after.command)} ${exitOf(before)} without the fix, and passed with it.`,
    !proof && account.untestable && `No test shows the fault: ${line(account.untestable)}`,
    ...validationLines(validation),
    `A review of ${shortId(validation.commit)} for bugs and security left ${findings.length > 0 ? `${counted(findings.length, "finding")}, none confirmed as high` : "no finding"}.`,
  ];
  return joined([
    paragraphs(account.description),
    issue && `Closes #${issue.number}`,
    section("What Purser checked", bullets(checks.flatMap((check) => check || []))),
  ]);
}

export function validationLines(validation: Validation): string[] {
  return [
    ...validation.commands.map(
      (ran) =>
        `${codeSpan(ran.command)} ${ran.outcome === "passed" ? "passed" : `${exitOf(ran)} here and on the base`}.`,
    ),
    ...(validation.outcome === "none" ? [describeValidation(validation)] : []),
    ...validation.notes.map(line),
  ];
}
