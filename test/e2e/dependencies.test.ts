import { once } from "node:events";
import { existsSync, symlinkSync } from "node:fs";
import { createServer } from "node:net";
import { describe, expect, test } from "vitest";
import { cleanUp } from "../support/clean-up.ts";
import { developer } from "../support/developer.ts";
import { serveAnthropic } from "../support/models/anthropic.ts";
import { monorepo } from "../support/monorepo.ts";
import { startNpmRegistry } from "../support/npm-registry.ts";
import { openSession, signIn } from "../support/open-session.ts";
import { node } from "../support/probes.ts";
import { outputOf } from "../support/processes.ts";
import { inSession, sessionFolders } from "../support/sessions.ts";

const carry = (...names) => names.flatMap((name) => ["--carry", name]);

/** A checkout whose path an overlay's options could not spell. */
async function withIgnored(folder = "project") {
  const user = developer();
  user.write(".config/git/ignore", ".env\n");
  await user.repository(folder, { ".gitignore": "node_modules\nbuild/\n*.local\n.npmrc\n", "apps/web/app.js": "" });
  const files = ["node_modules/a/one", "node_modules/b/two", "apps/web/node_modules/c/three", "apps/web/.env"];
  for (const file of [...files, "build/cache/four", "build/private", "notes.local"])
    user.write(`${folder}/${file}`, "host");
  return user;
}

describe("carrying", () => {
  test("named folders and files are there at any depth, are not work, and never change on the host", async () => {
    const cwd = "odd, name: project";
    const user = await withIgnored(cwd);
    const script = `set -e
      cat node_modules/a/one apps/web/node_modules/c/three apps/web/.env build/cache/four
      test ! -e build/private; test ! -e notes.local
      echo inside | tee node_modules/a/one node_modules/new apps/web/.env >/dev/null
      rm -r node_modules/b; mv apps/web/node_modules/{c,d}; git status --short`;
    const { stdout, stderr } = await inSession(user, script, {
      cwd,
      flags: carry("node_modules/", ".env", "build/cache"),
    });
    expect(stdout, stderr).toBe("hosthosthosthost");
    expect(stderr).toContain("changed nothing");
    expect(stderr).not.toContain("copied");
    expect(sessionFolders(user)).toEqual([]);
    for (const file of ["node_modules/a/one", "node_modules/b/two", "apps/web/node_modules/c/three", "apps/web/.env"])
      expect(user.read(`${cwd}/${file}`)).toBe("host");
    expect(existsSync(user.path(`${cwd}/node_modules/new`))).toBe(false);
    expect((await inSession(user, "ls -A", { cwd })).stdout).not.toContain("node_modules");
  });

  test("promise 1: no link, socket or file of tokens leads out of the checkout", async () => {
    const user = await withIgnored();
    user.write("private/key", "secret");
    user.write("project/.npmrc", "secret");
    user.write("project/.git/note", "secret");
    const links = {
      "project/.env": "private/key",
      "project/apps/node_modules": "private",
      "project/node_modules/out": "private",
      "project/git.local": "project/.git/note",
      "project/in.local": "project/notes.local",
    };
    for (const [link, target] of Object.entries(links)) symlinkSync(user.path(target), user.path(link));
    let connections = 0;
    const server = createServer((socket) => socket.end(`${++connections}`)).listen(user.path("project/node_modules/s"));
    await once(server, "listening");
    cleanUp(() => server.close());

    const session = await openSession(user, carry("node_modules", ".env", ".npmrc", "*.local", "apps/web/app.js"));
    expect(
      await session.ok(
        "cat in.local; cat .env .npmrc git.local {apps/node_modules,node_modules/out}/key 2>/dev/null; :",
      ),
    ).toBe("host");
    const connect = `(await import("node:net")).connect("node_modules/s").on("error", (e) => console.log(e.code)).resume()`;
    expect(await session.ok(node(connect))).toBe("ECONNREFUSED");
    expect(connections).toBe(0);
    expect(session.notes()).toContain(".env is not carried in: it leads outside the checkout");
    expect(session.notes()).toContain(".npmrc is not carried in: such a file holds tokens");
    expect(session.notes()).toContain("Nothing that git ignores here is called apps/web/app.js");

    for (const bad of ["../private", "~/private", ".git/config"])
      expect((await inSession(user, "true", { flags: carry(bad) })).stderr).toContain("inside the checkout");
  });

  test("promise 1: neither a credential that Purser holds nor a folder's own file of tokens is carried in", async () => {
    const user = await withIgnored();
    const key = "a-key-that-purser-holds";
    await serveAnthropic({ command: "true", key });
    await signIn(user, "anthropic", key);
    const env = `NAME=Größe\nANTHROPIC_API_KEY=${key}\nPORT=1\nAGAIN="${key}"`;
    user.write("project/.env", env);
    user.write("project/build/pip.conf", "index-url = https://me:token@index.example.com");
    const { stdout, stderr } = await inSession(user, "cat .env build/pip.conf build/private", {
      flags: carry(".env", "build"),
    });
    expect(stdout, stderr).toBe("NAME=Größe\nPORT=1\nhost");
    expect(stderr).toMatch(/\.env comes without your credential for anthropic.*build\/pip\.conf.*changed nothing/s);
    expect([user.read("project/.env"), user.read("project/build/pip.conf")]).toEqual([
      env,
      expect.stringMatching(/token/),
    ]);
  });

  test("a child starts from its parent's folders, and a resumed session from its own", async () => {
    const user = await withIgnored();
    const session = await openSession(user, carry("node_modules", ".env"));
    await session.ok(
      "echo parent > node_modules/a/one; rm -r node_modules/b; rm -r apps/web/node_modules/c; mkdir apps/web/node_modules/c; touch work",
    );
    const look = "cat node_modules/a/one apps/web/.env; ls node_modules; ls apps/web/node_modules/c";
    expect(await session.ok(`purser run -- sh -c '${look}; echo child > node_modules/a/one' 2>/dev/null`)).toBe(
      "parent\nhosta",
    );
    expect(await session.fails("purser run --carry notes.local -- true")).toContain("cannot carry in more");
    await session.end();

    const resume = (script) => user.purser(["resume", session.name, "--", "sh", "-c", script], { cwd: "project" });
    expect((await resume(look)).stdout).toBe("parent\nhosta\n");
    await outputOf(user.sh("rm -r node_modules && ln -s build node_modules", { cwd: "project" }));
    const { stdout, stderr } = await resume("ls node_modules");
    expect(stdout).toBe("");
    expect(stderr).toContain("No longer in your checkout");
  });

  test("npm builds with a carried tree and no network, and can replace packages in it", async () => {
    const registry = await startNpmRegistry();
    const user = developer();
    registry.configure(user);
    await user.repository("project", monorepo(registry));
    await outputOf(user.sh("npm install && git add -A && git commit -qm Lock", { cwd: "project" }));
    const offline = await inSession(user, "npm run build && npm test", { flags: carry("node_modules") });
    expect(offline.stdout).toMatch(/pass 1/);
    const replace = "npm rm @team/greeting -w @shop/core && git checkout -q . && npm ci && npm run build";
    await outputOf(inSession(user, replace, { flags: ["--allow", "npm", ...carry("node_modules")] }));
  });
});

test("a cache lasts for its repository alone, and a lesser session cannot write to it", async () => {
  const registry = await startNpmRegistry();
  const user = developer();
  registry.configure(user);
  await user.repository("project", monorepo(registry));
  await user.repository("other", monorepo(registry));
  const npm = ["--allow", "npm"];
  const run = (script, flags = npm, cwd = "project") => outputOf(inSession(user, script, { flags, cwd }));
  const marks = "ls /run/purser-cache";

  await run("npm install && touch /run/purser-cache/own");
  expect(await outputOf(user.sh("ls ~/.npm/_cacache 2>/dev/null; :"))).toBe("");
  await run("npm install --offline && touch /run/purser-cache/by-reader && rm /run/purser-cache/own", [
    ...npm,
    "--mode",
    "read-only",
  ]);
  await run("purser run -- sh -c 'npm install --offline && touch /run/purser-cache/by-child'");
  expect(await run(`${marks}; touch /run/purser-cache/by-stranger`, ["--no-grant"])).toBe("");
  expect(await run(marks, npm, "other")).toBe("");
  expect(await run(marks)).toBe("npm\nown");
});

test("prune removes a cache that is old, or any when asked to, and never that of a running session", async () => {
  const user = developer();
  await user.repository("project");
  const prune = (...flags) => outputOf(user.purser(["prune", ...flags]));
  const fill =
    "mkdir -p /run/purser-cache/go && echo code >/run/purser-cache/go/module && chmod a-w /run/purser-cache/go";
  const cached = () => outputOf(inSession(user, "ls /run/purser-cache"));
  const session = await openSession(user);
  await session.ok(fill);
  expect(await prune("--caches")).not.toContain("package caches");
  await session.end();
  expect(await prune()).not.toContain("package caches");
  expect(await prune("--caches", "--dry-run")).toMatch(/Would remove .* of package caches/);
  expect(await cached()).toBe("go");

  await outputOf(user.sh(`touch -d '31 days ago' '${user.purserHome}'/projects/*/cache-used`));
  expect(await prune()).toMatch(/Removed .* of package caches/);
  expect(await cached()).toBe("");
});

describe("setup", () => {
  test("runs in the sandbox first, apart from the command's input and output, and stops the start if it fails", async () => {
    const user = developer();
    await user.repository("project", { "sub/file": "" });
    const profiles = `[profiles.dev]\nsetup = ["cat; echo \\"it's $PURSER_SESSION\\" | tee made"]
      [profiles.broken]\nsetup = ["exit 3", "echo second"]`;
    user.write(`${user.purserHome}/config.toml`, profiles);
    const flags = ["--profile", "dev", "--name", "one"];
    const good = await inSession(user, "cat ../made -", { flags, cwd: "project/sub", input: "typed" });
    expect(good.stdout).toBe("it's one\ntyped");
    expect(good.stderr).toMatch(/purser: setup: cat; echo .*\nit's one\n/);
    expect(existsSync(user.path("project/made"))).toBe(false);

    const bad = await inSession(user, "echo ran", { flags: ["--profile", "broken"] });
    expect(bad).toMatchObject({ code: 125, stdout: "" });
    expect(bad.stderr).toContain("setup failed with exit code 3, so the command was not started: exit 3");
    expect(bad.stderr).not.toContain("second");
  });

  test("promise 7: a repository's setup and carry count only once they have been shown and accepted", async () => {
    const user = developer();
    await user.repository("project", { "purser.toml": 'setup = "echo prepared"\ncarry = ".env"\nallow = []\n' });
    const refused = await inSession(user, "true");
    expect(refused.code).toBe(125);
    expect(refused.stderr).toMatch(/--carry \.env \(shows the session.*\n {2}--setup echo prepared/);
    expect((await inSession(user, "true", { flags: ["--yes"] })).stderr).toContain("\nprepared\n");
  });
});
