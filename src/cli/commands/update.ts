import { pathsFor } from "../../platform/paths.ts";
import { printable } from "../../platform/text.ts";
import { requireOutsideSession } from "../client.ts";
import { command, JSON_OPTION } from "../command.ts";
import { report } from "../output.ts";
import { planRollback } from "../update/backward.ts";
import { planUpdate } from "../update/forward.ts";
import { thisInstallation } from "../update/installation.ts";
import { alone } from "../update/kept.ts";

export default command({
  usage: "update [--rollback] [--apply] [--json]",
  options: {
    apply: { help: "Carry the plan out. Without this, nothing changes" },
    rollback: { help: "Go back to the version that the last update replaced" },
    ...JSON_OPTION,
  },
  examples: ["update", "update --apply", "update --rollback --apply"],
  async run({ apply, rollback, json }) {
    requireOutsideSession("A session cannot update Purser.");
    const paths = pathsFor(process.env);
    const act = async () => {
      const plan = await (rollback ? planRollback : planUpdate)(thisInstallation(), paths);
      const { from } = plan;
      if ("why" in plan) return report(json, { ...plan, to: null, applied: false }, () => [printable(plan.why)]);
      const { to, steps } = plan;
      if (!apply) {
        return report(json, { from, to, applied: false, steps }, () => [
          `From Purser ${from} to ${to}, this would:`,
          ...steps.map((step, index) => `  ${index + 1}. ${printable(step)}`),
          `Nothing was changed. To go ahead: purser update ${rollback ? "--rollback " : ""}--apply`,
        ]);
      }
      const { backup } = await plan.carryOut();
      return report(json, { from, to, applied: true, steps, backup }, () => [
        `Purser ${to} is installed.${rollback ? "" : ` purser update --rollback goes back to ${from}.`}`,
        ...(backup ? [printable(`The store as ${from} left it is in ${backup}.`)] : []),
      ]);
    };
    return apply ? alone(paths, act) : act();
  },
});
