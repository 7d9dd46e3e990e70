import { Failure, usageFailure } from "../../platform/failure.ts";
import { printable } from "../../platform/text.ts";
import { api, place } from "../client.ts";
import { command, JSON_OPTION } from "../command.ts";
import { settingsOf, showOffer } from "../first-run/offer.ts";
import { report } from "../output.ts";
import { canAsk, cancelled, confirm } from "../prompts.ts";

export default command({
  usage: "init [options]",
  options: {
    yes: { help: "Write it without asking", short: "y" },
    forget: { help: "Write nothing, and have the next run here make its offer again" },
    ...JSON_OPTION,
  },
  examples: ["init", "init --forget"],
  async run({ yes, forget, json }) {
    if (forget) {
      return report(json, await api("post /project/forget", place()), ({ forgotten }) => [
        forgotten ? "Forgotten. The next run on a terminal asks again." : "No answer is remembered for this project.",
      ]);
    }
    const offer = await api("post /project/offer", place());
    const { file, hasFile, items, hints } = offer;
    const settings = settingsOf(items);
    if (items.length === 0) {
      const nothing = hasFile
        ? `${file} already has all that Purser noticed.`
        : "Purser noticed nothing to grant here.";
      return report(json, { file, written: false, settings }, () => [nothing, ...hints].map(printable));
    }

    showOffer(hasFile ? "purser.toml leaves out:" : "To build this project, sessions may need:", offer);
    if (hasFile) {
      const fix = "Add those settings to it, each under its flag's name, or move it aside and run purser init again.";
      throw new Failure({ code: "settings-exist", message: `${file} exists, and was left as it is.`, fix });
    }
    if (!yes && !canAsk()) throw usageFailure("There is no terminal on which to ask.", "To write this, add --yes.");
    if (!yes && !(await confirm("Write this as purser.toml?"))) throw cancelled();
    await api("post /project/settings", { ...place(), settings });
    return report(json, { file, written: true, settings }, () => [
      printable(`Wrote ${file}. It holds no secret, so it can be committed.`),
    ]);
  },
});
