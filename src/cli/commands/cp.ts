import { resolve } from "node:path";
import { usageFailure } from "../../platform/failure.ts";
import { printable, shorten } from "../../platform/text.ts";
import { api, place } from "../client.ts";
import { command, JSON_OPTION } from "../command.ts";
import { note, report } from "../output.ts";
import { explainIfOnServer } from "../remote/own-sessions.ts";

const IN_SESSION = /^(\w[\w.-]*):(.*)$/s;

export default command({
  usage: "cp FROM TO [--force] [--json]",
  operands: [2, 2],
  options: { force: { help: "Replace a file that is already there", short: "f" }, ...JSON_OPTION },
  examples: ["cp design.png shop-3fa9:docs/", "cp shop-3fa9:coverage .", "cp shop-3fa9:/tmp/trace.json trace.json"],
  async run({ force, json }, [from = "", to = ""]) {
    const [source, destination] = [IN_SESSION.exec(from), IN_SESSION.exec(to)];
    const [, name, inside = ""] = source ?? destination ?? [];
    const local = source ? to : from;
    if (name === undefined || (source && destination) || local === "") {
      throw usageFailure(
        "One path must be NAME:PATH, in a session, and the other on this machine.",
        "Start a local name that holds a colon with ./",
      );
    }
    const outside = resolve(place().cwd, local) + (source && local.endsWith("/") ? "/" : "");
    const copied = await api("post /sessions/{name}/copy", {
      ...{ name, inside, outside, force },
      direction: source ? "out" : "in",
    }).catch((error: unknown) => explainIfOnServer(error, "cp", name));
    if (copied.leftOut.length > 0)
      note(`left out, as links, devices or git's own files: ${printable(shorten(copied.leftOut.join(", "), 500))}`);
    return report(json, copied, () => [`Copied to ${source ? "" : `${name}:`}${printable(copied.to)}`]);
  },
});
