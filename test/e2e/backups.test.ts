import { randomBytes } from "node:crypto";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { withDatabase } from "../../src/server/keeping/databases.ts";
import { developer } from "../support/developer.ts";
import { outputOf } from "../support/processes.ts";

test("a laptop is backed up with or without its daemon, restored and given a new key, and no work is lost", async () => {
  const user = developer();
  const cwd = await user.repository();
  const purser = (...args) => user.purser(args, { cwd });
  const json = async (...args) => JSON.parse(await outputOf(purser(...args, "--json")));
  const file = join(user.home, "monday.gz");
  await outputOf(purser("run", "--name", "before", "--", "sh", "-c", "echo one > first"));
  expect(await outputOf(purser("backup", file))).toMatch(/^Backed up \d+ rows to /);
  await outputOf(
    purser("run", "--name", "after", "-d", "--", "sh", "-c", "echo two > second; echo written; sleep 600"),
  );
  await expect.poll(() => outputOf(purser("logs", "after"))).toContain("written");

  expect(await purser("restore", file)).toMatchObject({ code: 64, stderr: expect.stringContaining("Add --yes") });
  expect(await purser("restore", file, "--yes")).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("1 session is running"),
  });
  await outputOf(purser("stop", "after"));
  expect(await purser("restore", file, "--yes")).toMatchObject({ code: 0, stderr: "" });
  expect(await outputOf(purser("diff", "before"))).toContain("+one");
  expect(await outputOf(purser("diff", "after"))).toContain("+two");

  const earlier = await outputOf(purser("review-key"));
  const { reviewKey } = await json("master-key", "rotate");
  expect([earlier.includes(reviewKey), (await outputOf(purser("review-key"))).includes(reviewKey)]).toEqual([
    false,
    true,
  ]);

  await outputOf(purser("daemon", "stop"));
  expect(await purser("backup", file)).toMatchObject({ code: 1, stderr: expect.stringContaining("--force") });
  expect((await purser("backup", join(user.purserHome, "purser.db"), "--force")).stderr).toContain("is not a backup");
  expect(await json("backup", file, "--force")).toMatchObject({ file, unfinishedRuns: 0 });
  expect(await json("daemon", "stop")).toEqual({ stopped: false });
});

test("the key's command has the shell's variables, and a daemon with another key does not start", async () => {
  const vault = () => ({ VAULT_VALUE: randomBytes(32).toString("base64") });
  const user = developer({ env: { PURSER_MASTER_KEY_COMMAND: "printenv VAULT_VALUE", ...vault() } });
  await outputOf(user.purser(["sessions"]));
  expect(existsSync(join(user.purserHome, "master.key"))).toBe(false);
  const next = vault();
  const rotating = ["master-key", "rotate", "--new-key-command", "printenv NEXT"];
  await outputOf(user.purser(rotating, { env: { NEXT: next.VAULT_VALUE } }));
  expect(await user.purser(["sessions"])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("not the one that the store is under"),
  });
  await outputOf(user.purser(["sessions"], { env: next }));
});

test("retention removes an old session whose work is safe, and never one whose work is nowhere else", async () => {
  const user = developer();
  const cwd = await user.repository();
  const purser = (...args) => outputOf(user.purser(args, { cwd }));
  await purser("run", "--name", "applied", "--", "sh", "-c", "echo one > first");
  await purser("run", "--name", "uncommitted", "--", "sh", "-c", "echo two > second");
  await purser(
    "run",
    "--name",
    "unpushed",
    "--",
    "sh",
    "-c",
    "echo three > third; git add third; git commit -qm Third",
  );
  await purser("apply", "applied");
  await withDatabase({ file: join(user.purserHome, "purser.db") }, (db) =>
    db.updateTable("sessions").set({ started_at: 1, ended_at: 2 }).execute(),
  );
  expect(await purser("retention")).toContain("kept for 90 days");
  expect(JSON.parse(await purser("retention", "--apply", "--json"))).toMatchObject({ sessions: 1, sessionsKept: 2 });
  expect(await purser("diff", "uncommitted")).toContain("+two");
  expect(await purser("diff", "unpushed")).toContain("+three");
  expect(await purser("sessions", "--search", "THIRD")).toMatch(/^NAME.*\nunpushed .*\n?$/);
  expect(JSON.parse(await purser("sessions", "--last", "1", "--json"))).toHaveLength(1);
});
