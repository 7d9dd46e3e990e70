import { api, place } from "../client.ts";
import { command, JSON_OPTION } from "../command.ts";
import { offerInBrowser } from "../login/browser.ts";
import { note, report } from "../output.ts";
import { chosen } from "../remote/choice.ts";

export default command({
  usage: "ui [--no-open] [--json]",
  options: { "no-open": { help: "Only print the link" }, ...JSON_OPTION },
  examples: ["ui", "ui --server purser.example.com"],
  async run({ json, "no-open": onlyPrint }) {
    const { link } = chosen.server ? { link: chosen.server } : await api("post /dashboard", { env: place().env });
    if (!chosen.server) note("This link signs one browser in as you. It works once, for 5 minutes.");
    if (!onlyPrint) await offerInBrowser(link);
    return report(json, { link }, () => [link]);
  },
});
