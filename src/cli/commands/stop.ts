import { api } from "../client.ts";
import { command, JSON_OPTION } from "../command.ts";
import { describeEnding } from "../describe.ts";
import { note, printJson } from "../output.ts";

export default command({
  usage: "stop NAME [--json]",
  operands: [1, 1],
  options: JSON_OPTION,
  async run({ json }, [name = ""]) {
    const { ending, unanswered } = await api("post /sessions/{name}/stop", { name });
    if (json) printJson(ending ?? { name, unanswered });
    else if (unanswered)
      note(`${name}'s node has not answered. Its access ends within a minute, and its work is kept there.`);
    else (ending ? describeEnding(ending) : [`${name} had already ended.`]).forEach(note);
  },
});
