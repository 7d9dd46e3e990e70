import { join } from "node:path";
import { beforeAll, describe, expect, onTestFinished, test, vi } from "vitest";
import { unlock } from "../../src/identity/data-key.ts";
import { Vault } from "../../src/identity/vault.ts";
import { Upstreams } from "../../src/platform/upstream.ts";
import { Accounts } from "../../src/server/control/accounts.ts";
import { Team } from "../../src/server/team/team.ts";
import { UserConfigFile } from "../../src/server/user-config.ts";
import { openStore } from "../../src/store/open.ts";
import { employActor, serveActor } from "../support/acting.ts";
import { developer } from "../support/developer.ts";
import { serve } from "../support/front.ts";
import { type Gitea, startGitea } from "../support/gitea.ts";
import { movableClock } from "../support/github-user.ts";
import { ROUTER_KEY, ROUTERS } from "../support/models/router.ts";
import { peer } from "../support/peers.ts";
import { outputOf } from "../support/processes.ts";
import { browserAt, type Member, type Server, startServer } from "../support/serving.ts";

let gitea: Gitea;
let server: Server;
let admin: Member;
let member: Member;
let actor: Awaited<ReturnType<typeof serveActor>>;
let advance: ReturnType<typeof movableClock>;

const json = async (who: Pick<Member, "purser">, ...args: string[]) =>
  JSON.parse(await outputOf(who.purser([...args, "--json"])));

const refused = (text: string, code = 1) => ({ code, stderr: expect.stringContaining(text) });

const tryToSignIn = ({ token }: { token: string }) =>
  browserAt(server.url)("/sign-in/token", { forge: gitea.host, token });

async function rename(login: string, to: string): Promise<void> {
  await gitea.api("POST", `/admin/users/${login}/rename`, { new_username: to });
  await gitea.api("PATCH", `/admin/users/${to}`, { login_name: to, source_id: 0, email: `${to}@example.com` });
  await gitea.api("DELETE", "/user/emails", { emails: [`${login}@example.com`] }, to).catch(() => {});
}

/** What the rest of the server asks about people, over the same store. */
async function lookups() {
  const { purserHome: dataFolder, env } = server.operator;
  const store = await openStore({ file: join(dataFolder, "purser.db") });
  const { key } = await unlock(store.dataKey, {}, dataFolder);
  onTestFinished(() => store.close());
  const config = new UserConfigFile(join(dataFolder, "config.toml"));
  const accounts = new Accounts(store, new Vault(store.credentials, key), config, new Upstreams());
  return new Team({ accounts, key, env, dataFolder, publicUrl: server.url });
}

/** A new member, with a model and a change to have reviewed. */
async function reviewer(login: string) {
  const person = await server.member(await gitea.createUser(login));
  await gitea.createRepository(`${login}/app`);
  await gitea.addFile(`${login}/app`, "cart.js", "export const total = 1;\n", "feature");
  const { html_url: change } = await gitea.createPullRequest(`${login}/app`, login, "feature");
  await outputOf(person.purser(["login", ROUTERS.litellm.login[0], "--with-token"], { input: ROUTER_KEY }));
  return { ...person, change };
}

describe.skipIf(!peer("gitea"))("a team's server", () => {
  beforeAll(async () => {
    [gitea, actor] = await Promise.all([startGitea(), serveActor()]);
    const operator = developer({ name: "operator", env: { OPERATORS_OWN: "a secret of the shell" } });
    advance = movableClock(operator);
    operator.write(".local/bin/tool", "#!/bin/sh\n", 0o755);
    operator.write(".local/lib/tool.txt", "a library");
    operator.write(".local/share/tool/notes.txt", "the operator's own");
    operator.env.PATH = `${operator.path(".local/bin")}:${operator.env.PATH}`;
    operator.write(join(operator.purserHome, "config.toml"), "settle_seconds = 0\n");
    await employActor(operator, "review");
    server = await startServer(
      { host: gitea.host, provider: "gitea", admin: await gitea.createUser("first") },
      operator,
    );
    admin = server.admin;
    member = await server.member(await gitea.createUser("second"));
  });

  describe("every route", () => {
    let described: { name: string; method: string; path: string; remote: string }[];
    let routes: typeof described;
    beforeAll(async () => {
      described = Object.entries((await admin.call("get", "/openapi.json")).body.paths).flatMap(([path, operations]) =>
        Object.entries(operations).map(([method, each]) => ({
          name: `${method} ${path}`,
          method,
          path,
          remote: each["x-remote"],
        })),
      );
      routes = described.filter(({ remote }) => remote !== "anybody");
      expect(routes.length).toBeGreaterThan(80);
      expect(new Set(routes.map(({ remote }) => remote))).toEqual(new Set(["member", "admin", "never"]));
    });
    const statusesFor = async (key: string | undefined, some = routes, headers = {}) => {
      const answers = some.map(async ({ name, method, path }) => {
        const { status, body } = await server.call(
          key,
          method,
          path.replace(/\{\w+\}/g, "x"),
          method === "post" ? {} : undefined,
          headers,
        );
        return [name, `${status} ${body.error?.code}`];
      });
      return Object.fromEntries(await Promise.all(answers));
    };
    const all = (some: typeof routes, answer: string) => Object.fromEntries(some.map(({ name }) => [name, answer]));
    const declared = (remote: string) => described.filter((route) => route.remote === remote);

    test("refuses a caller with no key, a wrong one, or only a browser's cookie", async () => {
      const signedIn = await browserAt(server.url)("/sign-in/token", {
        forge: gitea.host,
        token: await gitea.createToken("first"),
      });
      const [cookie = ""] = signedIn.headers.getSetCookie()[0].split(";");
      for (const [key, headers] of [[undefined], ["purser_key_0"], [undefined, { cookie }], [cookie.split("=")[1]]])
        expect(await statusesFor(key, routes, headers)).toEqual(all(routes, "401 no-key"));
      // Whoever serves another port of this host is sent the cookie, and can then send any header with it.
      const asPage = (key: string) =>
        server.call(undefined, "get", "/viewer", undefined, { cookie, "purser-page": key });
      for (const key of ["1", admin.browse.storage["purser-key"]]) expect((await asPage(key)).status).toBe(401);
      expect((await asPage(signedIn.headers.get("location").split("=")[1])).status).toBe(200);
      const { code } = (await server.call(undefined, "post", "/device", { name: "elsewhere" })).body;
      expect((await browserAt(server.url)("/device/answer", { code, answer: "yes" }, { cookie })).status).toBe(401);
      expect((await server.call(undefined, "get", "/openapi.json")).status).toBe(401);
    });

    test("that needs no key is one of these", () => {
      expect(
        declared("anybody")
          .map(({ name }) => name)
          .sort(),
      ).toEqual(["post /device", "post /device/poll", "post /integrations/{connection}/events"]);
    });

    test("that works on the server's own machine is refused, even to an admin", async () => {
      expect(declared("never").map(({ name }) => name)).toEqual(
        expect.arrayContaining([
          ...["post /sign-in/subscription", "post /sessions/{name}/copy", "post /sessions/{name}/view"],
          ...["post /sessions/{name}/export", "post /doctor", "post /daemon/stop", "post /registries", "post /prune"],
          ...["post /project/offer", "post /project/answer", "post /project/forget", "post /project/settings"],
        ]),
      );
      for (const headers of [{}, { "purser-as": "service" }])
        expect(await statusesFor(admin.key, declared("never"), headers)).toEqual(
          all(declared("never"), "403 not-on-a-server"),
        );
    });

    test("that is for admins is refused to a member, as is acting as the service account", async () => {
      expect(declared("admin").map(({ name }) => name)).toEqual(
        expect.arrayContaining([
          "post /members",
          "delete /members/{login}",
          "post /organisations",
          "delete /organisations/{name}",
          "post /application",
          "post /limits",
        ]),
      );
      expect(await statusesFor(member.key, declared("admin"))).toEqual(all(declared("admin"), "403 admins-only"));
      expect(await statusesFor(member.key, declared("member"), { "purser-as": "service" })).toEqual(
        all(declared("member"), "403 admins-only"),
      );
      for (const path of ["/sessions?all=true", "/audit?all=true", "/keys?all=true", "/limits?of=first"])
        expect((await member.call("get", path)).status, path).toBe(403);
    });

    test("refuses a field that names the server's folders, variables or ports", async () => {
      const posts = [...declared("member"), ...declared("admin")].filter(({ method }) => method === "post");
      const fields = [{ cwd: server.operator.home }, { env: { HOME: server.operator.home } }];
      const settings = [{ env: ["HOME"] }, { carry: ["x"] }, { publish: [8080] }, { host_port: [server.port] }];
      for (const body of [...fields, ...settings.map((each) => ({ settings: each }))]) {
        const answers = posts.map(async ({ name, path }) => [
          name,
          (await admin.call("post", path.replace(/\{\w+\}/g, "x"), body)).body.error?.code,
        ]);
        expect(Object.fromEntries(await Promise.all(answers))).toEqual(all(posts, "not-on-a-server"));
      }
    });
  });

  test("goes out its own way, whatever a caller says of theirs", async () => {
    const network = encodeURIComponent(JSON.stringify({ extraCaFile: "/no/such/file" }));
    const checkout = {
      remotes: [{ name: "origin", url: await gitea.createRepository("second/own") }],
      workbenchRemote: "origin",
    };
    const { body } = await member.call("post", "/status", { checkout }, { "purser-network": network });
    expect(body.workbench).toEqual({ connection: gitea.host, path: "second/own" });
  });

  test("lets no stranger in, and keeps nothing of theirs", async () => {
    const stranger = await gitea.createUser("stranger");
    const turnedAway = await tryToSignIn(stranger);
    expect(turnedAway).toMatchObject({ status: 403, text: expect.stringContaining("stranger is not a member") });
    expect(turnedAway.headers.getSetCookie()).toEqual([]);
    const again = await browserAt(server.url)(server.firstLink, { host: gitea.host, token: stranger.token });
    expect(again).toMatchObject({ status: 404, text: expect.stringContaining("has been used") });
    expect((await json(admin, "members")).members.map(({ login }) => login)).not.toContain("stranger");
  });

  test("goes by the account, and not by a login that somebody else has taken since", async () => {
    const original = await gitea.createUser("wanted");
    await server.member(original);
    await rename("wanted", "moved");
    expect((await tryToSignIn(await gitea.createUser("wanted"))).status).toBe(403);
    expect((await tryToSignIn(original)).status).toBe(303);
    expect((await json(admin, "members")).members.map(({ login }) => login)).toContain("moved");
  });

  test("lets in an organisation's people, but not one who was removed, and none once it is removed", async () => {
    const [stays, goes] = [await gitea.createUser("stays"), await gitea.createUser("goes")];
    await gitea.api("POST", "/admin/users/stays/orgs", { username: "acme" });
    const [owners] = await gitea.api("GET", "/orgs/acme/teams");
    await gitea.api("PUT", `/teams/${owners.id}/members/goes`);
    expect((await tryToSignIn(stays)).status).toBe(403);
    expect(await admin.purser(["members", "add", "acme"])).toMatchObject(refused("add --org"));

    await json(admin, "members", "add", "@ACME", "--org");
    const [staying] = [await server.signIn(stays), await server.signIn(goes)];
    expect((await json(staying, "members")).members).toContainEqual({
      login: "goes",
      role: "member",
      forge: gitea.host,
      through: "acme",
    });
    await json(admin, "members", "remove", "Goes");
    expect((await tryToSignIn(goes)).status).toBe(403);

    expect(await json(admin, "members", "remove", "acme", "--org")).toEqual({ removed: "acme", left: ["stays"] });
    expect(await staying.purser(["members"])).toMatchObject(refused("does not accept that key"));
    expect((await tryToSignIn(stays)).status).toBe(403);
  });

  test("signs a terminal in by a short code, and out again", async () => {
    const laptop = developer();
    const at = ["--server", `localhost:${server.port}/`];
    expect(await laptop.purser(["sessions", ...at])).toMatchObject(refused(`purser login --server ${server.url}`));
    const enter = async (answer: string) => {
      const login = laptop.start(["purser", "login", ...at]);
      await login.waitFor(/code \w{4}-\w{4}/);
      const code = /code (\S+)/.exec(login.output.stderr)[1];
      expect((await browserAt(server.url)("/device/answer", { code, answer: "yes" })).text).toContain("signed out");
      expect(
        (await member.browse("/device/answer", { code, answer: "yes" }, { origin: "https://elsewhere.test" })).text,
      ).toContain("did not come from");
      await member.browse("/device/answer", { code: ` ${code.toLowerCase().replace("-", " ")}`, answer });
      expect((await admin.browse("/device", { code })).status).toBe(400);
      return login.done;
    };
    expect(await enter("no")).toMatchObject(refused("refused in the browser"));
    expect(await enter("yes")).toMatchObject({
      code: 0,
      stdout: expect.stringContaining(`Signed in to ${server.url} as second.`),
    });
    expect(await outputOf(laptop.purser(["status", ...at]))).toContain("signed in as second");

    const before = (await json(member, "keys")).length;
    await outputOf(laptop.purser(["logout", ...at]));
    expect(await json(member, "keys")).toHaveLength(before - 1);
    expect(await laptop.purser(["sessions", ...at])).toMatchObject(refused("You are not signed in"));
  });

  test("a key acts as its maker until it is revoked, which another member cannot do", async () => {
    const { id, key } = await json(member, "keys", "add", "ci", "--days", "1");
    expect((await server.call(key, "post", "/status", {})).body.member).toMatchObject({
      login: "second",
      role: "member",
    });
    expect(JSON.stringify(await json(admin, "keys", "--all"))).not.toContain(key);
    expect(await server.operator.sh(`grep -rl ${key} $PURSER_HOME`)).toMatchObject({ stdout: "" });
    expect(await member.purser(["keys", "revoke", admin.keyId])).toMatchObject(refused("You have no key"));
    await json(admin, "keys", "revoke", id);
    expect((await server.call(key, "get", "/keys")).status).toBe(401);
  });

  test("always keeps an admin", async () => {
    expect(await admin.purser(["members", "remove", "first"])).toMatchObject(refused("the only admin"));
    expect(await admin.purser(["members", "add", "first", "--role", "member"])).toMatchObject(
      refused("the only admin"),
    );
    expect(await json(admin, "members", "add", "first")).toMatchObject({ role: "admin" });
  });

  test("reads a change as the caller, from the checkout that they stand in", async () => {
    await gitea.createRepository("first/app");
    await gitea.addFile("first/app", "new.txt", "new", "feature");
    await gitea.createPullRequest("first/app", "first", "feature");
    await admin.git([
      "clone",
      "-b",
      "feature",
      gitea.cloneUrl("first/app", { login: "first", token: await gitea.createToken("first") }),
    ]);
    expect(JSON.parse((await admin.purser(["gate", "--json"], { cwd: "app" })).stdout).change).toMatchObject({
      number: 1,
    });

    await outputOf(
      server.operator.purser(["login", gitea.host, "--with-token"], { input: await gitea.createToken("first") }),
    );
    const unseen = await member.purser(["gate", `${gitea.url}/first/app/pulls/1`]);
    expect(unseen.code).not.toBe(0);
    expect(unseen.stdout + unseen.stderr).not.toContain("Merge feature");
  });

  test("limits bind a person's own commands too, and a request in words runs as them", async () => {
    const { change, purser, ...person } = await reviewer("merger");
    const merged = async () => (await gitea.api("GET", "/repos/merger/app/pulls/1")).merged;
    const merge = () => purser(["merge", change, "--yes", "--settle", "0s"]);
    await json(admin, "limits", "set", "merger", "--mode", "review");
    expect(await merge()).toMatchObject(refused("admins allow no more than review mode"));
    await json(admin, "limits", "set", "merger", "--unset", "mode", "--repo", "other/*");
    expect(await merge()).toMatchObject(refused("do not allow --repo merger/app"));
    expect(await merged()).toBe(false);

    await json(admin, "limits", "set", "merger", "--unset", "repo");
    expect(await json({ purser }, "do", `merge ${change}`, "--yes")).toMatchObject({ outcome: "done" });
    expect(await gitea.api("GET", "/repos/merger/app/pulls/1")).toMatchObject({ merged_by: { login: person.login } });
  });

  test("only an admin connects it to a host, and never to its own loopback", async () => {
    const login = (who: Member, host: string) =>
      who.purser(["login", host, "--provider", "git", "--with-token"], { input: "a-token" });
    expect(await login(member, "elsewhere.test")).toMatchObject(refused("Only an admin"));
    expect(await login(member, gitea.host)).toMatchObject(refused("Only an admin"));
    expect(await login(admin, `localhost:${server.port}`)).toMatchObject(refused("server's own"));
    for (const rule of ["localhost:5432", "npm=https://127.0.0.1:8443/"])
      expect(await admin.purser(["limits", "set", "--allow", rule])).toMatchObject(refused("server's own"));
    for (const words of [[], ["service"]])
      expect(await admin.purser([...words, "login", "anthropic", "--subscription"])).toMatchObject(
        refused("server's own"),
      );
    expect(await server.operator.purser(["service", "login", "anthropic", "--subscription"])).toMatchObject(
      refused("server's own"),
    );
  });

  test("the service account has sign-ins of its own, and the audit says which admin acted for it", async () => {
    const { token } = await gitea.createUser("helper");
    expect(await member.purser(["service", "login", gitea.host, "--with-token"], { input: token })).toMatchObject(
      refused("Only an admin"),
    );
    await outputOf(admin.purser(["service", "login", gitea.host, "--with-token"], { input: token }));
    expect((await json(member, "members")).serviceAccount).toEqual([{ connection: gitea.host, login: "helper" }]);
    expect((await json(admin, "status")).signIns).toMatchObject([{ login: "first" }]);
    expect(await json(admin, "service", "audit")).toContainEqual(
      expect.objectContaining({ action: "act-as-service", actor: "first" }),
    );
    expect(await admin.purser(["service", "keys", "add", "back-door"])).toMatchObject(
      refused("Only a member has keys", 64),
    );
  });

  test("a person's limits are everybody's, but for those set for them alone", async () => {
    await json(admin, "limits", "set", "--authority", "ALL", "--budget-usd", "$1,000", "--permit", "none");
    await json(admin, "limits", "set", "second", "--budget-usd", "5");
    expect((await json(member, "limits")).limits).toMatchObject({ authority: "all", budget_usd: 5, permit: [] });
    expect((await json(admin, "limits")).limits).toMatchObject({ budget_usd: 1000 });
    expect(await json(member, "authority")).toMatchObject({ authority: "all" });
    expect(await admin.purser(["limits", "set", "--mode", "bold"])).toMatchObject(refused("--mode", 64));
    await json(admin, "limits", "set", "--unset", "authority", "--unset", "budget-usd");
    expect(await json(member, "authority")).toMatchObject({ authority: "sensitive" });
  });

  test("knows who is behind a forge account or a chat user, and which repositories they can read", async () => {
    const team = await lookups();
    const account = await gitea.createUser("known");
    const person = await server.member(account);
    await gitea.createRepository("known/notes");
    const found = await team.personOnForge(gitea.host, "KNOWN");
    expect(found).toMatchObject({ login: "known", role: "member" });

    const notes = { connection: gitea.host, path: "known/notes" };
    const reads = async (login: string) => {
      const member = await team.personOnForge(gitea.host, login);
      return team.canRead({ kind: "person", owner: member.owner, member }, notes);
    };
    expect(await Promise.all(["known", "second", "first"].map(reads))).toEqual([true, false, true]);

    const link = await team.chatLink("chat.test", "U1", "<b>Known</b>");
    expect((await browserAt(server.url)(link)).status).toBe(302);
    expect((await person.browse(link)).text).toContain("&lt;b&gt;Known");
    expect(await team.personInChat("chat.test", "U1")).toBeUndefined();
    await person.browse(link, {});
    expect((await member.browse(link, {})).status).toBe(404);
    expect((await person.call("get", "/chat-links")).body).toMatchObject([{ user: "U1" }]);
    await member.call("post", "/chat-links/remove", { connection: "chat.test", user: "U1" });
    expect(await team.personInChat("chat.test", "U1")).toEqual(found);
    await person.call("post", "/chat-links/remove", { connection: "chat.test", user: "U1" });
    expect(await team.personInChat("chat.test", "U1")).toBeUndefined();

    await rename("known", "known-before");
    await gitea.createUser("known");
    expect(await team.personOnForge(gitea.host, "known")).toBeUndefined();
  });

  test("a member's session is theirs alone, holds nothing of the operator's, and ends when they are removed", async () => {
    const person = await reviewer("leaver");
    const seen = Promise.withResolvers<string>();
    actor.play = async ({ sh }) => {
      seen.resolve(
        await sh(
          `env; cat ${server.operator.home}/.local/lib/tool.txt ${server.operator.home}/.local/share/tool/notes.txt`,
        ),
      );
      await new Promise(() => {});
    };
    const review = person.start(["purser", "review", person.change]);
    const output = await Promise.race([
      seen.promise,
      review.done.then((ended) => Promise.reject(new Error(JSON.stringify(ended)))),
    ]);
    expect(output).toContain("a library");
    expect(output).not.toMatch(/the operator's own|a secret of the shell/);

    const [{ name }] = await json(person, "sessions");
    expect([await json(member, "sessions"), await json(member, "runs"), await json(admin, "sessions")]).toEqual([
      [],
      [],
      [],
    ]);
    for (const verb of ["attach", "logs", "stop", "diff"])
      for (const typed of [name, `leaver/${name}`])
        expect(await member.purser([verb, typed])).toMatchObject({
          stderr: expect.stringContaining("no session called"),
        });
    expect(await json(admin, "sessions", "--all")).toContainEqual(expect.objectContaining({ name: `leaver/${name}` }));
    expect(await outputOf(admin.purser(["shell", `leaver/${name}`, "--", "echo", "inside"]))).toBe("inside");
    expect(await json(person, "audit")).toContainEqual(
      expect.objectContaining({ action: "admin-access", actor: "first", session: name }),
    );

    expect(await person.purser(["allow", name, "--allow", "intranet.test"])).toMatchObject(
      refused("do not allow --allow intranet.test"),
    );
    await json(admin, "limits", "set", "leaver", "--allow", "intranet.test");
    await outputOf(person.purser(["allow", name, "--allow", "intranet.test"]));

    const site = await serve("intranet.test", (_request, response) => response.write("still talking\n"));
    const inside = (script: string) => ["shell", name, "--", "sh", "-c", script];
    const listening = person.start(["purser", ...inside("curl -sN http://intranet.test/; echo cut off")]);
    await listening.waitFor("still talking");
    await json(admin, "limits", "set", "leaver", "--allow", "none");
    await listening.waitFor("cut off");
    await person.purser(inside("curl -s http://intranet.test/"));
    expect(site.requests).toHaveLength(1);

    const { id, key } = await json(person, "keys", "add", "second terminal");
    const shell = person.start(["purser", "shell", name, "--", "sh", "-c", "echo open; sleep 600"], {
      env: { PURSER_API_KEY: key },
    });
    await shell.waitFor("open");
    await json(person, "keys", "revoke", id);
    expect(await shell.done).toMatchObject({ stderr: expect.stringContaining("was lost") });

    await json(admin, "members", "remove", "leaver");
    expect((await review.done).code).not.toBe(0);
    expect((await json(admin, "sessions", "--all")).filter(({ state }) => state === "running")).toEqual([]);
    expect((await json(admin, "keys", "--all")).map((each) => each.member)).not.toContain("leaver");
    await json(admin, "members", "add", "leaver");
    expect((await person.call("get", "/sessions")).status).toBe(401);
    expect((await person.browse("/")).status).toBe(302);
    const back = await server.signIn({ login: "leaver", token: await gitea.createToken("leaver") });
    expect((await json(back, "status")).signIns).toMatchObject([{ connection: gitea.host }]);
    expect(await json(back, "runs")).toMatchObject([{ state: "cancelled" }]);
  });

  test("a run gets no repository beyond its person's limits, and no model call beyond their month's budget", async () => {
    const person = await reviewer("spender");
    actor.play = () => {};
    await json(admin, "limits", "set", "spender", "--repo", "acme/*");
    expect(await person.purser(["review", person.change])).toMatchObject({
      stderr: expect.stringContaining("do not allow --repo spender/app"),
    });

    await json(admin, "limits", "set", "spender", "--repo", `https://${gitea.host}/Spender/*`);
    await person.purser(["review", person.change]);
    const spent = async () => (await json(person, "limits")).spentThisMonth;
    const bySessions = await spent();
    expect(bySessions.tokens).toBeGreaterThan(0);
    await outputOf(person.purser(["models", "use", "priced", "--for", "decision"]));
    await person.purser(["models", "try", "--for", "decision"]);
    const { tokens, usd } = await spent();
    expect([tokens > bySessions.tokens, usd > bySessions.usd]).toEqual([true, true]);

    await json(admin, "limits", "set", "spender", "--budget-tokens", String(tokens));
    const asked = actor.cues.length;
    const overBudget = await person.purser(["review", person.change, "--full"]);
    expect(overBudget.stdout + overBudget.stderr).toMatch(/budget for \d{4}-\d\d has too little left/);
    expect(actor.cues).toHaveLength(asked);
  });

  test("somebody who leaves their organisation loses their keys, which a return does not bring back", async () => {
    const account = await gitea.createUser("contractor");
    await gitea.api("POST", "/admin/users/first/orgs", { username: "studio" });
    const [owners] = await gitea.api("GET", "/orgs/studio/teams");
    await gitea.api("PUT", `/teams/${owners.id}/members/contractor`);
    await json(admin, "members", "add", "studio", "--org");
    const person = await server.signIn(account);
    advance(11 * 60_000);
    expect((await person.call("get", "/keys")).status).toBe(200);

    await gitea.api("DELETE", "/orgs/studio/members/contractor");
    advance(11 * 60_000);
    expect((await person.call("get", "/keys")).status).toBe(401);
    await vi.waitFor(
      async () => expect((await json(admin, "keys", "--all")).map((each) => each.member)).not.toContain("contractor"),
      30_000,
    );
    await gitea.api("PUT", `/teams/${owners.id}/members/contractor`);
    expect((await tryToSignIn(account)).status).toBe(303);
    expect((await person.call("get", "/keys")).status).toBe(401);
  });

  test("keys outlast a restart, which prints no new link, and not their own end", async () => {
    const { key } = await json(member, "keys", "add", "brief", "--days", "1");
    await server.kill();
    expect(await member.purser(["keys"])).toMatchObject(refused("gave no answer"));
    expect((await json(server.operator, "service", "status")).signIns).not.toContainEqual(
      expect.objectContaining({ login: "first" }),
    );
    await server.restart();
    expect(server.output().stdout).not.toContain("/setup/");
    expect((await server.call(key, "get", "/keys")).status).toBe(200);
    advance(25 * 3_600_000);
    expect([(await server.call(key, "get", "/keys")).status, (await member.call("get", "/keys")).status]).toEqual([
      401, 200,
    ]);
  });
});
