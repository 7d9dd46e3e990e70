import { printable } from "../../platform/text.ts";
import { api } from "../client.ts";
import { command, JSON_OPTION, misuse, numberIn } from "../command.ts";
import { ago, dimHeading, note, report, table } from "../output.ts";

const USAGE =
  "node [list] | token [--uses N] [--hours N] [--revoke] | join URL [--name NAME] [--capacity N] | drain NAME [--undo] | remove NAME [--force]";

const FLAGS: Record<string, string[]> = {
  list: ["json"],
  token: ["json", "uses", "hours", "revoke"],
  join: ["name", "capacity"],
  drain: ["json", "undo"],
  remove: ["json", "force"],
};

export default command({
  usage: USAGE,
  operands: [0, 2],
  options: {
    uses: { value: "N", help: "How many machines a token lets join. The default is 1" },
    hours: { value: "N", help: "How long a token lasts. The default is 1" },
    revoke: { help: "Revoke every token, and make none" },
    name: { value: "NAME", help: "What a node that joins is called. The default is its host name" },
    capacity: { value: "N", help: "How many sessions it runs at once. The default is 200" },
    undo: { help: "Have a drained node take sessions again" },
    force: { help: "Remove a node that holds sessions, and end their access" },
    ...JSON_OPTION,
  },
  examples: ["node token", "node join purser.example.com", "node drain build-1"],
  async run(values, [verb = "list", operand]) {
    const { json } = values;
    const misused = misuse(USAGE, verb);
    const known = Object.hasOwn(FLAGS, verb) ? FLAGS[verb] : undefined;
    const given = Object.entries(values).filter(([flag, value]) => flag !== "server" && value !== undefined);
    if (!known || given.some(([flag]) => !known.includes(flag))) throw misused;
    if (verb === "join") return (await import("../nodes/join.ts")).join(operand, values);
    if ((operand === undefined) === (verb === "drain" || verb === "remove")) throw misused;
    const name = operand ?? "";

    if (verb === "token" && values.revoke)
      return report(json, await api("post /nodes/tokens/revoke", {}), () => ["Revoked every join token."]);
    if (verb === "token") {
      const made = await api("post /nodes/tokens", {
        uses: numberIn(values, "uses"),
        hours: numberIn(values, "hours"),
      });
      const who = made.uses === 1 ? "one machine" : `${made.uses} machines`;
      note(
        `This token lets ${who} join until ${made.expiresAt.slice(0, 16).replace("T", " ")} UTC, and is shown only now.`,
      );
      note(`Run purser node join ${made.server} there, and give it the token.`);
      return report(json, made, ({ token }) => [token]);
    }
    if (verb === "drain") {
      const answer = await api("post /nodes/{name}/drain", { name, drained: !values.undo });
      const left = answer.sessions === 0 ? "none is running" : `${answer.sessions} still running`;
      const state = answer.drained ? `takes no new sessions (${left})` : "takes sessions again";
      return report(json, answer, () => [printable(`${answer.name} ${state}.`)]);
    }
    if (verb === "remove") {
      const answer = await api("delete /nodes/{name}", { name, force: String(values.force ?? false) });
      return report(json, answer, ({ removed }) => [printable(`Removed ${removed}.`)]);
    }
    return report(json, await api("get /nodes", {}), (nodes) => {
      const rows = nodes.map(({ name, kind, presence, drained, sessions, capacity, version, seenAt }) => [
        ...[name, kind, drained ? `${presence}, drained` : presence, `${sessions}/${capacity}`],
        ...[version ?? "", presence === "online" ? "now" : seenAt ? ago(seenAt) : "never"],
      ]);
      return rows.length === 0
        ? ["There are no nodes."]
        : table([["NAME", "KIND", "STATE", "SESSIONS", "VERSION", "SEEN"], ...rows], dimHeading);
    });
  },
});
