import { existsSync } from "node:fs";
import { usageFailure } from "../../platform/failure.ts";
import { printable } from "../../platform/text.ts";
import { entryFor } from "../autostart/entry.ts";
import { stateOf, switchOff, switchOn } from "../autostart/switch.ts";
import { requireOutsideSession } from "../client.ts";
import { command, JSON_OPTION } from "../command.ts";
import { EXIT } from "../exit-codes.ts";
import { report } from "../output.ts";

const USAGE = "autostart on | off | status [--json]";

export default command({
  usage: USAGE,
  operands: [0, 1],
  options: JSON_OPTION,
  async run({ json }, [action = "status"]) {
    requireOutsideSession("A session cannot change what starts on this machine.");
    const entry = entryFor(process.platform, process.env);
    if (action === "on") switchOn(entry, process.env);
    else if (action === "off") switchOff(entry);
    else if (action !== "status") throw usageFailure("Autostart is on or off.", `Usage: purser ${USAGE}`);

    const { manager, file } = entry;
    const written = stateOf(entry);
    const state = written === "on" && manager === "systemd" && !existsSync("/run/systemd/system") ? "unread" : written;
    const words = {
      on: `On: the daemon starts when you log in, and carries on with runs, polls and schedules. See ${file}.`,
      off: "Off: the daemon starts with the first command that needs it.",
      moved: `${file} starts another copy of Node or Purser. purser autostart on points it at this one.`,
      unread: `${file} is written, but systemd is not running here. Until it is, have your login run purser daemon start.`,
    };
    report(json, { state, manager, file }, () => [printable(words[state])]);
    return state === "on" || state === "off" ? EXIT.done : EXIT.failed;
  },
});
