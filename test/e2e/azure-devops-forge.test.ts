import { beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { listen } from "../../src/review/ledger/listening.ts";
import type { Forge } from "../../src/roles/forge.ts";
import { failureOf, forgeAt, mergeFully } from "../contracts/forge.ts";
import { startAzureDevOps } from "../fakes/azure-devops/serve.ts";
import { Reply } from "../fakes/shared/reply.ts";
import { seedPull, verdictOn } from "../gate/azure-devops.ts";
import { isWrite } from "../support/worlds/azure-devops.ts";

let azure: Awaited<ReturnType<typeof startAzureDevOps>>;
let forge: Forge;

beforeAll(async () => {
  azure = await startAzureDevOps();
  forge = forgeAt("azure-devops", azure.host, azure.addToken("developer"));
});

/** Gives the writes that have arrived since. */
function watchWrites() {
  const from = azure.requests.length;
  return () => azure.requests.slice(from).filter(isWrite);
}

describe("completion", () => {
  async function begin() {
    const seed = seedPull(azure);
    azure.holdJobs(seed.path);
    const progress = await forge.merge(seed.change, { head: seed.pull.headSha, method: "merge", route: "direct" });
    return {
      ...seed,
      progress,
      base: azure.tip(seed.path),
      ask: () => forge.mergeProgress(seed.change, progress.ticket),
    };
  }

  test("is pending until the forge has really merged", async () => {
    const { path, change, progress, ask } = await begin();
    expect([progress.state, (await ask()).state]).toEqual(["pending", "pending"]);
    expect(await forge.change(change)).toMatchObject({ state: "open", pendingMerge: "queued", mergeCommit: undefined });
    azure.releaseJobs(path);
    expect(await ask()).toEqual({ state: "merged" });
  });

  test.each([
    ["a push", ({ push }) => push(), "head-moved", /moved/],
    ["a new policy", ({ policy }) => policy("workItems"), "forge-refused", /Work item linking/],
    ["a conflict", ({ path }) => azure.commit(path, { files: { "topic.txt": "no\n" } }), "forge-refused", /conflicts/],
  ])("promise 5: fails for good after %s that comes while it is queued", async (_what, act, code, words) => {
    const begun = await begin();
    act(begun);
    const base = azure.tip(begun.path);
    azure.releaseJobs(begun.path);
    expect(await failureOf(begun.ask())).toMatchObject({
      code,
      persistence: "permanent",
      message: expect.stringMatching(words),
    });
    expect(azure.tip(begun.path)).toBe(base);
  });

  test("is not called failed because it cannot be asked about", async () => {
    const { ask } = await begin();
    azure.fail("pullrequests", { status: 403 });
    expect(await failureOf(ask())).toMatchObject({ persistence: "unclear" });
  });

  test("promise 5: is refused after a push that the pull request does not show yet", async () => {
    const { path, change, push } = seedPull(azure);
    const seen = await forge.change(change);
    azure.holdJobs(path);
    push();
    expect(await failureOf(mergeFully(forge, seen))).toMatchObject({ code: "head-moved" });
  });

  test("promise 5: takes no bypass and no deletion from options that were saved earlier", async () => {
    const { path, change, pull, policy } = seedPull(azure);
    pull.completionOptions = { bypassPolicy: true, deleteSourceBranch: true };
    const demand = policy("workItems");
    expect(await failureOf(mergeFully(forge, await forge.change(change)))).toMatchObject({ code: "forge-refused" });
    demand.isEnabled = false;
    await mergeFully(forge, await forge.change(change));
    expect(azure.tip(path, "topic")).toBe(pull.headSha);
  });
});

describe("a review", () => {
  const on = (path, startLine, endLine = startLine, side = "new") => ({
    path,
    side,
    startLine,
    endLine,
    text: `On ${startLine}`,
  });

  test("is anchored to whole lines in the iteration of its commit, whatever has been pushed since", async () => {
    const { path, change, pull, push } = seedPull(azure);
    const commit = azure.commit(path, { branch: "topic", files: { "README.md": null } });
    push();
    await forge.addReview(change, commit, "Summary", [on("topic.txt", 2, 3), on("README.md", 1, 1, "old")]);
    const iterationContext = { firstComparingIteration: 2, secondComparingIteration: 2 };
    expect(pull.threads.slice(-3)).toMatchObject([
      {
        status: "active",
        threadContext: {
          filePath: "/topic.txt",
          rightFileStart: { line: 2, offset: 1 },
          rightFileEnd: { line: 3, offset: 6 },
        },
        pullRequestThreadContext: { changeTrackingId: 2, iterationContext },
      },
      {
        threadContext: { filePath: "/README.md", leftFileStart: { line: 1 } },
        pullRequestThreadContext: { changeTrackingId: 1 },
      },
      { status: "closed", comments: [{ content: "Summary" }] },
    ]);
    expect(pull.reviewers).toEqual([]);
  });

  test.each([on("elsewhere.txt", 1), on("topic.txt", 9), on("topic.txt", 1, 1, "old")])(
    "with a comment on line $endLine of the $side $path posts nothing",
    async (astray) => {
      const { change, pull } = seedPull(azure);
      const writes = watchWrites();
      const failure = await failureOf(forge.addReview(change, pull.headSha, "Summary", [on("topic.txt", 1), astray]));
      expect([failure, writes()]).toMatchObject([{ code: "forge-refused", persistence: "permanent" }, []]);
    },
  );

  test("promise 8: that is cut off is unclear, and posts nothing twice when it is sent again", async () => {
    const { change, pull } = seedPull(azure);
    const post = () => forge.addReview(change, pull.headSha, "Summary", [on("topic.txt", 1), on("topic.txt", 2)]);
    azure.fail(({ body }) => body.comments?.[0].content === "On 2", { status: 429 });
    expect(await failureOf(post())).toMatchObject({ persistence: "unclear" });
    expect(await forge.reviews(change)).toEqual([]);
    await post();
    expect(pull.threads.map(({ comments }) => comments[0].content)).toEqual(["On 1", "On 2", "Summary"]);
  });

  test("finds its file on a later page of the iteration's changes", async () => {
    const { change, pull } = seedPull(azure);
    const first = { changeEntries: [{ changeTrackingId: 9, item: { path: "/other.txt" } }], nextSkip: 2000 };
    const pages = (request) => (request.url.includes("$skip=2000") ? whole : new Reply(200, JSON.stringify(first)));
    const url = `${azure.url}/acme/_apis/git/repositories/${pull.repository.id}/pullrequests/${pull.id}/iterations/1/changes`;
    const headers = { authorization: `Bearer ${azure.addToken("developer")}` };
    const whole = new Reply(200, await (await fetch(url, { headers })).text());
    onTestFinished(azure.intercept("/changes?", pages));
    await forge.addReview(change, pull.headSha, "Summary", [on("topic.txt", 1)]);
    expect(await forge.threads(change)).toMatchObject([{ file: "topic.txt", line: 1 }]);
  });

  test("has a finding dismissed by a maintainer's reply, and not by a resolution that names nobody", async () => {
    const { change, pull } = seedPull(azure);
    await forge.addReview(change, pull.headSha, "Summary", [on("topic.txt", 1)]);
    const [{ id, comments }] = await forge.threads(change);
    const entry = { id: "0123abcd", state: "open", posted: { thread: { id, comment: comments[0].id } } };
    const book = { heard: { at: 0, unheeded: [] }, entries: [entry] };
    const store = { audit: { allowedSince: () => [] }, dataKey: { restoredAt: () => 0 } };
    const heard = async () => (await listen(store, { forge }, change, book))(book).entries;

    pull.threads[0].status = "wontFix";
    expect(await heard()).toMatchObject([{ state: "open", unheeded: expect.stringContaining('Reply "dismiss"') }]);
    azure.addComment(pull.threads[0], { author: "lead", content: "dismiss" });
    expect(await heard()).toMatchObject([{ state: "dismissed", dismissedBy: "lead" }]);
  });

  test("is never asked of someone in a way that erases their vote", async () => {
    const { change, pull, vote } = seedPull(azure);
    vote("lead", -10);
    expect(await failureOf(forge.requestReviews(change, ["Lead"]))).toMatchObject({ code: "cannot" });
    await forge.requestReviews(change, ["colleague"]);
    expect(await forge.requestedReviewers(change)).toEqual(["colleague"]);
    expect(pull.reviewers.map(({ vote }) => vote)).toEqual([-10, 0]);
  });
});

describe("lists", () => {
  test("of pull requests and of refs are whole, and one that shrinks meanwhile is not believed", async () => {
    const { path, pull } = seedPull(azure);
    const { repository } = pull;
    // Copies, since a hundred real ones would take a hundred merges.
    azure.holdJobs(path);
    for (let index = 1; index <= 150; index++) repository.pulls.push({ ...pull, id: 10_000 + index });
    expect(await forge.openChanges(path)).toHaveLength(151);

    repository.refs = new Map([
      ...Array.from({ length: 1000 }, (_, at) => [`refs/heads/topic-${at}`, "a".repeat(40)]),
      ...repository.refs,
    ]);
    expect(await forge.branchTip(path, "topic")).toBe(pull.headSha);

    const shrink = (_request, proceed) => repository.pulls.pop() && proceed();
    azure.intercept("$skip=", shrink, { times: 1 });
    expect((await failureOf(forge.openChanges(path))).message).toContain("shrank");
  });

  test("of a work item's comments are whole, oldest first", async () => {
    const { path } = seedPull(azure);
    const item = azure.addWorkItem(path, { title: "Busy" });
    const texts = Array.from({ length: 201 }, (_, index) => `Remark ${index}`);
    for (const text of texts) azure.addWorkItemComment(item, { author: "lead", text, format: "markdown" });
    expect((await forge.comments({ path, number: item.id, kind: "issue" })).map(({ text }) => text)).toEqual(texts);
  });
});

test("a description of more than 4,000 characters goes on in a comment, and still closes and links its work item", async () => {
  const { path, policy } = seedPull(azure);
  policy("workItems");
  policy("comments");
  const { id } = azure.addWorkItem(path, { title: "A fault" });
  azure.commit(path, { branch: "long", from: "main", files: { "long.txt": "1\n" } });
  const text = `${"A paragraph of some length.\n\n".repeat(300)}Fixes #${id}`;
  const change = await forge.openChange(path, { head: { path, branch: "long" }, base: "main", title: "Long", text });
  expect(await forge.description(change)).toBe(text);
  expect(await forge.comments(change)).toEqual([]);
  expect((await forge.evidence(change)).merging.closes).toEqual([{ path, number: id }]);
  expect((await verdictOn(forge, change)).outcome).toEqual(["ready"]);

  const on = { ...change, kind: "change" };
  await forge.edit(on, { text: `${text}\n\nMore.` });
  expect((await forge.topic(on)).text).toBe(`${text}\n\nMore.`);
  azure.pull(path, change.number).threads.at(-1).comments[0].content += " Fixes #999";
  expect(await forge.description(change)).not.toContain("Fixes");
});

describe("work items", () => {
  test("of another project are neither read nor written through this repository", async () => {
    const { path, change, pull } = seedPull(azure);
    const { id } = azure.addWorkItem(azure.addRepository("acme/payroll/books"), { title: "Salaries" });
    const on = { path, number: id, kind: "issue" };
    const writes = watchWrites();
    pull.description = `Fixes #${id}`;
    expect([await forge.issue(on), (await forge.evidence(change)).merging.closes]).toEqual([undefined, []]);
    expect((await forge.openIssues(path)).map(({ number }) => number)).not.toContain(id);
    const calls = [
      () => forge.comments(on),
      () => forge.addComment(on, "Hello"),
      () => forge.editComment(on, "1", "Hello"),
      () => forge.edit(on, { title: "Mine" }),
      () => forge.addLabels(on, ["mine"]),
      () => forge.closeIssue(on),
    ];
    for (const call of calls) expect(await failureOf(call())).toMatchObject({ code: "forge-not-found" });
    expect(writes()).toEqual([]);
  });

  test("are open or closed by the category of their state, and test cases are none", async () => {
    const path = azure.pathOf(azure.addRepository("acme/states/app"));
    const add = (type, state) => azure.addWorkItem(path, { type, title: state, fields: { "System.State": state } });
    const [bug] = [
      add("Bug", "Resolved"),
      add("User Story", "Removed"),
      add("Bug", "Closed"),
      add("Test Case", "Ready"),
    ];
    expect(await forge.openIssues(path)).toMatchObject([{ title: "Resolved" }]);
    await forge.closeIssue({ path, number: bug.id });
    expect(bug.fields["System.State"]).toBe("Closed");
  });

  test("written in the web form read as Markdown, with the fields that a bug has for its text", async () => {
    const { path } = seedPull(azure);
    const fields = {
      "Microsoft.VSTS.TCM.ReproSteps": "<div>Run <code>a &lt; b</code>:</div><ul><li><b>Boom</b></li></ul>",
    };
    const item = azure.addWorkItem(path, { type: "Bug", title: "Crash", fields });
    const on = { path, number: item.id, kind: "issue" };
    const { text } = await forge.issue(on);
    expect(text).toMatch(/^## Repro steps\n\nRun `a < b`:\n\n- +\*\*Boom\*\*$/);

    expect(await failureOf(forge.edit(on, { text: "Instead" }))).toMatchObject({ code: "cannot" });
    await forge.edit(on, { text: `Cause.\n\n${text}` });
    expect((await forge.issue(on)).text).toBe(`Cause.\n\n${text}`);
    expect(item.fields).toMatchObject({ ...fields, "System.Description": "Cause." });
  });

  test.each([
    ["the service", {}],
    ["a server", { host: "tfs.corp.test" }],
  ])("keep markup and hidden markers through the sanitizer of %s", async (_where, options) => {
    const site = options.host ? await startAzureDevOps(options) : azure;
    const own = forgeAt("azure-devops", site.host, site.addToken("developer"));
    const { path } = seedPull(site);
    const text = 'Use `<script>"a" && b</script>`.\n\n<!-- purser:0123abcd -->';
    const on = { ...(await own.openIssue(path, "Markup", text)), kind: "issue" };
    await own.addComment(on, text);
    expect([(await own.issue(on)).text, (await own.comments(on))[0].text]).toEqual([text, text]);
    expect(Object.values(site.workItem(path, on.number).formats)).toEqual(options.host ? [] : ["markdown"]);
    expect(await own.hasSay(path, "colleague")).toBe(true);
  });

  test("keep a tag that somebody adds while Purser removes another", async () => {
    const { path } = seedPull(azure);
    const item = azure.addWorkItem(path, { title: "Tagged", fields: { "System.Tags": "old" } });
    const meanwhile = (_request, proceed) =>
      Object.assign(item, { rev: 9, fields: { ...item.fields, "System.Tags": "new; old" } }) && proceed();
    azure.intercept(/^PATCH/, meanwhile, { times: 1 });
    await failureOf(forge.removeLabels({ path, number: item.id, kind: "issue" }, ["old"]));
    expect(item.fields["System.Tags"]).toBe("new; old");
  });

  test("need a scope that the gate does without, and the error names it", async () => {
    const { path, change, pull } = seedPull(azure);
    pull.description = "Fixes #1";
    const narrow = forgeAt("azure-devops", azure.host, azure.addToken("developer", { areas: ["git", "policy"] }));
    expect((await verdictOn(narrow, change)).outcome).toEqual(["ready"]);
    expect(await failureOf(narrow.openIssues(path))).toMatchObject({
      persistence: "permanent",
      message: expect.stringContaining('"Work Items"'),
    });
  });
});

test("a display name gives nobody another's say", async () => {
  const { path } = seedPull(azure);
  azure.account("lead").name = "stranger@example.test";
  onTestFinished(() => void Object.assign(azure.account("lead"), { name: "lead" }));
  expect(await forge.hasSay(path, "stranger@example.test")).toBe(false);
});

describe("pipelines", () => {
  const STEPS = [
    { name: "Install", result: "succeeded", log: "Installed." },
    { name: "Test", result: "failed", log: "expected 1 to be 2" },
  ];
  const failing = async (change) => (await verdictOn(forge, change)).checks.find(({ state }) => state === "failed");

  test.each([
    ["a policy's build", ({ policy, finish }) => [policy("build", { buildDefinitionId: 1 }), finish("failed", STEPS)]],
    ["a branch's build", ({ path }) => azure.addBuild(path, "topic", { result: "failed", steps: STEPS })],
  ])("give the log of what failed in %s, and run it again", async (_what, fail) => {
    const seed = seedPull(azure);
    fail(seed);
    const place = [seed.path, seed.pull.headSha, await failing(seed.change)];
    expect(await forge.checkLog(...place)).toBe("Test\nexpected 1 to be 2");
    expect(await forge.rerunCheck(...place)).toBe(true);
    expect((await verdictOn(forge, seed.change)).checks).toMatchObject([{ state: "pending" }]);
  });

  test("of another repository are not reached through a status that links to them", async () => {
    const [seed, other] = [seedPull(azure), seedPull(azure)];
    seed.status("scan", "failed", {
      targetUrl: azure.addBuild(other.path, "main", { result: "failed", steps: STEPS }).url,
    });
    const place = [seed.path, seed.pull.headSha, await failing(seed.change)];
    const writes = watchWrites();
    expect([await forge.checkLog(...place), await forge.rerunCheck(...place), writes()]).toEqual([
      undefined,
      false,
      [],
    ]);
  });
});

test("a change whose list of files is cut short has no patch, rather than part of one", async () => {
  const { change, pull } = seedPull(azure);
  const cut = async (_request, proceed) =>
    new Reply(200, JSON.stringify({ ...JSON.parse((await proceed()).body), allChangesIncluded: undefined }));
  azure.intercept("diffs/commits", cut, { times: 1 });
  expect(await forge.patch(change, "main", pull.headSha)).toBeUndefined();
});

test("the patch of a change is the one that git gives, but for its object ids", async () => {
  const lines = Array.from({ length: 30 }, (_, index) => `line ${index}\n`).join("");
  const { path, change } = seedPull(azure);
  azure.commit(path, {
    files: { "src/a.txt": lines, "old.txt": `moved\n${lines}`.toUpperCase(), "gone.txt": "x\ny\n" },
  });
  const files = {
    ...{ "src/a.txt": lines.replace("line 3\n", "three\n").trimEnd(), "old.txt": null, "gone.txt": null },
    ...{ "new.txt": `moved\n${lines}`.toUpperCase(), "image.png": "\0\x01" },
  };
  const head = azure.commit(path, { branch: "many", from: "main", files });
  azure.commit(path, { files: { "since.txt": "on main\n" } });
  const sections = (patch) =>
    patch
      .trimEnd()
      .split(/\n(?=diff --git)/)
      .sort();
  const expected = azure
    .git(path, "diff", "--find-renames", `main...${head}`)
    .replace(/^(similarity )?index .*\n/gm, "")
    .replace(/^(@@.*@@).*/gm, "$1");
  expect(sections(await forge.patch(change, "main", head))).toEqual(sections(expected));
});
