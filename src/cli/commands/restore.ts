import { resolve } from "node:path";
import { keyInFile } from "../../identity/master-key.ts";
import { printable } from "../../platform/text.ts";
import { planRestore } from "../../server/keeping/restore.ts";
import { command, JSON_OPTION } from "../command.ts";
import { requireYes, stopIdleDaemon, thisHome } from "../keeping/alone.ts";
import { report } from "../output.ts";

export default command({
  usage: "restore FILE [--key-file FILE] [--force] [--yes] [--json]",
  operands: [1, 1],
  options: {
    "key-file": { value: "FILE", help: "The master key that the backup was made under, if not the present one" },
    force: { help: "Move to the other database although runs had not finished" },
    yes: { help: "Replace the store without asking", short: "y" },
    ...JSON_OPTION,
  },
  examples: ["restore /srv/backups/purser-monday.gz"],
  async run({ "key-file": keyFile, force, yes, json }, [typed = ""]) {
    const home = thisHome();
    const backupKey = keyFile === undefined ? undefined : keyInFile(keyFile);
    const { header, apply } = await planRestore(home, resolve(typed), { backupKey, force });
    const store = home.env.PURSER_DATABASE_URL ? "at PURSER_DATABASE_URL" : `in ${home.data}`;
    const when = new Date(header.madeAt).toLocaleString("sv-SE");
    await requireYes(yes, `Replace the store ${store} with the backup of ${when}?`);
    await stopIdleDaemon();
    return report(json, await apply(), ({ rows, pausedRuns, replaced, revived }) => [
      `Restored ${rows.toLocaleString("en")} rows from ${when}. Approvals are void, and browsers are signed out.`,
      ...(pausedRuns > 0
        ? [
            `${pausedRuns} ${pausedRuns === 1 ? "run is" : "runs are"} paused. Each owner carries on with purser runs resume.`,
          ]
        : []),
      ...(revived.length > 0
        ? [
            "Nothing says what was revoked after the backup, so these are back as they were. Check each before you serve:",
          ]
        : []),
      ...revived.map(({ kind, name }) => printable(`  ${kind}: ${name}`)),
      ...(replaced
        ? [
            `The store as it was is in the ${home.env.PURSER_DATABASE_URL ? "schema" : "folder"} ${replaced}, until you delete it.`,
          ]
        : []),
    ]);
  },
});
