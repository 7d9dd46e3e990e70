import { cpSync, mkdtempSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { build } from "esbuild";
import { beforeAll, expect, test } from "vitest";
import { unlock } from "../../src/identity/data-key.ts";
import { openStore } from "../../src/store/open.ts";
import { Origins } from "../../src/workflows/engine/origins.ts";
import { cleanUp } from "../support/clean-up.ts";
import { developer } from "../support/developer.ts";
import { stagedPaths } from "../support/namespace/layout.ts";
import { peer } from "../support/peers.ts";
import { startPostgres } from "../support/postgres.ts";
import { outputOf } from "../support/processes.ts";
import { daemonsOf, inSession, processesRunning, sessionStates } from "../support/sessions.ts";
import { openTerminal } from "../support/terminal.ts";
import { KEY } from "../workflows/places.ts";

const ID = "3fa9c1d2e07b";
const SLEEPER = "sleep 7300";

let errandBin: string;

// The package as it is built, but with a workflow that can be held at each point.
beforeAll(async () => {
  const folder = mkdtempSync("/home/errand-");
  cpSync(stagedPaths().package, folder, { recursive: true });
  const path = join(import.meta.dirname, "../workflows/errand.ts");
  await build({
    entryPoints: [join(import.meta.dirname, "../../src/server/daemon.ts")],
    outfile: join(folder, "dist/daemon.js"),
    ...{ bundle: true, platform: "node", format: "esm", external: ["pg-native"], loader: { ".md": "text" } },
    banner: { js: 'const require = process.getBuiltinModule("module").createRequire(import.meta.url);' },
    plugins: [
      {
        name: "errand",
        setup: (on) =>
          on.onResolve({ filter: /^\.\/workflows\.ts$/ }, ({ resolveDir }) =>
            resolveDir.endsWith("server") ? { path } : undefined,
          ),
      },
    ],
  });
  errandBin = join(folder, "bin");
  symlinkSync("purser.cjs", join(errandBin, "purser"));
});

/** A developer with a run that is stored, as if the daemon had died before the engine was told. */
async function withErrand(url?: string) {
  const env = { PURSER_MASTER_KEY: KEY.toString("base64"), PURSER_DATABASE_URL: url };
  const user = developer({ env: { ...env, PATH: `${errandBin}:${process.env.PATH}` } });
  const cwd = await user.repository();
  expect(await user.purser(["runs"])).toEqual({ code: 0, stdout: "", stderr: "purser: There are no runs.\n" });
  await user.purser(["daemon", "stop"]);

  const store = await openStore(url ? { url } : { file: join(user.purserHome, "purser.db") });
  await store.runs.add({
    ...{ id: ID, owner: "local", workflow: "errand", version: 1, title: "Run an errand", input: '{"value":{}}', cwd },
    ...{ dedupe_key: null, once: 0, group_key: null, node: readFileSync(join(user.purserHome, "node-id"), "utf8") },
    origin: new Origins((await unlock(store.dataKey, env, user.purserHome)).key).keep(ID, {
      cwd,
      env: user.env,
      network: {},
    }),
  });
  await store.close();
  return { user, shown: async () => JSON.parse(await outputOf(user.purser(["runs", "show", ID, "--json"]))) };
}

const timeless = (text) => text.replace(/\d+:\d\d/g, "T").replace(/project-\w+/g, "NAME");

test.for(["SQLite", "PostgreSQL"])("on %s, a run outlives a crash, fails, and is retried", async (kind, { skip }) => {
  skip(kind === "PostgreSQL" && !peer("postgres"));
  const postgres = kind === "PostgreSQL" ? await startPostgres() : undefined;
  cleanUp(() => postgres?.stop());
  const { user, shown } = await withErrand(postgres?.url);
  const following = user.start(["purser", "runs", "follow", ID]);
  // Two commands at once would each start a daemon, and the one that is killed could be the one that gave way.
  await following.waitFor("started");
  await expect.poll(async () => (await shown()).spending?.usd).toBe(0.25);

  user.write("finish", "");
  await expect.poll(() => daemonsOf(user)).toHaveLength(1);
  process.kill(daemonsOf(user)[0], "SIGKILL");
  await following.waitFor("waiting: a go-ahead");
  user.write("go-ahead", "");
  const { code, stdout, stderr } = await following.done;
  expect([code, stdout]).toEqual([1, ""]);
  expect(timeless(stderr).split("\n")).toEqual([
    `purser: run ${ID}: Run an errand`,
    "purser: T Working",
    "purser: T   session NAME started",
    "purser: T Carrying on after the daemon stopped",
    "purser: T   session NAME started",
    "purser: T Delivering",
    "purser: T · $0.50 · Delivering (waiting: a go-ahead)",
    "purser: T Failed · $0.50",
    "purser: There is no address.",
    "Set ADDRESS.",
    `Then purser runs retry ${ID} carries on from the step that failed.`,
    "",
  ]);
  expect(await outputOf(user.purser(["runs", "show", ID]))).toMatch(
    /State +failed at "deliver"\n.*2,000 tokens in 2 model calls, \$0\.50/s,
  );

  const retried = await user.purser(["runs", "retry", ID, "--json"], { env: { ADDRESS: "home" } });
  expect(retried.code).toBe(0);
  expect(JSON.parse(retried.stdout)).toMatchObject({ state: "done", result: { to: "home" }, spending: { usd: 0.5 } });
  expect(timeless(retried.stderr)).toBe(
    `purser: run ${ID}: Run an errand\npurser: T Retried\npurser: T Done · $0.50\n`,
  );
  expect(Object.keys(await sessionStates(user))).toHaveLength(2);
});

test.skipIf(!peer("tmux"))("Ctrl-C leaves a run going, and cancel stops its session with the work kept", async () => {
  const { user, shown } = await withErrand();
  const terminal = await openTerminal(user);
  await terminal.enter(`purser runs follow ${ID}; echo "left with $?"`);
  await terminal.waitFor(/started\n\d+:\d\d · \$0\.25 · Working$/);
  await terminal.keys("C-c");
  const screen = await terminal.waitFor("left with 130");
  expect(screen).toContain(`purser runs cancel ${ID}`);
  expect(screen).not.toContain("· Working");
  await terminal.close();
  await expect.poll(() => processesRunning(SLEEPER)).toHaveLength(1);
  expect(await outputOf(user.purser(["runs"]))).toMatch(
    new RegExp(`\n${ID} +running .* \\$0\\.25 +Run an errand +Working$`),
  );

  expect(await outputOf(user.purser(["runs", "cancel", ID]))).toContain(`Run ${ID} was cancelled.`);
  expect(processesRunning(SLEEPER)).toEqual([]);
  const { state, events } = await shown();
  expect([state, events.map(({ type }) => type)]).toEqual(["cancelled", ["phase", "session", "ended"]]);
  expect(await outputOf(user.purser(["diff", events[1].name]))).toContain("+kept");
});

test("a session can neither see nor touch a run, and mistakes are named", async () => {
  const { user, shown } = await withErrand();
  const verbs = ["", ...["show", "follow", "cancel", "retry"].map((verb) => `${verb} ${ID}`)];
  const { stdout, stderr } = await inSession(user, verbs.map((verb) => `purser runs ${verb}`).join("; "));
  expect([stdout, stderr.match(/A session cannot do this/g)?.length]).toEqual(["", 5]);
  expect((await shown()).state).toBe("running");

  for (const [words, code, says] of [
    [["show", "nothing"], 1, "There is no run nothing."],
    [["show", ""], 1, "There is no run"],
    [["retry", ID], 1, "only a failed, cancelled or paused run"],
    [["cancel"], 64, "needs the id"],
    [["erase", ID], 64, "Usage: purser runs"],
    [["--limit", "many"], 64, "limit"],
  ])
    expect(await user.purser(["runs", ...words])).toMatchObject({ code, stderr: expect.stringContaining(says) });
});

test("stopping the daemon pauses a run, and a build without its workflow says so and loses nothing", async () => {
  const { user, shown } = await withErrand();
  await expect.poll(async () => (await shown()).spending?.usd).toBe(0.25);
  expect((await user.purser(["daemon", "stop", "--force"])).stderr).toContain("Unfinished runs carry on");

  const otherBuild = { env: { PATH: process.env.PATH } };
  const lacking = await user.purser(["runs", "follow", ID], otherBuild);
  expect(lacking).toMatchObject({ code: 1, stderr: expect.stringContaining("version 1 of the errand workflow") });
  await user.purser(["daemon", "stop"], otherBuild);

  for (const file of ["finish", "go-ahead"]) user.write(file, "");
  expect((await user.purser(["runs", "retry", ID], { env: { ADDRESS: "home" } })).code).toBe(0);
  expect(Object.keys(await sessionStates(user))).toHaveLength(2);
});

test.skipIf(!peer("postgres"))(
  "a run that had not drained comes to PostgreSQL only by force, paused, and is resumed",
  async () => {
    const postgres = await startPostgres();
    cleanUp(postgres.stop);
    const { user, shown } = await withErrand();
    for (const name of ["finish", "go-ahead"]) user.write(name, "");
    const file = join(user.home, "team.gz");
    await outputOf(user.purser(["backup", file]));

    Object.assign(user.env, { PURSER_DATABASE_URL: postgres.url, ADDRESS: "home" });
    expect((await user.purser(["restore", file, "--yes"])).stderr).toContain("1 of its runs had not finished");
    expect(await outputOf(user.purser(["restore", file, "--yes", "--force"]))).toContain("1 run is paused");
    expect(await outputOf(user.purser(["runs"]))).toMatch(new RegExp(`${ID} +paused`));
    expect(await outputOf(user.purser(["runs", "resume"]))).toBe(`Run ${ID} is going again: Run an errand`);
    await expect
      .poll(shown, { timeout: 60_000, interval: 250 })
      .toMatchObject({ state: "done", result: { to: "home" } });
    expect(await outputOf(user.purser(["backup", file, "--force"]))).toContain("Backed up");
  },
);
