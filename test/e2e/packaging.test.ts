import { cpSync, mkdirSync, readdirSync, realpathSync, rmSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { beforeAll, describe, expect, test } from "vitest";
import { type Developer, developer } from "../support/developer.ts";
import { stagedPaths } from "../support/namespace/layout.ts";
import { findOnPath, peer, requirePeer, SYSTEM_PATH } from "../support/peers.ts";
import { outputOf } from "../support/processes.ts";
import { openTerminal } from "../support/terminal.ts";

const staged = stagedPaths();

function link(target: string, path: string): void {
  mkdirSync(dirname(path), { recursive: true });
  symlinkSync(target, path);
}

/** Someone whose `node` is the given one, and who has npm with a filled cache and no registry. */
async function npmUser(node: string): Promise<Developer> {
  const user = developer({ env: { npm_config_offline: "true", npm_config_update_notifier: "false" } });
  link(node, user.path("tools/node"));
  link(realpathSync(findOnPath("npm")), user.path("tools/npm"));
  link(process.execPath, user.path(".nvm/versions/node/v24.0.0/bin/node"));
  user.env.PATH = [user.path("prefix/bin"), user.path("tools"), ...SYSTEM_PATH].join(":");
  user.write(".npmrc", `prefix=${user.path("prefix")}\n`);
  cpSync(requirePeer("npm-cache"), user.path(".npm"), { recursive: true });
  cpSync(staged.source, user.path("checkout"), { recursive: true });
  await user.repository("checkout", {});
  return user;
}

describe.skipIf(!peer("npm-cache") || !peer("old-node"))("the demo runs", { timeout: 600_000 }, () => {
  async function expectDemoToRun(user: Developer) {
    rmSync(user.path("checkout"), { recursive: true });
    const installed = readdirSync(user.path("prefix/lib/node_modules/purser"));
    expect(installed).toEqual(expect.arrayContaining(["LICENSE", "bin", "dist"]));
    expect(installed).not.toContain("node_modules");
    expect(installed).not.toContain("src");
    await outputOf(user.purser(["demo"]));
  }

  test("from `npm pack`, under Node 24", async () => {
    const user = await npmUser(process.execPath);
    await outputOf(user.sh("npm ci && npm pack && npm install --global ./purser-*.tgz", { cwd: "checkout" }));
    await expectDemoToRun(user);
  });

  // npm installs the clone's dependencies, builds it and packs it, so this holds all that the first does.
  test("from a git URL, under Node 20", async () => {
    const user = await npmUser(requirePeer("old-node"));
    await outputOf(user.run(["npm", "install", "--global", `git+file://${user.path("checkout")}`]));
    await expectDemoToRun(user);
  });
});

describe.skipIf(!peer("old-node"))("the launcher, on an old Node", () => {
  /** Stands where the CLI does, and shows what reaches it. */
  const PROBE = `exports.main = ([action, ...rest]) => {
    let interrupts = 0;
    if (action === "wait") {
      process.on("SIGINT", () => console.log("interrupts:", ++interrupts));
      process.stdin.on("data", () => process.exit(40 + interrupts));
      return console.log("waiting on", process.version);
    }
    console.log(JSON.stringify({ version: process.version, rest, input: require("fs").readFileSync(0, "utf8") }));
    console.error("to stderr");
    process.exitCode = 7;
  };`;
  const OWN_NODE = ".local/share/purser-node/node_modules/node/bin/node";
  let launcher: string[];

  beforeAll(() => {
    const owner = developer();
    cpSync(join(staged.package, "bin"), owner.path("bin"), { recursive: true });
    owner.write("dist/cli.cjs", PROBE);
    launcher = [requirePeer("old-node"), owner.path("bin/purser.cjs")];
  });

  function userWithNodeAt(path: string): Developer {
    const user = developer();
    link(process.execPath, user.path(path));
    user.env.PATH = [dirname(launcher[0]), user.path("bin"), user.path("app/node_modules/.bin")].join(":");
    return user;
  }

  test.each([
    OWN_NODE,
    "bin/node",
    ".nvm/versions/node/v24.1.0/bin/node",
    ".local/share/fnm/node-versions/v24.1.0/installation/bin/node",
    ".volta/tools/image/node/24.1.0/bin/node",
    ".local/share/mise/installs/node/24.1.0/bin/node",
    ".asdf/installs/nodejs/24.1.0/bin/node",
  ])("hands arguments, streams and the exit code over to ~/%s", async (path) => {
    const result = await userWithNodeAt(path).run([...launcher, "echo", "a b", "--c"], { input: "typed" });
    expect(JSON.parse(result.stdout)).toEqual({ version: process.version, rest: ["a b", "--c"], input: "typed" });
    expect(result).toMatchObject({ code: 7, stderr: "to stderr\n" });
  });

  test("prints the command that gets Node 24, rather than run one that a project supplies", async () => {
    const user = userWithNodeAt("app/node_modules/.bin/node");
    expect(await user.run([...launcher, "echo"])).toEqual({
      code: 1,
      stdout: "",
      stderr: expect.stringContaining(`npm install --prefix "${user.path(".local/share/purser-node")}" node@24`),
    });
  });

  test("passes signals on, and dies of the one that ends the command", async () => {
    const running = userWithNodeAt(OWN_NODE).start([...launcher, "wait"]);
    await running.waitFor("waiting");
    running.child.kill("SIGINT");
    await running.waitFor("interrupts: 1");
    await running.stop("SIGTERM");
    expect(running.child.signalCode).toBe("SIGTERM");
  });

  test.skipIf(!peer("tmux"))("lets one Ctrl-C arrive once", async () => {
    const terminal = await openTerminal(userWithNodeAt(OWN_NODE), { env: { PATH: SYSTEM_PATH.join(":") } });
    await terminal.enter(`${launcher.join(" ")} wait; echo "code $?"`);
    await terminal.waitFor("waiting on");
    await terminal.keys("C-c");
    await terminal.waitFor("interrupts: 1");
    await terminal.enter("");
    expect(await terminal.waitFor(/code \d+/)).toContain("code 41");
  });
});
