import { getCACertificates } from "node:tls";
import { beforeAll, describe, expect, test, vi } from "vitest";
import { WRITES } from "../../src/agents/tools/writes.ts";
import { verdictOn } from "../../src/broker/merge/clearance.ts";
import { OWN_STATUS } from "../../src/gate/own-status.ts";
import { forgeClient } from "../../src/identity/forge-client.ts";
import { networkSettingsFrom } from "../../src/platform/network-settings.ts";
import { Upstream } from "../../src/platform/upstream.ts";
import { createProvider } from "../../src/providers/registry.ts";
import { type Forge, ForgeFailure, type Person } from "../../src/roles/forge.ts";

/** The provider at `host`, and the client that the product uses. It trusts what this process does. */
export function providerAt(id, host, token, basePath = "") {
  const connection = { id: host, provider: id, basePath };
  const provider = createProvider({ connection });
  const upstream = new Upstream(networkSettingsFrom(process.env, "."), getCACertificates("default"));
  return { connection, provider, client: forgeClient({ connection, provider, upstream }, () => ({ token })) };
}

/** The forge at `host`. `through` may wrap its client. */
export function forgeAt(id, host, token, { basePath = "", through = (client) => client } = {}) {
  const { provider, client } = providerAt(id, host, token, basePath);
  return provider.forge(through(client));
}

export async function failureOf(promise) {
  const error = await promise.then(
    (value) => expect.fail(`It succeeded with ${JSON.stringify(value)}`),
    (thrown) => thrown,
  );
  if (!(error instanceof ForgeFailure)) throw error;
  return { ...error.problem, persistence: error.persistence };
}

/** Merges as a caller must: it asks again while the forge is busy, and follows a ticket to its end. */
export async function mergeFully(forge, change, order = {}) {
  const whole = { head: change.head.commit, method: "merge", route: "direct", ...order };
  let progress = { state: "busy" };
  const stepOrBusy = () =>
    (progress.ticket ? forge.mergeProgress(change, progress.ticket) : forge.merge(change, whole)).catch((error) =>
      error.problem?.code === "forge-busy" ? { state: "busy" } : { state: "failed", error },
    );
  await vi.waitFor(
    async () => {
      progress = await stepOrBusy();
      expect(progress.state).not.toMatch(/busy|pending/);
    },
    { timeout: 30_000, interval: 100 },
  );
  if (progress.error) throw progress.error;
  return progress;
}

/**
 * What every forge does alike. `start` gives a world in which `developer` administers what `addRepository` makes, and
 * whose other methods act behind the forge's back. test/e2e/forge-contract.test.ts has one for each provider.
 *
 * A world with a `fixture`, as in test/live, has that one repository, and gives each test a prefix for what it names
 * there. Tests that need a method which it lacks are skipped.
 */
export function forgeContract(start) {
  let world: Awaited<ReturnType<typeof start>>;
  let forge: Forge;
  let self: Person;
  let made = 0;
  let prefix = "";
  beforeAll(async () => {
    world = await start();
    forge = world.forge ?? forgeAt(world.provider, world.host, world.token);
    self = { login: world.login ?? "developer", isBot: false };
  });

  const pathOf = (name) => world.pathOf?.(name) ?? `developer/${name}`;
  const lacks = (what) => forge.capabilities.lacks?.includes(what) ?? false;
  const needs = (skip, method) => skip(!!world.fixture && !world[method], "it needs more than the fixture");
  /** The test's own branch, title or label of this name. */
  const own = (name) => `${prefix}${name}`;
  const isOwn = (name) => name.startsWith(prefix);
  const numbered = (number) => (world.fixture ? expect.any(Number) : number);
  /** Where the two are counted apart, an earlier test's issue may have the number of this one's change. */
  const numbersRecur = () => world.fixture && forge.capabilities.changeSign;

  async function repository() {
    if (world.fixture) {
      prefix = await world.fixture.freshPrefix();
      return world.fixture.path;
    }
    const path = pathOf(`project-${++made}`);
    await world.addRepository(path);
    return path;
  }

  async function propose(path, name, { base = "main", holder = path } = {}) {
    const head = { path: holder, branch: own(name) };
    await world.commit(holder, head.branch, `${name.replace(/\W/g, "-")}.txt`, own(base));
    return forge.openChange(path, { head, base: own(base), title: own(`Add ${name}`), text: "Why." });
  }

  const numbers = async (...query) =>
    (await forge.openChanges(...query)).filter(({ title }) => isOwn(title)).map(({ number }) => number);

  describe("changes", () => {
    test("can be opened as drafts", async () => {
      const path = await repository();
      await world.commit(path, own("early"), "early.txt", own("main"));
      const proposal = {
        head: { path, branch: own("early") },
        base: own("main"),
        title: own("Early"),
        text: "Why.",
        draft: true,
      };
      expect(await forge.change(await forge.openChange(path, proposal))).toMatchObject({ draft: true });
    });

    test("are read as they were opened, and what is missing is undefined", async () => {
      const path = await repository();
      const opened = await propose(path, "fix/a#1");
      expect(opened).toEqual({
        path,
        number: numbered(1),
        sign: forge.capabilities.changeSign,
        url: forge.links.change(opened),
        title: own("Add fix/a#1"),
        author: self,
        state: "open",
        draft: false,
        head: { path, branch: own("fix/a#1"), commit: await world.tip(path, own("fix/a#1")) },
        base: { branch: own("main") },
        labels: [],
      });
      expect(await forge.change(opened)).toEqual(opened);
      expect(await forge.branchTip(path, own("fix/a#1"))).toBe(opened.head.commit);
      const trunk = await forge.branchTip(path, opened.base.branch);
      expect(await forge.isAncestor(path, trunk, opened.head.commit)).toBe(true);
      expect(await forge.isAncestor(path, opened.head.commit, trunk)).toBe(false);
      expect(await forge.file(path, "README.md")).toContain("#");
      expect(await forge.file(path, "absent.toml", own("fix/a#1"))).toBeUndefined();
      expect(await forge.branchTip(path, own("fix"))).toBeUndefined();
      expect(await forge.change({ path, number: 9_999_999 })).toBeUndefined();
      expect(await forge.change({ path: pathOf("absent"), number: 1 })).toBeUndefined();
      if (!numbersRecur()) expect(await forge.issue(opened)).toBeUndefined();
      expect(await failureOf(forge.openChanges(pathOf("absent")))).toMatchObject({ persistence: "permanent" });
    });

    test("are found by head and by base, and a fork's branch of the same name is another", async ({ skip }) => {
      needs(skip, "fork");
      const path = await repository();
      const fork = await world.fork(path);
      const [mine, forked] = [await propose(path, "fix"), await propose(path, "fix", { holder: fork })];
      const child = await propose(path, "more", { base: "fix" });
      expect(forked.head.path).toBe(fork);
      expect(await numbers(path)).toEqual([mine.number, forked.number, child.number]);
      expect(await numbers(path, { head: { path, branch: own("fix") } })).toEqual([mine.number]);
      expect(await numbers(path, { head: { path: fork, branch: own("fix") } })).toEqual([forked.number]);
      expect(await numbers(path, { base: own("fix") })).toEqual([child.number]);
      await forge.retarget(child, own("main"));
      expect(await numbers(path, { base: own("fix") })).toEqual([]);

      if (lacks("former-names")) return;
      await world.rename(fork, "renamed-fork");
      expect(await numbers(path, { head: { path: fork, branch: own("fix") } })).toEqual([forked.number]);
    });

    test("are read and written under a repository's former name", async ({ skip }) => {
      skip(lacks("former-names"), "the forge declares that it lacks former-names");
      needs(skip, "rename");
      const path = await repository();
      const change = await propose(path, "fix");
      await world.rename(path, "renamed");
      expect(await forge.openChanges(path, { head: change.head })).toMatchObject([{ path, head: change.head }]);
      await forge.addComment(change, "Still here.");
      expect(await forge.comments(change)).toMatchObject([{ text: "Still here." }]);
    });

    test("show a merge that the forge will make by itself", async ({ skip }) => {
      needs(skip, "requireCheck");
      const path = await repository();
      await world.requireCheck(path);
      const change = await propose(path, "fix");
      await world.armAutoMerge(change);
      expect((await forge.change(change)).pendingMerge).toBe("auto-merge");
      expect(await forge.openChanges(path, { head: change.head })).toMatchObject([{ pendingMerge: "auto-merge" }]);
      await world.disarmAutoMerge(change);
      expect((await forge.change(change)).pendingMerge).toBeUndefined();
    });

    test("carry Purser's own status, which is no evidence and holds nothing back", async ({ skip }) => {
      skip(!forge.setStatus, "the forge cannot be given a status");
      const change = await propose(await repository(), "fix");
      for (const state of ["pending", "failed", "passed"] as const) {
        await forge.setStatus(change, { name: OWN_STATUS, state, description: `It is ${state}.` });
        const seen = async () => {
          const evidence = await forge.evidence(change);
          const checks = evidence.checks.items.map((check) => [check.name, check.state]);
          return [checks, verdictOn(evidence, true).reasons];
        };
        await expect.poll(seen).toEqual([[[OWN_STATUS, state]], []]);
      }
    });

    test("give the patch of the commit that was asked for, or none", async () => {
      const path = await repository();
      const change = await propose(path, "fix");
      expect(await forge.patch(change, own("main"), change.head.commit)).toContain("+++ b/fix.txt");
      const next = await world.commit(path, own("fix"), "later.txt");
      await world.commit(path, own("main"), "base.txt");
      await expect.poll(() => forge.patch(change, own("main"), next)).toContain("later.txt");
      expect(await forge.patch(change, own("main"), next)).not.toContain("base.txt");
      expect((await forge.patch(change, own("main"), change.head.commit)) ?? "").not.toContain("later.txt");
    });
  });

  describe("conversation", () => {
    test("comments, reviews and issues read back as they were written", async () => {
      const path = await repository();
      const change = await propose(path, "fix");
      const comment = await forge.addComment(change, 'A "quoted" ünïcode\nline');
      expect(comment).toMatchObject({ author: self, text: 'A "quoted" ünïcode\nline' });
      await forge.editComment(change, comment.id, "Edited");
      expect(await forge.comments(change)).toEqual([{ ...comment, text: "Edited" }]);

      const review = await forge.addReview(change, change.head.commit, "Remarks");
      expect(review).toMatchObject({ author: self, state: "commented", commit: change.head.commit, text: "Remarks" });
      const approvals = world.fixture ? [] : [{ state: "approved", author: { login: "colleague" } }];
      if (approvals.length > 0) await world.approve(change);
      expect(await forge.reviews(change)).toMatchObject([review, ...approvals]);

      const issue = await forge.openIssue(path, own("It wobbles"), "Badly.");
      const number = numbered(forge.capabilities.changeSign ? 1 : 2);
      expect(issue).toMatchObject({ number, title: own("It wobbles"), text: "Badly.", author: self, state: "open" });
      await forge.closeIssue(issue);
      expect(await forge.issue(issue)).toEqual({ ...issue, state: "closed" });
      await forge.reopenIssue(issue);
      expect(await forge.issue(issue)).toEqual(issue);
      if (!numbersRecur())
        expect((await forge.change(issue))?.url).toBe(issue.number === change.number ? change.url : undefined);
    });

    test("what is written on an issue never reaches a change, whatever their numbers", async () => {
      const path = await repository();
      const change = await propose(path, "fix");
      const issue = { path, number: (await forge.openIssue(path, own("It wobbles"), "Badly.")).number, kind: "issue" };
      await forge.editComment(issue, (await forge.addComment(issue, "Noted")).id, "Noted again");
      await forge.addLabels(issue, [own("wobbly")]);
      await forge.closeIssue(issue);
      expect(await forge.comments(issue)).toMatchObject([{ text: "Noted again" }]);
      expect([await forge.change(change), await forge.comments(change)]).toEqual([change, []]);
    });

    test.each(["change", "issue"])("the labels, assignees, title and text of one %s can be changed", async (kind) => {
      const path = await repository();
      const { number } = await (kind === "change"
        ? propose(path, "fix")
        : forge.openIssue(path, own("Add fix"), "Why."));
      const on = { path, number, kind };
      if (!numbersRecur())
        expect(await forge.topic({ ...on, kind: kind === "change" ? "issue" : "change" })).toBeUndefined();

      await forge.addLabels(on, [own("area/a b"), own("needs info")]);
      await forge.addLabels(on, [own("Needs Info")]);
      expect((await forge.labels(path)).filter((name) => isOwn(name) && / /.test(name)).sort()).toEqual([
        own("area/a b"),
        own("needs info"),
      ]);
      await forge.removeLabels(on, [own("AREA/a b"), "absent"]);
      const assignees = kind === "change" && lacks("change-assignees") ? [] : [self.login];
      if (assignees.length > 0) await forge.setAssignees(on, assignees);
      else expect(await failureOf(forge.setAssignees(on, [self.login]))).toMatchObject({ persistence: "permanent" });
      await forge.edit(on, { title: own("Renamed") });
      expect(await forge.topic(on)).toMatchObject({
        ...{ title: own("Renamed"), text: "Why.", state: "open" },
        ...{ labels: [own("needs info")], assignees },
      });

      await forge.edit(on, { text: "Because." });
      expect((await forge.topic(on)).assignees).toEqual(assignees);
      await forge.setAssignees(on, []);
      expect(await forge.topic(on)).toMatchObject({ title: own("Renamed"), text: "Because.", assignees: [] });
    });

    test("a draft stays one under a new title", async () => {
      const change = await propose(await repository(), "fix");
      await forge.setDraft(change, true);
      await forge.edit({ ...change, kind: "change" }, { title: own("Renamed") });
      expect(await forge.change(change)).toMatchObject({ draft: true, title: expect.stringContaining(own("Renamed")) });
    });

    test("the edit tool finds a draft's new title, however the forge marks a draft", async () => {
      const change = await propose(await repository(), "fix");
      await forge.setDraft(change, true);
      const edit = (title) => WRITES.edit({ forge, on: { ...change, kind: "change" } }, { title });
      const { write, readBack } = edit(own("Renamed"));
      expect(await readBack()).toBeUndefined();
      await write();
      expect(await readBack()).toMatchObject({ url: change.url });
      const mark = ["WIP: ", "Draft: "].find((each) => forge.capabilities.draftPrefix?.test(each)) ?? "";
      expect(await edit(mark + own("Renamed")).readBack()).toBeDefined();
    });

    test("a tool writes a change's number as the forge does", async () => {
      const { path, number } = await propose(await repository(), "fix");
      const { readBack } = WRITES.rerun_check({ forge, on: { path, number, kind: "change" } }, { name: "none" });
      expect((await failureOf(readBack())).message).toBe(
        `${forge.capabilities.changeSign ?? "#"}${number} has no check called none.`,
      );
    });

    test("a change becomes a draft and ready again, and closes with its branch kept", async () => {
      const change = await propose(await repository(), "fix");
      await forge.setDraft(change, true);
      expect((await forge.change(change)).draft).toBe(true);
      await forge.setDraft(change, false);
      await forge.closeChange(change);
      expect(await forge.change(change)).toMatchObject({ draft: false, title: own("Add fix"), state: "closed" });
      expect(await forge.branchTip(change.path, own("fix"))).toBe(change.head.commit);
    });

    test("open issues are listed whole and oldest first, without changes or closed ones", async () => {
      const path = await repository();
      await propose(path, "fix");
      const count = world.pageSize + 2;
      const opened = [];
      while (opened.length < count) opened.push(await forge.openIssue(path, own(`Issue ${opened.length}`), "Text."));
      await forge.closeIssue(opened[0]);
      expect((await forge.openIssues(path)).filter(({ title }) => isOwn(title))).toEqual(opened.slice(1));
    });

    test("a review's comments start threads on their lines, which Purser has a way to close", async () => {
      const change = await propose(await repository(), "fix");
      const inline = { path: "fix.txt", side: "new", startLine: 1, endLine: 1, text: "Why one?" };
      await forge.addReview(change, change.head.commit, "Remarks", [inline]);
      const [thread, ...others] = await forge.threads(change);
      expect([thread, others]).toMatchObject([
        {
          file: "fix.txt",
          line: 1,
          resolved: false,
          resolvedBy: undefined,
          comments: [{ author: self, text: "Why one?" }],
        },
        [],
      ]);
      await (forge.resolveThread?.(thread.id) ?? forge.editComment(change, thread.comments[0].id, "Closed"));
      const resolvedBy = lacks("thread-resolvers") ? undefined : self;
      const closed = forge.resolveThread ? { resolved: true, resolvedBy } : { comments: [{ text: "Closed" }] };
      expect(await forge.threads(change)).toMatchObject([closed]);
    });

    test("only those who may write have a say", async ({ skip }) => {
      needs(skip, "addReader");
      const path = await repository();
      await world.approve(await propose(path, "fix"));
      await world.addReader(path, "reader");
      const logins = ["developer", "Colleague", "reader", "nobody"];
      expect(await Promise.all(logins.map((login) => forge.hasSay(path, login)))).toEqual([true, true, false, false]);
    });

    test("lists are whole, past the end of a page", { timeout: 120_000 }, async () => {
      const change = await propose(await repository(), "fix");
      const texts = Array.from({ length: world.pageSize + 1 }, (_, index) => `Remark ${index}`);
      for (const text of texts)
        await Promise.all([forge.addComment(change, text), forge.addReview(change, change.head.commit, text)]);
      expect((await forge.comments(change)).map(({ text }) => text)).toEqual(texts);
      expect((await forge.reviews(change)).map(({ text }) => text)).toEqual(texts);
    });
  });

  describe("merging", () => {
    test.for([
      ["merge", 2],
      ["squash", 1],
      ["rebase", 1],
    ])("by %s lands the head once, and leaves its branch", async ([method, parents], { skip }) => {
      skip(world.fixture?.mergesBy(method) === false, "the fixture is not set to merge so");
      const path = await repository();
      await world.allowMethod?.(path, method);
      const change = await propose(path, "fix");
      const words = method !== "rebase" && { title: "A title", message: "A message." };
      expect(await mergeFully(forge, change, { method, ...words })).toEqual({ state: "merged" });
      const tip = await world.tip(path, own("main"));
      expect(await forge.change(change)).toMatchObject({ state: "merged", mergeCommit: tip, head: change.head });
      const landed = await world.readCommit(path, tip);
      expect(landed.parents).toHaveLength(parents);
      if (words) expect(landed.message).toMatch(/^A title\n\nA message\./);

      expect(await failureOf(mergeFully(forge, change))).toMatchObject({
        code: "already-merged",
        persistence: "permanent",
      });
      await forge.deleteBranch(path, own("fix"));
      expect(await forge.branchTip(path, own("fix"))).toBeUndefined();
      expect((await forge.change(change)).head).toEqual(change.head);
    });

    test("promise 5: a head that moved, or none, merges nothing", async () => {
      const path = await repository();
      const change = await propose(path, "fix");
      const before = await world.tip(path, own("main"));
      await world.commit(path, own("fix"), "later.txt");
      expect(await failureOf(mergeFully(forge, change))).toMatchObject({
        code: "head-moved",
        persistence: "permanent",
      });
      expect(await failureOf(mergeFully(forge, change, { head: "" }))).toMatchObject({ code: "merge-unpinned" });
      expect(await world.tip(path, own("main"))).toBe(before);
    });

    test("promise 5: an administrator gets no bypass, and nothing is left armed", async ({ skip }) => {
      needs(skip, "requireCheck");
      const path = await repository();
      await world.requireCheck(path);
      const change = await propose(path, "fix");
      expect(await failureOf(mergeFully(forge, change))).toMatchObject({
        code: "forge-refused",
        persistence: "permanent",
        message: expect.stringMatching(/status check|blocked/i),
      });
      expect(await forge.change(change)).toMatchObject({ state: "open", pendingMerge: undefined });
    });

    test("a queue takes the pinned head, and may drop it or merge it", async ({ skip }) => {
      skip(!forge.capabilities.mergeQueues, "the forge declares no mergeQueues");
      needs(skip, "requireQueue");
      const path = await repository();
      const queue = await world.requireQueue(path);
      const change = await propose(path, "fix");
      const stale = { route: "queue", head: await world.tip(path, own("main")) };
      expect(await failureOf(mergeFully(forge, change, stale))).toMatchObject({ code: "head-moved" });
      expect(await failureOf(mergeFully(forge, change, { route: "queue", title: "Lost" }))).toMatchObject({
        code: "merge-route",
      });
      expect(await failureOf(mergeFully(forge, change))).toMatchObject({ persistence: "permanent" });

      expect(await mergeFully(forge, change, { route: "queue" })).toEqual({ state: "queued" });
      expect(await forge.openChanges(path)).toMatchObject([{ state: "open", pendingMerge: "queued" }]);
      queue.fail();
      expect(await forge.change(change)).toMatchObject({ state: "open", pendingMerge: undefined });
      await mergeFully(forge, change, { route: "queue" });
      queue.advance();
      expect(await forge.change(change)).toMatchObject({ state: "merged", pendingMerge: undefined });
    });

    test("a native stack refuses retargeting, and merges up to the pinned change", async ({ skip }) => {
      skip(!forge.capabilities.nativeStacks, "the forge declares no nativeStacks");
      needs(skip, "stack");
      const path = await repository();
      const stack = [
        await propose(path, "one"),
        await propose(path, "two", { base: "one" }),
        await propose(path, "three", { base: "two" }),
      ];
      await world.stack(path, stack);
      const [bottom, middle, top] = stack;
      expect(await failureOf(forge.retarget(middle, own("main")))).toMatchObject({
        persistence: "permanent",
        message: expect.stringContaining("stack"),
      });
      const stale = { route: "stack", head: bottom.head.commit };
      expect(await failureOf(mergeFully(forge, middle, stale))).toMatchObject({ code: "head-moved" });
      expect(await numbers(path)).toHaveLength(3);
      expect(await mergeFully(forge, middle, { route: "stack" })).toEqual({ state: "merged" });
      expect(await forge.openChanges(path)).toMatchObject([{ number: top.number, base: { branch: own("main") } }]);
    });
  });
}
