import { describe, expect, test } from "vitest";
import { LIMITS } from "../../src/providers/github/graphql/problems.ts";
import { grants, newClassifier, sessionRequest, setUp, WIDGETS } from "./graphql-support.ts";

const VAULT = 'repository(owner: "acme", name: "vault")';
const NODE = "query($id: ID!) { node(id: $id) { ... on Issue { title } } }";
const TIMELINE = `timelineItems(first: 10) { nodes { ... on CrossReferencedEvent { source { ... on Issue { title } } } } }`;

describe("promise 2: nothing private outside the grant is returned", () => {
  const ROUTES = {
    "its name": `{ ${VAULT} { description } }`,
    "another letter case": '{ repository(owner: "ACME", name: "Vault") { description } }',
    "an escape": '{ repository(owner: "acme", name: "\\u0076ault") { description } }',
    "a block string": '{ repository(owner: "acme", name: """vault""") { description } }',
    "a variable's default": 'query($n: String = "vault") { repository(owner: "acme", name: $n) { description } }',
    "an alias": `{ viewer: ${VAULT} { description } }`,
    "a fragment": `{ ...a } fragment a on Query { ... { ${VAULT} { description } } }`,
    "a second field": `{ a: ${WIDGETS} { id } b: ${VAULT} { description } }`,
    "a directive's default": `query($s: Boolean = false) { ${VAULT} @skip(if: $s) { description } }`,
    relay: `{ relay { ${VAULT} { description } } }`,
    "its address": '{ resource(url: "https://github.com/acme/vault") { ... on Repository { description } } }',
    "an owner": `{ ${WIDGETS} { owner { repository(name: "vault") { description } } } }`,
    "an organisation": '{ organization(login: "acme") { repositories(first: 9) { nodes { description } } } }',
    "the viewer":
      "{ viewer { topRepositories(first: 9, orderBy: {field: NAME, direction: ASC}) { nodes { description } } } }",
    "an author": `{ ${WIDGETS} { issue(number: 1) { author { ... on User { watching(first: 9) { nodes { description } } } } } } }`,
    "a cross-reference": `{ ${WIDGETS} { issue(number: 1) { ${TIMELINE} } } }`,
    "a search": '{ search(query: "wobble", type: ISSUE, first: 9) { nodes { ... on Issue { title } } } }',
    "a search by owner":
      '{ search(query: "org:acme", type: REPOSITORY, first: 9) { nodes { ... on Repository { description } } } }',
    "a search with OR": `{ search(query: "repo:acme/widgets x OR wobble", type: ISSUE_ADVANCED, first: 9) { edges { node { ... on Issue { title } } } } }`,
  };

  test("by any route that does work without Purser", async () => {
    const { send, direct } = setUp();
    for (const [route, query] of Object.entries(ROUTES)) {
      expect(JSON.stringify(await direct(query)), route).toContain("classified");
      expect(JSON.stringify(await send(query)), route).not.toContain("classified");
    }
  });

  test("by a node id, whose refusal is the same as for one that does not exist", async () => {
    const { send, secret } = setUp();
    const [hidden, missing] = [await send(NODE, { id: secret.nodeId }), await send(NODE, { id: "I_missing" })];
    expect(hidden.refused).toContain("--repo");
    expect(hidden.refused.replace(secret.nodeId, "I_missing")).toBe(missing.refused);
    const several = await send("query($id: [ID!]!) { nodes(ids: $id) { id } }", { id: secret.nodeId });
    expect(several.refused).toBe(hidden.refused);
  });

  test("by a fork, a head repository or a closing reference", async () => {
    const { github, widgets, send, openPull } = setUp();
    const repository = github.fork(widgets, "developer", "classified");
    openPull("fix", { repository, body: "Fixes #1, fixes acme/vault#1" });
    const { data } = await send(`{ ${WIDGETS} {
      forks(first: 9) { totalCount nodes { name } edges { cursor } }
      pullRequest(number: 2) {
        headRepository { name } headRef { repository { name } } headRefName
        closingIssuesReferences(first: 9) { totalCount nodes { title } }
      }
    } }`);
    expect(data.repository).toEqual({
      forks: { totalCount: 0, nodes: [], edges: [] },
      pullRequest: {
        headRepository: null,
        headRef: null,
        headRefName: "fix",
        closingIssuesReferences: { totalCount: 1, nodes: [{ title: "Widgets wobble" }] },
      },
    });
  });

  test("by a private parent, until it is granted too", async () => {
    const { github, vault, send, context } = setUp(grants("developer/copy"));
    github.fork(vault, "developer", "copy");
    const query = '{ repository(owner: "developer", name: "copy") { parent { issue(number: 1) { number } } } }';
    expect((await send(query)).data.repository.parent).toBeNull();
    context.repositories = grants("developer/copy", "acme/vault");
    expect((await send(query)).data.repository.parent).toEqual({ issue: { number: 1 } });
  });

  test("by a count", async () => {
    const { send } = setUp();
    const { data } = await send(`{
      search(query: "classified", type: ISSUE) { issueCount }
      ${WIDGETS} { issue(number: 1) { timelineItems { totalCount } } }
    }`);
    expect(data).toEqual({ search: { issueCount: 0 }, repository: { issue: { timelineItems: { totalCount: 0 } } } });
  });

  test("by a search that GitHub fails to confine", async () => {
    const { classify, direct } = setUp();
    const query = '{ search(query: "wobble", type: ISSUE, first: 9) { issueCount nodes { ... on Issue { title } } } }';
    const { body, rewriteReply } = await classify(query);
    const sent = JSON.parse(body.toString().replace("repo:acme/widgets", ""));
    const reply = JSON.parse(rewriteReply(Buffer.from(JSON.stringify(await direct(sent.query, sent.variables)))));
    expect(reply).toEqual({ data: { search: { issueCount: null, nodes: [{ title: "Widgets wobble" }] } } });
  });

  test("by an error", async () => {
    const { github, docs, classify, direct } = setUp();
    github.addIssue(docs, { title: "Document it", body: "acme/widgets#1" });
    const { body, rewriteReply } = await classify(
      `{ ${WIDGETS} { parent { name } issue(number: 1) { ${TIMELINE} } } }`,
    );
    const sent = JSON.parse(body);
    const { data } = await direct(sent.query, sent.variables);
    const errorsAt = (path, tree = data) =>
      JSON.parse(rewriteReply(Buffer.from(JSON.stringify({ data: tree, errors: [{ message: "classified", path }] }))))
        .errors;

    expect(errorsAt(["repository", "parent"])).toBeUndefined();
    expect(errorsAt(["repository", "issue", "timelineItems", "nodes", 0, "source", "title"])).toBeUndefined();
    const spread = errorsAt(["repository", "issue", "timelineItems", "nodes", 0, "source"], { repository: null });
    expect(spread).toEqual([{ type: "FORBIDDEN", message: expect.stringContaining("withheld"), path: ["repository"] }]);
    expect(errorsAt(["repository", "issue"])).toEqual([{ message: "classified", path: ["repository", "issue"] }]);
  });

  test("by an id that was seen before its issue was transferred", async () => {
    const { send, issue, vault, lookups } = setUp();
    await send(`{ ${WIDGETS} { issue(number: 1) { id } } }`);
    issue.repository = vault;
    expect((await send(NODE, { id: issue.nodeId })).data).toEqual({ node: null });
    expect(lookups).toEqual([]);
  });

  test("by an id that a session with a wider grant has seen", async () => {
    const { send, secret, context } = setUp(grants("acme/vault"));
    await send(`{ ${VAULT} { issue(number: 1) { id } } }`);
    context.repositories = grants("acme/widgets");
    expect((await send(NODE, { id: secret.nodeId })).refused).toContain("graphql-node-outside-grant");
  });
});

describe("inside the grant", () => {
  test("a reply is GitHub's own, with nothing of Purser's in it", async () => {
    const { send, direct, openPull, github } = setUp();
    github.addReview(openPull("fix", { labels: ["bug"] }), { author: "colleague", event: "COMMENT", body: "Fine" });
    const query = `query($n: Int!, $more: Boolean!) { ${WIDGETS} { item: issueOrPullRequest(number: $n) { __typename ...pr ...on Labelable { labels(first: 5) { totalCount } } } } }
      fragment pr on PullRequest {
        author { login ...on User { name } } headRepository { name owner { login } } labels(first: 5) { edges { node { name } } }
        reviews(first: 5) @include(if: $more) { nodes { body } } commits(last: 1) { nodes { commit { oid repository { name } } } }
      }`;
    for (const more of [true, false, true]) {
      const { actions, changed, ...reply } = await send(query, { n: 2, more });
      expect(reply).toEqual(await direct(query, { n: 2, more }));
      expect(reply.data.repository.item.reviews !== undefined).toBe(more);
    }
  });

  test("only the chosen operation and its variables are forwarded", async () => {
    const { classify } = setUp();
    const query = `query A { ${VAULT} { id } } query B { viewer { login } } mutation C { addStar(input: {}) { clientMutationId } }`;
    const { body, actions, reusable } = await classify(query, { extra: 1 }, "B");
    expect(JSON.parse(body)).toEqual({ query: "query B{viewer{login}}", variables: {} });
    expect(actions).toEqual([{ name: "read", resource: { kind: "account" } }]);
    expect([reusable('{"data":{}}'), reusable('{"data":{},"errors":[]}')]).toEqual([true, false]);
    expect((await classify(`{ ${WIDGETS} { id } }`)).reusable).toBeUndefined();
  });

  test("GitHub's errors come through", async () => {
    const { errors } = await setUp().send(`{ ${WIDGETS} { issue(number: 9) { id } } }`);
    expect(errors).toMatchObject([{ type: "NOT_FOUND", path: ["repository", "issue"] }]);
  });

  test("ids cost one lookup together, and none once seen", async () => {
    const { send, issue, widgets, lookups, openPull } = setUp();
    const ids = [issue.nodeId, widgets.nodeId];
    const query = "query($ids: [ID!]!) { nodes(ids: $ids) { id } }";
    for (const _ of [1, 2]) expect((await send(query, { ids })).data.nodes).toEqual(ids.map((id) => ({ id })));
    openPull("fix");
    const { data } = await send(`{ ${WIDGETS} { pullRequest(number: 2) { id } } }`);
    expect((await send(query, { ids: [data.repository.pullRequest.id] })).data.nodes).toHaveLength(1);
    expect(lookups).toHaveLength(1);
  });

  test("a renamed repository still works, by its old name and by id", async () => {
    const { github, widgets, send, issue } = setUp();
    github.rename(widgets, "acme/gadgets");
    const byId = await send(NODE, { id: issue.nodeId });
    expect(byId).toMatchObject({
      data: { node: { title: "Widgets wobble" } },
      actions: [{ resource: { path: "acme/widgets" } }],
    });
    const { data } = await send(`{ ${WIDGETS} { issue(number: 1) { repository { name } } } }`);
    expect(data.repository.issue.repository).toEqual({ name: "gadgets" });
  });

  test("a public repository elsewhere shows only what a stranger sees", async () => {
    const { github, docs, send } = setUp(grants("developer/docs"));
    github.fork(docs, "developer");
    const { data, extensions } = await send(`{ repository(owner: "developer", name: "docs") {
      parent { name owner { login } defaultBranchRef { name } collaborators(first: 9) { nodes { login } } }
    } }`);
    expect(data.repository.parent).toEqual({
      name: "docs",
      owner: { login: "acme" },
      defaultBranchRef: { name: "main" },
      collaborators: null,
    });
    expect(extensions.purser.withheld).toEqual(["Repository.collaborators"]);
  });

  test("a filtered list can be paged, by Purser's cursors only", async () => {
    const { github, issue, send } = setUp();
    github.addComment(issue, { author: "colleague", body: "Again" });
    const query = `query($after: String) { ${WIDGETS} { issue(number: 1) {
      timelineItems(first: 1, after: $after) { nodes { __typename } pageInfo { endCursor } }
    } } }`;
    const page = async (after) => (await send(query, { after })).data.repository.issue.timelineItems;
    const first = await page(null);
    expect(first.nodes).toEqual([]);
    expect((await page(first.pageInfo.endCursor)).nodes).toEqual([{ __typename: "IssueComment" }]);
    expect((await send(query, { after: btoa("cursor:v2:0") })).refused).toContain("cursor");
  });

  test("credentials are removed or sealed", async () => {
    const { github, widgets, send, direct } = setUp();
    github.addRelease(widgets, { tag: "v1", assets: { "a.txt": "a" } });
    const query = `{ ${WIDGETS} { key: tempCloneToken latestRelease { releaseAssets(first: 1) { nodes { url } } } } }`;
    expect((await direct(query)).data.repository.key).toBeTruthy();
    expect((await send(query)).data.repository).toEqual({
      key: null,
      latestRelease: { releaseAssets: { nodes: [{ url: "https://github.com/sealed" }] } },
    });
  });

  test("projects are empty, in the shape that was asked for", async () => {
    const { data } = await setUp().send(
      `query($after: String) { ${WIDGETS} { issue(number: 1) {
        projectItems(first: 9, after: $after) { nodes { project { title } } pageInfo { hasNextPage } }
        ... on Issue { projectItems(first: 9, after: $after) { n: totalCount pageInfo { endCursor } } }
      } } }`,
    );
    expect(data.repository.issue.projectItems).toEqual({
      nodes: [],
      n: 0,
      pageInfo: { hasNextPage: false, endCursor: null },
    });
  });

  test("a field newer than the schema is withheld unless it is a flag, and a misspelt one is GitHub's error", async () => {
    const { classify, send } = setUp();
    const { body, rewriteReply } = await classify(
      `{ ${WIDGETS} { isNew newText newList(first: 1) { nodes { title } } } }`,
    );
    expect(JSON.parse(body).query).toContain("newList(first:1){__typename}");
    const repository = {
      isNew: true,
      newText: "x",
      newList: {},
      purser_databaseId: 1,
      purser_nameWithOwner: "acme/widgets",
    };
    const { data } = JSON.parse(rewriteReply(Buffer.from(JSON.stringify({ data: { repository } }))));
    expect(data.repository).toEqual({ isNew: true, newText: null, newList: null });
    expect((await send(`{ ${WIDGETS} { nmae } }`)).errors[0].message).toContain("nmae");
  });

  test("only the visible teams of a granted repository's owner are listed", async () => {
    const { rewriteReply } = await setUp().classify(
      '{ organization(login: "acme") { teams(first: 9) { nodes { slug } } } }',
    );
    const team = (slug, privacy, login) => ({ slug, purser_privacy: privacy, purser_Team: { login } });
    const nodes = [team("core", "VISIBLE", "Acme"), team("board", "SECRET", "acme"), team("other", "VISIBLE", "rival")];
    const { data } = JSON.parse(
      rewriteReply(Buffer.from(JSON.stringify({ data: { organization: { teams: { nodes } } } }))),
    );
    expect(data.organization.teams.nodes).toEqual([{ slug: "core" }]);
  });
});

describe("a request that cannot be judged", () => {
  const classify = newClassifier();
  const context = { repositories: grants("acme/widgets"), client: () => expect.unreachable() };
  const doubling = Array.from({ length: 30 }, (_, n) => `fragment f${n} on User { ...f${n + 1} ...f${n + 1} }`);
  const nested = (open, close, times) => `${open.repeat(times)} id ${close.repeat(times)}`;

  test.each([
    ["is not JSON", "query=1", /JSON object/],
    ["is a batch", [{ query: "{viewer{id}}" }], /JSON object/],
    ["has a syntax error", { query: "{" }, /Syntax Error/],
    ["has two operations", { query: "query a{viewer{id}} query b{viewer{id}}" }, /operationName/],
    ["defines a fragment twice", { query: "{viewer{...a}} fragment a on User{id} fragment a on User{id}" }, /twice/],
    ["repeats an argument", { query: '{repository(owner:"acme",name:"widgets",name:"vault"){id}}' }, /twice/],
    ["has two fields under one key", { query: `{${WIDGETS}{a:owner{id} a:issue(number:1){id}}}` }, /share the key/],
    ["has two repositories under one key", { query: `{${WIDGETS}{id} ${VAULT}{id}}` }, /share the key/],
    ["forges Purser's alias", { query: `{${WIDGETS}{parent{purser_isPrivate:isArchived}}}` }, /reserved/],
    ["hides a path in a name", { query: '{repository(owner:"acme/widgets",name:"x"){id}}' }, /not the name/],
    [
      "compares with a fork",
      { query: `{${WIDGETS}{ref(qualifiedName:"a"){compare(headRef:"b:c"){id}}}}` },
      /private fork/,
    ],
    ["asks for rendered text", { query: `{${WIDGETS}{issue(number:1){bodyHTML}}}` }, /Issue.bodyHTML/],
    ["asks for keys", { query: `{${WIDGETS}{deployKeys{totalCount}}}` }, /Repository.deployKeys/],
    ["defers", { query: "{viewer{...@defer{id}}}" }, /@defer/],
    ["is too long", { query: " ".repeat(LIMITS.documentCharacters + 1) }, /characters of query/],
    ["has too many tokens", { query: `{viewer{${"id ".repeat(LIMITS.tokens)}}}` }, /20000 tokens/],
    ["is too deep", { query: `{${WIDGETS}{${nested("parent{", "}", 50)}}}` }, /40 levels/],
    ["is far too deep", { query: nested("{a", "}", 6000) }, /40 levels|no such field/],
    ["has a deep value", { query: `{user(login:${nested("[", "]", 9000)}){id}}` }, /40 levels/],
    ["has a fragment cycle", { query: "{viewer{...a}} fragment a on User{...a}" }, /40 levels/],
    ["is a fragment bomb", { query: `{viewer{...f0}} ${doubling.join(" ")} fragment f30 on User{id}` }, /5000 fields/],
    [
      "repeats a long text",
      { query: `{${"...a ".repeat(99)}} fragment a on Query{user(login:"${"x".repeat(99_999)}"){id}}` },
      /written out/,
    ],
  ])("is refused when it %s", async (_case, body, reason) => {
    await expect(classify(sessionRequest(body), context)).rejects.toMatchObject({
      problem: { message: expect.stringMatching(reason) },
    });
  });

  test.each([
    [{ method: "GET" }, /POST/],
    [{ query: new URLSearchParams("query=x") }, /address/],
    [{ headers: { "content-type": "application/x-www-form-urlencoded" } }, /Content-Type/],
  ])("is refused when GitHub might read %o otherwise", async (overrides, reason) => {
    await expect(classify(sessionRequest({ query: "{viewer{id}}" }, overrides), context)).rejects.toThrow(reason);
  });

  test("is refused when the lookup fails", async () => {
    const { github, send, issue } = setUp();
    github.fail("/graphql");
    expect((await send(NODE, { id: issue.nodeId })).refused).toContain("HTTP 502");
  });
});
