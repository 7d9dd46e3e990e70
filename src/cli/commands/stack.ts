import { usageFailure } from "../../platform/failure.ts";
import type { MergeMethod } from "../../roles/forge.ts";
import { api, place } from "../client.ts";
import { command, JSON_OPTION, misuse } from "../command.ts";
import { EXIT } from "../exit-codes.ts";
import { settleMsOf } from "../merge/flow.ts";
import { report } from "../output.ts";
import { describeRestack, describeStack, describeStackMerge } from "../stack/describe.ts";

const FLAGS = {
  show: ["json"],
  restack: ["json", "dry-run", "yes"],
  merge: ["json", "dry-run", "yes", "method", "settle", "delete-branch"],
};

const USAGE = "stack [restack | merge] [REF] [options]";

export default command({
  usage: USAGE,
  operands: [0, 2],
  options: {
    "dry-run": { help: "Show what restack or merge would do, and write nothing to the forge" },
    yes: { help: "Answer yes to each question", short: "y" },
    method: {
      value: "METHOD",
      help: "For merge: merge, squash, rebase or semi-linear. The default is the one that the base prefers",
    },
    settle: { value: "TIME", help: "For merge: how long each layer must have been quiet. The default is 60s" },
    "delete-branch": { help: "For merge: delete each layer's branch afterwards" },
    ...JSON_OPTION,
  },
  examples: ["stack", "stack restack --dry-run", "stack merge 44 --method squash --delete-branch"],
  async run(values, operands) {
    const [first] = operands;
    const verb = first === "restack" || first === "merge" ? first : "show";
    const [ref, extra] = operands.slice(verb === "show" ? 0 : 1);
    const stray = Object.keys(values).find((flag) => flag !== "server" && !FLAGS[verb].includes(flag));
    if (verb === "show" && first && /^[a-z]+$/.test(first)) throw misuse(USAGE, first);
    if (extra !== undefined)
      throw usageFailure("purser stack takes restack or merge, then one REF.", "See purser stack --help.");
    if (stray)
      throw usageFailure(
        `--${stray} is for purser stack ${FLAGS.restack.includes(stray) ? "restack or " : ""}merge.`,
        "Leave it out.",
      );

    const { json, yes, "dry-run": dryRun } = values;
    if (verb === "show") return report(json, await api("post /stacks", { ref, ...place() }), describeStack);
    const hands = (await import("../stack/hands.ts")).terminalHands(ref, yes, settleMsOf(values.settle));
    if (verb === "restack") {
      const { restack } = await import("../../stacks/restack-whole.ts");
      return report(json, await restack(hands, dryRun), describeRestack);
    }
    const method = values.method?.toLowerCase() as MergeMethod | undefined;
    const { mergeStack } = await import("../../stacks/merge.ts");
    const result = await mergeStack(hands, { method, deleteBranch: values["delete-branch"] }, dryRun);
    report(json, result, describeStackMerge);
    return result.outcome === "unknown" ? EXIT.unknown : result.stop ? EXIT.failed : EXIT.done;
  },
});
