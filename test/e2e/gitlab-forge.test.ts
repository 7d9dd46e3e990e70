import { generateKeyPairSync, hash } from "node:crypto";
import { beforeAll, describe, expect, test } from "vitest";
import { judge } from "../../src/gate/judge.ts";
import { readReviewVerdict, reviewKeyOf, reviewSubjectOf, signReviewVerdict } from "../../src/gate/review-verdict.ts";
import { failureOf, forgeAt, providerAt } from "../contracts/forge.ts";
import { startGitLab } from "../fakes/gitlab/serve.ts";
import { json } from "../fakes/shared/reply.ts";
import { seedChange } from "../gitlab/seed.ts";
import { serveActor } from "../support/acting.ts";
import { developer } from "../support/developer.ts";
import { doingOn } from "../support/doing.ts";
import { signIn } from "../support/open-session.ts";
import { startGitLabSite } from "../support/worlds/gitlab.ts";

let gitlab: Awaited<ReturnType<typeof startGitLab>>;
let forge: ReturnType<typeof forgeAt>;

// All on a self-managed GitLab with a port and a path of its own.
const BASE_PATH = "/code";
const forgeWith = (token) => forgeAt("gitlab", gitlab.host, token, { basePath: BASE_PATH });

beforeAll(async () => {
  gitlab = await startGitLab({ host: "git.corp.test:8443", basePath: BASE_PATH });
  forge = forgeWith(gitlab.addToken("developer"));
});

const writesTo = ({ path }) =>
  gitlab.requests.filter(({ method, url }) => method !== "GET" && url.includes(`${encodeURIComponent(path)}/`));
const lines = (...numbers) => numbers.map((number) => `line ${number}\n`).join("");
const at = (path, side, startLine, endLine = startLine) => ({
  path,
  side,
  startLine,
  endLine,
  text: `On ${side} ${startLine}`,
});

describe("quick actions", () => {
  const TEXT = "/merge\n/APPROVE\n```\n/close\n```\n/label ~owned\n\n/close";

  test("the test GitLab obeys them when they are sent as they are", async () => {
    const { on, request } = seedChange(gitlab);
    const unguarded = (client) => (call) => client({ ...call, body: call.body?.replaceAll("\u2060", "") });
    await forgeAt("gitlab", gitlab.host, gitlab.addToken("developer"), {
      basePath: BASE_PATH,
      through: unguarded,
    }).addComment(on, "/approve\nHm.\n/merge");
    expect([request.state, gitlab.quickActions.splice(0).map(({ name }) => name)]).toEqual([
      "merged",
      ["approve", "merge"],
    ]);
  });

  test.each([TEXT, "/merge", "Fine.\r/merge", "Fine.\r\n/merge\r\n", "\n /merge", "/mer\rge"])(
    "no write sets one off with %j",
    async (text) => {
      const { on, path, push, request } = seedChange(gitlab);
      const issue = { ...(await forge.openIssue(path, text, text)), kind: "issue" };
      push("other", { other: "" });
      await forge.openChange(path, { head: { path, branch: "other" }, base: "main", title: text, text });
      for (const topic of [{ ...on, kind: "change" }, issue]) {
        await forge.edit(topic, { title: text, text });
        await forge.editComment(topic, (await forge.addComment(topic, text)).id, text);
        await forge.addLabels(topic, [text]);
      }
      await forge.addReview(on, request.sha, text, [{ ...at("widget.txt", "new", 1), text }]);
      await forge.replyToThread((await forge.threads(on))[0].id, text);
      await forge.setDraft(on, true);
      await forge.setDraft(on, false);
      expect([gitlab.quickActions, request.state, request.approvals]).toEqual([[], "opened", []]);
      await forge.merge(on, { head: request.sha, method: "merge", route: "direct", title: text, message: text });
      expect(gitlab.quickActions).toEqual([]);
    },
  );

  test("such a text reads back as it was written, so its signature holds", async () => {
    const { on, path, request } = seedChange(gitlab);
    const { privateKey } = generateKeyPairSync("ed25519");
    const verdict = { subject: reviewSubjectOf(await forge.change(on)), forkPoint: "a", approves: true, signedAt: 1 };
    const signed = signReviewVerdict(verdict, `${TEXT}\r/merge`, privateKey);
    await forge.addComment(on, signed);
    await forge.addReview(on, request.sha, signed);
    const { comments, reviews } = await forge.evidence(on);
    const read = [...comments.items, ...reviews.items].map(({ text }) =>
      readReviewVerdict(text, [reviewKeyOf(privateKey)]),
    );
    expect(read).toEqual([verdict, verdict]);
    expect((await forge.issue(await forge.openIssue(path, "Odd", TEXT))).text).toBe(TEXT);
  });

  test("a suggestion is offered only where it would arrive unaltered", () => {
    const info = (replacement) => forge.commentStyle.suggestionInfo(at("a", "new", 3, 5), replacement);
    expect([info("// fine\n"), info("COPY . \\\n/app\n")]).toEqual(["suggestion:-2+0", undefined]);
  });
});

describe("comments on the diff", () => {
  const SOURCE = lines(1, 2, 3, 4, 5, 6, 7, 8);

  /** Two lines are added at the top and line 4 is removed, as the file is renamed. */
  const seedEdit = () =>
    seedChange(gitlab, {
      project: { files: { "old.txt": SOURCE } },
      files: { "old.txt": null, "new.txt": lines("a", "b", 1, 2, 3, 5, 6, 7, 8) },
    });
  const positionsIn = (change) => writesTo(change).flatMap(({ body }) => body.position ?? []);

  test("an unchanged line is sent with both of its numbers, and a changed one with its own", async () => {
    const change = seedEdit();
    const inline = [
      at("new.txt", "new", 4),
      at("new.txt", "new", 7),
      at("new.txt", "old", 5),
      at("new.txt", "new", 2),
      at("new.txt", "old", 4),
    ];
    await forge.addReview(change.on, change.request.sha, "Remarks", inline);
    expect(positionsIn(change).map(({ old_line, new_line }) => [old_line, new_line])).toEqual([
      [2, 4],
      [6, 7],
      [5, 6],
      [undefined, 2],
      [4, undefined],
    ]);
    expect(positionsIn(change)[0]).toMatchObject({ old_path: "old.txt", new_path: "new.txt" });
    expect(await forge.threads(change.on)).toHaveLength(5);
  });

  test("a range names its ends by their line codes", async () => {
    const change = seedEdit();
    await forge.addReview(change.on, change.request.sha, "Remarks", [at("new.txt", "new", 2, 3)]);
    const file = hash("sha1", "new.txt");
    expect(positionsIn(change)[0].line_range).toEqual({
      start: { line_code: `${file}_1_2`, type: "new", new_line: 2 },
      end: { line_code: `${file}_1_3`, type: "old", old_line: 1, new_line: 3 },
    });
  });

  test("they go on the reviewed commit's version, although the branch and the base have moved since", async () => {
    const change = seedEdit();
    const {
      sha,
      versions: [reviewed],
    } = change.request;
    change.push("main", { other: "" });
    change.push("topic", { "new.txt": lines("x", "y", "z", "a", "b", 1, 2, 3, 5, 6, 7, 8) });
    await forge.addReview(change.on, sha, "Remarks", [at("new.txt", "new", 4)]);
    expect(positionsIn(change)).toMatchObject([
      { head_sha: sha, start_sha: reviewed.start, base_sha: reviewed.base, old_line: 2, new_line: 4 },
    ]);
    expect(await forge.reviews(change.on)).toMatchObject([{ commit: sha, text: "Remarks" }]);
  });

  test("a thread follows its line through a push, until the line has gone", async () => {
    const { on, request, push } = seedChange(gitlab);
    await forge.addReview(on, request.sha, "Remarks", [at("widget.txt", "new", 1)]);
    push("topic", { "widget.txt": "zero\none\n" });
    expect(await forge.threads(on)).toMatchObject([{ line: 2 }]);
    push("topic", { "widget.txt": "zero\n" });
    expect(await forge.threads(on)).toMatchObject([{ line: undefined }]);
  });

  const TWO = [at("new.txt", "new", 1), at("new.txt", "new", 2)];
  const second = ({ body }) => body.position?.new_line === 2;

  test("a line that the diff lacks is refused before anything is sent", async () => {
    const change = seedEdit();
    const review = forge.addReview(change.on, change.request.sha, "Remarks", [...TWO, at("new.txt", "new", 50)]);
    expect([await failureOf(review), writesTo(change)]).toMatchObject([{ code: "forge-refused" }, []]);
  });

  test("a review that GitLab refuses part-way leaves nothing behind", async () => {
    const { on, request } = seedEdit();
    gitlab.fail(second, { status: 429 });
    expect(await failureOf(forge.addReview(on, request.sha, "Remarks", TWO))).toMatchObject({ persistence: "passing" });
    expect(gitlab.notes(request)).toEqual([]);

    gitlab.fail(second, { status: 400 });
    gitlab.fail("DELETE ", { status: 403 });
    expect(await failureOf(forge.addReview(on, request.sha, "Remarks", TWO))).toMatchObject({ persistence: "unclear" });
  });

  test("one that was cut off is no review yet, and sending it again repeats no thread", async () => {
    const { on, request } = seedEdit();
    gitlab.dropReply(second);
    expect(await failureOf(forge.addReview(on, request.sha, "Remarks", TWO))).toMatchObject({ persistence: "unclear" });
    expect(await forge.reviews(on)).toEqual([]);
    await forge.addReview(on, request.sha, "Remarks", TWO);
    expect([(await forge.threads(on)).length, (await forge.reviews(on)).length]).toEqual([2, 1]);
  });
});

describe("merging", () => {
  const merge = ({ on, request }, order = {}, through = forge) =>
    through.merge(on, { head: request.sha, method: "merge", route: "direct", ...order });
  const TRAINS = { project: { tier: "premium", settings: { merge_trains_enabled: true } } };
  const isMerge = ({ method, url }) => method === "PUT" && url.endsWith("/merge");

  test("a 401 for an account that may not merge is sent once, and signs nobody out", async () => {
    const change = seedChange(gitlab);
    gitlab.protectBranch(change.path, "main");
    const user = developer();
    await signIn(user, `${gitlab.host}${BASE_PATH}`, gitlab.addToken("colleague"), ["--provider", "gitlab"]);
    user.write(`${user.purserHome}/config.toml`, "settle_seconds = 0\n");
    const url = forge.links.change(change.on);

    const { stdout } = await user.purser(["merge", url, "--yes", "--json"]);
    expect(JSON.parse(stdout)).toMatchObject({ outcome: "failed", problem: { code: "merge-forbidden" } });
    expect(stdout).not.toContain("purser login");
    expect(writesTo(change)).toMatchObject([{ status: 401 }]);
    expect(await user.purser(["gate", url])).toMatchObject({ code: 0 });
  });

  test("a 401 for a token that died just then says so, and one that has passed is worth another try", async () => {
    const change = seedChange(gitlab);
    const token = gitlab.addToken("developer");
    const revoke = () => gitlab.revokeToken(token) ?? json(401, { message: "401 Unauthorized" });
    gitlab.intercept(isMerge, revoke, { times: 1 });
    expect(await failureOf(merge(change, {}, forgeWith(token)))).toMatchObject({ code: "credential-rejected" });
    gitlab.fail(isMerge, { status: 401 });
    expect(await failureOf(merge(change))).toMatchObject({ code: "forge-busy", persistence: "passing" });
  });

  test("promise 5: a push in the instant before the write is not merged", async () => {
    const change = seedChange(gitlab);
    gitlab.intercept(isMerge, (_request, proceed) => change.push("topic", { later: "" }) && proceed(), { times: 1 });
    expect([await failureOf(merge(change)), change.request.state]).toMatchObject([{ code: "head-moved" }, "opened"]);
  });

  test("promise 8: a merge whose reply is lost is unclear, and is sent once", async () => {
    const change = seedChange(gitlab);
    gitlab.dropReply(isMerge);
    expect([await failureOf(merge(change)), writesTo(change).length]).toMatchObject([{ persistence: "unclear" }, 1]);
  });

  test.each([
    ["checking", { code: "forge-busy", persistence: "passing" }],
    ["merge_time", { code: "forge-refused", message: expect.stringContaining("until the time") }],
  ])("a bare 405 is explained by the status %s", async (mergeStatus, failure) => {
    expect(await failureOf(merge(seedChange(gitlab, { mergeStatus })))).toMatchObject(failure);
  });

  test("the order, and not the author's ticks, decides on squashing and on the branch", async () => {
    const change = seedChange(gitlab, { squash: true, removeSourceBranch: true });
    expect((await forge.evidence(change.on)).merging.methods).toEqual(["squash", "merge"]);
    await merge(change);
    expect(gitlab.git(change.path, "rev-parse", "main^2")).toBe(gitlab.tip(change.path, "topic"));
  });

  test.each([
    [{ merge_method: "ff" }, ["rebase", "squash"], "merge"],
    [{ squash_option: "always" }, ["squash"], "merge"],
    [{ squash_option: "never" }, ["merge"], "squash"],
  ])("a project with %j offers %j, and nothing is sent for %s", async (settings, methods, method) => {
    const change = seedChange(gitlab, { project: { settings } });
    expect((await forge.evidence(change.on)).merging.methods).toEqual(methods);
    expect([await failureOf(merge(change, { method })), writesTo(change)]).toMatchObject([
      { code: "forge-refused" },
      [],
    ]);
  });

  test("a project with a train is never merged past it", async () => {
    const change = seedChange(gitlab, TRAINS);
    expect((await forge.evidence(change.on)).merging.route).toBe("queue");
    expect([await failureOf(merge(change)), writesTo(change)]).toMatchObject([{ code: "merge-route" }, []]);
    expect(await merge(change, { route: "queue" })).toEqual({ state: "queued" });
    expect(writesTo(change).map(({ body }) => body)).toEqual([{ sha: change.request.sha, squash: false }]);
  });

  test("a train that merges between two reads is not taken to have dropped the change", async () => {
    const change = seedChange(gitlab, TRAINS);
    await merge(change, { route: "queue" });
    gitlab.intercept(/^GET .*merge_trains/, (_request, proceed) => gitlab.advanceTrain(change.path) ?? proceed(), {
      times: 1,
    });
    expect(await forge.change(change.on)).toMatchObject({ state: "open", pendingMerge: "queued" });
    expect(await forge.change(change.on)).toMatchObject({ state: "merged", pendingMerge: undefined });
  });

  test("an auto-merge that GitLab sets in place of joining the train is cancelled", async () => {
    const change = seedChange(gitlab, { ...TRAINS, mergeStatus: "ci_still_running" });
    gitlab.intercept(/^POST .*merge_trains/, () => gitlab.armAutoMerge(change.request) ?? json(202, []), { times: 1 });
    expect(await failureOf(merge(change, { route: "queue" }))).toMatchObject({ persistence: "permanent" });
    expect((await forge.change(change.on)).pendingMerge).toBeUndefined();
  });
});

test("a failed job gives its log and runs again, but a status that links to another job does neither", async () => {
  const { on, path, request, run } = seedChange(gitlab);
  const deploy = run({ deploy: "success" }, { ref: "main" }).jobs[0];
  const pipeline = run({ test: { status: "failed", log: "1 failing" } });
  gitlab.addStatus(path, "topic", {
    name: "deploy",
    status: "failed",
    target_url: `${gitlab.urls.web}/${path}/-/jobs/${deploy.id}`,
  });
  const { checks } = judge(await forge.evidence(on), { unattended: false });
  const use = async (check) => [
    check.name,
    await forge.checkLog(path, request.sha, check),
    await forge.rerunCheck(path, request.sha, check),
  ];
  expect(await Promise.all(checks.map(use))).toEqual([
    ["deploy", undefined, false],
    ["test", "1 failing", true],
  ]);
  expect([deploy.pipeline.jobs.length, pipeline.jobs.at(-1).status]).toEqual([1, "pending"]);
});

test("a pipeline that is retried and fails again has finished again", async () => {
  const { path, run } = seedChange(gitlab);
  const pipeline = run({ test: "failed" });
  const { provider, client } = providerAt("gitlab", gitlab.host, gitlab.addToken("developer"), BASE_PATH);
  const { repositories } = await provider.events();
  const endings = async () =>
    (await repositories.poll(client, path, { since: 0, first: false }))
      .filter(({ happening }) => happening?.type === "check.finished")
      .map(({ key }) => key);
  const first = await endings();
  gitlab.clock.advance(2000);
  gitlab.addJob(pipeline, { name: "lint", status: "success" });
  expect([first.length, await endings()]).toEqual([1, first]);

  gitlab.addJob(pipeline, { name: "test", status: "pending" });
  gitlab.addJob(pipeline, { name: "test", status: "failed" });
  expect(await endings()).toEqual([expect.not.stringContaining(first[0])]);
});

test("a new title keeps a draft a draft", async () => {
  const { on } = seedChange(gitlab, { title: "Draft: Early" });
  await forge.edit({ ...on, kind: "change" }, { title: "Later" });
  expect(await forge.change(on)).toMatchObject({ title: "Later", draft: true });
});

test("internal notes and confidential issues are not passed on", async () => {
  const { on, path, request } = seedChange(gitlab, { description: "Closes #1, closes #2" });
  gitlab.addIssue(path, { title: "A secret", confidential: true });
  gitlab.addIssue(path, { title: "A fault" });
  gitlab.addNote(request, { author: "colleague", body: "A secret", internal: true });
  const read = await Promise.all([
    forge.evidence(on),
    forge.comments(on),
    forge.openIssues(path),
    forge.newestIssues(path),
  ]);
  expect(JSON.stringify(read)).not.toContain("secret");
  expect(read[0]).toMatchObject({
    merging: { closes: [{ number: 2 }] },
    comments: { items: [{ author: "colleague" }] },
  });
});

test("what GitLab would silently do otherwise is refused or reported", async () => {
  const { on } = seedChange(gitlab);
  expect((await failureOf(forge.addLabels(on, ["a,automerge"]))).fix).toContain("comma");
  expect(await failureOf(forge.requestReviews(on, ["nobody"]))).toMatchObject({ code: "forge-not-found" });
  expect((await failureOf(forge.requestReviews(on, ["colleague", "owner"]))).message).toContain("left owner out");
  expect((await failureOf(forge.retarget(on, "absent"))).message).toContain("target_branch does not exist");
});

test("a reviewer is added to the others, and one who has answered is asked again", async () => {
  const { on, request } = seedChange(gitlab, { project: { tier: "premium" } });
  gitlab.requestChanges(request, "colleague");
  await forge.requestReviews(on, ["Owner"]);
  expect(await forge.requestedReviewers(on)).toEqual(["owner"]);
  await forge.requestReviews(on, ["colleague"]);
  expect(await forge.requestedReviewers(on)).toEqual(["colleague", "owner"]);
});

test("where #1 and !1 both exist, a request is planned for the one that it means", async () => {
  await serveActor();
  const world = await doingOn(await startGitLabSite())({ agent: true });
  await Promise.all([world.open("topic"), world.openIssue()]);
  const planFor = async (request) => {
    const { stdout, stderr } = await world.user.purser(["do", request], { cwd: "project" });
    return stdout + stderr;
  };
  expect(await planFor("fix #1")).toContain(`issue ${world.path}#1`);
  for (const request of ["fix !1", "merge #1"]) expect(await planFor(request)).toContain(`change ${world.path}!1`);
  expect(world.writes()).toEqual([]);
});
