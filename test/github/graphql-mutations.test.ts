import { describe, expect, test } from "vitest";
import { MAPPINGS } from "../../src/providers/github/graphql/mutations/index.ts";
import { publishedSchema } from "../fakes/github/graphql/serve.ts";
import { grants, setUp, WIDGETS } from "./graphql-support.ts";

const MUTATIONS = publishedSchema().getMutationType().getFields();
const inputTypeOf = (name) => MUTATIONS[name].args[0].type;
const documentFor = (name, selection = "clientMutationId") =>
  `mutation($input: ${inputTypeOf(name)}) { ${name}(input: $input) { ${selection} } }`;

const describeAction = ({ name, resource, onOwnChange, update }) =>
  [name, resource.path !== "acme/widgets" && resource.path, onOwnChange && "(own)", update?.change, update?.ref]
    .filter(Boolean)
    .join(" ");

function setUpWrites(granted) {
  const world = setUp(granted);
  return {
    ...world,
    mutate: (name, input, selection) => world.send(documentFor(name, selection), { input }),
    meaning: async (name, input) => (await world.classify(documentFor(name), { input })).actions.map(describeAction),
  };
}

describe("every published mutation", () => {
  test("is mapped, or refused by name for a stated reason", async () => {
    const { send, lookups } = setUp();
    for (const name of Object.keys(MUTATIONS).filter((each) => !MAPPINGS.has(each))) {
      const { refused } = await send(documentFor(name), { input: {} });
      expect(refused).toContain(`may not run ${name}:`);
      expect(refused, name).not.toContain("does not know");
    }
    expect(lookups).toEqual([]);
    expect((await send("mutation { brandNew(input: {}) { id } }")).refused).toContain("may not run brandNew");
  });

  /** An input with every accepted field set. `idFor` is asked for each id in turn. */
  function fill(type, idFor, accepted) {
    if (type.ofType)
      return String(type).startsWith("[") && !String(type).endsWith("!")
        ? [fill(type.ofType, idFor)]
        : fill(type.ofType, idFor, accepted);
    if (type.getValues) return type.getValues()[0].name;
    if (!type.getFields)
      return type.name === "ID" ? idFor() : ({ Int: 1, Float: 1, Boolean: true }[type.name] ?? "a".repeat(40));
    const fields = Object.values(type.getFields()).filter(({ name }) => accepted?.includes(name) ?? true);
    return Object.fromEntries(fields.map((field) => [field.name, fill(field.type, idFor)]));
  }

  test("that is mapped is refused when any one of its ids is outside the grant", async () => {
    const { github, mutate, issue, secret } = setUpWrites();
    for (const [name, { inputs }] of MAPPINGS) {
      expect(Object.keys(inputTypeOf(name).ofType.getFields()), name).toEqual(expect.arrayContaining(inputs));
      let total = 0;
      fill(inputTypeOf(name), () => total++, inputs);
      expect(total, name).toBeGreaterThan(0);
      for (let outside = 0; outside < total; outside++) {
        let index = 0;
        const input = fill(inputTypeOf(name), () => (index++ === outside ? secret : issue).nodeId, inputs);
        const { refused } = await mutate(name, input);
        expect(refused, name).toContain(secret.nodeId);
        expect(refused, name).not.toContain("vault");
      }
    }
    expect(github.requests.filter(({ mutations }) => mutations)).toEqual([]);
  });
});

describe("what a mutation means", () => {
  test("for issues, changes and comments", async () => {
    const { github, widgets, issue, openPull, meaning } = setUpWrites();
    const [own, theirs] = [openPull("own"), openPull("theirs", { author: "colleague" })].map(({ nodeId }) => nodeId);
    const comment = (author) => github.addComment(github.issue(widgets, 2), { author, body: "Hello" }).nodeId;
    const label = (name) => [github.addLabel(widgets, name).nodeId];
    const bot = github.addBot("copilot").nodeId;

    for (const [name, input, expected] of [
      ["addComment", { subjectId: issue.nodeId, body: "/merge" }, ["comment"]],
      ["addComment", { subjectId: own, body: "Ready" }, ["comment (own)"]],
      ["addComment", { subjectId: theirs, body: "bors r+" }, ["comment", "merge"]],
      ["updateIssueComment", { id: comment("developer"), body: "x" }, ["edit-own-comment (own)"]],
      ["updateIssueComment", { id: comment("developer"), body: "/merge" }, ["edit-own-comment (own)", "merge (own)"]],
      ["deleteIssueComment", { id: comment("colleague") }, ["edit-others-comment (own)"]],
      ["createIssue", { repositoryId: widgets.nodeId, title: "x", projectIds: [] }, ["open-issue"]],
      ["closeIssue", { issueId: issue.nodeId }, ["close-others"]],
      ["updateIssue", { id: issue.nodeId, stateInput: { value: "CLOSED" } }, ["close-others"]],
      ["closePullRequest", { pullRequestId: own }, ["close-own (own)"]],
      [
        "updatePullRequest",
        { pullRequestId: theirs, title: "x", state: "CLOSED", labelIds: label("bug") },
        ["edit-change", "label", "close-others"],
      ],
      ["updatePullRequest", { pullRequestId: theirs, baseRefName: "main" }, ["edit-change"]],
      ["updatePullRequest", { pullRequestId: theirs, baseRefName: "own" }, ["retarget"]],
      ["addLabelsToLabelable", { labelableId: theirs, labelIds: label("automerge") }, ["label", "merge"]],
      ["addLabelsToLabelable", { labelableId: theirs, labels: { labelId: label("ship it")[0] } }, ["label", "merge"]],
      ["updateLabel", { id: label("wip")[0], name: "automerge" }, ["label", "merge"]],
      ["deleteLabel", { id: label("on hold")[0] }, ["administer"]],
      ["replaceActorsForAssignable", { assignableId: issue.nodeId, actorIds: [bot] }, ["assign", "run-workflow"]],
      ["markPullRequestReadyForReview", { pullRequestId: own }, ["set-draft (own)"]],
      ["addPullRequestReview", { pullRequestId: theirs, event: "COMMENT" }, ["review"]],
      ["addPullRequestReview", { pullRequestId: theirs, event: "APPROVE" }, ["judge-change"]],
      ["addPullRequestReview", { pullRequestId: theirs, threads: [{ body: "/merge" }] }, ["review", "merge"]],
      ["mergePullRequest", { pullRequestId: theirs }, ["merge"]],
      ["enablePullRequestAutoMerge", { pullRequestId: theirs }, ["merge"]],
      ["enqueuePullRequest", { pullRequestId: theirs, jump: true }, ["merge", "bypass-merge"]],
    ]) {
      expect(await meaning(name, input), `${name} ${JSON.stringify(input)}`).toEqual(expected);
    }
  });

  test.each([[{ autoMerge: { method: "merge" } }], [{ isInMergeQueue: true }]])(
    "for a change with %o",
    async (state) => {
      const { github, widgets, openPull, meaning } = setUpWrites();
      github.addRuleset(widgets, {
        rules: [{ type: "pull_request", parameters: { required_approving_review_count: 1 } }],
      });
      const pullRequestId = Object.assign(openPull("fix", { author: "colleague" }), state).nodeId;
      expect(await meaning("markPullRequestReadyForReview", { pullRequestId })).toEqual(["set-draft", "merge"]);
      expect(await meaning("updatePullRequest", { pullRequestId, baseRefName: "next" })).toEqual(["retarget", "merge"]);
      expect(await meaning("updatePullRequestBranch", { pullRequestId })).toContain("merge");
    },
  );

  test("for review threads", async () => {
    const { github, openPull, meaning } = setUpWrites();
    const pull = openPull("fix", { author: "stranger" });
    const threadBy = (author) => {
      github.addReview(pull, { author, event: "COMMENT", comments: [{ path: "fix.txt", line: 1, body: "Why?" }] });
      return pull.threads.at(-1);
    };
    const [bots, persons] = [threadBy(github.addBot("linter")), threadBy("colleague")];
    const reply = (thread) =>
      meaning("addPullRequestReviewThreadReply", { pullRequestReviewThreadId: thread.nodeId, body: "Done" });
    const resolve = (thread) => meaning("resolveReviewThread", { threadId: thread.nodeId });

    expect([await reply(bots), await reply(persons), await resolve(bots)].flat()).toEqual([
      "reply-to-bot",
      "reply-to-person",
      "resolve-thread",
    ]);
    for (const thread of [bots, persons]) github.addReply(thread, { author: "developer", body: "Done" });
    expect([await resolve(bots), await resolve(persons)].flat()).toEqual(["resolve-bot-thread", "resolve-thread"]);
  });

  test("for refs and commits", async () => {
    const { github, widgets, direct, meaning, mutate } = setUpWrites();
    const [repositoryId, oid, zero] = [widgets.nodeId, github.tip(widgets), "0".repeat(40)];
    const refId = (await direct(`{ ${WIDGETS} { defaultBranchRef { id } } }`)).data.repository.defaultBranchRef.id;
    const commit = (branch, fileChanges) => ({ branch, fileChanges, message: { headline: "x" }, expectedHeadOid: oid });
    const named = (repositoryNameWithOwner) => ({ repositoryNameWithOwner, branchName: "refs/heads/fix" });
    const refUpdates = [
      { name: "refs/heads/a", afterOid: oid, beforeOid: zero },
      { name: "refs/heads/b", afterOid: oid },
      { name: "refs/heads/c", afterOid: zero },
    ];

    for (const [name, input, expected] of [
      ["createRef", { repositoryId, name: "refs/heads/fix", oid }, ["push create refs/heads/fix"]],
      ["createRef", { repositoryId, name: "refs/tags/v1", oid }, ["tag create refs/tags/v1"]],
      ["updateRef", { refId, oid, force: true }, ["push update refs/heads/main"]],
      ["deleteRef", { refId }, ["push delete refs/heads/main"]],
      [
        "updateRefs",
        { repositoryId, refUpdates },
        ["push create refs/heads/a", "push update refs/heads/b", "push delete refs/heads/c"],
      ],
      ["createCommitOnBranch", commit(named("ACME/vault")), ["push acme/vault update refs/heads/fix"]],
      [
        "createCommitOnBranch",
        commit({ id: refId }, { deletions: { path: ".github/workflows/ci.yml" } }),
        ["push update refs/heads/main", "change-ci"],
      ],
      ["mergeBranch", { repositoryId, base: "main", head: "fix" }, ["merge", "push update refs/heads/main"]],
    ]) {
      expect(await meaning(name, input), name).toEqual(expected);
    }
    for (const name of ["fix", "refs/pull/1/head", "refs/heads/a/../main", "refs/heads/refs/heads/main"]) {
      expect((await mutate("createRef", { repositoryId, name, oid })).refused, name).toContain("plain branch");
    }
    expect((await mutate("createCommitOnBranch", commit({ id: refId, ...named("acme/vault") }))).refused).toContain(
      "either",
    );
  });
});

describe("a mutation", () => {
  test("reports only the refs that GitHub did change", async () => {
    const { github, widgets, send } = setUp();
    const create = (name) =>
      `${name}: createRef(input: {repositoryId: $id, name: "refs/heads/${name}", oid: $oid}) { ref { name } }`;
    const query = `mutation($id: ID!, $oid: GitObjectID!) { ${create("main")} ${create("fix")} }`;
    const { data, errors, changed } = await send(query, { id: widgets.nodeId, oid: github.tip(widgets) });
    expect([data, errors.length, changed]).toEqual([
      { main: null, fix: { ref: { name: "fix" } } },
      1,
      ["refs/heads/fix"],
    ]);
  });

  test("has its payload scoped like a query", async () => {
    const { mutate, issue } = setUpWrites();
    const input = { subjectId: issue.nodeId, body: "Hello" };
    const wander = 'subject { ... on Issue { repository { owner { repository(name: "vault") { description } } } } }';
    expect((await mutate("addComment", input, wander)).refused).toContain("RepositoryOwner.repository");
    expect(issue.comments).toEqual([]);
    const { data } = await mutate(
      "addComment",
      input,
      "commentEdge { node { body } } subject { ... on Issue { timelineItems(first: 9) { nodes { __typename } } } }",
    );
    expect(data.addComment).toEqual({
      commentEdge: { node: { body: "Hello" } },
      subject: { timelineItems: { nodes: [{ __typename: "IssueComment" }] } },
    });
  });

  test("is judged by where its subject is now, not where it was seen", async () => {
    const { send, mutate, issue, vault } = setUpWrites();
    await send(`{ ${WIDGETS} { issue(number: 1) { id } } }`);
    issue.repository = vault;
    expect((await mutate("addComment", { subjectId: issue.nodeId, body: "Hello" })).refused).toContain("--repo");
    expect(issue.comments).toEqual([]);
  });

  test("is refused for an input that reaches further than Purser can see", async () => {
    const { mutate, issue } = setUpWrites();
    const id = issue.nodeId;
    expect((await mutate("updateIssue", { id, projectIds: [] })).refused).toContain("with projectIds");
    expect((await mutate("updateIssue", { id, agentAssignment: {} })).refused).toContain("with agentAssignment");
    expect((await mutate("addSubIssue", { issueId: id, subIssueUrl: "x" })).refused).toContain("subIssueId");
    expect((await mutate("updateIssue", { id, brandNew: 1 })).refused).toContain("brandNew");
  });

  test("does not take a sub-issue away from a parent outside the grant", async () => {
    const { github, widgets, issue, secret, mutate } = setUpWrites();
    const child = Object.assign(github.addIssue(widgets, { title: "Part" }), { parent: secret });
    const input = { issueId: issue.nodeId, subIssueId: child.nodeId, replaceParent: true };
    expect((await mutate("addSubIssue", input)).refused).toContain("parent issue outside the grant");
  });

  test("opens a change in the parent only from a granted fork", async () => {
    const parent = { connection: "github.com", path: "acme/widgets", access: "contribute" };
    const { github, widgets, issue, mutate } = setUpWrites([parent, ...grants("developer/copy", "colleague/other")]);
    github.addRepository("colleague/other", { collaborators: { developer: "write" } });
    for (const fork of [github.fork(widgets, "developer", "copy"), github.fork(widgets, "colleague")]) {
      github.addCollaborator(fork, "developer");
      github.commit(fork, { branch: "fix", files: { "fix.txt": "x" } });
    }
    const open = (headRefName) =>
      mutate(
        "createPullRequest",
        { repositoryId: widgets.nodeId, baseRefName: "main", headRefName, title: "Fix" },
        "pullRequest { id }",
      );

    expect((await open("colleague:fix")).refused).toContain("not in a granted fork");
    const { data, actions } = await open("Developer:fix");
    expect(actions.map(describeAction)).toEqual(["open-change (own)", "read developer/copy"]);
    expect(
      (await mutate("addComment", { subjectId: data.createPullRequest.pullRequest.id, body: "Hi" })).data,
    ).toBeDefined();
    expect((await mutate("addComment", { subjectId: issue.nodeId, body: "Hi" })).refused).toContain("read-only");
    expect(widgets.issues).toHaveLength(2);
  });
});
