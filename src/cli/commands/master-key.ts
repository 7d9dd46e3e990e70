import { keyFromCommand, keyInFile } from "../../identity/master-key.ts";
import { type Rotated, reset, rotate } from "../../server/keeping/rotation.ts";
import { command, JSON_OPTION, misuse } from "../command.ts";
import { requireYes, stopIdleDaemon, thisHome } from "../keeping/alone.ts";
import { report } from "../output.ts";

const USAGE = "master-key rotate [--new-key-file FILE | --new-key-command COMMAND] [--online] | reset [--yes]";

export default command({
  usage: USAGE,
  operands: [1, 1],
  options: {
    "new-key-file": { value: "FILE", help: "Holds the new key. Without either, Purser replaces its own master.key" },
    "new-key-command": { value: "COMMAND", help: "Prints the new key" },
    online: { help: "Keep the data key, so that servers can go on running. Not for a key that has leaked" },
    yes: { help: "With reset, do not ask", short: "y" },
    ...JSON_OPTION,
  },
  examples: ["master-key rotate", "master-key rotate --new-key-file /etc/purser/next.key"],
  async run({ "new-key-file": file, "new-key-command": printer, online, yes, json }, [verb]) {
    const named = [file, printer].filter((each) => each !== undefined).length;
    if (verb === "rotate" ? named > 1 : verb !== "reset" || named > 0 || online) throw misuse(USAGE, verb);
    const home = thisHome();
    if (verb === "reset") {
      await requireYes(yes, "Give up every stored credential and webhook secret, because their master key is lost?");
      await stopIdleDaemon();
      return report(json, await reset(home), (done) => [
        "The store is under the present master key. Everybody signs in again, and webhooks and chats are added again.",
        ...aboutReviews(done),
      ]);
    }
    const newKey =
      file !== undefined ? keyInFile(file) : printer !== undefined ? keyFromCommand(printer, process.env) : undefined;
    if (!online) await stopIdleDaemon();
    return report(json, await rotate(home, { newKey, online }), (done) => [
      done.changed ? "The store is under the new master key." : "The store is already under the new master key.",
      ...(done.reviewKey ? [`Values encrypted afresh: ${done.reencrypted}.`] : []),
      ...(newKey
        ? [
            `Nothing starts with the earlier key now. Give the new one to every server, as PURSER_MASTER_KEY_${file ? "FILE" : "COMMAND"}.`,
          ]
        : []),
      `Earlier backups need the earlier key${done.retiredFile ? `, which is now ${done.retiredFile}` : ""}. Make a new one.`,
      ...aboutReviews(done),
    ]);
  },
});

function aboutReviews({ reviewKey }: Rotated): string[] {
  return reviewKey
    ? [`Reviews are now signed with ${reviewKey}. Put it in gate.review_keys wherever the earlier one is.`]
    : [];
}
