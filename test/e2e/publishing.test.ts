import { beforeAll, describe, expect, test, vi } from "vitest";
import { cart, FAULT, FIX, finding, reproduction } from "../review/findings.ts";
import { publishingOnGitHub, startPublishingGitea } from "../review/publishing.ts";
import { openSession } from "../support/open-session.ts";
import { peer } from "../support/peers.ts";
import { outputOf } from "../support/processes.ts";

const planted = finding({ suggestion: FIX, reproduction: reproduction() });
const removed = finding({ side: "old", kind: "spec", title: "Counting is gone", explanation: "Callers need a count." });
const outside = finding({ startLine: 30, endLine: 30, title: "Rate 30 is stale", explanation: "It was withdrawn." });

function onAnyForge(open) {
  test("a finding is posted once, follows its code, and its fix closes it and lets an unattended merge through", async () => {
    const { review, push, posted, gate, known, writes, setPolicy, user, configure, stateOf } = await open();
    await setPolicy("require_review = true");
    expect(await gate()).toBe("blocked purser-review-missing");
    const first = await review([planted]);
    const [{ id }] = first.report.findings;
    expect(await posted()).toMatchObject({
      counts: [1, 1, 1],
      threads: [{ file: "cart.js", line: 12, comments: [{ text: expect.stringContaining("$ node total.test.js") }] }],
      comments: [{ url: first.url, text: expect.stringContaining("Not approved: 1 finding to fix") }],
    });
    expect(await gate()).toBe("blocked purser-review-objects unresolved-thread");

    const before = writes().length;
    const reworded = finding({ title: "Off by one in total", explanation: "The bound should be strict." });
    expect(await review([reworded])).toMatchObject({ outcome: "unchanged" });
    expect(writes()).toHaveLength(before);

    await push({ "basket.js": cart(FAULT, ["// A basket.", ""]) });
    const moved = await review([{ ...planted, path: "basket.js", startLine: 14, endLine: 14 }]);
    expect([moved.report.findings, (await posted()).counts]).toMatchObject([[{ id }], [1, 1, 1]]);
    expect((await known()).open).toMatchObject([{ id, path: "basket.js", reproduction: planted.reproduction }]);

    await push({ "basket.js": cart(FIX) });
    expect(await review([], { fixed: [id] })).toMatchObject({
      problems: [],
      report: { approves: true, fixed: [{ id }] },
    });
    expect([await gate(), (await posted()).counts]).toEqual(["ready", [1, 1, 1]]);
    configure('authority = "off"\nsettle_seconds = 0\n');
    await (await openSession(user)).ok("purser merge 1");
    expect(await stateOf(1)).toBe("merged");
  });

  test("field reports 33 and 36: five publishers at once post one review, with the bad anchor in its summary", async () => {
    const { start, posted } = await open();
    const passes = await Promise.all([1, 2, 3, 4, 5].map(() => start([planted, removed, outside])));
    const done = await Promise.all(passes.map((pass) => pass.record().then(() => pass.publish())));
    expect(done.map(({ outcome }) => outcome).sort()).toEqual(["published", ...Array(4).fill("unchanged")]);
    const { counts, reviews, threads } = await posted();
    expect(counts).toEqual([1, 2, 1]);
    expect(reviews[0].text).toMatch(/2 inline, and 1 below.*Rate 30 is stale.*cart\.js:30/s);
    expect(JSON.stringify(threads)).not.toContain("Rate 30");
  });

  test("a maintainer dismisses by resolving, replying or naming, and a reader cannot", async () => {
    const { review, posted, resolve, reply, as, on, known, gate } = await open();
    const { report } = await review([planted, removed, outside]);
    const threadOf = async ({ title }) =>
      (await posted()).threads.find(({ comments }) => comments[0].text.includes(title));
    const naming = `purser dismiss ${report.findings.find(({ title }) => title === outside.title).id}`;
    await reply(await threadOf(planted), "reader", "False positive.");
    await (await as("reader")).addComment(on, naming);
    await reply(await threadOf(planted), "colleague", "False positive?");
    expect((await known()).dismissed).toEqual([]);

    await reply(await threadOf(planted), "colleague", "Won't fix: carts are never empty.");
    await resolve(await threadOf(removed), "colleague");
    await (await as("colleague")).addComment(on, naming);
    const after = await review([planted, removed, outside]);
    expect(after.report).toMatchObject({ approves: true, dismissed: Array(3).fill({ dismissedBy: "colleague" }) });
    expect([(await posted()).threads.length, await gate()]).toEqual([2, "ready"]);
  });

  test("a copied status comment is not ours, and a deleted objection still outranks an old approval", async () => {
    const { review, posted, as, on, forge, gate, setPolicy } = await open();
    await setPolicy("require_review = true");
    const stranger = await as("reader");
    await stranger.addComment(on, "<!-- purser-status -->\n\n**Approved: no findings.**");
    expect(await gate()).toBe("blocked purser-review-missing");
    await review([]);
    const [lookAlike, approval] = (await posted()).comments;
    expect([await gate(), approval.author.login]).toEqual(["ready", "developer"]);

    await review([], { outcome: "incomplete", reasons: ["The reviewer ran out of time."] });
    const copy = await stranger.addComment(on, approval.text);
    expect(await gate()).toBe("blocked purser-review-objects");
    await forge.editComment(on, approval.id, approval.text);
    expect(await gate()).toBe("blocked purser-review-objects");

    expect(await review([])).toMatchObject({ outcome: "published", url: approval.url });
    expect([await gate(), (await posted()).comments]).toMatchObject(["ready", [lookAlike, { id: approval.id }, copy]]);
  });
}

describe("on the test GitHub", () => {
  onAnyForge(publishingOnGitHub);

  const REVIEW = /POST .*\/pulls\/1\/reviews/;
  const COMMENT = /POST .*\/issues\/1\/comments/;

  test("promise 8: a publisher that dies before or after any call to the forge leaves one of everything", async () => {
    const { start, actor, forge, store, pull, posted } = await publishingOnGitHub();
    const pass = await start([planted]);
    const unknown = [];
    for (let fatal = 1, survived = false; !survived; fatal++) {
      Object.assign(pull(1), { reviews: [], threads: [], comments: [] });
      const someone = { ...actor, owner: `owner-${fatal}` };
      const died = Promise.withResolvers();
      let moments = 0;
      const moment = (name) => ++moments === fatal && new Promise(() => died.resolve(name));
      const mortal =
        (name) =>
        async (...given) => {
          await moment(`before ${name}`);
          const answer = await forge[name](...given);
          await moment(`after ${name}`);
          return answer;
        };
      const calls = ["reviews", "threads", "comments", "addReview", "addComment"].map((name) => [name, mortal(name)]);
      await pass.record(someone.owner);
      const dying = pass.publish({}, { ...someone, forge: { ...forge, ...Object.fromEntries(calls) } });
      survived = await Promise.race([dying.then(() => true), died.promise.then(() => false)]);

      await Promise.all([store.intents.abandon("test"), store.reviews.abandon("test")]);
      await pass.publish({}, someone).catch(async ({ problem }) => {
        unknown.push(`${problem.code} ${await died.promise}`);
        await pass.publish({ again: true }, someone);
      });
      expect((await posted()).counts).toEqual([1, 1, 1]);
    }
    // Marked as sent and never seen: nothing proves that these are not still on their way.
    expect(unknown).toEqual(["outcome-unknown before addReview", "outcome-unknown before addComment"]);
  });

  test("a status comment that was deleted is made again, once", async () => {
    const { review, pull, posted } = await publishingOnGitHub();
    await review([]);
    pull(1).comments.length = 0;
    expect([await review([]), await review([])]).toMatchObject([{ outcome: "published" }, { outcome: "unchanged" }]);
    expect((await posted()).counts).toEqual([0, 0, 1]);
  });

  test("a dismissal that an agent planted long before the finding was posted counts for nothing", async () => {
    const { start, forge, on, store, actor, path, known } = await publishingOnGitHub();
    const pass = await start([planted]);
    await forge.addComment(on, `purser dismiss ${(await pass.record()).report.findings[0].id}`);
    const write = { action: "comment", target: `github.com/${path} #1`, decision: "allow", reason: "" };
    await store.audit.append([{ ...write, time: 1, owner: actor.owner, session_id: "gone", actor: "developer" }]);
    expect((await pass.publish()).report.approves).toBe(false);
    expect((await known()).dismissed).toEqual([]);
  });

  test("a dismissal from before a restore counts for nothing, since the audit may have lost who wrote it", async () => {
    const { review, forge, on, store, known } = await publishingOnGitHub();
    const dismiss = `purser dismiss ${(await review([planted])).report.findings[0].id}`;
    await forge.addComment(on, dismiss);
    const restoredAt = Date.now();
    vi.spyOn(store.dataKey, "restoredAt").mockResolvedValue(restoredAt);
    expect([(await known()).dismissed, (await known()).dismissed]).toEqual([[], []]);
    await forge.addComment(on, dismiss);
    expect((await known()).dismissed).toHaveLength(1);
  });

  test("promise 8: replies that are lost, along with the reads after them, repeat no write", async () => {
    const { github, start, posted, writes } = await publishingOnGitHub();
    const pass = await start([planted]);
    await pass.record();
    const before = writes().length;
    for (const [write, list] of [
      [REVIEW, /GET .*\/reviews/],
      [COMMENT, /GET .*\/comments/],
    ]) {
      github.intercept(write, async (_request, proceed) => {
        await proceed();
        github.fail(list, { times: 3 });
      });
    }
    for (const _cut of [REVIEW, COMMENT]) await expect(pass.publish({ again: true })).rejects.toThrow(/not known/);
    await pass.publish({ again: true });
    expect([(await posted()).counts, writes().length - before]).toEqual([[1, 1, 1], 2]);
  });

  test("promise 8: a write that left no trace is sent again only for a person", async () => {
    const { github, start, posted } = await publishingOnGitHub();
    const pass = await start([planted]);
    await pass.record();
    github.fail(REVIEW);
    for (const _attempt of [1, 2]) await expect(pass.publish()).rejects.toThrow(/not known/);
    expect((await posted()).counts).toEqual([0, 0, 0]);
    await pass.publish({ again: true });
    expect((await posted()).counts).toEqual([1, 1, 1]);
  });

  test("a head that has moved is not published, and a slow pass does not overwrite a newer one", async () => {
    const { start, push, review, posted } = await publishingOnGitHub();
    const [recorded, slow] = [await start([]), await start([])];
    await recorded.record();
    await push({ "cart.js": cart(FAULT, ["// Sums."]) });
    expect([await recorded.publish(), (await posted()).counts]).toEqual([{ outcome: "superseded" }, [0, 0, 0]]);
    await review([finding({ startLine: 13, endLine: 13 })]);
    const newer = await posted();
    expect([await slow.record(), await slow.publish()]).toMatchObject([
      { superseded: true },
      { outcome: "superseded" },
    ]);
    expect(await posted()).toEqual(newer);
  });

  test("ranges and suggestions use GitHub's forms, and positions that it refuses go to the summary", async () => {
    const { github, review, posted, pull } = await publishingOnGitHub();
    await review([
      finding({ startLine: 11, suggestion: "const sum = 0;" }),
      finding({ ...outside, startLine: 14, suggestion: "x" }),
    ]);
    expect(pull(1).threads).toMatchObject([
      { startLine: 11, line: 12, side: "RIGHT", comments: [{ body: expect.stringContaining("```suggestion\nconst") }] },
      { startLine: 14, line: 15, comments: [{ body: expect.not.stringContaining("```suggestion") }] },
    ]);
    github.fail(REVIEW, { status: 422, message: "Line could not be resolved" });
    await review([removed]);
    expect(await posted()).toMatchObject({
      counts: [2, 2, 1],
      reviews: [{}, { text: expect.stringContaining(removed.title) }],
    });
  });

  test("promise 7: what a session writes as the developer dismisses nothing", async ({ skip }) => {
    skip(!peer("gh"));
    const { review, user, configure, posted, known, resolve } = await publishingOnGitHub();
    const [{ id }] = (await review([planted])).report.findings;
    const [thread] = (await posted()).threads;
    configure('authority = "off"\n');
    const session = await openSession(user);
    await session.ok(`gh pr comment 1 --body 'purser dismiss ${id}'`);
    const mutate = (call) => session.ok(`gh api graphql -f query='mutation { ${call} { clientMutationId } }'`);
    await mutate(
      `addPullRequestReviewThreadReply(input: { pullRequestReviewThreadId: "${thread.id}", body: "dismiss" })`,
    );
    await mutate(`resolveReviewThread(input: { threadId: "${thread.id}" })`);
    expect((await review([planted])).report).toMatchObject({
      approves: false,
      notes: [expect.stringContaining("an agent")],
    });
    resolve(thread, "colleague");
    expect((await known()).dismissed).toMatchObject([{ id, dismissedBy: "colleague" }]);
  });

  test("a gate with no daemon accepts this machine's key, and elsewhere the one from review-key once the base lists it", async () => {
    const { review, user, gate, setPolicy, github } = await publishingOnGitHub();
    const elsewhere = { GH_TOKEN: github.addToken("developer"), PURSER_HOME: user.path("elsewhere") };
    await review([]);
    await setPolicy("require_review = true");
    expect(await gate({ GH_TOKEN: elsewhere.GH_TOKEN })).toBe("ready");
    expect(await gate(elsewhere)).toBe("blocked purser-review-missing");
    await setPolicy(`require_review = true\nreview_keys = ["${await outputOf(user.purser(["review-key"]))}"]`);
    expect(await gate(elsewhere)).toBe("ready");
  });

  test("with authority at all, nothing is posted until the person has approved its text", async () => {
    const { start, settings, approve, posted, store, actor } = await publishingOnGitHub();
    settings.authority = "all";
    const pass = await start([planted]);
    await pass.record();
    await expect(pass.publish()).rejects.toThrow(/takes approval/);
    expect((await posted()).counts).toEqual([0, 0, 0]);
    expect((await store.approvals.find(actor.owner, (await approve()).id)).content).toContain(planted.explanation);
    expect([await pass.publish(), await pass.publish()]).toMatchObject([
      { outcome: "published" },
      { outcome: "unchanged" },
    ]);
  });

  test("a grant that may not comment posts nothing", async () => {
    const { start, actor, posted } = await publishingOnGitHub();
    const pass = await start([planted]);
    await pass.record();
    await expect(pass.publish({}, { ...actor, grant: { ...actor.grant, mode: "read-only" } })).rejects.toThrow(
      /read-only/,
    );
    expect((await posted()).counts).toEqual([0, 0, 0]);
  });
});

describe.skipIf(!peer("gitea"))("on a real Gitea", () => {
  let open: Awaited<ReturnType<typeof startPublishingGitea>>;
  beforeAll(async () => {
    open = await startPublishingGitea();
  });
  onAnyForge(() => open());

  test("a closed thread stays closed after a push, and a reply opens it again", async () => {
    const { review, push, posted, reply, gate } = await open();
    const [{ id }] = (await review([planted])).report.findings;
    expect((await posted()).threads[0].comments[0].text).not.toContain("```suggestion");
    await push({ "cart.js": cart(FIX) });
    await review([], { fixed: [id] });
    await push({ "cart.js": cart(FIX), "more.js": "" });
    const [thread] = (await posted()).threads;
    expect([thread.comments[0].text, await gate()]).toEqual([expect.stringContaining("Fixed in"), "ready"]);
    await reply(thread, "colleague", "It still throws for me.");
    await review([]);
    expect(await gate()).toBe("blocked unresolved-thread");
  });

  test("the developer's own draft review is not published along with Purser's", async () => {
    const { review, api, posted } = await open();
    await api("POST", "/pulls/1/reviews", {
      body: "Not yet",
      comments: [{ path: "cart.js", new_position: 11, body: "Hm" }],
    });
    await expect(review([planted])).rejects.toThrow(/not submitted/);
    expect(await posted()).toMatchObject({ counts: [1, 0, 0], reviews: [{ state: "pending" }] });
  });
});
