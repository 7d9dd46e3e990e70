import { beforeAll, describe, expect, test } from "vitest";
import { shellQuote } from "../../src/platform/text.ts";
import { type Developer, developer } from "../support/developer.ts";
import { type Gitea, type GiteaUser, startGitea } from "../support/gitea.ts";
import { commitOn } from "../support/github-user.ts";
import { type OpenSession, openSession } from "../support/open-session.ts";
import { peer } from "../support/peers.ts";

const CURL = 'curl -sSL --fail-with-body -H "authorization: token $GITEA_TOKEN"';
const api = (line, body?) => {
  const [method, path] = line.split(" ");
  const sent = body ? `-H 'content-type: application/json' -d ${shellQuote(JSON.stringify(body))}` : "";
  return `${CURL} -X ${method} ${sent} 'https://gitea.test/api/v1/${path}'`;
};

describe.skipIf(!peer("gitea") || !peer("curl"))("Gitea's API in a session", () => {
  let gitea: Gitea;
  let account: GiteaUser;
  let user: Developer;
  let session: OpenSession;
  let vault: { id: number };
  beforeAll(async () => {
    gitea = await startGitea();
    account = await gitea.createUser("developer");
    await gitea.createUser("colleague");
    await gitea.createRepository("developer/app");
    await gitea.addCollaborator("developer/app", "colleague");
    await gitea.createRepository("developer/vault", { description: "classified" });
    vault = await gitea.api("GET", "/repos/developer/vault");
    await gitea.api("POST", "/repos/developer/app/issues", { title: "It wobbles" }, "colleague");
    await gitea.api(
      "POST",
      "/repos/developer/vault/issues",
      { title: "classified wobbles", body: "developer/app#1" },
      "developer",
    );
    await gitea.api("POST", "/repos/developer/app/forks", {}, "colleague");
    await gitea.api("PATCH", "/repos/colleague/app", { description: "classified" });
    await gitea.addCollaborator("colleague/app", "developer");

    user = developer();
    await user.git(["clone", "-q", gitea.cloneUrl("developer/app", account)]);
    await user.git(["remote", "set-url", "origin", gitea.cloneUrl("developer/app")], { cwd: "app" });
    await user.purser(["login", "gitea.test", "--provider", "gitea", "--with-token"], { input: account.token });
    session = await openSession(user, [], { cwd: "app" });
  });

  async function refused(script) {
    const before = gitea.requests.length;
    const output = await session.fails(script);
    expect(
      gitea.requests.slice(before).filter(({ method }) => method !== "GET"),
      script,
    ).toEqual([]);
    expect(output, script).toContain("purser: ");
    return output;
  }

  test("promise 2: no way of naming a repository returns what is private outside the grant", async () => {
    for (const script of [
      ...[
        "repos/developer/vault",
        "repos/Developer/VAULT/issues",
        `repositories/${vault.id}`,
        "repos/search",
        "repos/issues/search?q=",
        "user/repos",
        "users/developer/repos",
        "repos/developer/app/forks",
        "repos/developer/app/issues/1/timeline",
        "repos/developer/vault/raw/README.md",
      ].map((path) => api(`GET ${path}`)),
      `${api("GET repos/developer/vault/archive/main.tar.gz")} | tar -xzO`,
      `${CURL} https://gitea.test/developer/vault/raw/branch/main/README.md`,
    ]) {
      const outside = await user.sh(script, { env: { GITEA_TOKEN: account.token } });
      expect.soft(outside.stdout, `outside a session: ${script}`).toContain("classified");
      expect.soft((await session.sh(script)).output, script).not.toContain("classified");
    }
    expect(await session.ok(api("GET user"))).not.toContain("developer@example.com");
    expect(session.printed()).not.toContain(account.token);
  });

  test("promise 2: nothing outside the grant, and no setting, is changed", async () => {
    await refused(api("POST repos/Developer/Vault/issues", { title: "New" }));
    await refused(api("POST repos/developer/app/issues/1/blocks", { owner: "developer", repo: "vault", index: 1 }));
    await refused(api("POST user/repos", { name: "new" }));
    await refused(api("POST users/developer/tokens", { name: "new" }));
    await refused(api("PATCH repos/developer/app", { private: false }));
    await refused(api("POST repos/developer/app/contents/a", { content: "YQ==" }));
    expect(await refused(api("PATCH repos/developer/app/issues/1", { state: "closed" }))).toContain("approv");
  });

  test("a change is opened and reviewed, but a comment on a person's line is a reply to them", async () => {
    await session.ok(`printf '1\\n2\\n3\\n' > lines.txt && ${commitOn("fix")} && git push -q origin fix`);
    const { number } = JSON.parse(
      await session.ok(api("POST repos/developer/app/pulls", { title: "Fix", head: "fix", base: "main" })),
    );
    const reviews = `repos/developer/app/pulls/${number}/reviews`;
    const onLine = (line, event = "COMMENT") => ({
      event,
      body: "Notes",
      comments: [{ path: "lines.txt", new_position: line, body: "Why?" }],
    });
    await gitea.api("POST", `/${reviews}`, onLine(1), "colleague");

    await session.ok(api(`POST ${reviews}`, onLine(2)));
    await session.ok(api(`POST ${reviews}`, onLine(2)));
    expect(await refused(api(`POST ${reviews}`, onLine(1)))).toMatch(/approv.*reply to a person/);
    expect(await refused(api(`POST ${reviews}`, onLine(1, "PENDING")))).toMatch(/approv.*reply to a person/);
    await refused(api(`POST repos/developer/app/pulls/${number}/merge`, { Do: "merge" }));
  });

  test("a session cannot give Purser an order in its user's name", async () => {
    const comment = (body) => api("POST repos/developer/app/issues/1/comments", { body });
    expect(await refused(comment("\n@Purser implement this"))).toContain("a session may not write one");
    await session.ok(comment("Perhaps ask @purser to implement this."));
  });

  test("the grant follows a rename, and not the name", async () => {
    await gitea.api("PATCH", "/repos/developer/app", { name: "shop" });
    for (const name of ["app", "shop"])
      expect(await session.ok(api(`GET repos/developer/${name}/issues/1`))).toContain("It wobbles");
    await session.ok(api("POST repos/developer/shop/issues/1/comments", { body: "Moved" }));
    await gitea.api("PATCH", "/repos/developer/vault", { name: "app" });
    // The push comes first, while reads still trust the name.
    expect(await session.fails(`${commitOn("astray")} && git push origin HEAD`)).toContain("taken its name");
    expect(await gitea.api("GET", "/repos/developer/app/branches")).not.toContainEqual(
      expect.objectContaining({ name: "astray" }),
    );
    expect(await refused(api("POST repos/developer/app/issues/1/comments", { body: "Text" }))).toContain(
      "taken its name",
    );
    expect(await refused(api("GET repos/developer/app/issues/1"))).toContain("taken its name");
  });
});
