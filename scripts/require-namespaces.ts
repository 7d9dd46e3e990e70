// Usage: node scripts/require-namespaces.ts
// Fails, with the cause and the fix, where the end-to-end tests could not make their namespaces.
import { spawnSync } from "node:child_process";
import { sandboxFailure } from "../src/sandbox/diagnose.ts";

if (process.platform !== "linux") {
  console.error("purser: the tests need Linux, as sessions do.");
  process.exit(1);
}
const asked = ["--map-root-user", "--net", "--mount", "--pid", "--fork", "--mount-proc", "true"];
const { status, stderr } = spawnSync("unshare", asked, { encoding: "utf8" });
if (status !== 0) {
  const { message, fix } = sandboxFailure(stderr ?? "").problem;
  console.error(`purser: the tests cannot run here. ${message}\n${fix}`);
  process.exit(1);
}
