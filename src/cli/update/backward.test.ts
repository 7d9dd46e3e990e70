import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { pathsFor } from "../../platform/paths.ts";
import { planRollback } from "./backward.ts";
import { installationAt } from "./installation.ts";
import { keepWayBack } from "./kept.ts";

const FAILS = "process.exit(1)";

/** 2.0.0, with a newer kind of store, has replaced 1.0.0. Each is only the script that is given for it. */
function updated(scripts: { older: string; newer: string }) {
  const home = mkdtempSync(join(tmpdir(), "purser-rollback-"));
  vi.stubEnv("PURSER_HOME", home);
  onTestFinished(() => {
    vi.unstubAllEnvs();
    rmSync(home, { recursive: true });
  });
  const [paths, folder, backup] = [pathsFor(process.env), join(home, "installed"), join(home, "backup")];
  for (const each of ["installed/bin", "installed/dist", "update"]) mkdirSync(join(home, each), { recursive: true });
  for (const file of [backup, join(home, "purser.db")]) writeFileSync(file, "");
  function install(version: string, script: string) {
    writeFileSync(join(folder, "package.json"), JSON.stringify({ version }));
    writeFileSync(join(folder, "dist/store-format"), version);
    writeFileSync(join(folder, "bin/purser.cjs"), script);
  }
  install("1.0.0", scripts.older);
  const { kept } = keepWayBack(paths, { folder, backup, replacedBy: { version: "2.0.0", storeFormat: "2.0.0" } });
  install("2.0.0", scripts.newer);
  async function rollBack(by = installationAt(folder)) {
    const plan = planRollback(by, paths);
    return "carryOut" in plan && plan.carryOut();
  }
  return { kept, backup, rollBack, version: () => installationAt(folder).version };
}

test("the kept copy goes back past a migration even when the newer version does not start", async () => {
  const { kept, rollBack, version } = updated({ older: "", newer: FAILS });
  await rollBack(kept);
  expect(version()).toBe("1.0.0");
});

test("when the store cannot be restored, the version that opens it stays, and it can be tried again", async () => {
  const { rollBack, version } = updated({ older: FAILS, newer: "" });
  await expect(rollBack()).rejects.toThrow("purser restore failed");
  expect(version()).toBe("2.0.0");
  await expect(rollBack()).rejects.toThrow("purser restore failed");
});

test("a rollback that needs a backup which has been removed is refused", async () => {
  const { backup, rollBack, version } = updated({ older: "", newer: "" });
  rmSync(backup);
  await expect(rollBack()).rejects.toThrow("is gone");
  expect(version()).toBe("2.0.0");
});
