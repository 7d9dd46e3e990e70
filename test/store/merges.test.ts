import { generateKeyPairSync } from "node:crypto";
import { expect, onTestFinished, test, vi } from "vitest";
import { Approvals } from "../../src/broker/approvals.ts";
import { Intents } from "../../src/broker/intents.ts";
import { MergeDriver } from "../../src/broker/merge/driver.ts";
import { clearIndirectMerge, withLabelMerges } from "../../src/broker/merge/indirect.ts";
import { MergeRequests } from "../../src/broker/merge/requests.ts";
import { reviewKeyOf } from "../../src/gate/review-verdict.ts";
import { Failure } from "../../src/platform/failure.ts";
import { check, purserReview, readyChange } from "../gate/evidence.ts";
import { FORGE, grantOf, inRepository } from "../policy/builders.ts";
import { onEachDatabase } from "./databases.ts";

const OWNER = "developer";
const change = { path: "acme/widgets", number: 7 };
const HELD = { connection: FORGE, path: change.path, access: "write" };
const RUNNING = { checks: [check("build", "pending")] };

const { privateKey: key } = generateKeyPairSync("ed25519");
/** What an unattended merge needs. */
const REVIEWED = { policy: `review_keys = ["${reviewKeyOf(key)}"]`, comments: [purserReview({ key })] };

/** The real broker and store, around a forge that holds one change. */
async function brokerOn(database, facts = {}) {
  const store = await database.open();
  const world = { facts, authority: "sensitive", ended: false, sent: 0, bugs: [] };
  const become = (state) => {
    world.facts = { ...world.facts, change: state };
  };
  const forge = {
    capabilities: {},
    evidence: async () => readyChange(world.facts),
    change: async () => readyChange(world.facts).change,
    pulse: async () => JSON.stringify(world.facts),
    patch: async () => "+a widget",
    openChanges: async () => [],
    accept: async () => become({ state: "merged" }),
    async merge() {
      world.sent++;
      await forge.accept();
      return { state: "merged" };
    },
  };
  const actor = (family?, grant = {}) => ({
    ...{ owner: OWNER, connection: FORGE, forge, grant: grantOf({ repositories: [HELD], ...grant }) },
    session: family && { id: family, name: family, family },
    hasEnded: async () => world.ended,
    audit: async () => {},
  });
  const approvals = new Approvals(store);
  const parts = { merges: store.merges, approvals, authority: async () => world.authority, settleMs: () => 0 };
  const newDriver = (revive?, { node = "laptop", servers = undefined } = {}) => {
    const intents = new Intents(store.intents, node, async () => {});
    const bug = (error) => world.bugs.push(error);
    const made = new MergeDriver({
      ...parts,
      ...{ node, servers },
      intents,
      park: () => "",
      revive,
      bug,
    });
    onTestFinished(() => made.close().then(() => expect(world.bugs).toEqual([])));
    return made;
  };
  const driver = newDriver();
  const requests = new MergeRequests({ ...parts, driver });
  const request = (who, ask = {}) => requests.request(who, { change, ...ask }, { confirmed: true });
  return {
    ...{ world, become, forge, actor, parts, driver, newDriver, request },
    ending: ({ id }) => driver.follow({ owner: OWNER }, id, () => true),
    async approved(who, ask = {}) {
      await approvals.approve(OWNER, (await request(who, ask)).approval.id, "terminal");
      return request(who, ask);
    },
  };
}

const failing = (code) => ({ problem: { code } });

test("a merge outside the grant is audited as its forge writes the change", async () => {
  const audit = vi.fn();
  const actor = {
    connection: FORGE,
    grant: grantOf({ repositories: [] }),
    forge: { capabilities: { changeSign: "!" } },
    audit,
  };
  await expect(new MergeRequests({}).request(actor, { change })).rejects.toThrow(Failure);
  expect(audit.mock.calls).toMatchObject([[{ subject: "!7" }, "refuse", expect.any(String)]]);
});

onEachDatabase((fresh) => {
  test("a merge that is called off through another server is not sent, though nothing tells its own", async () => {
    const { world, actor, parts, request, newDriver, ending } = await brokerOn(await fresh(), RUNNING);
    const started = await request(actor(), { whenReady: true });
    const other = newDriver(undefined, { node: "other", servers: async () => ["laptop", "other"] });
    const cancelled = other.cancel(actor(), started.id);
    await expect.poll(async () => (await parts.merges.active({}))[0]?.called_off_at).not.toBeNull();
    world.facts = {};
    expect(await cancelled).toMatchObject({ outcome: "blocked", ...failing("cancelled") });
    expect([(await ending(started)).outcome, world.sent]).toEqual(["blocked", 0]);
  });

  test("promise 8: a server that was given up for dead neither sends nor reports the merge that another took over", async () => {
    const { world, forge, actor, driver, request, newDriver } = await brokerOn(await fresh(), RUNNING);
    const { id } = await request(actor(), { whenReady: true });
    let alive = ["laptop", "one", "two"];
    const asleep = Promise.withResolvers();
    const revive = async () => ({ ...actor(), forge: { ...forge, evidence: () => asleep.promise } });
    const heirs = ["one", "two"].map((node) => newDriver(revive, { node, servers: async () => alive }));
    const busy = async () => (await Promise.all(heirs.map((heir) => heir.resume().then(() => heir.busy)))).sort();
    expect(await busy()).toEqual([0, 0]);
    alive = ["one", "two"];
    expect(await busy()).toEqual([0, 1]);

    world.facts = {};
    await expect.poll(() => driver.busy, { timeout: 20_000 }).toBe(0);
    expect([world.sent, (await driver.latest(actor(), change)).active]).toEqual([0, true]);
    asleep.resolve(readyChange());
    expect([(await heirs[0].follow(actor(), id, () => true)).outcome, world.sent]).toEqual(["merged", 1]);
  });

  test("a session can neither join, follow, call off nor finish another family's merge", async () => {
    const { world, actor, driver, request, approved, ending } = await brokerOn(await fresh(), RUNNING);
    const [own, other] = [actor("own"), actor("other")];
    const started = await approved(own, { whenReady: true });
    expect(await request(own, { whenReady: true })).toMatchObject({ id: started.id });
    await expect(request(other, { whenReady: true })).rejects.toMatchObject(failing("merge-under-way"));
    await expect(driver.follow(other, started.id, () => false)).rejects.toMatchObject(failing("no-such-merge"));
    await expect(driver.cancel(other, started.id)).rejects.toMatchObject(failing("no-such-merge"));

    world.facts = {};
    expect(await ending(started)).toMatchObject({ outcome: "merged" });
    expect(await request(other)).toMatchObject({ outcome: "blocked", verdict: { reasons: [{ code: "not-open" }] } });
    expect(await request(own)).toMatchObject({ outcome: "merged" });
    expect(await request(own, { head: "bbbbbbb" })).toMatchObject({ outcome: "blocked" });
  });

  test("a merge under way is no answer to a request for another head, method or extra", async () => {
    const { actor, request } = await brokerOn(await fresh(), RUNNING);
    await request(actor(), { whenReady: true });
    for (const ask of [{ head: "bbbbbbb" }, { method: "squash" }, { deleteBranch: true }, { thank: "Thanks." }])
      await expect(request(actor(), ask)).rejects.toMatchObject(failing("merge-under-way"));
  });

  test("a merge whose approval would lapse while it settles says so at once", async () => {
    const { actor, request, ending } = await brokerOn(await fresh());
    expect(await ending(await request(actor(), { settleMs: 60 * 60_000 }))).toMatchObject(failing("approval-lapsed"));
  });

  test("a command that is overtaken by its twin reports the twin's merge", async () => {
    const { world, forge, actor, request, ending } = await brokerOn(await fresh());
    const [reading, read] = [Promise.withResolvers(), Promise.withResolvers()];
    const evidence = () => {
      reading.resolve();
      return read.promise;
    };
    const slow = request({ ...actor(), forge: { ...forge, evidence } });
    await reading.promise;
    await ending(await request(actor()));
    read.resolve(readyChange());
    expect([(await slow).outcome, world.sent]).toEqual(["merged", 1]);
  });

  test("promise 8: calling off a merge whose write is on its way does not say that nothing was written", async () => {
    const { forge, become, actor, driver, request } = await brokerOn(await fresh());
    const [writing, answered] = [Promise.withResolvers(), Promise.withResolvers()];
    forge.accept = () => {
      writing.resolve();
      return answered.promise.then(() => become({ pendingMerge: "queued" }));
    };
    const { id } = await request(actor());
    await writing.promise;
    const cancelled = driver.cancel(actor(), id);
    await driver.underWay(OWNER);
    answered.resolve();
    expect(await cancelled).toMatchObject({ outcome: "queued" });
    become({ state: "merged" });
    await expect
      .poll(async () => (await driver.latest(actor(), change)).report.outcome, { timeout: 5000 })
      .toBe("merged");
  });

  test("promise 8: a waiting merge that finds its owner signed out has failed, and is not in doubt", async () => {
    const { actor, driver, newDriver, request, ending } = await brokerOn(await fresh(), RUNNING);
    const started = await request(actor(), { whenReady: true });
    await driver.close();
    const problem = { code: "sign-in-needed", message: "Nobody is signed in.", fix: "Sign in." };
    await newDriver(() => Promise.reject(new Failure(problem))).resume();
    expect(await ending(started)).toMatchObject({ outcome: "failed", problem });
  });

  test("promise 8: a waiting merge outlasts a restart at which the forge cannot yet be reached", async () => {
    const { world, actor, driver, newDriver, request } = await brokerOn(await fresh(), RUNNING);
    const { id } = await request(actor(), { whenReady: true });
    await driver.close();
    world.facts = {};
    const outage = [new Failure({ code: "unreachable", message: "No route.", fix: "Try again." })];
    const restarted = newDriver(async () => (outage.length > 0 ? Promise.reject(outage.pop()) : actor()));
    await restarted.resume();
    expect(await restarted.follow({ owner: OWNER }, id, () => true)).toMatchObject({ outcome: "merged" });
    expect([outage, world.sent]).toEqual([[], 1]);
  });

  test("promise 8: an unattended write whose outcome is unknown is sent again only for a person", async () => {
    const { world, forge, actor, request, ending } = await brokerOn(await fresh(), REVIEWED);
    world.authority = "off";
    forge.accept = () => Promise.reject(new Error("reset"));
    expect(await ending(await request(actor("own")))).toMatchObject({ outcome: "unknown" });
    expect([(await request(actor("own"))).outcome, world.sent]).toEqual(["needs-approval", 1]);
  });

  test("leave to merge unasked is not leave to delete a branch, or to publish words", async () => {
    const { actor, request, ending } = await brokerOn(await fresh(), REVIEWED);
    const repositories = [HELD, { ...HELD, path: "acme/private" }];
    const session = actor("own", { mode: "autonomous", permitted: ["merge"], repositories });
    for (const ask of [{ deleteBranch: true }, { message: "A secret." }, { thank: "A secret." }])
      expect(await request(session, ask)).toMatchObject({ outcome: "needs-approval" });
    expect(await ending(await request(session))).toMatchObject({ outcome: "merged" });
  });

  test("promise 5: a session's own yes approves nothing", async () => {
    const { world, actor, request } = await brokerOn(await fresh());
    expect([(await request(actor("own"))).outcome, world.sent]).toEqual(["needs-approval", 0]);
  });

  test("promise 5: raising authority stops an unattended merge that is waiting", async () => {
    const { world, actor, request, ending } = await brokerOn(await fresh(), { ...REVIEWED, ...RUNNING });
    world.authority = "off";
    const started = await request(actor("own"), { whenReady: true });
    Object.assign(world, { authority: "sensitive", facts: REVIEWED });
    expect([await ending(started), world.sent]).toMatchObject([failing("authority-raised"), 0]);
  });

  test("promise 5: a label or a bot's command clears one change, shown with its diff, for a living session", async () => {
    const { world, actor, parts } = await brokerOn(await fresh());
    const session = actor("own");
    const merge = inRepository("merge", change.path, { subject: "#7" });
    const question = { summary: "label #7", effects: [{ action: "merge", repository: change.path, target: "#7" }] };
    const clearing = async (...actions) =>
      clearIndirectMerge(parts, session, { actions: await withLabelMerges(session, actions), question });

    const elsewhere = inRepository("label", "acme/other", { subject: "#7", labels: ["automerge"] });
    const unnumbered = inRepository("open-change", change.path, { labels: ["automerge"] });
    for (const rider of [elsewhere, unnumbered])
      expect(await clearing(merge, rider)).toMatchObject({ refusal: { code: "would-merge" } });

    const { pending } = await clearing(merge);
    expect(pending.detail).toBe("+a widget");
    await parts.approvals.approve(OWNER, pending.id, "terminal");
    world.ended = true;
    expect(await clearing(merge)).toMatchObject({ refusal: { code: "session-ended" } });
  });
});
