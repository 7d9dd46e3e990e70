import { randomBytes } from "node:crypto";
import { readFileSync } from "node:fs";
import { DatabaseSync } from "node:sqlite";
import { setTimeout } from "node:timers/promises";
import { expect, test } from "vitest";
import { developer } from "../test/support/developer.ts";
import { signIn } from "../test/support/open-session.ts";
import { daemonsOf } from "../test/support/sessions.ts";
import { compare, inTurns, pick, report, written } from "./support/figures.ts";
import { projectOnGitLab } from "./support/gitlab.ts";
import { srt, startBareRelay, startMitmproxy, startNginx, startSquid } from "./support/peers.ts";
import { openShell } from "./support/shell.ts";
import { cpuMicroseconds, nameOf, sum, withDescendants } from "./support/usage.ts";

const KEY = `key_${randomBytes(18).toString("hex")}`;
const CONNECTOR = `[connectors.api]
hosts = "api.test"
env = "API_KEY"
header = { name = "Authorization", value = "Bearer {token}" }
operations = [{ method = "GET", path = "/**" }]
`;

const DOWNLOAD_MB = 256;
/** Longer than the audit waits before it writes a batch. */
const AFTERMATH_MS = 250;

/** nginx answers for `api.test` only when given the real key, so a 200 shows that a proxy has put it in. */
async function startServers(user) {
  user.write("site/small", randomBytes(512).toString("hex"));
  user.write("site/large", randomBytes(DOWNLOAD_MB * 1e6));
  const root = `root ${user.path("site")};`;
  await startNginx(user, {
    "api.test": `${root} if ($http_authorization != "Bearer ${KEY}") { return 401; }`,
    "files.test": root,
  });
  const proxy = `location / {
    proxy_pass https://api; proxy_ssl_protocols TLSv1.3; proxy_http_version 1.1;
    proxy_buffering off; proxy_buffer_size 64k; proxy_buffers 4 64k;
    proxy_set_header Connection ""; proxy_set_header Authorization "Bearer ${KEY}";
  }`;
  const pool = "upstream api { server api.test:443; keepalive 64; keepalive_requests 1000000; }";
  return startNginx(user, { "nginx.test": proxy }, pool);
}

/** A shell from which `host` is asked. `processes` gives those that carry its requests, the main one first. */
function contender({ run }, host: string, processes = () => [], { requestsInTurn = 6000, aftermathMs = 50 } = {}) {
  let connectionsInTurn = 64;
  let made = 0;

  async function cpuOf(work: () => Promise<string[]>) {
    const before = processes().map(cpuMicroseconds);
    const printed = (await work()).at(-1).split(" ").map(Number);
    if (before.length > 0) await setTimeout(aftermathMs);
    const after = processes().map(cpuMicroseconds);
    return { printed, all: sum(after) - sum(before), main: after[0] - before[0] };
  }

  async function request(count = requestsInTurn, connections = "") {
    const { printed, all, main } = await cpuOf(() =>
      run(`node load.mjs https://${host}/small ${count} ${connections}`),
    );
    const [seconds, client] = printed;
    made += count;
    return { all: all / count, main: main / count, rate: count / seconds, client };
  }

  /** After the first turn, it makes as many as it can in about half a second. */
  async function connect() {
    const figures = await request(connectionsInTurn, "new");
    connectionsInTurn = Math.max(64, Math.round(figures.rate / 2));
    return figures;
  }

  async function download() {
    const curl = `curl -fsS --http1.1 -H "Authorization: Bearer $API_KEY" -o /dev/null`;
    const format = "%{size_download} %{time_starttransfer} %{time_total}";
    const { printed, all } = await cpuOf(() => run(`${curl} -w '${format}' https://${host}/large`));
    const [bytes, began, ended] = printed;
    expect(bytes).toBe(DOWNLOAD_MB * 1e6);
    made += 1;
    return { perGigabyte: all / DOWNLOAD_MB, rate: DOWNLOAD_MB / (ended - began) };
  }

  return { request, connect, download, made: () => made };
}

const each = (contenders, measure, turns) =>
  inTurns(Object.fromEntries(Object.entries(contenders).map(([name, one]) => [name, () => measure(one)])), turns);

function againstTheLimit(what: string, unit: string, { purser, nginx }): void {
  report(`${what}, as a multiple of nginx's`, "x", purser / nginx, 2, `nginx ${written(nginx, unit)}`);
}

test("the proxy, with policy and audit on", async () => {
  const user = developer();
  await user.repository("project", { "load.mjs": readFileSync(`${import.meta.dirname}/support/load.mjs`, "utf8") });
  user.write(`${user.purserHome}/config.toml`, CONNECTOR);
  const nginx = await startServers(user);
  const swap = { host: "api.test", placeholder: "placeholder", key: KEY };
  const [squid, mitmproxy] = await Promise.all([startSquid(user, swap), startMitmproxy(user, swap)]);
  const relay = await startBareRelay(user, "relay.test", swap);
  await signIn(user, "api", KEY);
  const underSrt = srt(user, { host: "api.test", variable: "API_KEY", tunnelled: ["files.test"] });
  const inSession = await openShell(user, ["purser", "run", "--use", "api", "--allow", "files.test", "--"]);
  const inSrt = await openShell(user, underSrt, { API_KEY: KEY });
  const direct = await openShell(user);
  const [daemon] = daemonsOf(user);
  const relaysOfSrt = () => withDescendants(inSrt.pid).filter((pid) => nameOf(pid) === "socat");
  const through = async ({ url, pid }, requestsInTurn?: number) => {
    const shell = await openShell(user, [], { HTTPS_PROXY: url, API_KEY: swap.placeholder });
    return contender(shell, "api.test", () => [pid], { requestsInTurn });
  };

  const intercepted = {
    purser: contender(inSession, "api.test", () => [daemon], { aftermathMs: AFTERMATH_MS }),
    srt: contender(inSrt, "api.test", () => [inSrt.pid, ...relaysOfSrt()]),
    mitmproxy: await through(mitmproxy, 500),
    squid: await through(squid),
    nginx: contender(direct, "nginx.test", () => [nginx]),
  };
  const tunnelled = {
    purser: contender(inSession, "files.test"),
    srt: contender(inSrt, "files.test"),
    "no proxy": contender(direct, "files.test"),
  };

  const bare = { "a bare relay in Node": contender(direct, "relay.test", () => [relay]) };
  const requests = await each({ ...intercepted, ...bare }, (one) => one.request(), { rounds: 3, warmUps: 2 });
  compare("CPU for a request", "µs", pick(requests, "all"), 2);
  compare(
    "the same, leaving out srt's socat relays",
    "µs",
    { purser: requests.purser.main, srt: requests.srt.main },
    2,
  );
  againstTheLimit("CPU for a request", "µs", pick(requests, "all"));
  compare("requests", "/s", pick(requests, "rate"));

  const connections = await each(intercepted, (one) => one.connect(), { rounds: 3, warmUps: 2 });
  const client = written(connections.purser.client, "µs");
  compare("CPU for a new connection", "µs", pick(connections, "all"), 10);
  compare(
    `new connections, intercepted, from a client that needs ${client} for each`,
    "/s",
    pick(connections, "rate"),
    10,
  );
  const tunnels = await each(tunnelled, (one) => one.connect(), { rounds: 1 });
  compare("new connections, tunnelled", "/s", pick(tunnels, "rate"));

  const downloads = await each(intercepted, (one) => one.download(), { rounds: 3, warmUps: 0 });
  compare("CPU for a GB", "ms", pick(downloads, "perGigabyte"));
  againstTheLimit("CPU for a GB", "ms", pick(downloads, "perGigabyte"));
  compare("download, intercepted", "MB/s", pick(downloads, "rate"), 2);
  const passed = await each(tunnelled, (one) => one.download(), { rounds: 3, warmUps: 0 });
  compare("download, tunnelled", "MB/s", pick(passed, "rate"), 2);

  using store = new DatabaseSync(`${user.purserHome}/purser.db`, { readOnly: true });
  const audited = store.prepare("select count(*) as rows from audit where action = 'call' and decision = 'allow'");
  expect(audited.get().rows).toBe(intercepted.purser.made());
});

test("the proxy, scoping reads of GitLab's API", async () => {
  const { gitlab, path, user, inside } = await projectOnGitLab();
  user.write("project/load.mjs", readFileSync(`${import.meta.dirname}/support/load.mjs`, "utf8"));
  gitlab.addNote(gitlab.addIssue(path, { title: "It wobbles" }), { body: "So it does." });
  const session = await inside();
  const [daemon] = daemonsOf(user);
  const count = 2000;
  const cost = (route: string) => async () => {
    const before = cpuMicroseconds(daemon);
    await session.run(
      `API_KEY=$GITLAB_TOKEN node load.mjs ${gitlab.urls.api}/projects/${encodeURIComponent(path)}/${route} ${count}`,
    );
    await setTimeout(AFTERMATH_MS);
    return (cpuMicroseconds(daemon) - before) / count;
  };
  const { plain, filtered } = await inTurns(
    { plain: cost("issues/1"), filtered: cost("issues/1/notes") },
    { rounds: 3 },
  );
  report("CPU for a read of GitLab's API", "µs", plain);
  report("the same, with its reply filtered", "µs", filtered);
});
