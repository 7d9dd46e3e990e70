import { api } from "../client.ts";
import { command, JSON_OPTION } from "../command.ts";
import { report } from "../output.ts";
import { explainIfOnServer } from "../remote/own-sessions.ts";

export default command({
  usage: "path NAME [--json]",
  operands: [1, 1],
  options: JSON_OPTION,
  examples: ["path shop-3fa9 | xargs code"],
  async run({ json }, [name = ""]) {
    const view = await api("post /sessions/{name}/view", { name }).catch((error: unknown) =>
      explainIfOnServer(error, "path", name),
    );
    return report(json, view, ({ path }) => [path]);
  },
});
