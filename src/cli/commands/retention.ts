import { api } from "../client.ts";
import { command, JSON_OPTION } from "../command.ts";
import { report } from "../output.ts";

const forHowLong = (days: number | "forever") =>
  days === "forever" ? "for ever" : `for ${days} ${days === 1 ? "day" : "days"}`;

export default command({
  usage: "retention [--apply] [--json]",
  options: { apply: { help: "Remove now what is past its time, as Purser does every six hours" }, ...JSON_OPTION },
  async run({ apply, json }) {
    if (!apply) {
      return report(json, await api("get /retention", {}), (days) => [
        `Ended sessions and their transcripts are kept ${forHowLong(days.sessions_days)}, and always while they hold unpushed work.`,
        `Ended runs are kept ${forHowLong(days.runs_days)}.`,
        `The audit is kept ${forHowLong(days.audit_days)}.`,
      ]);
    }
    return report(json, await api("post /retention", {}), ({ sessions, runs, auditEntries, sessionsKept }) => [
      `Removed: sessions ${sessions}, runs ${runs}, audit entries ${auditEntries}.`,
      ...(sessionsKept > 0
        ? [
            `Old sessions that are kept for their work, for a run or child, or until their node is back: ${sessionsKept}.`,
          ]
        : []),
    ]);
  },
});
