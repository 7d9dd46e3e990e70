import { join } from "node:path";
import { json as readJson } from "node:stream/consumers";
import { afterEach, beforeAll, describe, expect, test, vi } from "vitest";
import { employActor, serveActor } from "../support/acting.ts";
import { slackWorld } from "../support/chatting.ts";
import { signedDelivery } from "../support/delivering.ts";
import { developer } from "../support/developer.ts";
import { commitAs, inTurns } from "../support/fixing.ts";
import { serve } from "../support/front.ts";
import { mergingOn } from "../support/merging.ts";
import { ROUTER_KEY, ROUTERS } from "../support/models/router.ts";
import { CHECKOUT } from "../support/namespace/layout.ts";
import { peer } from "../support/peers.ts";
import { outputOf } from "../support/processes.ts";
import { finish } from "../support/reviewing.ts";
import { startServer } from "../support/serving.ts";
import { startGiteaSite } from "../support/worlds/gitea.ts";
import { startGitHubSite } from "../support/worlds/github.ts";

const PATIENCE = { timeout: 90_000, interval: 200 };

describe.skipIf(!peer("gitea"))("on a team's server, with Gitea's own webhooks", () => {
  let site: Awaited<ReturnType<typeof startGiteaSite>>;
  let actor: Awaited<ReturnType<typeof serveActor>>;
  let server: Awaited<ReturnType<typeof startServer>>;
  let [admin, ana, bo] = [];
  let decision = { choice: null, reason: "" };

  const cli = (...words: string[]) => outputOf(admin.purser(words));
  const json = async (...words: string[]) => JSON.parse(await cli(...words, "--json"));
  const example = (name: string) => join(CHECKOUT, `examples/${name}.yaml`);
  const urlOf = ({ path }) => `https://gitea.test/${path}`;
  const serviceRuns = async () => (await admin.call("get", "/runs", undefined, { "purser-as": "service" })).body.items;

  /** The newest run of that title, once it matches. */
  const runOf = (title: string, wanted: object) =>
    vi.waitFor(async () => {
      const run = (await serviceRuns()).find((each) => each.title.startsWith(title));
      expect(run, JSON.stringify(run)).toMatchObject(wanted);
      return run;
    }, PATIENCE);

  async function save(source: string) {
    admin.write("a.yaml", source);
    return json("automations", "save", "a.yaml");
  }

  async function newProject(name: string) {
    const project = await site.addProject(name);
    for (const login of ["robot", "ana"]) await project.addPerson(login);
    await cli("webhook", "add", urlOf(project));
    return project;
  }

  beforeAll(async () => {
    [site, actor] = await Promise.all([startGiteaSite(), serveActor()]);
    const play = actor.router.script;
    actor.router.script = (call) =>
      JSON.stringify(call.body).includes("one of the choices") ? { text: [JSON.stringify(decision)] } : play(call);

    const first = await site.addProject("first");
    for (const login of ["robot", "ana", "bo"]) await first.addPerson(login);
    const account = (login) => ({ login, token: new URL(first.cloneUrl(login)).password });
    const operator = developer({ name: "operator" });
    await employActor(operator, "automation", 'env = ["TEAM_SETTING=private"]\n[profiles.tracker]\nuse = ["linear"]');
    await outputOf(operator.purser(["daemon", "stop"]));
    server = await startServer({ host: "gitea.test", provider: "gitea", admin: account("developer") }, operator);
    admin = server.admin;
    [ana, bo] = [await server.member(account("ana")), await server.member(account("bo"))];
    const signIn = (token, ...words) =>
      outputOf(admin.purser(["service", "login", ...words, "--with-token"], { input: token }));
    await signIn(account("robot").token, "gitea.test");
    await signIn(ROUTER_KEY, ...ROUTERS.litellm.login);
    await cli("service", "models", "use", "priced", "--for", "decision");
  });
  afterEach(() => {
    actor.cues.length = 0;
    expect(actor.errors.splice(0)).toEqual([]);
  });

  test("sort-issues labels as the service account, waits for the author, and can be tried on the stored event", async () => {
    const project = await newProject("sorted");
    await cli("automations", "save", example("sort-issues"));
    for (const words of [
      ["save", example("sort-issues")],
      ["on", "sort-issues", urlOf(project)],
      ["rm", "sort-issues"],
    ])
      expect((await ana.purser(["automations", ...words])).stderr).toContain("Only an admin");
    await cli("automations", "on", "sort-issues", urlOf(project));
    const switchesFor = async (member) => (await member.call("get", "/automations/sort-issues")).body.switches;
    expect([await switchesFor(ana), await switchesFor(bo)]).toMatchObject([[{}], []]);

    decision = { choice: "needs-details", reason: "It gives no steps." };
    const number = await project.file({ title: "It is broken" });
    await runOf("sort-issues", { waitingFor: expect.stringContaining("comment.created") });
    const labels = async () => (await project.issues())[0].labels;
    expect(await labels()).toEqual(["needs-details"]);
    expect(await project.api("GET", `/issues/${number}/comments`)).toMatchObject([{ user: { login: "robot" } }]);
    await project.say(number, "Me too.", "ana");
    await project.say(number, "I ran it twice.", "developer");
    await runOf("sort-issues", { result: { outcome: "done" } });
    expect(await labels()).toEqual(["bug"]);

    const { id } = (await json("events")).find(({ type }) => type === "issue.opened");
    const before = site.writes().length;
    const tried = await cli("automations", "try", "sort-issues", "--event", id);
    expect(tried).toMatch(/│ Title: It is broken\n[\s\S]*names: ‹steps.sorted.choice›[\s\S]*It would take these steps/);
    expect((await bo.purser(["automations", "try", "sort-issues", "--event", id])).stderr).toContain(
      "There is no event",
    );
    expect(site.writes()).toHaveLength(before);
  });

  test("explain-change keeps a change's session between runs, and a fork's has no secret and cannot write", async () => {
    const project = await newProject("explained");
    await cli("automations", "save", example("explain-change"));
    await cli("automations", "on", "explain-change", urlOf(project), "--input", "team=ana");
    await project.addFiles("topic", { "a.txt": "a\n" }, "main");
    const proposal = { head: "topic", base: "main", title: "Add", body: "", author: "ana" };
    const number = await project.openChange(proposal);
    const said: string[] = [];
    const looking = async ({ sh }) => said.push(await sh('cat a.txt note; echo "$TEAM_SETTING"; echo kept > note'));
    inTurns(actor, looking, looking);
    await project.say(number, "/explain nothing", "developer");
    await project.say(number, "/explain this", "ana");
    await project.say(number, "/explain more", "ana");
    await expect.poll(() => project.commentsOn(number), PATIENCE).toHaveLength(5);
    expect(said).toEqual([expect.stringMatching(/^a\nprivate\ncat: note/), "a\nkept\nprivate\n"]);
    expect(actor.cues[0].prompt).toMatch(/<data-\w+>\/explain this<\/data-\w+>/);

    await cli("automations", "off", "explain-change");
    await save(`
name: on-fork
on: { event: change.opened }
steps:
  - { id: work, session: work, mode: maintainer }
  - prompt: Look.
  - { id: shell, run: 'printf %s "$TEAM_SETTING$TITLE"', env: { TITLE: "\${{ event.change.title }}" } }
  - { forge: comment, text: "\${{ steps.work.mode }} \${{ steps.shell.output }}" }
  - do: review
`);
    await cli("automations", "on", "on-fork", urlOf(project));
    const fork = await project.fork("ana");
    await fork.api("POST", "/contents/b.txt", { content: btoa("b\n"), new_branch: "other" }, "ana");
    said.length = 0;
    actor.play = async (cue) => {
      said.push(await cue.sh('echo "[$TEAM_SETTING]"; git push -q origin HEAD:refs/heads/pushed'));
      if (cue.prompt !== "Look.") await finish(cue);
    };
    const title = "$(echo ran) `echo ran`";
    const second = await project.openChange({ ...proposal, head: "other", title, fork });
    const { result } = await runOf("on-fork", { endedAt: expect.any(String) });
    expect(result, JSON.stringify(result)).toMatchObject({ outcome: "done" });
    expect(said.length).toBeGreaterThan(1);
    for (const each of said) expect(each).toMatch(/^\[\]\n/);
    expect(await project.branches()).toEqual(["main", "topic"]);
    expect((await project.commentsOn(second))[0]).toContain(`read-only ${title}`);
    expect(result.changed.at(-1).text).toMatch(/^post a review/);
  });

  test("closing and reopening a fork's change never brings its code and a secret into one kept session", async () => {
    const project = await newProject("reopened");
    await save(`
name: kept
on: { event: comment.created }
concurrency: queue
steps:
  - { session: guide, keep: true }
  - prompt: Look.
  - { id: shell, run: 'echo "[$TEAM_SETTING]" $(ls theirs.txt 2>/dev/null)', in: guide }
  - { forge: comment, text: "\${{ steps.shell.output }}" }
`);
    await cli("automations", "on", "kept", urlOf(project));
    const fork = await project.fork("ana");
    await fork.api("POST", "/contents/theirs.txt", { content: btoa("b\n"), new_branch: "other" }, "ana");
    const number = await project.openChange({
      head: "other",
      base: "main",
      title: "Add",
      body: "",
      author: "ana",
      fork,
    });
    const said: string[] = [];
    actor.play = async ({ sh }) => void said.push(await sh('echo "[$TEAM_SETTING]" $(ls theirs.txt 2>/dev/null)'));
    for (const [turn, state] of ["open", "closed", "open"].entries()) {
      if (turn > 0) await project.api("PATCH", `/pulls/${number}`, { state });
      await project.say(number, "Again.", "ana");
      await expect.poll(() => project.commentsOn(number), PATIENCE).toHaveLength(2 * turn + 2);
    }
    const seen = ["[] theirs.txt", "[private]", "[] theirs.txt"].map((text) => expect.stringContaining(`${text}\n`));
    expect((await project.commentsOn(number)).filter((text) => text !== "Again.")).toEqual(seen);
    expect(said).toEqual(seen);
  });

  test("a session commits under the account's name with no checkout, and a command sees its files", async () => {
    const project = await newProject("worked");
    await save(`
name: bump
on: manual
steps:
  - { id: work, session: work, mode: maintainer }
  - prompt: Add a file.
  - { run: test -f new.txt, in: work }
  - { forge: open_change, branch: "\${{ steps.work.branch }}", base: main, title: Add a file, text: As asked. }
`);
    actor.play = async (cue) => {
      await commitAs(cue, "echo new > new.txt");
      await cue.sh("git push -q origin HEAD");
    };
    expect((await bo.purser(["automations", "run", "bump", urlOf(project)])).stderr).toContain("cannot see it");
    const printed = await cli("service", "automations", "run", "bump", urlOf(project));
    expect(printed).toMatch(/^bump is done\.\n\nChanged +open change\n/);
    const [{ head }] = await project.changes();
    expect((await project.api("GET", `/git/commits/${head.commit}`)).commit.author).toMatchObject({ name: "robot" });
  });

  test("ready-changes runs as the member who starts it, and nightly-check reports a failure once", async () => {
    const project = await newProject("checked");
    for (const [head, state] of [
      ["good", "success"],
      ["bad", "failure"],
    ]) {
      await project.addFiles(head, { [`${head}.txt`]: head }, "main");
      await project.setCheck(head, state, "build");
      await project.caughtUp(await project.openChange({ head, base: "main", title: head, body: "", author: "ana" }));
    }
    for (const name of ["ready-changes", "nightly-check"]) await cli("automations", "save", example(name));
    await outputOf(ana.purser(["automations", "run", "ready-changes", urlOf(project)]));
    const labelsOf = async (number) => (await project.api("GET", `/issues/${number}/labels`)).map(({ name }) => name);
    expect([await labelsOf(1), await labelsOf(2)]).toEqual([["ready"], []]);
    expect(JSON.parse(await outputOf(ana.purser(["audit", "--json"])))).toContainEqual(
      expect.objectContaining({ action: "label", decision: "allow" }),
    );

    const nightly = (command) =>
      cli("service", "automations", "run", "nightly-check", urlOf(project), "--input", `command=${command}`);
    await nightly("echo it broke; false");
    await nightly("false");
    expect(await project.issues()).toMatchObject([{ state: "open", body: expect.stringContaining("it broke") }]);
    await nightly("test -f README.md");
    expect(await project.issues()).toMatchObject([{ state: "closed" }]);
  });

  test("cancelling a run ends the purser do that it started, and a retry carries both on", async () => {
    const project = await newProject("watched");
    await project.addFiles("topic", { "a.txt": "a" }, "main");
    await project.setCheck("topic", "pending", "build");
    await project.caughtUp(
      await project.openChange({ head: "topic", base: "main", title: "A", body: "", author: "ana" }),
    );
    await save("name: follow\non: manual\nsteps: [{ do: watch }]");
    const { id } = await json("service", "automations", "run", "follow", `${urlOf(project)}#1`, "--detach");
    await runOf("watch", { state: "waiting" });
    await cli("service", "runs", "cancel", id);
    const child = await runOf("watch", { state: "cancelled" });
    await project.setCheck("topic", "success", "build");
    expect(await json("service", "runs", "retry", id)).toMatchObject({ outcome: "done" });
    await runOf("watch", { id: child.id, state: "done" });
  });

  test("alert-to-issue waits for an admin, and only those who are named choose and approve", async () => {
    const project = await newProject("alerted");
    const { secret } = await json("webhook", "add", "alerts", "--custom");
    async function alert(id: string, data: object) {
      const { path, ...request } = signedDelivery("alerts", secret, id, JSON.stringify(data));
      expect((await fetch(server.url + path, { method: "POST", ...request })).ok).toBe(true);
    }
    const pendingFor = async (member) => (await member.call("get", "/approvals")).body;
    async function approveAs(member) {
      await expect.poll(() => pendingFor(member), PATIENCE).toHaveLength(1);
      await outputOf(member.purser(["approve", (await pendingFor(member))[0].id, "--yes"]));
    }
    await cli("automations", "save", example("alert-to-issue"));
    await cli("automations", "on", "alert-to-issue", urlOf(project));
    await alert("1", { service: "cart", level: "critical", message: "It is down." });
    await runOf("alert-to-issue", { waitingFor: expect.stringContaining("approval") });
    expect([await pendingFor(ana), await project.issues()]).toEqual([[], []]);
    await approveAs(admin);
    await runOf("alert-to-issue", { result: { outcome: "done" } });
    expect(await project.issues()).toMatchObject([{ title: "Alert: cart" }]);
    await cli("automations", "rm", "alert-to-issue");

    const linear = [];
    await serve("api.linear.app", async (request, response) => {
      if (request.method === "POST") linear.push((await readJson(request)).variables);
      response.end(JSON.stringify({ data: { commentCreate: { comment: { id: "c1" } } } }));
    });
    await outputOf(admin.purser(["service", "login", "linear", "--with-token"], { input: "lin_api_token" }));
    const slack = await slackWorld(await json("chat", "manifest", "acme.slack.com"));
    await outputOf(admin.purser(["chat", "connect", slack.host], { input: slack.secrets.join("\n") }));
    const chatter = slack.addPerson("ana");
    const channel = slack.addChannel("releases", [chatter]);
    await save(`
name: ship
profile: tracker
on: { hook: alerts }
steps:
  - { id: where, ask: Where to?, choices: [staging, live], from: [Ana] }
  - { approve: "Ship to \${{ steps.where.choice }}", from: [ana, bo], needed: 2 }
  - { id: noted, call: linear.comment, with: { issue: ENG-1, text: "\${{ event.data.note }}" } }
  - chat: \${{ steps.where.by }} chose \${{ steps.where.choice }} (\${{ steps.noted.value.id }})
`);
    const named = `${slack.host}/releases`;
    expect(await cli("automations", "on", "ship", "--channel", named)).toContain(`ship is on for ${named}.`);
    expect(await cli("automations")).toContain(`on for ${named}`);
    await alert("2", { note: "Shipped" });
    await runOf("ship", { waitingFor: expect.stringContaining("an answer") });
    const [{ id }] = (await ana.call("get", "/questions")).body;
    for (const other of [bo, admin])
      expect((await other.purser(["automations", "answer", id, "staging"])).code).toBe(1);

    const [question] = await chatter.read(channel);
    await chatter.press(question, "staging");
    const link = await vi.waitFor(async () => {
      const [{ text }] = await chatter.read(await chatter.directChannel());
      return /http\S+\/link\/\w+/.exec(text)[0];
    }, PATIENCE);
    await ana.browse(link, {});
    await chatter.press(question, "live");
    await approveAs(ana);
    expect([await pendingFor(admin), linear]).toEqual([[], []]);
    await approveAs(bo);
    await runOf("ship", { result: { outcome: "done" } });
    expect(linear).toEqual([{ issue: "ENG-1", text: "Shipped" }]);
    expect((await chatter.read(channel)).at(-1).text).toBe("ana chose live (c1)");
  });
});

test("a laptop with no public address finds events by polling, also after its daemon has restarted", async () => {
  const { user, file, commentsOnIssue } = await mergingOn(await startGitHubSite())();
  const step = "{ forge: comment, text: 'Seen: ${{ event.issue.title }}' }";
  user.write("project/a.yaml", `name: a\non: { event: [issue.opened, comment.created] }\nsteps: [${step}]`);
  await outputOf(
    user.sh("purser automations save a.yaml && purser automations on a && purser daemon stop", { cwd: "project" }),
  );
  const number = await file({ title: "It is slow" });
  await outputOf(user.purser(["events", "poll"]));
  await expect.poll(() => commentsOnIssue(number), PATIENCE).toEqual([expect.stringContaining("Seen: It is slow")]);

  // Its own comment is an event too, and starts nothing.
  const listed = async (what) => JSON.parse(await outputOf(user.purser([what, "--json"])));
  await outputOf(user.purser(["events", "poll"]));
  await expect
    .poll(() => listed("events"), PATIENCE)
    .toContainEqual(expect.objectContaining({ type: "comment.created", state: "done" }));
  expect(await listed("runs")).toHaveLength(1);

  // Nor does its own label, which carries no mark.
  const labelling = '{ forge: label, names: \'after-${{ event.type == "issue.opened" ? "opening" : event.label }}\' }';
  user.write("project/a.yaml", `name: a\non: { event: [issue.opened, issue.labeled] }\nsteps: [${labelling}]`);
  await outputOf(user.purser(["automations", "save", "a.yaml"], { cwd: "project" }));
  await file({ title: "It is loud" });
  await outputOf(user.purser(["events", "poll"]));
  await expect.poll(() => listed("runs"), PATIENCE).toMatchObject([{ state: "done" }, { state: "done" }]);
  await outputOf(user.purser(["events", "poll"]));
  await expect
    .poll(() => listed("events"), PATIENCE)
    .toContainEqual(expect.objectContaining({ type: "issue.labeled", state: "done" }));
  expect(await listed("runs")).toHaveLength(2);

  expect(await outputOf(user.purser(["webhook"]))).toContain("developer/");
  await outputOf(user.purser(["automations", "off", "a"], { cwd: "project" }));
  expect(await outputOf(user.purser(["webhook"]))).not.toContain("developer/");
});
