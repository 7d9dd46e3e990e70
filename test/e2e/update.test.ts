import { chmodSync, existsSync, readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, describe, expect, test } from "vitest";
import { newKey } from "../fakes/sigstore.ts";
import { archive } from "../support/archives.ts";
import { developer } from "../support/developer.ts";
import { allRequests } from "../support/front.ts";
import { peer } from "../support/peers.ts";
import { outputOf } from "../support/processes.ts";
import { packRelease, SOURCE, startReleases } from "../support/releases.ts";

const noNpm = !peer("npm");

let releases: Awaited<ReturnType<typeof startReleases>>;
beforeAll(async () => {
  releases = await startReleases();
});

const versionOf = async (user) => (await outputOf(user.purser(["--version"]))).trim();
const json = async (user, ...args) => JSON.parse(await outputOf(user.purser([...args, "--json"])));
const signIn = (user, connector) =>
  outputOf(user.purser(["login", connector, "--with-token"], { input: "sk-ant-0123456789abcdef0123456789" }));
const signedIn = async (user) => JSON.stringify(await json(user, "status"));

/** A package that leaves a mark if any of it is ever run. */
const stub = (version, mark = "/tmp/ran") =>
  archive("tar", {
    "package/package.json": JSON.stringify({ name: "purser", version, scripts: { postinstall: `touch ${mark}` } }),
  });

test.skipIf(noNpm)(
  "an update shows its plan, backs up, refreshes the skill but not an edited one, and rolls back",
  async () => {
    const user = releases.userOf("1.0.0");
    await signIn(user, "anthropic");
    await outputOf(user.purser(["setup", "claude", "shared", "--yes"]));
    const [skill, edited] = [".claude/skills/purser/SKILL.md", ".agents/skills/purser/SKILL.md"];
    user.write(edited, `${user.read(edited)}\nMy own rule.\n`);
    await releases.publish(
      "1.1.0",
      packRelease("1.1.0", (_, text) => text.replace("\n# Purser\n", "\n# Purser, newer\n")),
    );
    user.write("project/package.json", "{}");
    user.write("project/.npmrc", "registry=https://elsewhere.test/\n");

    const plan = await outputOf(user.purser(["update"], { cwd: "project" }));
    expect(plan).toMatch(/^From Purser 1.0.0 to 1.1.0, this would:.*back up the store.*Nothing was changed/s);
    expect(releases.requests.filter(({ url }) => url.endsWith(".tgz"))).toEqual([]);
    expect(allRequests.filter(({ host }) => host === "elsewhere.test")).toEqual([]);
    expect(readdirSync(user.purserHome)).not.toContain("backups");

    const { backup } = await json(user, "update", "--apply");
    expect(await versionOf(user)).toBe("1.1.0");
    expect(existsSync(backup)).toBe(true);
    expect(existsSync(join(user.purserHome, "daemon.sock"))).toBe(true);
    expect(user.read(skill)).toContain("# Purser, newer");
    expect(user.read(edited)).toMatch(/# Purser\n.*My own rule/s);
    expect(existsSync(user.path(".codex"))).toBe(false);
    expect(await outputOf(user.purser(["update", "--apply"]))).toContain("1.1.0 is the latest release");

    await signIn(user, "openai");
    expect(await outputOf(user.purser(["update", "--rollback"]))).toContain("leave the store as it is");
    expect(await versionOf(user)).toBe("1.1.0");
    await json(user, "update", "--rollback", "--apply");
    expect(await versionOf(user)).toBe("1.0.0");
    expect(await signedIn(user)).toContain('"openai"');
    expect(user.read(skill)).not.toContain("newer");
    expect((await user.purser(["update", "--rollback"])).stderr).toContain("nothing to go back to");
  },
);

test.skipIf(noNpm)("a rollback past a migration restores the backup, and keeps the newer store too", async () => {
  const user = releases.userOf("1.0.0");
  await signIn(user, "anthropic");
  await releases.publish(
    "2.0.0",
    packRelease("2.0.0", (name, text) => (name === "store-format" ? "999-later" : text)),
  );
  await json(user, "update", "--apply");
  await signIn(user, "openai");

  const kept = join(user.purserHome, "update/previous/bin/purser.cjs");
  const said = await outputOf(user.run(["node", kept, "update", "--rollback", "--apply", "--json"]));
  expect(await versionOf(user)).toBe("1.0.0");
  expect(await signedIn(user)).toContain('"anthropic"');
  expect(await signedIn(user)).not.toContain('"openai"');
  await json(user, "daemon", "stop");
  await json(user, "restore", JSON.parse(said).backup, "--yes");
  expect(await signedIn(user)).toContain('"openai"');
});

test.skipIf(noNpm)("a release that does not start is taken out again", async () => {
  const user = releases.userOf("1.0.0");
  await signIn(user, "anthropic");
  await releases.publish(
    "1.2.0",
    packRelease(
      "1.2.0",
      (name, text) => ({ "cli.cjs": 'throw new Error("broken")', "store-format": "999-later" })[name] ?? text,
    ),
  );
  expect(await user.purser(["update", "--apply"])).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/update to 1.2.0 failed.*broken.*1.0.0 is still installed.\n$/s),
  });
  expect(await versionOf(user)).toBe("1.0.0");
  expect(await signedIn(user)).toContain('"anthropic"');
});

test.skipIf(noNpm)("an update ends no session", async () => {
  const user = releases.userOf("1.0.0");
  const cwd = await user.repository();
  await outputOf(user.purser(["run", "--detach", "--name", "busy", "--no-grant", "--", "sleep", "600"], { cwd }));
  await releases.publish("1.3.0", packRelease("1.3.0"));
  expect((await user.purser(["update", "--apply"])).stderr).toContain("1 session is running");
  expect(await versionOf(user)).toBe("1.0.0");
  expect(await json(user, "sessions")).toMatchObject([{ name: "busy", state: "running" }]);
});

describe.skipIf(noNpm)("nothing is installed or run", () => {
  let user: ReturnType<typeof releases.userOf>;
  beforeAll(() => {
    user = releases.userOf("1.0.0");
  });

  test.each([
    ["3.0.1", "has no provenance", { attested: false }],
    ["3.0.2", "the registry has not signed it", { signer: false }],
    ["3.0.3", "invalid registry signature", { signer: newKey().privateKey }],
    ["3.0.4", "doesn't match what was signed", { attested: Buffer.from("another file") }],
    ["3.0.5", "integrity checksum failed", { served: stub("3.0.5", "/tmp/ran too") }],
    ["3.0.6", "it was built by https://github.com/other", { builder: "https://github.com/other/purser/x.yml@main" }],
    ["3.0.7", "it was built by", { builder: `${SOURCE}/.github/workflows/release.yml@refs/heads/main` }],
    ["3.0.8", "not by GitHub's run", { issuer: "https://issuer.test" }],
  ])("from %s, of which it says: %s", async (version, why, wrong) => {
    await releases.publish(version, stub(version), wrong);
    expect(await user.purser(["update", "--apply"])).toMatchObject({ code: 1, stderr: expect.stringContaining(why) });
    expect(await versionOf(user)).toBe("1.0.0");
    expect(existsSync("/tmp/ran")).toBe(false);
  });

  test.each([
    ["0.9.0", "newer than the latest release", {}],
    ["4.0.0", "was withdrawn: It loses work.", { deprecated: "It loses work." }],
  ])("when the latest is %s", async (version, why, wrong) => {
    await releases.publish(version, stub(version), wrong);
    expect(await json(user, "update", "--apply")).toMatchObject({ applied: false, why: expect.stringContaining(why) });
  });

  test("into a folder that is not the user's to change, or over a copy that npm did not install", async () => {
    await releases.publish("5.0.0", stub("5.0.0"));
    chmodSync(user.path("prefix/lib/node_modules"), 0o555);
    expect((await user.purser(["update"])).stderr).toContain("You cannot change");
    rmSync(user.path("prefix/bin/purser"));
    const direct = await user.run(["node", "prefix/lib/node_modules/purser/bin/purser.cjs", "update"]);
    expect(direct.stderr).toContain("was not installed with npm install --global");
  });

  test("over a build from source, whose name anybody may have published", async () => {
    const before = allRequests.length;
    expect((await developer().purser(["update", "--apply"])).stderr).toContain("was built from source");
    expect(allRequests.length).toBe(before);
  });
});
