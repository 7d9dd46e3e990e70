import { expect, test } from "vitest";
import { storyOf } from "../../src/server/changes/story.ts";
import { onEachDatabase } from "./databases.ts";

const BRANCH = { owner: "one", connection: "forge.test", path: "acme/shop", branch: "topic" };

const seen = (number, { commit = "a", state = "open", title = "Count by index", judged = null } = {}) => ({
  ...{ key: `forge.test/acme/shop#${number}`, connection: "forge.test", judged },
  change: {
    url: `https://forge.test/acme/shop/pulls/${number}`,
    base: { branch: "main" },
    path: "acme/shop",
    number,
    title,
    state,
    head: { path: "acme/shop", branch: "topic", commit },
  },
});

const push = (session, commit, more = {}) => ({
  ...{ ...BRANCH, commit, session, session_id: session, family: session, time: 100 },
  ...more,
});

onEachDatabase((fresh) => {
  const open = async () => (await (await fresh()).open()).changes;
  const makers = async (changes, number, owner = "one") =>
    (await changes.pushes({ owner, change: number && seen(number).key }, 10)).map(({ session }) => session);

  test("a branch's pushes go to the change that it heads, and never to an earlier or later one of that name", async () => {
    const changes = await open();
    await changes.pushed(push("abandoned", "0"), true);
    await changes.pushed(push("first", "a"), true);
    await changes.pushed(push("colleague's", "a", { owner: "two" }), false);
    await changes.pushed(push("elsewhere", "a", { branch: "other" }), true);
    await changes.saw("one", seen(1), 1);
    await changes.pushed(push("second", "b"), false);
    await changes.pushed(push("too-late", "c"), false);
    await changes.saw("one", seen(1, { commit: "b", state: "merged" }), 2);
    expect(await makers(changes, 1)).toEqual(["second", "first"]);
    expect(await makers(changes, null)).toEqual(["too-late", "elsewhere"]);

    await changes.saw("one", seen(2, { commit: "c" }), 3);
    expect([await makers(changes, 1), await makers(changes, 2)]).toEqual([["second", "first"], ["too-late"]]);
    expect([await makers(changes, 1, "two"), await changes.find("two", seen(1).key)]).toEqual([[], undefined]);
  });

  test("a verdict is kept only for the head and state that it was given on", async () => {
    const changes = await open();
    const judged = { verdict: "ready", reasons: 0, at: 1 };
    await changes.saw("one", seen(1, { judged }), 1);
    await changes.saw("one", seen(1, { title: "Renamed" }), 2);
    expect(await changes.find("one", seen(1).key)).toMatchObject({ judged, activeAt: 1, seenAt: 2 });
    await changes.saw("one", seen(1, { commit: "b" }), 3);
    expect(await changes.find("one", seen(1).key)).toMatchObject({ judged: null, activeAt: 3 });
  });

  test("the list is paged by activity, and filtered by state and words", async () => {
    const changes = await open();
    await changes.saw("one", seen(1, { state: "merged" }), 5);
    await changes.saw("one", seen(2, { title: "Round 100% of\0 Prices" }), 9);
    await changes.saw("one", seen(3), 5);
    await changes.saw("two", seen(4), 7);
    const numbers = ({ items }) => items.map(({ change }) => change.number);
    const first = await changes.page("one", { limit: 2 });
    expect([numbers(first), numbers(await changes.page("one", { limit: 2, cursor: first.next }))]).toEqual([
      [2, 3],
      [1],
    ]);
    expect(numbers(await changes.page("one", { limit: 9, state: "open" }))).toEqual([2, 3]);
    expect(numbers(await changes.page("one", { limit: 9, search: "prices 100%" }))).toEqual([2]);
  });

  test("a run stands for the sessions that it pushed from, and a removed session keeps its name", async () => {
    const store = await (await fresh()).open();
    const run = { id: "r", owner: "one", workflow: "do", version: 1, title: "Fix it", input: "", cwd: "/", node: "n" };
    await store.runs.add({ ...run, once: 0 });
    for (const session of ["push-1", "push-2"]) await store.runs.adopt("r", session);
    for (const [session, commit] of [
      ["mine", "a"],
      ["push-1", "b"],
      ["push-2", "c"],
    ])
      await store.changes.pushed(push(session, commit), commit === "a");
    await store.changes.saw("one", seen(1, { commit: "c" }), 1);
    expect(await storyOf(store, "one", await store.changes.find("one", seen(1).key))).toMatchObject({
      makers: [
        { kind: "run", id: "r", title: "Fix it", pushed: [{ commit: "c" }, { commit: "b" }] },
        { kind: "session", name: "mine", state: "removed", pushed: [{ commit: "a" }] },
      ],
      review: null,
    });
  });
});
