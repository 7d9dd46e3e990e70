import { hash, randomBytes } from "node:crypto";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, describe, expect, test } from "vitest";
import { employActor, serveActor } from "../support/acting.ts";
import { developer } from "../support/developer.ts";
import { eventsIn } from "../support/driving.ts";
import { type Gitea, startGitea } from "../support/gitea.ts";
import { ROUTER_KEY, ROUTERS } from "../support/models/router.ts";
import { startNode } from "../support/nodes.ts";
import { peer } from "../support/peers.ts";
import { outputOf } from "../support/processes.ts";
import { BASE_FILES, BUGGY, REAL, reviewCart } from "../support/reviewing.ts";
import { type Member, type Server, startServer } from "../support/serving.ts";
import { openTerminal } from "../support/terminal.ts";
import { unreliableNetwork } from "../support/unreliable-network.ts";

let gitea: Gitea;
let server: Server;
let member: Member;
let token: string;
let actor: Awaited<ReturnType<typeof serveActor>>;

const refused = (text: string, code = 1) => ({ code, stderr: expect.stringContaining(text) });

/** A checkout of the member's, and a session named after it. */
function place(name: string, env = {}) {
  const options = { cwd: name, env };
  return {
    sh: (script: string) => outputOf(member.sh(script, options)),
    run: (script: string, ...flags: string[]) =>
      member.purser(["run", "--name", name, ...flags, "--", "bash", "-ec", script], options),
    purser: (command: string, ...flags: string[]) => member.purser([command, name, ...flags], options),
  };
}

async function checkout(name: string, env = {}, files?: Record<string, string>) {
  await member.repository(name, files);
  return place(name, env);
}

describe.skipIf(!peer("gitea"))("a session on a server", () => {
  beforeAll(async () => {
    [gitea, actor] = await Promise.all([startGitea(), serveActor()]);
    const operator = developer({ name: "operator", env: { OPERATORS_OWN: "a secret of the shell" } });
    await employActor(operator, "review");
    server = await startServer(
      { host: gitea.host, provider: "gitea", admin: await gitea.createUser("first") },
      operator,
    );
    const account = await gitea.createUser("second");
    [member, token] = [await server.member(account), account.token];
    await outputOf(member.purser(["login", ROUTERS.litellm.login[0], "--with-token"], { input: ROUTER_KEY }));
  });

  test("has the checkout as it stands, pushes as the member, and its work comes back, all from a Mac", async () => {
    await gitea.createRepository("second/shop");
    await member.git(["clone", gitea.cloneUrl("second/shop", { login: "second", token }), "shop"]);
    const mac = member.write("mac.cjs", 'Object.defineProperty(process, "platform", { value: "darwin" });');
    const { sh, run, purser } = place("shop", { NODE_OPTIONS: `--require ${mac}`, TERM: "xterm-kitty", MINE: "given" });
    await sh(`git switch -qc topic; echo 1 >unpushed; git add .; git commit -qm 'Not pushed'
      echo staged >>README.md; git add .; mkdir src; echo new >src/new; echo '*.env' >.git/info/exclude; echo planted >.env`);
    const script = `git log -1 --format=%s; git status --porcelain; echo $TERM $MINE; ls -A; git push -q origin topic 2>/dev/null
      { env; cat .git/config; } >&2; git commit -qm 'From the session'; echo edited >>src/new`;
    const { code, stdout, stderr } = await run(script, "--env", "MINE");
    expect([code, stdout], stderr).toEqual([
      0,
      "Not pushed\nM  README.md\n?? src/\nxterm-kitty given\n.git\nREADME.md\nsrc\nunpushed\n",
    ]);
    for (const secret of [token, member.key, "a secret of the shell", member.home])
      expect(stderr).not.toContain(secret);
    expect(await sh("git ls-remote origin topic")).toContain(await sh("git rev-parse HEAD"));

    expect(await outputOf(purser("diff"))).toContain("+edited");
    expect(await purser("rm")).toMatchObject(refused("exists nowhere else"));
    // From anywhere, it goes to the checkout that it came from.
    expect(await outputOf(member.purser(["apply", "shop"]))).toBe("1 commit on topic\n1 file updated");
    expect(await sh("git log -1 --format='%s %an'; git status --porcelain; cat src/new")).toBe(
      "From the session second\n?? src/\nnew\nedited",
    );
    await outputOf(purser("apply", "--undo"));
    expect(await sh("git log -1 --format=%s; cat src/new")).toBe("Not pushed\nnew");
    expect(await purser("rm")).toMatchObject(refused("exists nowhere else"));

    expect(await outputOf(purser("resume", "--", "sh", "-c", "echo again >>src/new; tail -n 2 src/new"))).toBe(
      "edited\nagain",
    );
    // On another machine there is no record of where it came from, so it takes a clone of the same repository.
    const elsewhere = developer({ name: "second", env: { PURSER_SERVER: server.url, PURSER_API_KEY: member.key } });
    await elsewhere.repository("other");
    expect(await elsewhere.purser(["apply", "shop"], { cwd: "other" })).toMatchObject(
      refused("no checkout of its repository"),
    );
    await elsewhere.git(["clone", gitea.cloneUrl("second/shop", { login: "second", token })]);
    expect((await elsewhere.purser(["apply", "shop"], { cwd: "shop" })).stdout).toContain("on branch purser/shop");
    expect(await elsewhere.git(["show", "purser/shop:src/new"], { cwd: "shop" })).toBe("new\nedited\nagain");
    await outputOf(purser("rm"));
    expect(existsSync(join(member.purserHome, "daemon.log"))).toBe(false);
  });

  test("asks before it brings back what this machine would run, and is nobody else's to take", async () => {
    const { run, purser } = await checkout("hooked");
    await outputOf(run("echo 'touch ran' >.envrc"));
    expect(await purser("apply")).toMatchObject(refused("runs without asking: .envrc"));
    expect(existsSync(member.path("hooked/.envrc"))).toBe(false);

    const other = await server.member(await gitea.createUser("third"));
    const { id, upload } = (await member.call("get", "/sessions/hooked/origin")).body;
    for (const name of ["hooked", "second%2Fhooked"]) {
      const { body } = await other.call("post", `/sessions/${name}/parcel`, { id, known: [] });
      expect(body.error.code).toBe("no-such-session");
    }
    const begun = (await member.call("post", "/uploads", { stores: [] })).body;
    const piece = (key: string, at: string) =>
      fetch(`${server.url}/api/v1/uploads/${begun.node}/${at}/pieces?at=0`, {
        method: "POST",
        headers: { authorization: `Bearer ${key}`, "content-type": "application/octet-stream" },
        body: "bytes",
      });
    expect([(await piece(member.key, begun.id)).status, (await piece(other.key, begun.id)).status]).toEqual([200, 409]);
    const start = { command: ["true"], settings: {} };
    expect(
      (await other.call("post", "/sessions", { ...start, sent: { node: begun.node, id: upload } })).body.error.code,
    ).toBe("no-such-upload");
    expect((await other.call("post", "/sessions", start)).body.error.code).toBe("not-on-a-server");
    await outputOf(purser("apply", "--yes"));

    const traveller = developer({ name: "second", env: { PURSER_SERVER: server.url, PURSER_API_KEY: member.key } });
    for (const args of ["path hooked", "cp hooked:.envrc ."])
      expect(await traveller.purser(args.split(" "))).toMatchObject(refused("own sessions, not a server's"));
  });

  test("takes purser.toml once it is accepted, less what is of one machine, and never a file that it links to", async () => {
    const settings = 'carry = ["node_modules"]\nsetup = ["echo set up >/tmp/mark"]\nallow = ["npm"]\n';
    const { sh, run } = await checkout("configured", {}, { "purser.toml": settings });
    expect(await run("true")).toMatchObject(refused("asks to widen the grant", 125));
    expect(await run("cat /tmp/mark; rm /tmp/mark", "--yes")).toMatchObject({
      stdout: "set up\n",
      stderr: expect.stringContaining("carry in purser.toml has no effect on a server"),
    });
    expect(await run("true", "--publish", "3000")).toMatchObject(refused("--publish cannot reach", 64));

    const network = await unreliableNetwork(server.port);
    network.down();
    await sh("rm purser.toml; ln -s ../.gitconfig purser.toml");
    expect(await place("configured", { PURSER_SERVER: network.url }).run("true")).toMatchObject(
      refused("purser.toml, line", 125),
    );
  });

  test("loses and doubles no byte, in either direction, on a network that keeps breaking", async () => {
    const network = await unreliableNetwork(server.port);
    const { sh, purser } = await checkout("flaky", { PURSER_SERVER: network.url });
    const [file, input] = [randomBytes(9_000_000), randomBytes(12_000_000)];
    member.write("flaky/large", file);
    member.write("input", input);
    network.cutEvery = 5_000_000;
    await sh(
      "purser run --name flaky -- sh -c 'cat - large; echo made >made; exit 7' <../input >../output; [ $? = 7 ]",
    );
    expect(hash("sha256", readFileSync(member.path("output")))).toBe(hash("sha256", Buffer.concat([input, file])));
    expect(network.cuts).toBeGreaterThan(4);
    network.cutEvery = Infinity;
    expect(await outputOf(purser("apply"))).toBe("1 file updated");
  });

  test("gives its last output and its exit code to a client that was away when it ended", async () => {
    const network = await unreliableNetwork(server.port);
    await checkout("away");
    const script = "echo ready; until [ -e /tmp/go ]; do sleep 0.05; done; rm /tmp/go; echo last; exit 3";
    const running = member.start(
      ["purser", "run", "--name", "away", "--server", network.url, "--", "sh", "-c", script],
      { cwd: "away" },
    );
    await running.waitFor("ready");
    network.down();
    await member.purser(["shell", "away", "--", "touch", "/tmp/go"]);
    await expect
      .poll(async () => (await member.call("get", "/sessions?state=running&search=away")).body.items)
      .toEqual([]);
    network.up();
    expect(await running.done).toMatchObject({ code: 3, stdout: "ready\nlast\n" });
  });

  test("prints each of an agent's events once, though the connection drops in the middle of its turn", async () => {
    const network = await unreliableNetwork(server.port);
    await checkout("driven");
    const [begun, cut] = [Promise.withResolvers<void>(), Promise.withResolvers<void>()];
    actor.play = async ({ sh }) => {
      await sh("echo before");
      begun.resolve();
      await cut.promise;
      await sh("echo after");
      network.up();
    };
    const flags = ["--profile", "review", "--prompt", "Work.", "--json", "--server", network.url];
    const running = member.start(["purser", "run", ...flags], { cwd: "driven" });
    await Promise.all([begun.promise, running.waitFor("before")]);
    network.down();
    cut.resolve();
    const { code, stdout, stderr } = await running.done;
    const sequences = eventsIn(stdout).map(({ sequence }) => sequence);
    expect([code, sequences], stderr).toEqual([0, sequences.map((_, index) => index + 1)]);
    expect(eventsIn(stdout).at(-1)).toMatchObject({ type: "ended" });
  });

  test("has a terminal that resizes, rides out a lost connection, detaches and is attached again", async () => {
    const network = await unreliableNetwork(server.port);
    await checkout("typed");
    const terminal = await openTerminal(member, { cwd: "typed", env: { PURSER_SERVER: undefined } });
    await terminal.enter(`purser run --name typed --server ${network.url} -- env PS1='inside> ' bash --norc`);
    await terminal.waitFor(/^inside>/m);
    await terminal.resize(100, 30);
    await expect.poll(() => terminal.enter("stty size").then(terminal.screen), { interval: 300 }).toContain("30 100");

    network.down();
    await terminal.enter("echo typed-$((40 + 2)) | tee -a count");
    await expect.poll(terminal.title).toContain("is lost. Trying again");
    network.up();
    await terminal.waitFor("typed-42");
    expect(await outputOf(member.purser(["shell", "typed", "--", "cat", "count"]))).toBe("typed-42");

    // The node then no longer knows the client, as it would not after a night's sleep.
    network.down();
    await outputOf(server.admin.purser(["members", "add", "second", "--role", "admin"]));
    network.up();
    await terminal.waitFor("Attaching again");
    await expect
      .poll(() => terminal.enter("echo back-$((6 * 7))").then(terminal.screen), { interval: 300 })
      .toContain("back-42");

    await terminal.type("\x1dd");
    await terminal.waitFor(`purser attach typed --server ${network.url} returns to it`);
    await terminal.enter(`clear; purser attach typed --server ${network.url}`);
    await terminal.waitFor(/(?<!returns to it[\s\S]*)typed-42(?![\s\S]*returns to it)/);
    await terminal.enter("exit");
    await terminal.waitFor(`Add --server ${network.url} to those commands`);
    await outputOf(server.admin.purser(["members", "add", "second", "--role", "member"]));
  });

  test("hears at once of a window that is closed, and Ctrl-C ends a client that has no connection", async () => {
    const network = await unreliableNetwork(server.port);
    const { purser } = await checkout("left");
    const command = [
      "purser",
      "run",
      "--name",
      "left",
      "--server",
      network.url,
      "--",
      "sh",
      "-c",
      "echo ready; sleep 600",
    ];
    const running = member.start(command, { cwd: "left" });
    await running.waitFor("ready");

    const terminal = await openTerminal(member);
    await terminal.enter("purser shell left -- flock /tmp/held sh -c 'echo held-$((40 + 2)); sleep 600'");
    await terminal.waitFor("held-42");
    await terminal.close();
    await outputOf(purser("shell", "--", "flock", "--wait", "60", "/tmp/held", "true"));

    network.down();
    await running.waitFor("is lost. Trying again");
    expect(await running.stop("SIGINT")).toMatchObject(refused("left may still be running", 125));
    await outputOf(purser("stop"));
  });

  test("is where run, review and do go when config.toml names the server", async () => {
    const laptop = developer({ name: "second", env: { PURSER_API_KEY: member.key } });
    const configure = (text: string) => laptop.write(join(laptop.purserHome, "config.toml"), text);
    await laptop.repository("cart", BASE_FILES);
    const purser = (...args: string[]) => laptop.purser(args, { cwd: "cart" });

    configure(`[profiles.own]\nserver = "${server.url}"\n`);
    expect(await purser("run", "--", "pwd")).toMatchObject(
      refused("line 2: profiles.own.server: no such setting", 125),
    );
    configure(`\ufeff# The team's\r\nserver = "${server.url}/"\r\n`);
    expect(await outputOf(purser("run", "--", "pwd"))).toBe("/run/workspace/cart");
    expect(await purser("review")).toMatchObject(refused("Nothing has changed"));

    laptop.write("cart/cart.js", BUGGY["cart.js"]);
    actor.play = reviewCart;
    const review = await purser("review", "--json");
    expect([JSON.parse(review.stdout).findings, actor.errors], review.stderr).toMatchObject([
      [{ title: REAL.title }],
      [],
    ]);

    await gitea.createRepository("second/asked");
    await gitea.addFile("second/asked", "new.txt", "new", "feature");
    const { html_url: change } = await gitea.createPullRequest("second/asked", "second", "feature");
    expect(JSON.parse((await purser("do", `is ${change} ready?`, "--json")).stdout)).toHaveProperty("workflow");
    expect((await member.call("get", "/runs")).body.items).toHaveLength(2);
    expect(existsSync(join(laptop.purserHome, "daemon.log"))).toBe(false);

    expect(await outputOf(purser("run", "--server", "none", "--", "pwd"))).toBe(laptop.path("cart"));
  });

  test("goes to another node if its own is drained meanwhile, and there outlasts the server", async () => {
    const { purser } = await checkout("moved", {}, { "purser.toml": 'allow = ["pip"]\n' });
    const terminal = await openTerminal(member, { cwd: "moved" });
    await terminal.enter("purser run --name moved -- env PS1='inside> ' bash --norc");
    await terminal.waitFor("Allow this");
    const [own] = (await server.admin.call("get", "/nodes")).body;
    const node = await startNode(server);
    await outputOf(server.admin.purser(["node", "drain", own.name]));
    await terminal.type("y");
    await terminal.waitFor(/Allow this[\s\S]*Allow this/);
    await terminal.type("y");
    await terminal.waitFor(/^inside>/m);
    expect(readdirSync(join(node.data, "sessions"))).toHaveLength(1);

    await server.kill();
    await terminal.enter("echo typed-$((40 + 2)) | tee -a count");
    await server.restart();
    await terminal.waitFor("typed-42");
    await terminal.enter("exit");
    await terminal.waitFor("purser apply moved");
    await outputOf(purser("apply"));
    expect(member.read("moved/count")).toBe("typed-42\n");
  });
});
