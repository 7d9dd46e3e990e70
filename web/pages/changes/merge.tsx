import { useMutation } from "@tanstack/react-query";
import { GitMerge } from "lucide-react";
import { shortId } from "../../../src/git/object-id.ts";
import { call, problemOf, queries, useAction, useApi } from "../../api/index.ts";
import { seekApproval } from "../../api/seeking.ts";
import { Button, ConfirmButton, Notice, reveal, toastProblem, useActing } from "../../ui/index.ts";
import type { Change, Story } from "./parts.tsx";

type Merge = NonNullable<Story["merge"]>;

export const isUnderWay = (merge: Merge | null | undefined) =>
  merge?.outcome === "waiting" || merge?.outcome === "merging";

/** It asks as `purser merge` does, for the head that is on the page, and so shows the exact effect for approval. */
export function MergeButton({ change, head }: { change: Change; head: string }) {
  const { asService } = useActing();
  const merge = useMutation({
    async mutationFn() {
      const ask = () => call("post /merges", { ref: change.url, head }, { asService });
      const { report, asked } = await ask();
      if (report.outcome !== "needs-approval" || !asked?.link) return report;
      return (await seekApproval(asked.link)) ? (await ask()).report : undefined;
    },
    onSuccess(report) {
      // One that was stored speaks for itself on the page.
      if (!report || report.id) return;
      const why = report.problem ?? report.verdict?.reasons[0];
      toastProblem({
        code: "not-merged",
        message: `It was not merged. ${why?.message ?? ""}`,
        fix: why?.fix ?? "Try again.",
      });
    },
    onError: (error) => toastProblem(problemOf(error)),
    onSettled: () => queries.invalidateQueries(),
  });
  const look = { variant: "primary", icon: GitMerge, busy: merge.isPending, children: "Merge…" } as const;
  const { data, isPending } = useApi("get /authority", {}, { asService, live: true });
  if (isPending) return null;
  if (data && data.authority !== "off") return <Button {...look} onClick={() => merge.mutate()} />;
  // No approval will be asked for, and a merge cannot be taken back.
  return (
    <ConfirmButton
      {...look}
      question={`Merge into ${reveal(change.base.branch)}?`}
      consequence={`${reveal(change.title)}, at ${head}. Nobody else will be asked.`}
      confirm="Merge"
      onConfirm={() => merge.mutate()}
    />
  );
}

/** What became of the caller's latest merge of the change. */
export function MergeNews({ merge, change }: { merge: Merge; change: Change }) {
  const cancel = useAction("post /merges/{id}/cancel", { asService: useActing().asService });
  const { id = "", outcome, head, base, method, progress, problem, verdict, followUps = [] } = merge;
  const what = `${shortId(head)} into ${reveal(base)}`;
  if (isUnderWay(merge))
    return (
      <Notice
        title={`Merging ${what}.`}
        action={
          <Button small busy={cancel.isPending} onClick={() => cancel.mutate({ id })}>
            Call it off
          </Button>
        }
      >
        {progress}
      </Notice>
    );
  if (outcome === "merged") {
    const undone = followUps.filter((each) => each.outcome === "failed" || each.outcome === "unknown");
    return (
      <Notice
        tone={undone.length > 0 ? "warn" : "good"}
        title={`Purser merged ${what}${method && method !== "merge" ? `, by ${method}` : ""}.`}
      >
        {undone.map(({ what, outcome, detail }) => reveal(`${what}: ${detail ?? outcome} `))}
      </Notice>
    );
  }
  // An attempt at another head, or at a change that has since ended, is no longer news.
  if (head !== change.head.commit || change.state !== "open") return null;
  if (outcome === "queued") return <Notice title="It is in the forge's merge queue.">{progress}</Notice>;
  const why = problem ?? verdict?.reasons[0];
  return (
    <Notice
      tone="warn"
      title={
        outcome === "unknown" && problem ? "The last merge's outcome is not known." : "The last attempt merged nothing."
      }
    >
      {why && reveal(`${why.message} ${why.fix}`)}
    </Notice>
  );
}
