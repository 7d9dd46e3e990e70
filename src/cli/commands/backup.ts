import { existsSync, statSync } from "node:fs";
import { resolve } from "node:path";
import manifest from "#package" with { type: "json" };
import { Failure } from "../../platform/failure.ts";
import { spellSize } from "../../platform/text.ts";
import { backUp } from "../../server/keeping/backup.ts";
import { readHeader } from "../../store/keeping/archive.ts";
import { command, JSON_OPTION } from "../command.ts";
import { thisHome } from "../keeping/alone.ts";
import { note, report } from "../output.ts";

export default command({
  usage: "backup FILE [--force] [--json]",
  operands: [1, 1],
  options: { force: { help: "Replace an earlier backup of that name", short: "f" }, ...JSON_OPTION },
  examples: ["backup /srv/backups/purser-monday.gz"],
  async run({ force, json }, [typed = ""]) {
    const file = resolve(typed);
    if (existsSync(file)) {
      const isBackup = statSync(file).isFile() && (await readHeader(file).then(Boolean, () => false));
      const fix = isBackup ? "Name another file, or add --force to replace it." : "Name a file that is not there yet.";
      const message = `${file} exists${isBackup ? "" : ", and is not a backup"}.`;
      if (!force || !isBackup) throw new Failure({ code: "file-exists", message, fix });
    }
    const made = { ...(await backUp(thisHome(), file, manifest.version)), bytes: statSync(file).size };
    if (!json) note("It holds no master key, config.toml or workspaces. Keep the key apart: a restore needs it.");
    return report(json, made, ({ rows, bytes }) => [
      `Backed up ${rows.toLocaleString("en")} rows to ${file} (${spellSize(bytes)}).`,
    ]);
  },
});
