import { randomBytes } from "node:crypto";
import { mkdirSync, writeFileSync } from "node:fs";
import { test } from "vitest";
import { developer } from "../test/support/developer.ts";
import { monorepo } from "../test/support/monorepo.ts";
import { startNpmRegistry } from "../test/support/npm-registry.ts";
import { daemonsOf } from "../test/support/sessions.ts";
import { inTurns, report, written } from "./support/figures.ts";
import { firstOutput, openShell } from "./support/shell.ts";
import { cpuMicroseconds } from "./support/usage.ts";

const PACKAGES = 100;
const MODULES = 20;

test("the start of a session that carries 1 GB in", async () => {
  const user = developer();
  const root = await user.repository("project", { ".gitignore": "node_modules\n" });
  const content = randomBytes(20_000);
  for (let folder = 0; folder < 2000; folder++) {
    mkdirSync(`${root}/node_modules/${folder}`, { recursive: true });
    for (let file = 0; file < 25; file++) writeFileSync(`${root}/node_modules/${folder}/${file}.js`, content);
  }
  await user.run(["sync", "-f", root]);

  const start = (flags, wanted) => async () =>
    (await firstOutput(user, ["purser", "run", ...flags, "--", "sh", "-c", "echo node_modules/1999/24.j?"], wanted))
      .output;
  const { plain, carrying } = await inTurns(
    { plain: start([], "24.j?"), carrying: start(["--carry", "node_modules"], "24.js") },
    { rounds: 7, pauseMs: 250 },
  );
  const against = `${written(carrying, "ms")} with, ${written(plain, "ms")} without`;
  report("Added to a start by carrying in 1 GB of 50,000 files", "ms", carrying - plain, 100, against);
});

test("an install, a build and a test run", async () => {
  const registry = await startNpmRegistry();
  const user = developer();
  registry.configure(user);
  const names = Array.from({ length: PACKAGES }, (_, index) => `library-${index}`);
  const parts = Array.from({ length: MODULES }, (_, index) => `part-${index}.js`);
  for (const name of names) {
    const files = parts.map((part) => [part, `exports.text = "${randomBytes(4000).toString("hex")}";`]);
    const index = parts.map((part) => `require("./${part}");`).join("\n");
    registry.publish(name, { ...Object.fromEntries(files), "index.js": index });
  }
  const project = monorepo(registry);
  const loadAll = names.map((name) => `require("${name}");\n`).join("");
  const dependencies = Object.fromEntries(names.map((name) => [name, "1.0.0"]));
  await user.repository("project", {
    ...project,
    "package.json": JSON.stringify({ ...JSON.parse(project["package.json"]), dependencies }),
    "packages/core/build.js": loadAll + project["packages/core/build.js"],
    "packages/web/banner.test.js": loadAll + project["packages/web/banner.test.js"],
  });

  const outside = await openShell(user);
  await outside.run("npm install && cp -a . ../installs");
  const inSession = (...flags) => openShell(user, ["purser", "run", ...flags, "--"]);
  const turn =
    (shell, script, before = "true") =>
    async () => {
      await shell.run(before);
      return shell.time(script);
    };
  const added = (what, inside, outside) => {
    const against = `${written(inside, "ms")} inside, ${written(outside, "ms")} outside`;
    report(`Added to ${what}`, "%", 100 * (inside / outside - 1), 5, against);
  };

  const installing = await inSession("--allow", "npm");
  const [daemon] = daemonsOf(user);
  const emptied = 'rm -rf node_modules "$(npm config get cache)/_cacache"';
  const beside = (script) => `(cd ../installs && ${script})`;
  async function install() {
    const before = cpuMicroseconds(daemon);
    return { took: await turn(installing, "npm ci", emptied)(), cpu: (cpuMicroseconds(daemon) - before) / 1000 };
  }
  const installs = await inTurns(
    { inside: install, outside: turn(outside, beside("npm ci"), beside(emptied)) },
    { rounds: 5 },
  );
  added(`\`npm ci\` of ${PACKAGES} private packages`, installs.inside.took, installs.outside);
  report("the daemon's CPU for it", "ms", installs.inside.cpu);

  // Loading modules is all that these do, which is the worst case for the overlay that carried ones are read through.
  const carrying = await inSession("--carry", "node_modules");
  const script = "npm run build && npm test";
  const runs = await inTurns(
    { installed: turn(installing, script), outside: turn(outside, script), carried: turn(carrying, script) },
    { rounds: 5 },
  );
  added(
    `a build and a test run that each load ${written(PACKAGES * MODULES, "")} modules`,
    runs.installed,
    runs.outside,
  );
  added("the same, with the modules carried in", runs.carried, runs.outside);
});
