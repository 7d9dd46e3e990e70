import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { developer } from "../support/developer.ts";
import { peer } from "../support/peers.ts";
import { outputOf } from "../support/processes.ts";

const UNIT = ".config/systemd/user/purser.service";

const stateOf = async (user) => JSON.parse((await user.purser(["autostart", "status", "--json"])).stdout).state;

/** Whether systemd runs on the machine of the tests is not theirs to choose. */
const WRITTEN = existsSync("/run/systemd/system") ? "on" : "unread";

test.skipIf(!peer("systemd-analyze"))(
  "systemd reads the unit as it was meant, and its command is the daemon",
  async () => {
    const user = developer();
    user.env.PURSER_HOME = user.path('50%h of "$HOME"');
    expect(await stateOf(user)).toBe("off");
    await user.purser(["autostart", "on"]);
    expect(await stateOf(user)).toBe(WRITTEN);

    const env = { XDG_RUNTIME_DIR: user.home, SYSTEMD_LOG_LEVEL: "debug" };
    const read = await outputOf(user.run(["systemd-analyze", "--user", "verify", user.path(UNIT)], { env }));
    expect(read).toContain(`Environment: PURSER_HOME=${user.env.PURSER_HOME}\n`);
    expect(readFileSync(user.path(".config/systemd/user/default.target.wants/purser.service"), "utf8")).toBe(
      user.read(UNIT),
    );

    const [, command] = /Command Line: (.*)/.exec(read);
    const service = user.start(["sh", "-c", `exec ${command}`]);
    await expect.poll(() => existsSync(join(user.env.PURSER_HOME, "daemon.sock"))).toBe(true);
    await outputOf(user.purser(["daemon", "stop"]));
    await expect.poll(() => service.child.exitCode).toBe(0);

    await outputOf(user.purser(["autostart", "off"]));
    expect(await outputOf(user.sh("find .config ! -type d"))).toBe("");
  },
);

test("an entry for another copy is noticed, and a file of the user's own is left alone", async () => {
  const user = developer();
  await user.purser(["autostart", "on"]);
  user.write(UNIT, user.read(UNIT).replace(process.execPath, "/gone/node"));
  expect(await stateOf(user)).toBe("moved");

  user.write(UNIT, "[Service]\nExecStart=/bin/true\n");
  for (const action of ["on", "off"])
    expect((await user.purser(["autostart", action])).stderr).toContain("was not written by purser autostart");
  expect(user.read(UNIT)).toBe("[Service]\nExecStart=/bin/true\n");
});

test("no secret is written into the unit", async () => {
  const user = developer({ env: { GH_TOKEN: "a-token" } });
  const refused = await user.purser(["autostart", "on"], { env: { PURSER_MASTER_KEY: "a-key" } });
  expect(refused).toMatchObject({ code: 1, stderr: expect.stringContaining("would need PURSER_MASTER_KEY") });
  expect(existsSync(user.path(UNIT))).toBe(false);
  await user.purser(["autostart", "on"]);
  expect(user.read(UNIT)).not.toContain("a-token");
});
