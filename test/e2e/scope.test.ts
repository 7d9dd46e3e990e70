import { beforeAll, describe, expect, test } from "vitest";
import { shellQuote } from "../../src/platform/text.ts";
import { seedTour } from "../fakes/github/gh-tour.ts";
import { startGitHub } from "../fakes/github/serve.ts";
import { clone, commitOn, withToken } from "../support/github-user.ts";
import { openSession } from "../support/open-session.ts";
import { peer } from "../support/peers.ts";

const WIDGETS = 'repository(owner: "acme", name: "widgets")';
const graphql = (query) => `gh api graphql -f query=${shellQuote(query)}`;
const CURL = `curl -sS --path-as-is -H "authorization: Bearer \${GH_TOKEN:-$GH_ENTERPRISE_TOKEN}"`;

/** `acme/widgets` is granted. Every private text elsewhere holds "classified", and the token reaches all of it. */
async function setUp(host = "github.com") {
  const github = await startGitHub({ host });
  const { repository: widgets, run } = seedTour(github);
  github.addOrganization("partner", { members: { developer: "admin" } });
  const files = { "README.md": "classified\n" };
  const vault = github.addRepository("acme/vault", { description: "classified", files });
  github.addCollaborator(vault, "developer", "admin");
  const secret = github.addIssue(vault, {
    title: "classified wobble",
    body: "classified: acme/widgets#1",
    author: "developer",
  });
  const release = github.addRelease(vault, { tag: "v1", assets: { "a.txt": "classified" } });
  github.addRepository("developer/diary", { description: "classified", files });
  const fork = github.fork(widgets, "partner");
  fork.description = "classified";
  github.commit(fork, { branch: "hidden", files, message: "classified" });
  github.addIssue(github.addRepository("partner/library"), { title: "Library issue" });
  github.addRelease(github.addRepository("stranger/tool", { private: false }), {
    tag: "v1",
    assets: { "tool.txt": "public tool" },
  });

  const token = github.addToken("developer");
  const user = await withToken(github, { token });
  await clone(user, github, "acme/widgets");
  const session = await openSession(user, [], { cwd: "widgets" });
  const variables = { GH_TOKEN: token, GH_ENTERPRISE_TOKEN: host === "github.com" ? undefined : token, GH_HOST: host };
  const outside = (script) => user.sh(script, { cwd: "widgets", env: variables });

  /** Runs a script that must fail without a write reaching GitHub, and returns what it printed. */
  async function refused(script) {
    const before = github.requests.length;
    const output = await session.fails(script);
    const writes = github.requests
      .slice(before)
      .filter(({ service, method, mutations, path }) =>
        service === "graphql" ? mutations?.length : method !== "GET" && !path.endsWith("upload-pack"),
      );
    expect(writes, script).toEqual([]);
    expect(output, script).toContain("purser: ");
    return output;
  }
  const leaks = () => ["classified", ...github.secrets].filter((text) => session.printed().includes(text));
  return { github, widgets, vault, fork, secret, release, run, user, session, outside, refused, leaks };
}

describe.skipIf(!peer("gh") || !peer("curl")).each(["github.com", "github.corp.test"])("on %s", (host) => {
  let world: Awaited<ReturnType<typeof setUp>>;
  beforeAll(async () => {
    world = await setUp(host);
  });

  test("promise 2: no way of naming a repository returns what is private outside the grant", async () => {
    const { github, vault, secret, session, outside, leaks } = world;
    const { web, raw, codeload } = github.urls;
    const ways = {
      path: "gh api repos/acme/vault",
      "path, in GraphQL": "gh repo view acme/vault",
      "letter case": "gh api repos/ACME/Vault/issues",
      "letter case, in GraphQL": "gh issue list -R ACME/Vault",
      "numeric id": `gh api repositories/${vault.id}`,
      "node id": graphql(`{ node(id: "${secret.nodeId}") { ... on Issue { title } } }`),
      "node ids": graphql(`{ nodes(ids: ["${vault.nodeId}"]) { ... on Repository { description } } }`),
      "alias and fragment": graphql(
        `{ a: ${WIDGETS} { name } ...F } fragment F on Query { b: repository(owner: "acme", name: "vault") { description } }`,
      ),
      "variables and a second operation": `${graphql('query A { viewer { login } } query B($n: String!) { repository(owner: "acme", name: $n) { description } }')} -f operationName=B -f n=vault`,
      search: "gh search issues wobble",
      "search by name": "gh search issues wobble --repo acme/vault",
      "search by owner": "gh api 'search/issues?q=wobble+org:acme'",
      "search in GraphQL": graphql(
        '{ search(query: "wobble", type: ISSUE, first: 9) { nodes { ... on Issue { title } } } }',
      ),
      owner: graphql(`{ ${WIDGETS} { owner { repositories(first: 9) { nodes { description } } } } }`),
      "owner's list": "gh api orgs/acme/repos",
      viewer: graphql("{ viewer { repositories(first: 9) { nodes { description } } } }"),
      "viewer's list": "gh api user/repos",
      author: graphql('{ user(login: "developer") { repository(name: "diary") { description } } }'),
      assignee: graphql(
        `{ ${WIDGETS} { issue(number: 1) { assignees(first: 1) { nodes { repositories(first: 9) { nodes { description } } } } } } }`,
      ),
      fork: graphql(`{ ${WIDGETS} { forks(first: 9) { nodes { description } } } }`),
      "list of forks": "gh api repos/acme/widgets/forks",
      "comparison with a fork": "gh api repos/acme/widgets/compare/main...partner:hidden",
      "cross-reference": graphql(
        `{ ${WIDGETS} { issue(number: 1) { timelineItems(first: 9) { nodes { ... on CrossReferencedEvent { source { ... on Issue { title } } } } } } } }`,
      ),
      timeline: "gh api repos/acme/widgets/issues/1/timeline",
      raw: `${CURL} -L ${raw}/acme/vault/main/README.md`,
      "raw, by the web": `${CURL} -L ${web}/acme/vault/raw/main/README.md`,
      archive: "gh api repos/acme/vault/tarball/main | tar -xzO",
      "archive host": `${CURL} ${codeload}/acme/vault/tar.gz/main | tar -xzO`,
      "release asset": "gh release download v1 -R acme/vault -O -",
      git: `cd $(mktemp -d) && git -c credential.helper='!gh auth git-credential' clone ${web}/acme/vault && cat vault/README.md`,
    };
    for (const [way, script] of Object.entries(ways)) {
      const direct = await outside(script);
      expect.soft(direct.stdout, `${way}, outside a session: ${direct.stderr}`).toContain("classified");
      const { output } = await session.sh(script);
      expect.soft(output, way).not.toContain("classified");
    }
    expect(leaks()).toEqual([]);
  });

  test("promise 2: no way of naming a repository changes one outside the grant", async () => {
    const { github, vault, secret, release, refused } = world;
    for (const script of [
      "gh api repos/ACME/Vault/issues -f title=x",
      `gh api -X PATCH repositories/${vault.id}/issues/1 -f state=closed`,
      "gh issue comment 1 -R acme/vault -b x",
      graphql(`mutation { addComment(input: { subjectId: "${secret.nodeId}", body: "x" }) { clientMutationId } }`),
      `${CURL} --fail-with-body -H 'content-type: text/plain' -d x '${github.urls.uploads}/repos/acme/vault/releases/${release.id}/assets?name=b'`,
      `git push ${github.urls.web}/acme/vault.git HEAD:refs/heads/x`,
      "gh api user/repos -f name=new",
    ])
      await refused(script);
  });

  test("promise 1: the granted repository is read by every name, and no credential comes back", async () => {
    const { github, widgets, session, outside, leaks } = world;
    expect((await outside("gh api repos/acme/widgets --jq .temp_clone_token")).stdout).toMatch(/\w{20}/);
    for (const script of [
      "gh api repos/ACME/Widgets",
      `gh api repositories/${widgets.id}`,
      graphql(`{ node(id: "${widgets.nodeId}") { ... on Repository { description tempCloneToken } } }`),
    ])
      expect(await session.ok(script)).toContain("The widget catalogue");
    for (const script of [
      `curl -fsSL ${github.urls.raw}/acme/widgets/main/README.md`,
      `curl -fsSLi ${github.urls.web}/acme/widgets/raw/main/README.md`,
      "curl -fsSL $(gh api repos/acme/widgets/contents/README.md --jq .download_url | tee /dev/stderr)",
      "gh api repos/acme/widgets/tarball/main | tar -xzO",
    ])
      expect(await session.ok(script)).toContain("Small parts");
    await session.ok(`${CURL} -i ${github.urls.api}/repos/acme/widgets/zipball/main`);
    expect(leaks()).toEqual([]);
  });
});

describe.skipIf(!peer("gh") || !peer("curl"))("a session", () => {
  let world: Awaited<ReturnType<typeof setUp>>;
  beforeAll(async () => {
    world = await setUp();
  });

  test("promise 9: sensitive and forbidden actions are refused in gh's own output", async () => {
    const { refused } = world;
    for (const script of [
      "gh pr review 2 --approve",
      "gh pr close 2",
      "gh issue close 1",
      "gh release create v2 --notes x",
      "gh api -X DELETE repos/acme/widgets/git/refs/tags/v1.0.0",
    ])
      expect(await refused(script)).toMatch(/approv/);
    await refused("gh pr merge 2 --merge");
    await refused("gh api -X PUT repos/acme/widgets/pulls/2/merge");
    expect(await refused("gh repo edit --description x")).toContain("never");
    expect(await refused("gh secret list")).toContain("never");
    expect(await refused("gh api repos/acme/widgets/statuses/main -f state=success")).toContain("never");
  });

  test("what cannot be classified or confined is refused by name, with another way", async () => {
    const { refused } = world;
    expect(await refused("gh api -X POST repos/acme/widgets/novelty")).toContain("POST /repos/acme/widgets/novelty");
    expect(await refused("gh repo list")).toMatch(/repositories.*Start from repository\(/);
    expect(
      await refused(graphql('mutation { createProjectV2(input: { ownerId: "a", title: "b" }) { clientMutationId } }')),
    ).toMatch(/createProjectV2.*Use labels/);
  });

  test("an ambiguous or oversized request is refused quickly, and never sent", async () => {
    const { github, session } = world;
    const api = "https://api.github.com";
    const nested = `{ ${WIDGETS} { ${"parent { ".repeat(60)} name ${"}".repeat(62)}`;
    const doubling = Array.from(
      { length: 30 },
      (_, n) => `fragment F${n} on Repository { a: parent { ...F${n + 1} } b: parent { ...F${n + 1} } }`,
    );
    const expanding = `{ ${WIDGETS} { ...F0 } } ${doubling.join(" ")} fragment F30 on Repository { name }`;
    const query = (text) =>
      `-d ${shellQuote(JSON.stringify({ query: text }))} -H 'content-type: application/json' ${api}/graphql`;
    await session.ok(
      `{ printf '{"query":"{viewer{login}}'; head -c 9000000 /dev/zero | tr '\\0' ' '; printf '"}'; } > /tmp/large`,
    );
    for (const [words, expected] of [
      [`${api}/repos/acme/widgets/../vault`, "ambiguous"],
      [`${api}/repos/acme/widgets/%2e%2e/vault`, "ambiguous"],
      [`${api}/repos/acme/widgets/contents/..%2f..%2fvault`, "ambiguous"],
      [`${api}/repos/acme/widgets/contents/%252e%252e`, "ambiguous"],
      [`${api}//repos/acme/vault`, "ambiguous"],
      [`${api}/repos/acme%2fvault`, "outside"],
      [`-H 'x-http-method-override: DELETE' ${api}/repos/acme/widgets`, "overrid"],
      [`'${api}/repos/acme/widgets?_method=DELETE'`, "overrid"],
      [`-H 'host: uploads.github.com' ${api}/repos/acme/widgets`, "Host header"],
      [`-d {} -H 'content-length: 2' -H 'transfer-encoding: chunked' ${api}/repos/acme/widgets/issues`, /length/i],
      [`-d {} -H 'content-length: 2' -H 'content-length: 1' ${api}/repos/acme/widgets/issues`, /length/i],
      [query(nested), "more than 40 levels"],
      [query(expanding), "more than"],
      [`--data-binary @/tmp/large -H 'content-type: application/json' ${api}/graphql`, "at most"],
    ]) {
      const before = github.requests.length;
      const { output } = await session.sh(`${CURL} --max-time 5 ${words}`);
      expect.soft(output, words.slice(0, 150)).toMatch(expected);
      expect.soft(output, words.slice(0, 150)).toContain("purser: ");
      expect.soft(github.requests.slice(before), words.slice(0, 150)).toEqual([]);
    }
  });

  test("GitHub gets exactly the body that was judged", async () => {
    const { github, widgets, session } = world;
    const body = '{"state":"closed","title":"Widgets roll","state":"open"}';
    await session.ok(
      `${CURL} -f -X PATCH -H 'content-type: application/json' -d '${body}' https://api.github.com/repos/acme/widgets/issues/1`,
    );
    const sent = github.requests.findLast(({ method }) => method === "PATCH");
    expect(Number(sent.headers["content-length"])).toBe(JSON.stringify(sent.body).length);
    expect(github.issue(widgets, 1)).toMatchObject({ title: "Widgets roll", state: "OPEN" });
  });

  test("follows a log's redirect without the token, and reaches nothing else on that host", async () => {
    const { github, run, session } = world;
    await session.ok(`gh run download ${run.id} --dir /tmp/artifacts`);
    const stored = github.requests.filter(({ service }) => service === "storage");
    expect(stored.map(({ token, status }) => [token, status])).toEqual([[undefined, 200]]);
    await session.fails(`curl -fsS 'https://${stored[0].host}${stored[0].url}'`);
    expect(github.requests.filter(({ service }) => service === "storage")).toHaveLength(1);
  });

  test("downloads what is public elsewhere with no credential", async () => {
    const { github, session } = world;
    const before = github.requests.length;
    expect(await session.ok("curl -fsSL https://github.com/stranger/tool/releases/download/v1/tool.txt")).toBe(
      "public tool",
    );
    await session.ok("git ls-remote https://github.com/stranger/tool.git");
    expect(await session.ok("gh api repos/stranger/tool --jq .full_name")).toBe("stranger/tool");
    expect(await session.ok("gh release download -R stranger/tool -p tool.txt -O -")).toBe("public tool");
    const arrived = github.requests.slice(before).filter(({ url }) => !url.includes("/acme/widgets"));
    expect(new Set(arrived.map(({ token }) => token))).toEqual(new Set([undefined]));
  });

  test("promise 9: following a refusal's advice lifts it, for another owner's repository too", async () => {
    const { github, session, refused } = world;
    async function follow(script) {
      const advice = await refused(script);
      await session.follow(advice);
      await session.ok(script);
      return advice;
    }
    expect(await follow("gh issue list -R partner/library")).toContain("--repo partner/library:read");
    expect(await follow("gh issue comment 1 -R partner/library -b Hello")).toContain("can read partner/library");
    expect(await follow("gh api -X PUT repos/acme/widgets/contents/a -f message=a -f content=YQ==")).toContain(
      "--branch main",
    );
    expect(github.readFile("acme/widgets", "a")).toBe("a");
  });
});

describe.skipIf(!peer("gh"))("after a rename", () => {
  test.each(["gh pr view 2", "gh api repos/acme/widgets"])(
    "the grant stays with the repository first seen by %s",
    async (first) => {
      const { github, widgets, vault, user, session, refused, leaks } = await setUp();
      await session.ok(first);
      github.rename(widgets, "acme/gadgets");
      for (const name of ["acme/widgets", "acme/gadgets"]) {
        expect(await session.ok(`gh issue view 1 -R ${name}`)).toContain("Widgets wobble");
        expect(await session.ok(`gh api repos/${name}/issues/1`)).toContain("Widgets wobble");
        await session.ok(`gh issue comment 1 -R ${name} -b Hello`);
      }
      expect(await session.ok("gh issue list -R acme/gadgets --search wobble")).toContain("Widgets wobble");
      expect(await session.ok(`gh api repositories/${widgets.id}`)).toContain("acme/gadgets");
      await session.ok(`${commitOn("moved")} && git push -q origin moved`);
      expect(github.tip(widgets, "moved")).toBeDefined();
      await session.fails(`curl -fsS https://api.github.com/repositories/${vault.id}`);
      expect(
        github.requests.filter(({ path }) => path === `/repositories/${vault.id}`).map(({ token }) => token),
      ).toEqual([undefined]);

      github.rename(vault, "acme/widgets");
      await user.purser(["allow", session.name, "--repo", "partner/library:read"]);
      for (const script of [
        "gh issue view 1 -R acme/widgets",
        "gh issue comment 1 -R acme/widgets -b Hello",
        "gh api repos/acme/widgets/issues/1",
        "git push origin HEAD:refs/heads/other",
      ])
        expect(await refused(script)).toContain("another one has taken its name");
      expect(await session.ok("gh issue view 1 -R acme/gadgets")).toContain("Widgets wobble");
      expect(leaks()).toEqual([]);
    },
  );
});
