import { onceApproved } from "../approvals/seek.ts";
import { api } from "../client.ts";
import { command, JSON_OPTION, misuse } from "../command.ts";
import { offerInBrowser } from "../login/browser.ts";
import { dimHeading, note, report, table } from "../output.ts";

const USAGE = "passkey add [NAME] | list | remove NAME [--json]";

export default command({
  usage: USAGE,
  operands: [0, 2],
  options: JSON_OPTION,
  examples: ["passkey add laptop", "passkey remove laptop"],
  async run({ json }, [verb = "list", name]) {
    if (verb === "add")
      return report(json, await add(name), ({ added }) => [`Added ${added}. Only a passkey approves now.`]);
    if (verb === "remove" && name) {
      const removal = await onceApproved(() => api("delete /passkeys/{name}", { name }));
      return report(json, removal, ({ removed }) => [`Removed ${removed}.`]);
    }
    if (verb !== "list" || name) throw misuse(USAGE, verb);
    return report(json, await api("get /passkeys", {}), (all) =>
      all.length === 0
        ? ["You have no passkey, so you approve in a terminal. To add one: purser passkey add"]
        : table([["NAME", "ADDED"], ...all.map((each) => [each.name, each.addedAt.slice(0, 10)])], dimHeading),
    );
  },
});

async function add(wanted: string | undefined): Promise<{ added: string }> {
  const { token, name, link } = await api("post /enrolments", { name: wanted });
  note(`This link works once, for 10 minutes. Waiting for you at ${link}`);
  await offerInBrowser(link);
  while (!(await api("post /enrolments/wait", { token })).added);
  return { added: name };
}
