import { printable } from "../../platform/text.ts";
import { api } from "../client.ts";
import { command, JSON_OPTION, misuse, numberIn } from "../command.ts";
import { ago, dimHeading, note, report, table } from "../output.ts";

const USAGE = "keys [list] [--all] | add NAME [--days N] | revoke ID";

export default command({
  usage: USAGE,
  operands: [0, 2],
  options: {
    all: { help: "List everybody's, as an admin" },
    days: { value: "N", help: "How long a new key lasts. The default is 90" },
    ...JSON_OPTION,
  },
  examples: ["keys add ci --days 30", "keys revoke 3fa9c1d2e0"],
  async run({ all = false, days, json }, [verb = "list", operand]) {
    if (verb === "add" && operand) {
      const added = await api("post /keys", { name: operand, days: numberIn({ days }, "days") });
      note(
        `Key ${added.id} acts as you until ${added.expiresAt.slice(0, 10)}, and is shown only now. Use it as PURSER_API_KEY.`,
      );
      return report(json, added, ({ key }) => [key]);
    }
    if (verb === "revoke" && operand)
      return report(json, await api("delete /keys/{id}", { id: operand }), ({ revoked, name }) => [
        printable(`Revoked ${revoked} (${name}).`),
      ]);
    if (verb !== "list" || operand) throw misuse(USAGE, verb);
    return report(json, await api("get /keys", { all: String(all) }), (keys) => {
      const rows = keys.map(({ id, member, name, usedAt, expiresAt }) => [
        ...[id, ...(all ? [member] : []), name],
        ...[usedAt ? ago(usedAt) : "never", expiresAt?.slice(0, 10) ?? "never"],
      ]);
      return rows.length === 0
        ? ["There are no keys."]
        : table([["ID", ...(all ? ["MEMBER"] : []), "NAME", "USED", "EXPIRES"], ...rows], dimHeading);
    });
  },
});
