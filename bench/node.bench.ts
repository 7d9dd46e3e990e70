import { setTimeout } from "node:timers/promises";
import { expect, test } from "vitest";
import { developer } from "../test/support/developer.ts";
import { serve } from "../test/support/front.ts";
import { startGitea } from "../test/support/gitea.ts";
import { startNode } from "../test/support/nodes.ts";
import { outputOf } from "../test/support/processes.ts";
import { startServer } from "../test/support/serving.ts";
import { inTurns, report, timed, written } from "./support/figures.ts";
import { cpuMicroseconds, proportionalMegabytes, sum, withDescendants } from "./support/usage.ts";

const SESSIONS = 200;
const SAMPLED = 4;
const AT_ONCE = 4;
const WATCHED_SECONDS = 10;

const CONNECTOR = `[connectors.service]
hosts = ["service.test"]
header = { name = "Authorization", value = "Bearer {token}" }
env = "SERVICE_TOKEN"
operations = [{ name = "next", method = "GET", path = "/next" }]
`;

/** Each session holds a request open until it is answered, and then makes the next. It ends with the first that fails. */
const LOOP = `while curl -fsS -H "Authorization: Bearer $SERVICE_TOKEN" https://service.test/next; do :; done; sleep 900`;

test(`${SESSIONS} live sessions on one node`, async () => {
  const waiting = new Set();
  const [gitea, service] = await Promise.all([
    startGitea(),
    serve("service.test", (_, response) => void waiting.add(response.on("close", () => waiting.delete(response)))),
  ]);
  const operator = developer({ name: "operator", env: { PURSER_CAPACITY: "0" } });
  operator.write(`${operator.purserHome}/config.toml`, CONNECTOR);
  const account = await gitea.createUser("ann");
  const server = await startServer({ host: gitea.host, provider: "gitea", admin: account }, operator);
  const { admin: ann } = server;
  const node = await startNode(server, { capacity: SESSIONS });
  await gitea.createRepository("ann/app");
  await ann.git(["clone", "-q", gitea.cloneUrl("ann/app", account), "project"]);
  await ann.git(["remote", "set-url", "origin", gitea.cloneUrl("ann/app")], { cwd: "project" });
  await outputOf(ann.purser(["login", "service", "--with-token"], { input: "a-token-for-the-service" }));

  const start = () => ann.purser(["run", "--detach", "--use", "service", "--", "sh", "-c", LOOP], { cwd: "project" });
  const untilWaiting = (count: number) =>
    expect.poll(() => waiting.size, { timeout: 120_000, interval: 5 }).toBe(count);
  const starts = async () =>
    (await inTurns({ start: () => timed(() => outputOf(start())) }, { rounds: SAMPLED - 1 })).start;
  const first = await starts();
  for (let started = 2 * SAMPLED; started < SESSIONS; started += AT_ONCE)
    await Promise.all(Array.from({ length: AT_ONCE }, () => outputOf(start())));
  const last = await starts();
  await untilWaiting(SESSIONS);
  expect(await start()).toMatchObject({ stderr: expect.stringContaining(`is full (${SESSIONS})`) });
  report(
    `starting one of the last of ${SESSIONS} sessions, from a member's checkout`,
    "ms",
    last,
    undefined,
    `one of the first ${written(first, "ms")}`,
  );

  const [nodes, servers] = [node.process().child.pid, server.pid()].map(withDescendants);
  report(`the node, with ${SESSIONS} sessions of a shell and curl`, "MB", sum(nodes.map(proportionalMegabytes)));
  const used = () => [nodes, servers].map((pids) => sum(pids.map(cpuMicroseconds)));
  const before = used();
  await setTimeout(WATCHED_SECONDS * 1000);
  const [onNode, onServer] = used().map((after, index) => (after - before[index]) / WATCHED_SECONDS / 10_000);
  report(
    "the node's share of a core while they wait",
    "%",
    onNode,
    undefined,
    `the server's ${written(onServer, "%")}`,
  );

  const list = async () =>
    expect((await ann.call("get", `/sessions?limit=${SESSIONS}`)).body.items).toHaveLength(SESSIONS);
  report("listing them all", "ms", (await inTurns({ list: () => timed(list) }, { rounds: 10 })).list, 100);

  async function round() {
    const expected = service.requests.length + SESSIONS;
    for (const response of [...waiting]) response.end();
    await expect.poll(() => service.requests.length, { timeout: 120_000, interval: 5 }).toBe(expected);
    await untilWaiting(SESSIONS);
  }
  report("every one starting curl and making a request with a credential, at once", "s", (await timed(round)) / 1000);

  const revoking = await timed(() => Promise.all([outputOf(ann.purser(["logout", "service"])), untilWaiting(0)]));
  report("a sign-out closing every one's open request", "s", revoking / 1000, 5);
});
