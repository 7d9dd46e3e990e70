import { randomBytes } from "node:crypto";
import { existsSync, readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { employActor, serveActor } from "../support/acting.ts";
import { developer } from "../support/developer.ts";
import { startGitea } from "../support/gitea.ts";
import { ROUTER_KEY, ROUTERS } from "../support/models/router.ts";
import { startNode } from "../support/nodes.ts";
import { peer } from "../support/peers.ts";
import { startPostgres } from "../support/postgres.ts";
import { outputOf } from "../support/processes.ts";
import { finish } from "../support/reviewing.ts";
import { startServer } from "../support/serving.ts";
import { ACCOUNT, commit, FAULT, FIX, RESEARCH, SHOP } from "../support/shop.ts";

const PATIENCE = { timeout: 120_000 };

const inside = (folder: string) => (existsSync(folder) ? readdirSync(folder) : []);

test.skipIf(!peer("gitea") || !peer("postgres"))(
  "promise 8: a run outlasts a node that restarts, one that is lost, and a server that comes back without its files",
  async () => {
    const [gitea, actor, postgres] = await Promise.all([startGitea(), serveActor(), startPostgres()]);
    onTestFinished(() => postgres.stop());
    const shared = { PURSER_DATABASE_URL: postgres.url, PURSER_MASTER_KEY: randomBytes(32).toString("base64") };
    const operator = developer({ name: "operator", env: { ...shared, PURSER_CAPACITY: "0" } });
    await employActor(operator, "do", '[profiles.review]\nagent = "tool-agent"\nmodel = "priced"');
    const server = await startServer(
      { host: gitea.host, provider: "gitea", admin: await gitea.createUser("ann") },
      operator,
    );
    const { admin: ann } = server;
    await outputOf(ann.purser(["login", ROUTERS.litellm.login[0], "--with-token"], { input: ROUTER_KEY }));
    await gitea.createRepository("ann/shop");
    for (const [path, text] of Object.entries(SHOP)) await gitea.addFile("ann/shop", path, text);
    const issue = await gitea.api("POST", "/repos/ann/shop/issues", FAULT, "ann");
    const request = ["do", `fix issue ${issue.html_url}`, "--yes", "--json"];
    const enrol = (name: string) =>
      startNode(server, { name, capacity: 1, machine: developer({ name, env: { PATH: operator.env.PATH } }) });

    expect(await ann.purser(request)).toMatchObject({ code: 1, stderr: expect.stringContaining("no node has joined") });

    const first = await enrol("first");
    let second = first;
    const never = new Promise(() => {});
    const events = async () => {
      const [{ id }] = (await ann.call("get", "/runs")).body.items;
      return outputOf(ann.purser(["runs", "show", id]));
    };
    const turns = [
      async ({ sh }) => {
        await sh("echo begun > notes.txt");
        await first.kill("SIGTERM");
        await first.restart();
        await never;
      },
      async ({ prompt, sh, call }) => {
        expect([prompt, await sh("cat notes.txt")]).toEqual([
          expect.stringContaining("was interrupted"),
          expect.stringContaining("begun"),
        ]);
        // Its reproduction runs in a second session, though this one fills the node.
        expect(await call("report_research", RESEARCH)).toContain("7 == 12");
      },
      async (cue) => {
        await commit(cue, FIX);
        await cue.sh("echo uncommitted > left.txt");
        await cue.call("report_change", ACCOUNT);
      },
      async ({ prompt }) => {
        expect(prompt).toContain("left.txt");
        await first.kill();
        await outputOf(ann.purser(["node", "remove", "first", "--force"]));
        await expect.poll(events, PATIENCE).toContain("waits for room");
        second = await enrol("second");
        await never;
      },
      async ({ prompt, sh }) => {
        expect(prompt).toMatch(new RegExp(`has been lost.*${FAULT.title}.*The new prompt.*left.txt`, "s"));
        expect(await sh("git log -1 --format=%s; git status --short; rm left.txt")).toContain(
          `${ACCOUNT.title}\n?? left.txt`,
        );
      },
      async (cue) => {
        const links = second.links();
        await server.kill();
        rmSync(join(operator.purserHome, "runs"), { recursive: true });
        await server.restart();
        await expect.poll(second.links, PATIENCE).toBeGreaterThan(links);
        await finish(cue);
      },
    ];
    actor.play = (cue) => turns.shift()(cue);
    const asked = ann.start(["purser", ...request]);

    const state = async () => {
      const hasFailed = asked.child.exitCode;
      const listed = await ann.call("get", "/runs").catch(() => undefined);
      const runs = listed?.body.items;
      return actor.errors[0] ?? runs?.[0]?.state ?? (runs && hasFailed ? "refused" : "running");
    };
    // What follows says more of a run that is stuck.
    await expect
      .poll(state, { timeout: 240_000, interval: 250 })
      .not.toMatch(/^(running|waiting)$/)
      .catch(() => {});
    const account = [
      asked.output.stderr,
      await events().catch(String),
      server.output().stderr.slice(-3000),
      second.process().output.stderr.slice(-2000),
    ].join("\n");
    expect([await state(), turns.length, actor.cues.length], account).toEqual(["done", 0, 6]);

    const [change, ...others] = await gitea.api("GET", "/repos/ann/shop/pulls");
    const files = await gitea.api("GET", `/repos/ann/shop/pulls/${change.number}/files`);
    expect([others, files.map(({ filename }) => filename).sort()]).toEqual([[], Object.keys(FIX).sort()]);
    const sessions = (await ann.call("get", "/sessions")).body.items;
    expect(sessions).toContainEqual(
      expect.objectContaining({ name: expect.stringContaining("-lost-"), state: "interrupted" }),
    );
    const left = [join(second.data, "sessions"), join(second.data, "stocks"), join(operator.purserHome, "sessions")];
    expect(left.flatMap(inside)).toEqual([]);
  },
);
