import { randomUUID } from "node:crypto";
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { connect } from "node:net";
import { join } from "node:path";
import { duplexPair } from "node:stream";
import { text } from "node:stream/consumers";
import { beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { Link } from "../../src/platform/link/link.ts";
import { Upstreams } from "../../src/platform/upstream.ts";
import { VERSION } from "../../src/server/nodes/protocol.ts";
import { dialServer } from "../../src/server/uplink/dial.ts";
import { newSecret } from "../../src/store/member-keys.ts";
import { openStore } from "../../src/store/open.ts";
import { developer } from "../support/developer.ts";
import { driver, eventsIn } from "../support/driving.ts";
import { serve } from "../support/front.ts";
import { type Gitea, startGitea } from "../support/gitea.ts";
import { ROUTER_KEY, ROUTERS, serveRouter } from "../support/models/router.ts";
import { type Node, startNode } from "../support/nodes.ts";
import { peer } from "../support/peers.ts";
import { outputOf } from "../support/processes.ts";
import { type Member, type Server, startServer } from "../support/serving.ts";
import { processesRunning } from "../support/sessions.ts";

const SETTINGS = `
[connectors.service]
hosts = ["service.test"]
header = { name = "Authorization", value = "Bearer {token}" }
env = "SERVICE_TOKEN"
operations = [{ name = "list", method = "GET", path = "/items" }]

[profiles.nosy]
env = ["PRIVATE", "TEAM=shared"]
carry = [".env"]
`;

const CALL = 'curl -sS --max-time 20 -H "Authorization: Bearer $SERVICE_TOKEN" https://service.test/items';

let gitea: Gitea;
let server: Server;
let node: Node;
let member: Awaited<ReturnType<typeof newMember>>;
let service: Awaited<ReturnType<typeof serve>>;
let front: Awaited<ReturnType<typeof serveFront>>;

const json = async (who: Pick<Member, "purser">, ...args: string[]) =>
  JSON.parse(await outputOf(who.purser([...args, "--json"])));

const nodesOf = async (who: Member) => (await who.call("get", "/nodes")).body;

const refused = (what: string | RegExp) => ({ stderr: expect.stringMatching(what) });

/** HTTPS in front of the server, as a load balancer is, whose links can be cut or made to fall silent. */
async function serveFront() {
  const links = new Set();
  const state = { silent: false };
  const { url } = await serve("purser.test", (_, response) => response.writeHead(502).end(), {
    upgrade({ url, rawHeaders }, socket) {
      if (state.silent) return void socket.destroy();
      const onward = connect(server.port, "127.0.0.1").on("error", () => {});
      const headers = rawHeaders.map((word, at) => word + (at % 2 ? "\r\n" : ": ")).join("");
      onward.write(`GET ${url} HTTP/1.1\r\n${headers}\r\n`);
      for (const [from, to] of [
        [socket, onward],
        [onward, socket],
      ]) {
        links.add(from.on("data", (bytes) => state.silent || to.write(bytes)));
        from.on("end", () => from.destroy()).on("close", () => state.silent || to.destroy());
      }
    },
  });
  function cut() {
    state.silent = false;
    for (const socket of links) socket.destroy();
  }
  return { url, state, cut };
}

/** With a checkout of a repository of their own, and a token for the service. */
async function newMember(login: string) {
  const account = await gitea.createUser(login);
  const person = await server.member(account);
  await gitea.createRepository(`${login}/app`);
  await person.git(["clone", "-q", gitea.cloneUrl(`${login}/app`, account), "project"]);
  await person.git(["remote", "set-url", "origin", gitea.cloneUrl(`${login}/app`)], { cwd: "project" });
  const serviceToken = `service-${newSecret()}`;
  const signIn = () => outputOf(person.purser(["login", "service", "--with-token"], { input: serviceToken }));
  await signIn();
  const run = (flags: string[], script: string, env = {}) =>
    person.purser(["run", ...flags, "--", "bash", "-c", script], { cwd: "project", env });
  return {
    ...{ ...person, token: account.token, serviceToken, signIn, run },
    /** A session that stays, and what runs a script in it. */
    async keep(name: string, ...flags: string[]) {
      await outputOf(run(["--detach", "--name", name, "--use", "service", ...flags], "echo kept > work; sleep 600"));
      onTestFinished(async () => void (await person.call("delete", `/sessions/${name}?force=true`)));
      return (script: string) => person.purser(["shell", name, "--", "bash", "-c", script]);
    },
    session: async (name: string) =>
      (await person.call("get", `/sessions?search=${name}`)).body.items.find((each) => each.name === name),
  };
}

/** All that the node's process can still reach. */
async function heapOf({ machine, process }: Node): Promise<string> {
  const folder = machine.path("heaps");
  rmSync(folder, { recursive: true, force: true });
  mkdirSync(folder);
  process().child.kill("SIGUSR2");
  const read = () =>
    readdirSync(folder)
      .map((file) => readFileSync(join(folder, file), "latin1"))
      .join("");
  await expect
    .poll(() => /"strings":\[/.test(read()) && read().endsWith("]}"), { timeout: 60_000, interval: 300 })
    .toBe(true);
  return read();
}

describe.skipIf(!peer("gitea"))("nodes", () => {
  beforeAll(async () => {
    const [operator, machine] = await Promise.all([driver(SETTINGS), driver()]);
    Object.assign(operator.env, { PURSER_CAPACITY: "0", PURSER_LEASE_SECONDS: "6" });
    machine.env.NODE_OPTIONS = `--heapsnapshot-signal=SIGUSR2 --diagnostic-dir=${machine.path("heaps")}`;
    [gitea, front] = await Promise.all([startGitea(), serveFront()]);
    service = await serve("service.test", (_, response) => response.end("answered"));
    server = await startServer(
      { host: gitea.host, provider: "gitea", admin: await gitea.createUser("first") },
      operator,
    );
    [node, member] = await Promise.all([startNode(server, { url: front.url, machine }), newMember("second")]);
  });

  test("a token lets one machine join, which keeps neither it, a store nor a key", async () => {
    expect(await outputOf(member.purser(["node", "list"]))).toMatch(/^worker +node +online +0\/20 /m);
    const join = (input: string) => developer().purser(["node", "join", server.url], { input });
    const [spent, none, mistyped, unasked] = await Promise.all([
      ...[join(node.token), join(""), join(member.key)],
      member.purser(["node", "token"]),
    ]);
    expect(spent).toMatchObject({ code: 1, ...refused(/does not accept that join token/) });
    expect(none).toMatchObject({ code: 64, ...refused(/needs a token/) });
    expect(mistyped).toMatchObject({ code: 64, ...refused(/not a join token/) });
    expect(unasked).toMatchObject(refused(/Only an admin/));
    const files = readdirSync(node.machine.purserHome, { recursive: true });
    expect(files.filter((file) => /\.db$|\.key$/.test(file))).toEqual([]);
    expect((await node.machine.run(["grep", "-rl", node.token, node.machine.purserHome])).stdout).toBe("");
  });

  test("a node holds a credential only in memory, and only while its session runs", async () => {
    const inside = await member.keep("pusher");
    const push = "git switch -qc fix && git add work && git commit -qm Work && git push -q origin fix && git fetch -q";
    const child = `purser run -- bash -c '${CALL}'`;
    expect(await inside(`${push} && ${child} && ! git push -q origin HEAD:main`)).toMatchObject({
      code: 0,
      stdout: "answered",
    });
    expect(Object.keys(await gitea.refs("second/app"))).toContain("refs/heads/fix");
    expect(service.requests.at(-1).headers.authorization).toBe(`Bearer ${member.serviceToken}`);

    const secrets = [member.token, member.serviceToken, btoa(`second:${member.token}`)];
    const heldIn = (heap: string) => secrets.filter((secret) => heap.includes(secret));
    // On a busy machine its short lease can lapse, which drops the tokens too.
    const inUse = () => inside("git fetch -q").then(() => heapOf(node));
    await expect.poll(async () => heldIn(await inUse()), { timeout: 90_000 }).toContain(member.token);
    await outputOf(member.purser(["stop", "pusher"]));
    expect(heldIn(await heapOf(node))).toEqual([]);
    const patterns = secrets.flatMap((secret) => ["-e", secret]);
    expect((await node.machine.run(["grep", "-rlF", ...patterns, node.machine.purserHome])).stdout).toBe("");

    expect(await outputOf(member.purser(["diff", "pusher"]))).toContain("+kept");
    const { items } = (await member.call("get", "/audit?session=pusher")).body;
    expect(items.map(({ action, decision }) => `${action} ${decision}`)).toEqual(
      expect.arrayContaining(["fetch allow", "push allow"]),
    );
  });

  test("a revocation has reached the node by the time that it is answered", async () => {
    const inside = await member.keep("revoked");
    expect((await inside(CALL)).stdout).toBe("answered");
    const before = service.requests.length;
    onTestFinished(member.signIn);
    await outputOf(member.purser(["logout", "service"]));
    expect((await inside(CALL)).stdout).toContain("purser login service");
    expect(service.requests).toHaveLength(before);
  });

  test("a node that is cut off stops honouring grants, and honours them again when it is back", async () => {
    const held = Promise.withResolvers();
    let open = false;
    await serve("service.test", (_, response) => {
      open = true;
      response.on("close", held.resolve).write("begun");
    });
    const inside = await member.keep("cut-off");
    await outputOf(inside(`setsid ${CALL.replace("--max-time 20", "")} >/dev/null 2>&1 </dev/null & sleep 0.1`));
    await expect.poll(() => open).toBe(true);

    const links = node.links();
    front.state.silent = true;
    await held.promise;
    front.cut();
    await expect.poll(node.links).toBeGreaterThan(links);
    expect((await inside("git ls-remote -q --exit-code origin main")).code).toBe(0);
  });

  describe("a laptop", () => {
    test("enrols itself, starts from the checkout itself, and gives a team's profile nothing of its own", async () => {
      member.write("project/.git/info/exclude", ".env\ncache\n");
      for (const file of [".env", "cache/built"]) member.write(`project/${file}`, "here\n");
      const flags = [
        "--here",
        "--name",
        "mine",
        "--profile",
        "nosy",
        "--use",
        "service",
        "--env",
        "GIVEN",
        "--carry",
        "cache",
      ];
      const script = `echo "$PWD $GIVEN $TEAM \${PRIVATE-unset}" $(ls -d .env cache/* 2>/dev/null) $(${CALL}); echo made > made`;
      const { stdout, stderr } = await member.run(flags, script, { GIVEN: "given", PRIVATE: "private" });
      expect(stdout, stderr).toBe(`${member.path("project")} given shared unset cache/built answered\n`);
      expect(stderr).toMatch(/asks for PRIVATE from this machine.*asks for \.env/s);
      expect(await nodesOf(member)).toContainEqual(expect.objectContaining({ kind: "laptop", presence: "online" }));

      await outputOf(member.purser(["daemon", "stop"]));
      expect(await outputOf(member.purser(["diff", "mine"]))).toContain("+made");
      expect(await outputOf(member.purser(["resume", "mine", "--", "cat", "made"], { cwd: "project" }))).toBe("made");
    });

    test("runs only what its owner asks for on it", async () => {
      const { id } = (await nodesOf(member)).find(({ kind }) => kind === "laptop");
      const start = async (who: Member, headers = {}) =>
        (
          await who.call(
            "post",
            `/nodes/${id}/sessions`,
            { ticket: randomUUID(), command: ["true"], settings: {} },
            headers,
          )
        ).body.error.message;
      expect(await start(member)).toMatch(/only the sessions that are asked for on it/);
      expect(await start(server.admin)).toMatch(/no machine of yours/);
      expect(await start(server.admin, { "purser-as": "service" })).toMatch(/no machine of yours/);
      expect(await server.admin.purser(["resume", "second/mine", "--", "true"])).toMatchObject(
        refused(/only they start or resume/),
      );

      await outputOf(server.admin.purser(["node", "drain", "worker"]));
      const unplaced = await member.run([], "true");
      await outputOf(server.admin.purser(["node", "drain", "worker", "--undo"]));
      expect(unplaced).toMatchObject(refused(/no room for a session: worker is drained/));
    });

    test("has no use for a sealed value from another node, and stops its sessions when its key is revoked", async () => {
      const sealed = await outputOf((await member.keep("there"))("printenv SERVICE_TOKEN"));
      const { id, key } = await json(member, "keys", "add", "laptop");
      const before = service.requests.length;
      const script = `${CALL.replace("$SERVICE_TOKEN", sealed)}; exec sleep 601`;
      const running = member.start(["purser", "run", "--here", "--use", "service", "--", "bash", "-c", script], {
        cwd: "project",
        env: { PURSER_API_KEY: key },
      });
      await running.waitFor(/not this session's own/);
      expect(service.requests).toHaveLength(before);
      for (const PURSER_API_KEY of [`${key}0`, server.admin.key])
        expect(await member.run(["--here"], "true", { PURSER_API_KEY })).toMatchObject(refused(/or stop them first/));
      expect(await member.run(["--here"], "true", { PURSER_API_KEY: key })).toMatchObject({ code: 0 });
      expect(processesRunning("sleep 601")).toHaveLength(1);
      await outputOf(member.purser(["keys", "revoke", id]));
      await expect.poll(() => processesRunning("sleep 601")).toEqual([]);
    });
  });

  describe("the server", () => {
    /** Speaks for a node, so that the test can say what a node never would. */
    async function playNode(bearer: string, greeting = {}, host = {}) {
      const hello = { name: "played", capacity: 1, version: VERSION, boot: randomUUID(), ...greeting };
      const { socket, welcome } = await dialServer(server.url, new Upstreams().for({}), bearer, hello);
      const link = new Link(socket, { serves: { host } });
      onTestFinished(async () => void (await server.admin.call("delete", `/nodes/${welcome.id}?force=true`)));
      return { ...welcome, link, desk: link.remote() };
    }
    const joining = async () =>
      `purser_node_${newSecret()}.${(await server.admin.call("post", "/nodes/tokens", {})).body.token}`;
    const codeOf = (asking) =>
      asking.then(
        (answer) => answer,
        (error) => error.problem?.code ?? error.message,
      );
    const source = { root: "/project", remotes: [] };
    const opening = { nameStem: "played", command: ["true"], source, signs: false, flags: {}, accept: false };

    test("tells a node nothing of another's session, and records nothing of it", async () => {
      await member.keep("theirs");
      const store = await openStore({ file: join(server.operator.purserHome, "purser.db") });
      onTestFinished(() => store.close());
      const [{ id, owner }] = await store.sessions.where({ name: "theirs" });
      const { desk } = await playNode(await joining());
      const { ask } = desk;
      const write = { connection: gitea.host, line: { host: gitea.host, path: "/" }, actions: [] };
      const asked = [
        ...[ask.keys({ id }, "service"), ask.authorize({ id }, write), ask.merge({ id }, gitea.host, {})],
        ...[ask.open({ kind: "person", owner }, opening), ask.open({ kind: "session", owner, session: id }, opening)],
        ...[ask.reopen({ id }, []), ask.heldAmong(id, {}), ask.standings(id), ask.prompted({ id, owner }, "Hello")],
        ...[ask.describe({ id, owner }, "openrouter", "model"), ask.after(id, 0, 10), ask.last(id)],
        desk.converse(id, duplexPair()[0]),
      ];
      expect(new Set(await Promise.all(asked.map(codeOf)))).toEqual(new Set(["not-for-this-node"]));
      expect(await Promise.all([ask.lease(id), ask.session(id), ask.spending(id)])).toEqual(Array(3).fill(undefined));
      expect(await ask.running((await nodesOf(member)).find(({ name }) => name === "worker").id)).toEqual([]);
      expect(await codeOf(ask.lease("../theirs"))).toBe("usage");

      const entry = { time: 1, owner, session_id: id, session: "theirs", actor: null, flag: null };
      const records = [
        ["end", id, "ended", 0],
        ["forget", id],
        ["audit", [{ ...entry, action: "invented", target: "", decision: "allow", reason: "" }]],
        ["append", id, [{ sequence: 1, type: "text" }]],
        ["record", [id], {}],
        ["refsChanged", id, gitea.host, []],
      ];
      const refusals = await desk.book(records.map(([kind, ...args], at) => ({ number: at + 1, kind, args })));
      expect(refusals.map((each) => each?.problem.code)).toEqual([
        ...Array(3).fill(undefined),
        ...Array(3).fill("not-for-this-node"),
      ]);
      expect(await member.session("theirs")).toMatchObject({ state: "running" });
      expect((await member.call("get", "/audit?action=invented")).body.items).toEqual([]);
    });

    test("lets a laptop open the one session that it is asked to, and use it until it ends", async () => {
      const answers = {};
      const host = {
        async start({ principal }, { command, settings, accept }) {
          const terms = { ...opening, command, flags: settings, accept };
          const open = (who, changes = {}) => codeOf(desk.ask.open(who, { ...terms, ...changes }));
          answers.asService = await open({ kind: "person", owner: "service" });
          answers.wider = await open(principal, { flags: { use: ["openrouter"] } });
          answers.asked = await open(principal);
          answers.again = await open(principal);
          return { record: answers.asked.record, notes: [] };
        },
      };
      const { id, desk } = await playNode(member.key, { laptop: { machine: randomUUID(), enrols: true } }, host);
      await desk.ready();
      const request = { ticket: randomUUID(), command: ["true"], settings: { use: ["service"] } };
      expect((await member.call("post", `/nodes/${id}/sessions`, request)).status).toBe(200);
      const { asked, ...others } = answers;
      expect(new Set(Object.values(others))).toEqual(new Set(["not-for-this-node"]));

      const session = { id: asked.record.id };
      expect(Object.keys((await desk.ask.keys(session, "service"))[0])).not.toContain("refreshToken");
      expect(await codeOf(desk.ask.keys(session, gitea.host))).toBe("internal");
      const [near, far] = duplexPair();
      await desk.converse(session.id, far);
      await desk.book([{ number: 1, kind: "end", args: [session.id, "ended", 0] }]);
      expect(await codeOf(desk.ask.keys(session, "service"))).toBe("session-ended");
      expect(await codeOf(desk.ask.reopen(session, ["true"]))).toBe("not-for-this-node");
      near.write("GET /api/v1/sessions HTTP/1.1\r\nhost: purser\r\nconnection: close\r\n\r\n");
      expect(await text(near)).toContain("session-ended");
    });

    test("takes no link from a stranger, another version, or a second process as one node", async () => {
      const { secret } = JSON.parse(readFileSync(join(node.data, "enrolment.json"), "utf8"));
      const laptop = { machine: randomUUID(), enrols: true };
      const attempts = [
        ...[playNode(`purser_node_${newSecret()}`), playNode(member.key), playNode(secret, { laptop })],
        ...[playNode(secret, { version: "99.0.0" }), playNode(secret), playNode(secret, { name: "a\nb" })],
      ];
      expect(await Promise.all(attempts.map(codeOf))).toEqual([
        ...["node-unknown", "node-unknown", "no-key"],
        ...["other-version", "node-in-use", "usage"],
      ]);
    });
  });

  test("a node that is killed keeps its work, and one that is removed stops its sessions and leaves", async () => {
    const inside = await member.keep("last");
    await outputOf(inside("until [ -s work ]; do sleep 0.02; done"));
    await node.kill();
    await node.restart();
    expect(await member.session("last")).toMatchObject({ state: "interrupted" });
    expect(await outputOf(member.purser(["diff", "last"]))).toContain("+kept");
    await outputOf(member.purser(["resume", "last", "--detach"]));

    expect(await member.purser(["node", "remove", "worker"])).toMatchObject(refused(/Only an admin/));
    expect(await server.admin.purser(["node", "remove", "worker"])).toMatchObject(refused(/holds a session/));
    await outputOf(server.admin.purser(["node", "remove", "worker", "--force"]));
    expect(await node.process().done).toMatchObject({ code: 1, ...refused(/may have been removed/) });
    expect(await member.session("last")).toMatchObject({ state: "interrupted" });
    expect(readdirSync(join(node.data, "sessions"))).toHaveLength(1);
  });

  test("an agent's turn outlasts the server, and its transcript and cost arrive whole", async () => {
    // With a new token, the machine that was removed joins as a new node.
    const earlier = readdirSync(join(node.data, "sessions"));
    node = await startNode(server, { url: front.url, machine: node.machine });
    const router = await serveRouter(ROUTERS.openrouter);
    router.script = () => ({ text: ["Hello."] });
    await outputOf(member.purser(["login", "openrouter", "--with-token"], { input: ROUTER_KEY }));
    const prompt = "model\nrun until [ -e go ]; do sleep 0.05; done; touch went\nsay Afterwards.";
    const flags = ["--detach", "--name", "driven", "--agent", "routed", "--model", "vendor/priced", "--prompt", prompt];
    await outputOf(member.purser(["run", ...flags], { cwd: "project" }));
    await expect.poll(async () => (await member.session("driven")).spending?.tokens).toBeGreaterThan(0);

    await server.kill();
    const id = readdirSync(join(node.data, "sessions")).find((each) => !earlier.includes(each));
    const tree = join(node.data, "sessions", id, "workspace", "tree");
    node.machine.write(join(tree, "go"), "");
    await expect.poll(() => existsSync(join(tree, "went"))).toBe(true);
    await server.restart();

    await expect.poll(async () => (await member.session("driven")).state).toBe("ended");
    const events = eventsIn(await outputOf(member.purser(["transcript", "driven", "--json"])));
    expect(events.map(({ sequence }) => sequence)).toEqual(events.map((_, at) => at + 1));
    expect(events).toContainEqual(expect.objectContaining({ text: "Afterwards.\n" }));
    expect(events.at(-1)).toMatchObject({ type: "ended", outcome: { kind: "completed" } });
    expect((await member.session("driven")).spending.models).toMatchObject([{ calls: 1 }]);
    expect(JSON.stringify((await member.call("get", "/spending")).body)).toContain("vendor/priced");

    await outputOf((await member.keep("stopped"))("touch more"));
    expect(await node.kill("SIGTERM")).toMatchObject({ code: 0 });
    expect(await member.session("stopped")).toMatchObject({ state: "ended" });
  });
});
