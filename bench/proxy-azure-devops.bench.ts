import { randomBytes, randomUUID } from "node:crypto";
import { readFileSync } from "node:fs";
import { setTimeout } from "node:timers/promises";
import { test } from "vitest";
import { developer } from "../test/support/developer.ts";
import { signIn } from "../test/support/open-session.ts";
import { daemonsOf } from "../test/support/sessions.ts";
import { inTurns, pick, report, written } from "./support/figures.ts";
import { startNginx } from "./support/peers.ts";
import { openShell } from "./support/shell.ts";
import { cpuMicroseconds } from "./support/usage.ts";

const TOKEN = randomBytes(26).toString("hex");
const ID = randomUUID();
const REPOSITORY = "/acme/shop/_apis/git/repositories/app";
const COUNT = 5000;
/** Longer than the audit waits before it writes a batch. */
const AFTERMATH_MS = 300;

const ANSWERS = {
  "/acme/_apis/connectionData": { authenticatedUser: { id: ID, properties: { Account: { $value: "developer" } } } },
  [REPOSITORY]: { id: ID, name: "app", defaultBranch: "refs/heads/main", project: { id: randomUUID(), name: "shop" } },
  "/acme/_apis/git/pullrequests/7": { repository: { id: ID } },
};

const READS = {
  "a repository by name": `${REPOSITORY}/refs`,
  "a repository by GUID": `/acme/_apis/git/repositories/${ID}/refs`,
  "a pull request's threads": `${REPOSITORY}/pullRequests/7/threads`,
};

/** nginx stands in for the service, so that only Purser's own work is measured. It answers only to the real token. */
test("the proxy on Azure DevOps, with policy and audit on", async () => {
  const user = developer();
  await user.repository("project", { "load.mjs": readFileSync(`${import.meta.dirname}/support/load.mjs`, "utf8") });
  await user.git(["remote", "add", "origin", "https://dev.azure.com/acme/shop/_git/app"], { cwd: "project" });
  const answers = Object.entries(ANSWERS).map(([path, body]) => {
    const file = user.write(`site/${randomUUID()}.json`, JSON.stringify(body));
    return `location = ${path} { alias ${file}; }`;
  });
  await startNginx(user, {
    "dev.azure.com": `if ($http_authorization != "Basic ${btoa(`:${TOKEN}`)}") { return 401; }
      ${answers.join("\n")} location / { return 200 ${randomBytes(512).toString("hex")}; }`,
  });
  await signIn(user, "dev.azure.com/acme", TOKEN);
  const { run } = await openShell(user, ["purser", "run", "--"]);
  const [daemon] = daemonsOf(user);

  const cost = (path: string) => async () => {
    const before = cpuMicroseconds(daemon);
    const printed = await run(`API_KEY=$AZURE_DEVOPS_EXT_PAT node load.mjs https://dev.azure.com${path} ${COUNT}`);
    await setTimeout(AFTERMATH_MS);
    return { cpu: (cpuMicroseconds(daemon) - before) / COUNT, rate: COUNT / Number.parseFloat(printed.at(-1)) };
  };
  const contenders = Object.fromEntries(Object.entries(READS).map(([name, path]) => [name, cost(path)]));
  const figures = await inTurns(contenders, { rounds: 3 });
  for (const [name, cpu] of Object.entries(pick(figures, "cpu")))
    report(`CPU for reading ${name}`, "µs", cpu, undefined, `at ${written(figures[name].rate, "/s")}`);
});
