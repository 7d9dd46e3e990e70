import { createHmac, randomBytes, randomUUID } from "node:crypto";
import { once } from "node:events";
import { readdirSync, readFileSync } from "node:fs";
import { request } from "node:http";
import { join } from "node:path";
import { beforeAll, describe, expect, test, vi } from "vitest";
import { startGitHub } from "../fakes/github/serve.ts";
import { startGitLab } from "../fakes/gitlab/serve.ts";
import { serveBehindRelay, signedDelivery } from "../support/delivering.ts";
import { developer } from "../support/developer.ts";
import { signIn } from "../support/open-session.ts";
import { outputOf } from "../support/processes.ts";
import { startServer } from "../support/serving.ts";
import { signedHeaders } from "../support/standard-webhooks.ts";

const ROUTE = "/api/v1/integrations/github.com/events";

const hmac = (secret, body) => createHmac("sha256", secret).update(body).digest("hex");

let github: Awaited<ReturnType<typeof startGitHub>>;

beforeAll(async () => {
  github = await startGitHub();
});

describe("a server", () => {
  let user: ReturnType<typeof developer>;
  let server: Awaited<ReturnType<typeof serveBehindRelay>>;
  const secretOf = (repository) => github.repository(repository).hooks[0].config.secret;

  function fromGitHub(body, { event = "push", secret = secretOf("developer/app"), ...others } = {}) {
    const signature = `sha256=${hmac(secret, body)}`;
    const headers = { "x-github-event": event, "x-github-delivery": randomUUID(), "x-hub-signature-256": signature };
    return { path: ROUTE, headers: { ...headers, ...others }, body };
  }

  const push = (full_name = "developer/app") =>
    JSON.stringify({ ref: "refs/heads/main", after: randomBytes(20).toString("hex"), repository: { full_name } });

  beforeAll(async () => {
    user = developer();
    server = await serveBehindRelay(user);
    await signIn(user, github.host, github.addToken("developer"), []);
    for (const name of ["developer/app", "developer/other"]) {
      github.addRepository(name);
      await server.json("webhook", "add", name);
    }
    await vi.waitFor(() => expect(server.delivered).toHaveLength(2), { timeout: 30_000 });
  });

  test("refuses what is unproven, unknown, malformed or too large, and stores none of it", async () => {
    const before = await server.json("events");
    const body = push();
    const { "x-hub-signature-256": _, ...unsigned } = fromGitHub(body).headers;
    const secret = secretOf("developer/app");
    const otherSchemes = { ...unsigned, "x-gitea-signature": hmac(secret, body), "x-gitlab-token": secret };
    const cases = [
      [401, "bad-signature", fromGitHub(body, { secret: "wrong" })],
      [401, "bad-signature", fromGitHub(body, { secret: "" })],
      [401, "bad-signature", { ...fromGitHub(body), body: push() }],
      [401, "bad-signature", { path: ROUTE, body, headers: otherSchemes }],
      [401, "bad-signature", fromGitHub("{", { secret: "wrong" })],
      [401, "bad-signature", { ...fromGitHub(body), path: "/api/v1/integrations/linear/events" }],
      [404, "no-such-connection", { ...fromGitHub(body), path: "/api/v1/integrations/forge.example/events" }],
      [404, "no-such-connection", { ...fromGitHub(body), path: "/api/v1/integrations/%00/events" }],
      [400, "malformed-delivery", fromGitHub("{")],
      [400, "malformed-delivery", fromGitHub("")],
      [400, "malformed-delivery", fromGitHub("[".repeat(100_000) + "]".repeat(100_000))],
    ];
    for (const [status, code, delivery] of cases)
      expect(await server.send(delivery)).toMatchObject({ status, error: { code } });

    // Neither body is ever finished, so the answer cannot have waited for it.
    for (const declared of [true, false]) {
      const headers = declared ? { "content-length": 2 ** 30 } : {};
      const sending = request(server.direct + ROUTE, { method: "POST", headers }).on("error", () => {});
      sending.write(Buffer.alloc(declared ? 1 : 25 * 2 ** 20 + 1));
      expect((await once(sending, "response"))[0].statusCode).toBe(413);
      sending.destroy();
    }
    expect(await server.json("events")).toEqual(before);
  });

  test("lists what it has no use for, with the reason, and lets no repository's secret speak for another", async () => {
    const named = JSON.stringify({ repository: { full_name: "developer/app" } });
    const cases = [
      ["no use for this kind", fromGitHub(named, { event: "star" })],
      ["no use for this kind", fromGitHub("null", { event: "constructor" })],
      ["cannot read its ref", fromGitHub(named)],
      ["but is about developer/other", fromGitHub(push("developer/other"))],
    ];
    for (const [words, delivery] of cases) {
      const reason = expect.stringContaining(words);
      const { id, ...answer } = await server.send(delivery);
      expect(answer).toEqual({ status: 200, outcome: "ignored", reason });
      expect(await server.json("events", "show", id)).toMatchObject({
        state: "ignored",
        repository: "developer/app",
        reason,
      });
    }
  });

  test("takes a form and a byte-order mark as it takes plain JSON", async () => {
    const form = fromGitHub(`payload=${encodeURIComponent(push())}`, {
      "content-type": "application/x-www-form-urlencoded",
    });
    for (const delivery of [form, fromGitHub(`\ufeff${push("Developer/App")}`)]) {
      const { id, outcome } = await server.send(delivery);
      expect([id, outcome]).toEqual([delivery.headers["x-github-delivery"], "accepted"]);
    }
    expect((await server.json("events", "--limit", "2")).map(({ type }) => type)).toEqual([
      "branch.pushed",
      "branch.pushed",
    ]);
    expect(await outputOf(user.purser(["events"]))).toMatch(/branch\.pushed +github\.com\/developer\/app +hook/);
  });

  test("keeps nothing of a hook that the forge refuses, and the old secret when it refuses a new one", async () => {
    github.addRepository("stranger/lib", { collaborators: { developer: "read" } });
    const before = await server.json("webhook");
    expect(await user.purser(["webhook", "add", "stranger/lib"])).toMatchObject({
      code: 1,
      stderr: expect.stringContaining("--poll-only"),
    });
    expect(await user.purser(["webhook", "add", "stranger/none"])).toMatchObject({ code: 1 });
    github.fail(/^GET .*app\/hooks/);
    expect(await user.purser(["webhook", "add", "developer/app"])).toMatchObject({ code: 1 });
    expect((await server.json("webhook")).map(({ url }) => url)).toEqual(before.map(({ url }) => url));
    expect(await server.send(fromGitHub(push()))).toMatchObject({ outcome: "accepted" });
  });

  test("takes GitLab's plain token only from a project whose version cannot sign", async () => {
    const gitlab = await startGitLab();
    await signIn(user, gitlab.host, gitlab.addToken("developer"), []);
    const answers = [];
    for (const predatesSigning of [true, false]) {
      const project = Object.assign(gitlab.addProject(`developer/app-${answers.length}`), { predatesSigning });
      await server.json("webhook", "add", `https://gitlab.com/${project.path}`);
      const body = JSON.stringify({
        ...{
          object_kind: "push",
          ref: "refs/heads/main",
          after: "a".repeat(40),
          user_id: 1,
          user_username: "developer",
        },
        project: { path_with_namespace: project.path },
      });
      const headers = { "x-gitlab-token": project.hooks[0].token };
      answers.push(await server.send({ path: "/api/v1/integrations/gitlab.com/events", headers, body }));
    }
    expect(answers).toMatchObject([{ outcome: "accepted" }, { status: 401 }]);
  });

  test("takes a custom hook's signed JSON once", async () => {
    expect(await user.purser(["webhook", "add", "deploys"])).toMatchObject({ code: 64 });
    expect(await user.purser(["webhook", "add", "linear", "--custom"])).toMatchObject({ code: 64 });
    const { secret } = await server.json("webhook", "add", "deploys", "--custom");
    const delivery = signedDelivery("deploys", secret, "deploy-1", '{"version":"2.1"}');
    expect([(await server.send(delivery)).outcome, (await server.send(delivery)).outcome]).toEqual([
      "accepted",
      "duplicate",
    ]);
    expect(await server.json("events", "show", "deploy-1")).toMatchObject({
      event: { type: "hook.received", connection: "deploys", data: { version: "2.1" } },
    });
    expect(JSON.stringify([await server.json("webhook"), await server.json("audit")])).not.toContain(secret);
  });

  test("raises the events that Linear's connector declares, and a replay under a new id is none", async () => {
    const secret = "a signing secret from Linear";
    const add = (input) => user.purser(["webhook", "add", "linear", "--with-secret"], { input });
    expect(await add("\n")).toMatchObject({ code: 64 });
    expect(await outputOf(add(`${secret}\r\n`))).not.toContain(secret);
    const data = { id: "u1", identifier: "ENG-1", title: "Slow", labels: [{ name: "agent" }] };
    const send = (id, action) => {
      const body = JSON.stringify({ type: "Issue", action, data });
      const headers = { "linear-delivery": id, "linear-signature": hmac(secret, body) };
      return server.send({ path: "/api/v1/integrations/linear/events", headers, body });
    };
    const answers = [await send("l1", "create"), await send("l2", "create"), await send("l3", "remove")];
    expect(answers.map(({ outcome }) => outcome)).toEqual(["accepted", "duplicate", "ignored"]);
    expect((await server.json("events", "show", "l1")).event).toMatchObject({
      ...{ type: "connector.event", connection: "linear", name: "issue-created" },
      data: { identifier: "ENG-1", labels: ["agent"], text: null },
    });
  });

  test("keeps no secret in the clear, and answers 401 once it cannot read one", async () => {
    const before = await server.json("events");
    await server.kill("SIGTERM");
    const files = readdirSync(user.purserHome, { recursive: true, withFileTypes: true }).filter((file) =>
      file.isFile(),
    );
    const secret = secretOf("developer/app");
    expect(files.filter((file) => readFileSync(join(file.parentPath, file.name)).includes(secret))).toEqual([]);

    user.env.PURSER_MASTER_KEY = randomBytes(32).toString("base64");
    await outputOf(user.purser(["master-key", "reset", "--yes"]));
    await server.restart();
    for (const key of [secret, "", "undefined"])
      expect(await server.send(fromGitHub(push(), { secret: key }))).toMatchObject({ status: 401 });
    expect(await server.json("events")).toEqual(before);
    expect(await outputOf(user.purser(["webhook"]))).toContain("master key has changed");
  });
});

test("a laptop finds events by polling alone, asks only whether lists changed, and catches up after a stop", async () => {
  const user = developer();
  user.write(join(user.purserHome, "config.toml"), "poll_seconds = 1\n");
  await signIn(user, github.host, github.addToken("developer"), []);
  github.addRepository("developer/laptop");
  const issue = github.addIssue("developer/laptop", { title: "Old" });
  const say = (body) => github.addComment(issue, { author: "developer", body });
  say("before");
  expect(await outputOf(user.purser(["webhook", "add", "developer/laptop"]))).toContain("now polls");
  expect(github.repository("developer/laptop").hooks).toEqual([]);
  const events = async () => JSON.parse(await outputOf(user.purser(["events", "--json"])));
  const found = { type: "comment.created", via: "poll", repository: "developer/laptop" };

  say("while it runs");
  await expect.poll(events).toMatchObject([found]);
  await outputOf(user.purser(["daemon", "stop"]));
  say("while it is stopped");
  await expect.poll(events).toMatchObject([found, found]);
  await expect
    .poll(() => github.requests.some(({ url, status }) => url.includes("laptop/pulls") && status === 304))
    .toBe(true);
});

test("a member sees only the events of repositories that they can read, and manages no hook", async () => {
  const account = (login) => ({ login, token: github.addToken(login) });
  const { admin, member, url } = await startServer({ host: github.host, provider: "github", admin: account("boss") });
  const colleague = await member(account("colleague"));
  const json = async (person, ...args) => JSON.parse(await outputOf(person.purser([...args, "--json"])));
  for (const [name, collaborators] of [
    ["boss/shared", { colleague: "read" }],
    ["boss/secret", {}],
  ]) {
    github.addRepository(name, { collaborators });
    await json(admin, "webhook", "add", name, "--poll-only");
    github.addIssue(name, { title: "New" });
  }
  await json(admin, "events", "poll");
  const { secret } = await json(admin, "webhook", "add", "own", "--custom");
  await fetch(`${url}/api/v1/integrations/own/events`, {
    method: "POST",
    body: "{}",
    headers: signedHeaders(secret, "own-1", "{}"),
  });

  const all = await json(admin, "events");
  expect(all).toHaveLength(3);
  expect(await json(colleague, "events")).toMatchObject([{ repository: "boss/shared" }]);
  for (const { id } of all.filter(({ repository }) => repository !== "boss/shared"))
    expect((await colleague.call("get", `/events/${id}`)).body).toMatchObject({ error: { code: "no-such-event" } });
  expect((await colleague.call("post", "/hooks", { target: "boss/shared" })).body).toMatchObject({
    error: { code: "admins-only" },
  });
});
