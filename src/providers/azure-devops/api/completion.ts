import { z } from "zod";
import { MERGE_METHODS } from "../../../roles/forge.ts";
import type { Classification } from "../../../roles/provider.ts";
import { jsonReply, type Outcome, termsOf } from "../../forge/tool-merge.ts";
import { unsupported } from "../../rest/refusals.ts";
import { STRATEGIES } from "../forge/merging.ts";
import { actionsOf, type Call, choice, flag, grantedAs, ignoring, text } from "./call.ts";
import type { Change } from "./change.ts";

export const CompletionOptions = ignoring(
  "triggeredByAutoComplete",
  z.strictObject({
    mergeStrategy: choice({ noFastForward: 1, squash: 2, rebase: 3, rebaseMerge: 4 }).nullish(),
    squashMerge: flag,
    mergeCommitMessage: text,
    deleteSourceBranch: flag,
    transitionWorkItems: flag,
    bypassPolicy: flag,
    bypassReason: text,
    autoCompleteIgnoreConfigIds: z.array(z.int()).nullish(),
  }),
).nullish();

type Options = z.infer<typeof CompletionOptions>;

/** Options are kept with the pull request, so a bypass counts even when something else completes it later. */
export function bypasses(options: Options): boolean {
  return !!(options?.bypassPolicy || options?.autoCompleteIgnoreConfigIds?.length);
}

export interface Completion {
  head: string | undefined;
  options: Options;
  /** Whom the tool named as setting auto-complete. Without it, the merge is wanted now. */
  setBy: string | undefined;
}

/** Hands a completion to the merge driver. The request itself is never forwarded. */
export async function takeOver(
  call: Call,
  change: Change,
  { head, options, setBy }: Completion,
): Promise<Classification> {
  const { request } = call;
  const strategy = options?.mergeStrategy ?? (options?.squashMerge ? "squash" : undefined);
  const [, title, message] = /^(.*)\s*([\s\S]*)$/.exec(options?.mergeCommitMessage ?? "") ?? [];
  const terms = termsOf(
    {
      head,
      method: MERGE_METHODS.find((method) => STRATEGIES[method] === strategy),
      title,
      message: title ? message : undefined,
      others: { transitionWorkItems: options?.transitionWorkItems },
    },
    (cause, fix) => unsupported(request, cause, fix),
  );
  const fork = change.pull.forkSource?.repository.id;
  if (options?.deleteSourceBranch && fork && !(await grantedAs(call, fork)))
    throw unsupported(
      request,
      "it deletes a branch that is not in a granted repository",
      "Leave out deleteSourceBranch.",
    );

  const reply = ({ state, head, mergeCommit }: Outcome) =>
    jsonReply(200, {
      ...change.pull,
      lastMergeSourceCommit: { commitId: head },
      ...(state === "merged"
        ? { status: "completed", mergeStatus: "succeeded", lastMergeCommit: mergeCommit && { commitId: mergeCommit } }
        : { autoCompleteSetBy: setBy && { id: setBy } }),
    });
  return {
    actions: actionsOf(call, change.deeds(["merge"])),
    merge: {
      change: { path: call.path, number: Number(call.params.number), sign: "!" },
      ...terms,
      whenReady: setBy !== undefined,
      deleteBranch: !!options?.deleteSourceBranch,
      reply,
    },
  };
}
