import { isWaiting } from "../../broker/merge/report.ts";
import { usageFailure } from "../../platform/failure.ts";
import { MERGE_METHODS, type MergeMethod } from "../../roles/forge.ts";
import { api, place } from "../client.ts";
import { command, JSON_OPTION } from "../command.ts";
import { EXIT } from "../exit-codes.ts";
import { describeMerge, exitCodeOf } from "../merge/describe.ts";
import { followMerge, requestMerge, settleMsOf } from "../merge/flow.ts";
import { report, table } from "../output.ts";

export default command({
  usage: "merge [REF] [options]",
  operands: [0, 1],
  options: {
    method: {
      value: "METHOD",
      choices: MERGE_METHODS,
      help: "merge, squash, rebase or semi-linear. The default is the one that the base prefers",
    },
    head: { value: "COMMIT", help: "Only if this is its head" },
    "when-ready": { help: "Wait until it is ready, for as long as the head stays the same" },
    detach: { help: "With --when-ready, return at once and leave it waiting", short: "d" },
    settle: {
      value: "TIME",
      help: "How long it must have been quiet. The default is 60s, tripled after a push or review",
    },
    "delete-branch": { help: "Afterwards, delete its branch" },
    thank: { value: "TEXT", help: "Afterwards, leave this comment" },
    "dry-run": { help: "Show the verdict and the effect, and write nothing" },
    yes: { help: "Approve it without being asked", short: "y" },
    list: { help: "Show the merges that are waiting" },
    cancel: { help: "Call off one that is waiting" },
    ...JSON_OPTION,
  },
  examples: ["merge", "merge 42 --method squash --delete-branch", "merge 42 --when-ready --detach"],
  async run(values, [ref]) {
    if (values.list) {
      return report(values.json, await api("get /merges", {}), (all) =>
        all.length > 0
          ? table(all.map(({ key, outcome, progress }) => [key, outcome, progress ?? ""]))
          : ["No merge is waiting."],
      );
    }
    if (values.cancel) {
      if (values["dry-run"]) throw usageFailure("--cancel has no dry run.", "--list shows what is waiting.");
      const ended = await api("post /merges/cancel", { ref, ...place() });
      report(values.json, ended, describeMerge);
      return ended.problem?.code === "cancelled" ? EXIT.done : EXIT.failed;
    }
    const started = await requestMerge({
      ...{ ref, ...place(), head: values.head, method: values.method?.toLowerCase() as MergeMethod | undefined },
      ...{
        whenReady: values["when-ready"],
        settleMs: settleMsOf(values.settle),
        deleteBranch: values["delete-branch"],
        thank: values.thank,
      },
      ...{ dryRun: values["dry-run"], confirmed: values.yes },
    });
    const result = await followMerge(started, values.detach ? isWaiting : undefined);
    report(values.json, result, describeMerge);
    return exitCodeOf(result);
  },
});
