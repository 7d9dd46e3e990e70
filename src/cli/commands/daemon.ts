import { usageFailure } from "../../platform/failure.ts";
import { requireOutsideSession } from "../client.ts";
import { command, JSON_OPTION } from "../command.ts";
import { note, report } from "../output.ts";
import { becomeDaemon, startDaemon } from "../start-daemon.ts";
import { stopDaemon } from "../stop-daemon.ts";

const USAGE = "daemon start [--foreground] | stop [--force] [--json]";

export default command({
  usage: USAGE,
  operands: [1, 1],
  options: {
    foreground: { help: "Stay until the daemon ends, for a service manager" },
    force: { help: "End running sessions first. Their work is kept", short: "f" },
    ...JSON_OPTION,
  },
  async run({ foreground, force, json }, [action]) {
    if (action === "start") {
      requireOutsideSession("A session has its daemon already.");
      await (foreground ? becomeDaemon() : startDaemon());
      return report(json, { running: true }, () => ["The daemon is running."]);
    }
    if (action !== "stop") throw usageFailure("The daemon can be started or stopped.", `Usage: purser ${USAGE}`);
    const stopping = await stopDaemon({ force });
    if (stopping?.runsPending) note("Unfinished runs carry on when it next starts. purser runs cancel ends one.");
    return report(json, { stopped: stopping !== undefined }, ({ stopped }) => [
      stopped ? "The daemon has stopped." : "The daemon is not running.",
    ]);
  },
});
