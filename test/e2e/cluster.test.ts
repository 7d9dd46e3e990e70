import { globSync, readFileSync } from "node:fs";
import { join } from "node:path";
import pg from "pg";
import { afterEach, beforeAll, describe, expect, test, vi } from "vitest";
import { type Cue, installActor, serveActor } from "../support/acting.ts";
import { type Cluster, startCluster } from "../support/cluster.ts";
import { type Gitea, startGitea } from "../support/gitea.ts";
import { ROUTER_KEY, ROUTERS } from "../support/models/router.ts";
import { peer } from "../support/peers.ts";
import { outputOf } from "../support/processes.ts";

const REPOSITORY = "first/app";
const PATIENCE = { timeout: 100_000, interval: 100 };

/** A write, an agent's turn on a node, and another write. */
const ERRAND = `
name: errand
on: manual
inputs:
  label: { type: string }
steps:
  - { forge: comment, issue: 1, text: "\${{ inputs.label }} has begun" }
  - session: work
  - prompt: "Do \${{ inputs.label }}"
  - { forge: comment, issue: 1, text: "\${{ inputs.label }} is done" }
`;

let gitea: Gitea;
let cluster: Cluster;

/** Each errand's turns. One goes on until the test ends it. */
const turns = new Map<string, (Cue & { end(): void })[]>();

const eventually = (check) => vi.waitFor(check, PATIENCE);

async function call(method: string, path: string, body?: object, server?: { only: object }) {
  const reply = await cluster.admin.call(method, path, body, server?.only);
  expect(reply.status, `${path}: ${JSON.stringify(reply.body)}`).toBe(200);
  return reply.body;
}

async function query(sql: string, ...values: string[]) {
  const client = await new pg.Client(cluster.postgres.url).connect();
  return (await client.query(sql, values).finally(() => client.end())).rows;
}

/** Starts an errand that this server executes, and waits until its agent is at work on that node. */
async function errand(name: string, server, node, attempt = 1) {
  const label = `errand-${name}-${attempt}`;
  for (const each of cluster.nodes) await call("post", `/nodes/${each.name}/drain`, { drained: each !== node }, server);
  turns.set(label, []);
  const place = `${gitea.url}/${REPOSITORY}`;
  const { id } = await call("post", "/automations/errand/runs", { place, inputs: { label } }, server);
  const story = async () => call("get", `/runs/${id}`);
  async function turn(count = 1) {
    const reached = ({ run, events }) =>
      (turns.get(label).length >= count && events.some(({ type }) => type === "session")) || run.endedAt !== null;
    await eventually(async () => expect(await story()).toSatisfy(reached));
    expect(turns.get(label).length, JSON.stringify(await story())).toBe(count);
    return turns.get(label).at(-1);
  }
  const first = await turn();
  const [held] = await query("select node from runs where id = $1", id);
  // The other server may have claimed it first.
  if (held.node !== server.id)
    return call("post", `/runs/${id}/cancel`, {}).then(() => errand(name, server, node, attempt + 1));
  const [session] = await query(
    "select s.* from sessions s join run_sessions r on r.session = s.id where run = $1",
    id,
  );
  return {
    ...{ id, label, first, turn, session },
    /** It is done, with each of its writes made once, after this many turns. */
    async isDone(turnsTaken = 1) {
      await eventually(async () => expect((await story()).run.endedAt, JSON.stringify(await story())).not.toBeNull());
      expect((await story()).run, JSON.stringify(await story())).toMatchObject({ state: "done" });
      const comments = await gitea.api("GET", `/repos/${REPOSITORY}/issues/1/comments`);
      const own = comments.map(({ body }) => body.split("\n")[0]).filter((line) => line.startsWith(`${label} `));
      expect([own, turns.get(label).length]).toEqual([[`${label} has begun`, `${label} is done`], turnsTaken]);
    },
  };
}

/** Has an agent's session read the repository over and over, for as long as it runs. */
async function keepReading({ first, label }, node) {
  const url = `${gitea.url}/api/v1/repos/${REPOSITORY}/branches/${label}`;
  // An agent that waited for its model would fail when its grant lapsed, and take the session with it.
  void first.sh(`while sleep 0.3; do curl -sm 2 -o /dev/null ${url}; echo >>~/tries; done`);
  const granted = () => gitea.requests.filter((each) => url.endsWith(each.url) && each.headers.authorization).length;
  await eventually(() => expect(granted()).toBeGreaterThan(1));
  const [file] = globSync(join(node.data, "sessions/**/tries"));
  return { granted, tries: () => readFileSync(file, "utf8").length };
}

async function waitingMerge(server) {
  const { commit } = await gitea.addFile(REPOSITORY, "cart.js", "export const total = 1;\n", "feature");
  const check = (state) =>
    gitea.api("POST", `/repos/${REPOSITORY}/statuses/${commit.sha}`, { context: "build", state });
  await check("pending");
  const { html_url: ref } = await gitea.createPullRequest(REPOSITORY, "first", "feature");
  const ask = () => call("post", "/merges", { ref, whenReady: true, confirmed: true, settleMs: 0 }, server);
  const { id } = await eventually(async () => {
    const { report } = await ask();
    expect(report, JSON.stringify(report)).toMatchObject({ outcome: "waiting" });
    return report;
  });
  return { pass: () => check("success"), report: () => call("post", `/merges/${id}/follow`, {}) };
}

describe.skipIf(!peer("gitea") || !peer("postgres"))(
  "two servers and two nodes, each in its own network namespace",
  () => {
    beforeAll(async () => {
      const [started, actor] = await Promise.all([startGitea(), serveActor()]);
      gitea = started;
      actor.play = (cue) =>
        new Promise<void>((end) => turns.get(/errand-[a-z]+-\d+/.exec(cue.prompt)[0]).push({ ...cue, end }));
      const admin = await gitea.createUser("first");
      await gitea.createRepository(REPOSITORY);
      await gitea.api("POST", `/repos/${REPOSITORY}/issues`, { title: "Errands" });
      cluster = await startCluster({
        forge: { host: gitea.host, provider: "gitea", admin },
        ports: [ROUTERS.litellm.port],
        furnish: (machine) => installActor(machine, "automation"),
      });
      await outputOf(cluster.admin.purser(["login", ...ROUTERS.litellm.login, "--with-token"], { input: ROUTER_KEY }));
      await call("post", "/automations", { source: ERRAND });
    });

    afterEach(({ task }) => {
      if (task.result?.state !== "fail") return;
      const troubles = (log: string) => log.replace(/^.*"(answered|a lease was not renewed)".*\n/gm, "");
      for (const { name, log } of cluster.servers) console.log(name, troubles(log()));
      for (const { name, process } of cluster.nodes) console.log(name, troubles(process().output.stderr));
    });

    test("either server serves a session whose node the other holds, and ends its access", async () => {
      const [[a, b], [one]] = [cluster.servers, cluster.nodes];
      const run = await errand("across", b, one);
      await run.first.sh("echo changed >>README.md");
      const { name } = run.session;
      for (const { only } of [a, b]) {
        const headers = { authorization: `Bearer ${cluster.admin.key}`, ...only };
        const diff = await fetch(`${cluster.balancer.url}/api/v1/sessions/${name}/diff`, { headers });
        expect(await diff.text()).toContain("+changed");
      }

      const { id, key } = await call("post", "/keys", { name: "brief" }, a);
      const headers = { authorization: `Bearer ${key}`, ...b.only };
      const followed = await fetch(`${cluster.balancer.url}/api/v1/sessions/${name}/events?follow=true`, { headers });
      const cut = expect(followed.text()).rejects.toThrow();
      await call("delete", `/keys/${id}`, undefined, a);
      await cut;

      expect(await call("post", `/runs/${run.id}/cancel`, {}, a)).toMatchObject({ state: "cancelled" });
      expect(await query("select name from sessions where state = 'running'")).toEqual([]);
    });

    test("a restart of PostgreSQL, and a server that is stopped, cost no run its agent's turn", async () => {
      const [[a, b], [one, two]] = [cluster.servers, cluster.nodes];
      const [during, after] = [await errand("during", b, one), await errand("after", a, two)];
      let asked: Promise<unknown>;
      await cluster.postgres.restart(async () => {
        asked = call("get", "/runs");
        during.first.end();
        for (const { only } of [a, b])
          expect((await fetch(`${cluster.balancer.url}/readyz`, { headers: only })).status).toBe(503);
      });
      await Promise.all([asked, during.isDone()]);

      expect(await a.kill("SIGTERM")).toMatchObject({ code: 0 });
      after.first.end();
      await after.isDone();
      await a.start();
    });

    test("a run whose node is killed takes its step again when that is back", async () => {
      const [[a, b], [one]] = [cluster.servers, cluster.nodes];
      const run = await errand("crash", b, one);
      await one.kill();
      await cluster.onlyThrough(a, one.restart);
      (await run.turn(2)).end();
      await run.isDone(2);
    });

    // The faults overlap, since each takes the product's own timeouts to be found.
    test("a killed server and two partitions lose no run, double no write and leave no grant", async () => {
      const { network, balancer } = cluster;
      const [[a, b], [one, two]] = [cluster.servers, cluster.nodes];
      const stranded = await errand("stranded", b, two);
      const reads = await keepReading(stranded, two);
      const rejoinNode = await network.cut(two.address, balancer.address);
      const [grantEnds, grantedAtCut] = [Date.now() + 60_000, reads.granted()];

      // The first server dies with a write made and not yet answered, an agent at work and a merge waiting, and
      // takes the first node's link with it.
      const [writing, working, merge] = await Promise.all([
        errand("writing", a, one),
        errand("working", a, one),
        waitingMerge(a),
      ]);
      await new Promise((killed) => {
        gitea.onceServed(
          ({ method, url }) => method === "POST" && url.endsWith("/issues/1/comments"),
          () => killed(a.kill()),
        );
        writing.first.end();
      });
      await merge.pass();
      await writing.isDone();
      working.first.end();
      await working.isDone();
      await eventually(async () => expect(await merge.report()).toMatchObject({ outcome: "merged" }));
      expect(gitea.requests.filter(({ method, url }) => method === "POST" && url.endsWith("/merge"))).toHaveLength(1);

      // It comes back, and is cut off from everything while it lives on.
      await a.start();
      const orphaned = await errand("orphaned", a, one);
      a.leaveBalancer();
      const rejoinServer = await network.cut(a.address);
      orphaned.first.end();

      // The node could reach the forge all along, and its session goes on trying.
      await eventually(() => expect(Date.now()).toBeGreaterThan(grantEnds));
      const [granted, tries] = [reads.granted(), reads.tries()];
      expect(granted).toBeGreaterThan(grantedAtCut);
      await eventually(() => expect(reads.tries()).toBeGreaterThan(tries + 2));
      (await stranded.turn(2)).end();
      await Promise.all([stranded.isDone(2), orphaned.isDone()]);

      await Promise.all([rejoinNode(), rejoinServer()]);
      await eventually(async () => {
        const nodes = await call("get", "/nodes", undefined, a);
        expect(nodes.map(({ presence }) => presence)).toEqual(Array(4).fill("online"));
      });
      const last = await errand("last", a, two);
      last.first.end();
      await Promise.all([last.isDone(), stranded.isDone(2), orphaned.isDone()]);
      expect(reads.granted()).toBe(granted);
      expect(await query("select name from sessions where state = 'running'")).toEqual([]);
    });
  },
);
