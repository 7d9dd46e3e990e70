import { route } from "../../routing/route.ts";
import { command, JSON_OPTION } from "../command.ts";
import { describeRoute } from "../do/describe-route.ts";
import { report } from "../output.ts";

export const DO_OPTIONS = {
  plan: { help: "Show the workflow and the authority that the words give, and do nothing" },
  yes: { help: "Confirm the plan without being asked", short: "y" },
  detach: { help: "Return once the run has started", short: "d" },
  profile: { value: "NAME", help: "Use this profile of config.toml, and not the one called do or review" },
  agent: { value: "NAME", help: "The agent that does the work" },
  model: { value: "[ROUTER:]MODEL", help: "The agent's model" },
  "budget-tokens": { value: "N", help: "The most model tokens that the whole run may use" },
  "budget-usd": { value: "X", help: "The most that the whole run may spend on models" },
  ...JSON_OPTION,
} as const;

export default command({
  usage: "do TEXT [options]",
  operands: [0, Number.POSITIVE_INFINITY],
  options: DO_OPTIONS,
  examples: [
    'do "is #12 ready?"',
    'do "fix the review comments on #18 and merge it when green"',
    "do 'ship !12' --plan --json",
  ],
  async run(values, words) {
    const text = words.join(" ");
    const routed = route(text);
    if (values.plan) return report(values.json, routed, describeRoute);
    return (await import("../do/carry-out.ts")).carryOut(text, routed, values);
  },
});
