import { afterEach, beforeAll, expect, test } from "vitest";
import { serveActor } from "../support/acting.ts";
import { serveBehindRelay } from "../support/delivering.ts";
import { doingOn } from "../support/doing.ts";
import { commitAs, fixing, VALIDATED } from "../support/fixing.ts";
import { ROUTER_KEY, ROUTERS } from "../support/models/router.ts";
import { signIn } from "../support/open-session.ts";
import { BASE_FILES, BUGGY, finish, REAL, reviewCart } from "../support/reviewing.ts";
import { onEveryForge } from "../support/worlds/index.ts";

const PATIENCE = { timeout: 150_000, interval: 500 };

onEveryForge((forge) => {
  let actor: Awaited<ReturnType<typeof serveActor>>;
  let newWorld: ReturnType<typeof doingOn>;
  beforeAll(async () => {
    [actor, newWorld] = await Promise.all([serveActor(), forge.start().then(doingOn)]);
  });
  afterEach(() => {
    actor.cues.length = 0;
    expect(actor.errors.splice(0)).toEqual([]);
  });

  /** A server whose service account is `developer`, with a hook on the project and these automations on. */
  async function serving(automations: string[][], { files = VALIDATED as object, profile = "" } = {}) {
    const world = await fixing(await newWorld({ agent: true, profile }), files);
    await world.addPerson("ana");
    await world.user.purser(["daemon", "stop"]);
    const server = await serveBehindRelay(world.user);
    const service = (...args: string[]) => server.json("service", ...args);
    const asService = { ...world.user, purser: (args, options) => world.user.purser(["service", ...args], options) };
    const [router, ...flags] = ROUTERS.litellm.login;
    await Promise.all([world.site.signIn(asService), signIn(asService, router, ROUTER_KEY, flags)]);
    const address = (await world.cloneUrl()).replace(/\/\/[^/]*@/, "//");
    await service("webhook", "add", address);
    const switchOn = ([name, ...flags]: string[]) => server.json("automations", "on", name, address, ...flags);
    for (const each of automations) await switchOn(each);
    const answers = async (number) => (await world.commentsOn(number)).filter((text) => text.includes("purser-answer"));
    const runs = async (workflow: string) => (await service("runs")).filter((run) => run.workflow === workflow);
    return {
      ...{ ...world, server, service, switchOn, answers, runs },
      answered: (number, pattern) =>
        expect.poll(async () => (await answers(number)).at(-1) ?? "", PATIENCE).toMatch(pattern),
      async statusOn(number) {
        await world.json(["gate", String(number), "--save", world.user.path("snapshot.json")]);
        return JSON.parse(world.user.read("snapshot.json")).evidence.checks.items.find(
          ({ name }) => name === "purser/gate",
        )?.state;
      },
      /** Waits until every event so far has been acted on, there being this many comments among them. */
      heard: (comments: number) =>
        expect
          .poll(async () => {
            const events = await server.json("events");
            const said = events.filter(({ type }) => type === "comment.created");
            return said.length >= comments && events.every(({ state }) => state !== "pending");
          }, PATIENCE)
          .toBe(true),
    };
  }

  test("a hook starts one review of a change, and a comment has its finding fixed", async () => {
    const world = await serving([["review"]], { files: { ...BASE_FILES, ...VALIDATED } });
    const reviewing = Promise.withResolvers();
    actor.play = (cue) => reviewing.promise.then(() => reviewCart(cue));
    const { number } = await world.propose("topic", BUGGY);
    await expect.poll(() => actor.cues.length, PATIENCE).toBe(1);

    // More triggers for the same head, with the same delivery ids and with new ones.
    for (const delivery of world.server.delivered.slice()) await world.server.send(delivery);
    for (const words of ["review", "please review this"]) await world.say(number, `@purser ${words}`);
    await expect
      .poll(async () => (await world.runs("comment-command")).map(({ state }) => state), PATIENCE)
      .toEqual(["waiting", "waiting"]);
    reviewing.resolve();
    await expect.poll(async () => (await world.runs("review")).map(({ state }) => state), PATIENCE).toEqual(["done"]);
    expect(await world.lineComments(number)).toMatchObject([{ body: expect.stringContaining(REAL.title) }]);

    actor.play = async (cue) => {
      if (!cue.tools.includes("settle")) return reviewCart(cue);
      expect(cue.prompt.match(/^## Item /gm)).toHaveLength(1);
      const commit = await commitAs(cue, "sed -i 's/at = 1/at = 0/' cart.js");
      return cue.call("settle", { item: 1, outcome: "fixed", commit, text: "It starts at 0." });
    };
    await world.say(number, "@Purser fix this");
    await world.answered(number, /1 fixed.*\*\*Changed\*\*.*push \w{10} to topic/s);
    expect(await world.read("show", "origin/topic:cart.js")).toContain("at = 0");
    expect(await world.answers(number)).toEqual([
      expect.stringContaining("Started fix"),
      expect.stringContaining("Reviewed the new head."),
    ]);
  });

  test("the gate's status follows a change, and its label merges only the head that it was put on", async () => {
    const world = await serving([["merge-when-ready"]]);
    const [first, moved] = [
      Number(await world.open("a", { state: "pending" })),
      Number(await world.open("b", { state: "pending" })),
    ];
    await world.switchOn(["gate"]);
    const shows = (number, state) => expect.poll(() => world.statusOn(number), PATIENCE).toBe(state);
    await shows(first, "pending");

    await world.addLabel("merge-when-ready");
    for (const number of [first, moved]) await world.label(number, "merge-when-ready");
    await expect.poll(() => world.runs("merge-when-ready"), PATIENCE).toHaveLength(2);
    await world.push("b");
    await world.answered(moved, /new commits since it was labelled/);
    await shows(moved, "passed");
    await world.check("b", "failure");
    await shows(moved, "failed");

    await world.check("a", "success");
    await world.answered(first, /waits for an approval: http.*purser service approve/);
    const [approval, ...others] = await world.service("approvals");
    expect([approval.summary, others]).toEqual([expect.stringContaining((await world.tip("a")).slice(0, 10)), []]);
    expect(await world.stateOf(first)).toBe("open");
    await world.service("approve", approval.id, "--yes");
    await world.answered(first, /^Merged /);
    expect([await world.stateOf(first), await world.stateOf(moved)]).toEqual(["merged", "open"]);
  });

  if (forge.real)
    test("a draft, a reader, a quotation and Purser's own words start nothing, and stop ends what has started", async () => {
      const world = await serving([["review"]]);
      await world.gitea.createUser("reader");
      await world.gitea.addCollaborator(world.path, "reader", "read");
      actor.play = () => new Promise(() => {});
      const number = Number(await world.open("a", { title: "WIP: Add a" }));
      await world.say(number, "@purser review", "reader");
      await world.say(number, "> @purser review\n\nNot yet.");
      await world.say(number, "@purser review\n\n<!-- purser:0123 -->");
      await world.heard(3);
      expect(await world.service("runs")).toEqual([]);

      await world.say(number, "@purser order me a pizza");
      await world.answered(number, /matches nothing/);
      await world.say(number, "@purser merge developer/elsewhere#1");
      await world.answered(number, /another repository/);
      await world.say(number, "@purser what is left?");
      await world.answered(number, /is not ready.*draft/s);

      await world.setDraft(number, false);
      await expect.poll(() => actor.cues.length, PATIENCE).toBe(1);
      await world.say(number, "@purser stop");
      await world.answered(number, /^Stopped: Review /);
      expect(await world.runs("review")).toMatchObject([{ state: "cancelled" }]);
    });

  if (forge.real)
    test("what a run found is not posted once its profile reaches a host", async () => {
      const world = await serving([["review"]]);
      const number = Number(await world.openIssue());
      await world.addLabel("urgent");
      await world.label(number, "urgent");
      await world.say(number, "@purser status");
      await world.answered(number, /Labels: urgent/);
      const config = world.user.read(`${world.user.purserHome}/config.toml`);
      world.configure(config.replace("[profiles.do]", '[profiles.do]\nallow = ["wiki.test"]'));
      await world.say(number, "@purser status");
      await world.answered(number, /^[^*]*whole report/);
    });

  if (forge.real)
    test("a fork's change is reviewed with none of the profile's secrets, and cannot write", async () => {
      const world = await serving([]);
      world.configure(`${world.user.read(`${world.user.purserHome}/config.toml`)}env = ["SHOP_KEY=opens-the-till"]\n`);
      await world.switchOn(["review"]);
      const said = [];
      actor.play = async (cue) => {
        said.push(await cue.call("run", { command: "echo key=$SHOP_KEY." }));
        said.push(await cue.sh("git commit -q --allow-empty -m Planted; git push origin HEAD:refs/heads/planted"));
        return finish(cue);
      };
      const reviewed = (count) =>
        expect
          .poll(async () => (await world.runs("review")).filter(({ state }) => state === "done"), PATIENCE)
          .toHaveLength(count);
      await world.open("a");
      await reviewed(1);
      const fork = await world.fork("ana");
      await world.commit("theirs", { "b.txt": "b\n" }, { from: "main", author: "ana", to: fork });
      await world.openChange({ head: "theirs", base: "main", title: "Add b", body: "", author: "ana", fork });
      await reviewed(2);
      expect([said[0], said[2]]).toEqual([expect.stringContaining("key=opens"), expect.stringContaining("key=.")]);
      expect(await world.tip("planted")).toBeUndefined();
    });

  if (forge.real)
    test("a commit that heads two changes passes for neither, whatever another account sets", async () => {
      const world = await serving([["gate"]]);
      const shows = (number, state) => expect.poll(() => world.statusOn(number), PATIENCE).toBe(state);
      const number = Number(await world.open("a"));
      await shows(number, "passed");
      await world.addFiles("lax", { "lax.txt": "lax" }, "main");
      await world.openChange({ head: "a", base: "lax", title: "Twin", body: "", author: "ana" });
      await shows(number, "pending");
      await world.check("a", "success", "purser/gate");
      await shows(number, "pending");
    });
});
