import { describe, expect, test } from "vitest";
import { createProvider } from "../../src/providers/registry.ts";
import { failureOf, forgeAt, mergeFully } from "../contracts/forge.ts";
import { startGitHub } from "../fakes/github/serve.ts";
import { json, Reply } from "../fakes/shared/reply.ts";
import { sessionRequest } from "../github/graphql-support.ts";
import { developer } from "../support/developer.ts";
import { peer } from "../support/peers.ts";

const path = "acme/widgets";

async function setUp(host = "github.com") {
  const github = await startGitHub({ host });
  github.addOrganization("acme", { members: { developer: "admin", colleague: "member", owner: "member" } });
  github.addRepository(path, { files: { CODEOWNERS: "* @colleague\n/core/ @owner\n" } });
  const commit = (file, author = "developer") =>
    github.commit(path, { branch: "fix", files: { [file]: "one\n" }, author });
  commit("core/fix.txt");
  const pull = github.addPullRequest(path, { head: "fix", title: "Fix", author: "developer" });
  const token = github.addToken("developer");
  const forge = forgeAt("github", host, token);
  const current = () => forge.change({ path, number: pull.number });
  const order = { head: pull.headSha, method: "squash", route: "direct" };
  return { github, pull, token, forge, commit, current, order, change: await current() };
}

test("a push costs one request to learn of a pending merge, and a long list is whole", async () => {
  const { github, forge, change } = await setUp();
  github.requests.length = 0;
  await forge.openChanges(path, { head: change.head });
  expect(github.requests).toHaveLength(1);
  for (let index = 0; index < 100; index++) {
    github.setRef(path, `refs/heads/copy-${index}`, change.head.commit);
    github.addPullRequest(path, { head: `copy-${index}`, title: "Copy" });
  }
  expect(new Set((await forge.openChanges(path)).map(({ number }) => number)).size).toBe(101);
});

test("a thread of more than 100 comments is whole", async () => {
  const { github, pull, forge, change } = await setUp();
  const comments = [{ path: "core/fix.txt", line: 1, body: "0" }];
  const review = github.addReview(pull, { author: "colleague", event: "COMMENT", comments });
  const texts = Array.from({ length: 102 }, (_, index) => `${index}`);
  for (const body of texts.slice(1)) github.addReply(pull.threads[0], { author: "colleague", body, review });
  expect((await forge.threads(change))[0].comments.map(({ text }) => text)).toEqual(texts);
});

test("promise 5: a background merge is pinned until it runs, and only the same request shares its ticket", async () => {
  const { github, forge, change, order, commit, pull } = await setUp();
  github.holdMerges(path);
  const pending = await forge.merge(change, order);
  expect(await forge.mergeProgress(change, pending.ticket)).toEqual({ state: "pending", ticket: pending.ticket });
  expect(await forge.merge(change, order)).toEqual(pending);
  expect(await failureOf(forge.merge(change, { ...order, method: "merge" }))).toMatchObject({ code: "merge-pending" });
  expect(await failureOf(forge.mergeProgress(change, "expired"))).toMatchObject({ persistence: "unclear" });
  commit("later.txt");
  github.releaseMerges(path);
  expect(await failureOf(forge.mergeProgress(change, pending.ticket))).toMatchObject({ code: "head-moved" });
  expect(pull.state).toBe("OPEN");
});

test("promise 5: an Enterprise Server without background merges gets the plain call, with no bypass", async () => {
  const { github, forge, change, pull } = await setUp("github.corp.test");
  github.protectBranch(path, "main", { required_status_checks: { contexts: ["ci"] } });
  expect(await failureOf(mergeFully(forge, change))).toMatchObject({ persistence: "permanent" });
  github.addStatus(path, "fix", { context: "ci", state: "success" });
  expect(await failureOf(mergeFully(forge, change, { head: pull.baseSha }))).toMatchObject({ code: "head-moved" });
  expect(pull.state).toBe("OPEN");
  expect(await mergeFully(forge, change)).toEqual({ state: "merged" });
  expect(pull.state).toBe("MERGED");
});

test("a schema without merge queues is asked without them, and any other GraphQL error fails the read", async () => {
  const { github, forge, change, current } = await setUp("github.corp.test");
  const failing = (match, error, times) =>
    github.intercept(match, () => json(200, { errors: [{ message: "No", ...error }] }), { times });
  failing(({ body }) => body.query?.includes("isInMergeQueue"), { extensions: { code: "undefinedField" } });
  expect(await current()).toEqual(change);
  for (const [type, persistence] of [
    ["RATE_LIMITED", "passing"],
    [undefined, "passing"],
    ["FORBIDDEN", "permanent"],
  ]) {
    failing("/graphql", { type }, 1);
    expect(await failureOf(forge.openChanges(path))).toMatchObject({ persistence });
  }
});

test("the test GitHub holds a merge for the code owner, and for approval of the last push", async () => {
  const { github, forge, pull, commit, current } = await setUp();
  const reviews = { require_code_owner_reviews: true, require_last_push_approval: true };
  github.protectBranch(path, "main", { required_pull_request_reviews: reviews });
  const approve = (author) => github.addReview(pull, { author, event: "APPROVE" });
  for (const step of [() => approve("colleague"), () => commit("core/more.txt", "owner"), () => approve("owner")]) {
    step();
    expect((await failureOf(mergeFully(forge, await current()))).message).toMatch(/review is required/);
  }
  approve("colleague");
  expect(await mergeFully(forge, await current())).toEqual({ state: "merged" });
});

describe.each(["gh", "old-gh"])("%s", (name) => {
  const program = peer(name);

  test.skipIf(!program)("asks for merges that the classifier understands, and accepts its replies", async () => {
    const { github, pull, token } = await setUp();
    const provider = createProvider({ connection: { id: "github.com", provider: "github", basePath: "" } });
    const client = async ({ url, ...call }) => {
      const reply = await fetch(url, { ...call, headers: { ...call.headers, authorization: `Bearer ${token}` } });
      return { status: reply.status, headers: {}, body: Buffer.from(await reply.arrayBuffer()) };
    };
    const context = { client, login: "developer", repositories: [{ connection: "github.com", path, access: "write" }] };
    const asked = [];
    github.intercept(
      ({ body }) => body.query?.startsWith("mutation"),
      async ({ body }) => {
        const { merge } = await provider.classify(
          sessionRequest(body, { host: "api.github.com", path: "/graphql" }),
          context,
        );
        asked.push(merge);
        const reply = merge.reply({ state: merge.whenReady ? "waiting" : "merged", head: pull.headSha });
        return new Reply(reply.status, reply.body, { "content-type": reply.contentType });
      },
    );
    const user = developer({ env: { GH_TOKEN: token } });
    async function merge(...flags) {
      expect(await user.run([program, "pr", "merge", "1", "--repo", path, ...flags])).toMatchObject({ code: 0 });
      return asked.pop();
    }

    expect(
      await merge("--squash", "--match-head-commit", pull.headSha, "--subject", "Title", "--body", "Text"),
    ).toMatchObject({
      change: { path, number: 1 },
      method: "squash",
      head: pull.headSha,
      title: "Title",
      message: "Text",
      whenReady: false,
    });
    github.protectBranch(path, "main", { required_status_checks: { contexts: ["ci"] } });
    expect(await merge("--rebase", "--auto")).toMatchObject({ method: "rebase", whenReady: true });
    expect(await merge("--merge", "--admin", "--delete-branch")).toMatchObject({ method: "merge", whenReady: false });
    expect(github.tip(path, "fix")).toBeUndefined();
    expect(github.requests.filter(({ mutations }) => mutations)).toEqual([]);
  });
});
