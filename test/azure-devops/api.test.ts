import * as fc from "fast-check";
import { describe, expect, onTestFinished, test } from "vitest";
import { hasEffect } from "../../src/policy/actions.ts";
import { decideRequest } from "../../src/policy/decide.ts";
import { excessOver } from "../../src/policy/subset.ts";
import { json, Reply } from "../fakes/shared/reply.ts";
import { APP, azureInProcess } from "./harness.ts";

const { azure, provider, call, session: sessionWith } = await azureInProcess();
const members = { colleague: "contributor" };
const app = azure.addRepository("acme/My Shop/app", { members });
const vault = azure.addRepository("acme/My Shop/vault", { members });
const files = azure.addRepository("acme/HR/files", { members });
const fork = azure.fork(app, "HR/app-fork");
const [me, colleague, linter] = [
  azure.account("developer"),
  azure.account("colleague"),
  azure.account("linter", { kind: "svc" }),
];

function open(repository, head, fields = {}) {
  azure.commit(repository, { branch: head, from: "main", files: { [`${head}.txt`]: head } });
  return azure.addPullRequest(repository, { head, title: "Title", ...fields });
}
const own = open(app, "own");
const theirs = open(app, "theirs", { author: "colleague" });
const armed = Object.assign(open(app, "armed", { isDraft: true }), { autoCompleteSetBy: colleague });
const hidden = open(vault, "hidden");
azure.setReviewer(theirs, "developer", { vote: -10 });
azure.setReviewer(own, "colleague", { isRequired: true });
const [person, bot, mine] = [colleague, linter, me].map((author) => azure.addThread(own, { author, content: "Hm" }).id);
const [onArmed, mineOnArmed] = [colleague, me].map((author) => azure.addThread(armed, { author, content: "Hm" }).id);
const item = azure.addWorkItem(app, { title: "Mine" }).id;
const othersItem = azure.addWorkItem(app, { title: "Theirs", author: "colleague" }).id;
const hiddenItem = azure.addWorkItem(files, { title: "Salaries" }).id;
const [build, hiddenBuild] = [app, vault].map((repository) => azure.addBuild(repository, "main").id);
azure.addBuild(app, "main", { definition: { id: 2, name: "Ship", file: "./ci/Ship [eu].yml" } });
azure.addPolicy(app, "comments");
azure.addPolicy(vault, "reviewers", { minimumApproverCount: 2 });

const session = sessionWith();
const SHOP = "/acme/My%20Shop/_apis";
const REPO = `${SHOP}/git/repositories/app`;
const at = ({ id }) => `${REPO}/pullRequests/${id}`;
const [MAIN, ZERO, NO_ID] = [azure.tip(app), "0".repeat(40), "00000000-0000-0000-0000-000000000000"];
const artifact = ({ id }) => `vstfs:///CodeReview/CodeReviewId/${app.project.id}/${id}`;
const UNCLEAR = "refused: unclear-request";
const UNSUPPORTED = "refused: unsupported";
const ELSEWHERE = "read @elsewhere";

const table = (rows) =>
  test.each(rows.map(([line, ...rest]) => ({ line, body: rest.at(-2), meaning: rest.at(-1) })))(
    "%#: $meaning",
    async ({ line, body, meaning }) => expect(await session.meaning(line, body), line).toBe(meaning),
  );

describe("which repository a request is about", () => {
  table([
    [`GET ${REPO}`, "read"],
    ["GET /ACME/my%20SHOP/_APIS/Git/Repositories/APP/Items?path=/README.md", "read"],
    [`GET /acme/${app.project.id}/_apis/git/repositories/app/refs`, "read"],
    [`GET /acme/_apis/git/repositories/${app.id.toUpperCase()}/refs`, "read"],
    [`GET /acme/_apis/git/pullrequests/${own.id}`, "read"],
    [`GET ${SHOP}/policy/evaluations?artifactId=${artifact(own)}`, "read"],
    ["OPTIONS /acme/_apis/git", "read"],

    [`GET ${SHOP}/git/repositories/vault/refs`, "read @acme/my shop/vault"],
    [`GET ${SHOP}/git/repositories/${vault.id}`, `read @acme/my shop/${vault.id}`],
    ["GET /acme/HR/_apis/git/repositories/app", "read @acme/hr/app"],
    [`GET /globex/_apis/git/repositories/${app.id}`, `read @globex/${app.id}/${app.id}`],
    ["GET /acme/_apis/git/repositories/app", ELSEWHERE],
    ["OPTIONS /globex/_apis/git", ELSEWHERE],
    [`GET /acme/_apis/git/pullrequests/${hidden.id}`, ELSEWHERE],
    [`GET ${at(hidden)}/threads`, "refused: subject-not-found"],
    [`GET ${REPO}/pullrequests/0${hidden.id}`, "refused: unclassified"],
    [`GET ${SHOP}/policy/evaluations?artifactId=${artifact(hidden)}`, ELSEWHERE],
    [`GET ${SHOP}/policy/evaluations?artifactId=${artifact(own)}&ARTIFACTID=${artifact(hidden)}`, UNCLEAR],
    [`GET ${SHOP}/git/policy/configurations?repositoryId=${vault.id}`, ELSEWHERE],
    [`GET ${REPO}/items?RepositoryId=${vault.id}`, UNCLEAR],
    [`GET ${at(own)}?pullRequestId=${hidden.id}`, UNCLEAR],
    [`GET ${REPO}/pullrequests?searchCriteria.repositoryId=${vault.id}`, ELSEWHERE],
    [`GET ${REPO}/commits/${MAIN}/mergebases?otherRepositoryId=${fork.id}`, ELSEWHERE],
    [`GET ${REPO}/forks/${NO_ID}`, UNSUPPORTED],
    ["GET /acme/_apis/projects/HR", ELSEWHERE],
    [`GET ${SHOP}/wiki/wikis`, ELSEWHERE],
    [`GET ${SHOP}/distributedtask/variablegroups`, "read-secrets"],
    [`PATCH /acme/_apis/git/pullrequests/${own.id}`, { status: 3 }, UNSUPPORTED],
    ["POST /acme/_apis/wit/$batch", [], "refused: unclassified"],
    ["POST /acme/_apis/Contribution/HierarchyQuery", {}, "refused: unclassified"],
  ]);

  test("lists hold only what is granted", async () => {
    const names = async (line) => (await session.received(line)).value.map(({ name, title }) => name ?? title);
    expect(await names("GET /acme/_apis/projects")).toEqual(["My Shop"]);
    expect(await names("GET /acme/_apis/git/repositories")).toEqual(["app"]);
    const { value: pulls } = await session.received(`GET ${SHOP}/git/pullrequests?searchCriteria.status=all`);
    expect(pulls.map(({ pullRequestId }) => pullRequestId)).toEqual([armed.id, theirs.id, own.id]);
    const { value: policies } = await session.received(`GET ${SHOP}/policy/configurations`);
    expect(policies.map(({ type }) => type.displayName)).toEqual(["Comment requirements"]);
    expect(await sessionWith([APP, "acme/my shop/vault"]).meaning(`GET ${SHOP}/git/pullrequests`)).toBe(UNSUPPORTED);
  });

  test("a repository that is granted by its GUID is also reached by its name", async () => {
    const byId = `acme/${app.id}/${app.id}`;
    expect(await sessionWith([byId]).meaning(`GET ${REPO}/refs`)).toBe(`read @${byId}`);
  });

  test("a pull request of a namesake in another project is not this repository's", async () => {
    const { id } = open(azure.addRepository("acme/Labs/app"), "far");
    const { body } = await call({ url: `https://dev.azure.com/acme/_apis/git/pullrequests/${id}?api-version=7.1` });
    const forge = provider.forge(call);
    onTestFinished(azure.intercept(new RegExp(`pullrequests/${id}\\?`), () => new Reply(200, String(body))));
    expect(await forge.change({ path: "acme/labs/app", number: id })).toMatchObject({ number: id });
    expect(await forge.change({ path: APP, number: id })).toBeUndefined();
  });

  test("a grant does not pass to another repository that takes its name", async () => {
    const first = azure.addRepository("acme/HR/taken");
    const held = sessionWith(["acme/hr/taken"]);
    expect(await held.meaning(`GET /acme/_apis/git/repositories/${first.id}`)).toBe("read @acme/hr/taken");
    first.name = "moved";
    azure.addRepository("acme/HR/taken");
    expect(await held.meaning("POST /acme/HR/_apis/git/repositories/taken/refs", [])).toBe(
      "refused: repository-replaced",
    );
  });

  test("the host for identities has only discovery, and nobody is impersonated", async () => {
    const there = (line) => session.meaning(line, undefined, {}, "vssps.dev.azure.com");
    expect(await there("OPTIONS /acme/_apis")).toBe("read");
    expect(await there("GET /acme/_apis/tokens/pats")).toBe("read-secrets");
    expect(await there("GET /acme/_apis/graph/users")).toBe(ELSEWHERE);
    expect(await there(`GET ${REPO}`)).toBe(ELSEWHERE);
    expect(await session.meaning(`GET ${REPO}`, undefined, { "x-tfs-impersonate": "someone" })).toBe(UNSUPPORTED);
  });
});

describe("the body of a PATCH decides between an edit and a merge", () => {
  const patch = (pull, body, meaning) => [`PATCH ${at(pull)}?api-version=7.1`, body, meaning];
  table([
    patch(own, { title: "New" }, "edit-change own"),
    patch(own, { title: "Title", status: "active", targetRefName: "refs/heads/next" }, "retarget own"),
    patch(own, { isDraft: true }, "set-draft own"),
    patch(own, { status: 2 }, "close-own own"),
    patch(theirs, { status: "Abandoned" }, "close-others"),
    patch(own, { completionOptions: { mergeStrategy: 2 } }, "edit-change own"),
    ...["completed", "COMPLETED", 3].map((status) => patch(own, { status }, "driver: merge own")),
    patch(own, { autoCompleteSetBy: { id: me.id } }, "driver: merge own"),
    patch(own, '{"status":"active","status":"completed"}', "driver: merge own"),
    patch(own, '{"st\\u0061tus":"completed"}', "driver: merge own"),
    ...["3", " completed", "active, abandoned", 3.5, ["completed"]].map((status) => patch(own, { status }, UNCLEAR)),
    patch(own, { Status: "completed" }, UNCLEAR),
    patch(own, { AutoCompleteSetBy: { id: me.id } }, UNCLEAR),
    patch(own, { autoCompleteSetBy: { uniqueName: "developer" } }, UNCLEAR),
    patch(own, { status: 3, targetRefName: "refs/heads/next" }, UNCLEAR),
    patch(own, { title: "New", pullRequestId: hidden.id }, UNCLEAR),
    patch(own, { status: 3, completionOptions: { transitionWorkItems: true } }, UNSUPPORTED),
    patch(own, { status: 3, completionOptions: { bypassPolicy: true } }, "merge own, bypass-merge own"),
    patch(own, { completionOptions: { bypassPolicy: true } }, "merge own, bypass-merge own"),
    patch(own, { completionOptions: { autoCompleteIgnoreConfigIds: [1] } }, "merge own, bypass-merge own"),
    patch(own, { completionOptions: { BypassPolicy: true } }, UNCLEAR),
    patch(own, { description: "/merge" }, "edit-change own, merge own"),
    patch(armed, { title: "New" }, "edit-change own"),
    patch(armed, { autoCompleteSetBy: { id: NO_ID } }, "edit-change own"),
    patch(armed, { isDraft: false }, "set-draft own, merge own"),
    patch(armed, { targetRefName: "refs/heads/next" }, "retarget own, merge own"),
    patch(armed, { completionOptions: { mergeCommitMessage: "Other" } }, "edit-change own, merge own"),
    [`PATCH ${at(own)}?status=completed`, { title: "New" }, UNCLEAR],
  ]);

  test("the driver is given what was asked for, and the client an answer in the server's shape", async () => {
    const completionOptions = { mergeStrategy: 1, mergeCommitMessage: "Subject\n\nWhy", deleteSourceBranch: true };
    const body = { status: 3, lastMergeSourceCommit: { commitId: own.headSha }, completionOptions };
    const { merge, actions } = await session.classify(`PATCH ${at(own)}`, body);
    // `#7` would be a work item.
    expect(actions).toMatchObject([{ subject: `!${own.id}` }]);
    expect(merge).toMatchObject({
      ...{ change: { path: APP, number: own.id, sign: "!" }, head: own.headSha, method: "merge" },
      ...{ title: "Subject", message: "Why", deleteBranch: true, whenReady: false },
    });
    expect(JSON.parse(merge.reply({ state: "merged", head: own.headSha, mergeCommit: MAIN }).body)).toMatchObject({
      ...{ pullRequestId: own.id, status: "completed", lastMergeCommit: { commitId: MAIN } },
    });
  });

  test("a pull request that is sent back whole is forwarded with only what can be edited", async () => {
    const whole = await session.received(`GET ${at(armed)}`);
    const { actions, body } = await session.classify(`PATCH ${at(armed)}`, { ...whole, title: "New" });
    expect(actions.map(({ name }) => name)).toEqual(["edit-change"]);
    expect(JSON.parse(body)).not.toHaveProperty("autoCompleteSetBy");
    expect(JSON.parse(body)).not.toHaveProperty("reviewers");
  });
});

describe("opening, conversation, votes and statuses", () => {
  const opening = (more, meaning) => [
    `POST ${REPO}/pullrequests`,
    { sourceRefName: "refs/heads/a", targetRefName: "refs/heads/main", ...more },
    meaning,
  ];
  const thread = (id, pull = own) => `${at(pull)}/threads/${id}`;
  table([
    opening({ reviewers: [{ id: colleague.id }], labels: [{ name: "bug" }] }, "open-change own"),
    opening({ reviewers: [{ id: me.id, vote: 10 }] }, "open-change own, judge-change own"),
    opening({ labels: [{ name: "automerge" }] }, "open-change own, merge own"),
    opening({ autoCompleteSetBy: { id: me.id } }, UNSUPPORTED),
    opening({ completionOptions: { bypassPolicy: true } }, "open-change own, bypass-merge own"),
    opening({ workItemRefs: [{ id: item }] }, "open-change own, edit-issue work-items"),
    opening({ workItemRefs: [{ id: `${hiddenItem}` }] }, UNSUPPORTED),
    opening({ description: `Fixes #${item}` }, "open-change own, edit-issue work-items"),
    opening({ description: `Fixes #${item}`, workItemRefs: [{ id: item }] }, "open-change own, edit-issue work-items"),
    opening({ description: `See #${hiddenItem}` }, UNSUPPORTED),
    opening({ description: `Not \`#${hiddenItem}\`, &#${item}; or #987654` }, "open-change own"),
    [`PATCH ${at(own)}`, { description: `#${item}` }, "edit-change own, edit-issue work-items"],
    [`PATCH ${at(armed)}`, { description: `#${item}` }, "edit-change own, merge own, edit-issue work-items"],
    opening({ forkSource: { repository: { id: fork.id } } }, UNSUPPORTED),

    [`POST ${at(theirs)}/threads`, { comments: [{ content: "Hi", commentType: 1 }], status: 1 }, "comment"],
    [`POST ${at(theirs)}/threads`, { comments: [{ content: "Hi" }], threadContext: { filePath: "/a" } }, "review"],
    [`POST ${at(theirs)}/threads`, { comments: [{ content: "Voted 10", commentType: "system" }] }, UNCLEAR],
    [`POST ${at(theirs)}/threads`, { comments: [{ content: "bors r+" }] }, "comment, merge"],
    [`POST ${thread(person)}/comments`, { content: "Done" }, "reply-to-person own"],
    [`POST ${thread(bot)}/comments`, { content: "Done" }, "reply-to-bot own"],
    [`PATCH ${thread(person)}`, { status: "fixed" }, "resolve-thread own"],
    [`PATCH ${thread(onArmed, armed)}`, { status: 2 }, "resolve-thread own, merge own"],
    [`PATCH ${thread(mine)}/comments/1`, { content: "New" }, "edit-own-comment own"],
    [`DELETE ${thread(person)}/comments/1`, "edit-others-comment own"],
    [`DELETE ${thread(mineOnArmed, armed)}/comments/1`, "edit-own-comment own, merge own"],
    [`PATCH ${thread(mineOnArmed, armed)}/comments/1`, { content: "New" }, "edit-own-comment own"],
    [`POST ${at(own)}/labels`, { name: "bug" }, "label own"],
    [`DELETE ${at(own)}/labels/area%2Fweb`, "label own"],

    [`PUT ${at(theirs)}/reviewers/${colleague.id}`, { vote: 0 }, "request-review"],
    [`POST ${at(theirs)}/reviewers`, [{ id: colleague.id, isRequired: true }], "request-review"],
    ...[10, 5, -5, -10].map((vote) => [`PUT ${at(own)}/reviewers/${me.id}`, { vote }, "judge-change own"]),
    [`POST ${at(own)}/reviewers`, [{ id: me.id, vote: 10 }], "judge-change own"],
    [`PUT ${at(own)}/reviewers/${me.id}`, { vote: "10" }, UNCLEAR],
    [`PUT ${at(theirs)}/reviewers/${me.id.toUpperCase()}`, { vote: 0 }, "judge-change"],
    [`PUT ${at(theirs)}/reviewers/${me.id.replaceAll("-", "")}`, { vote: 0 }, "refused: unclassified"],
    [`PATCH ${at(theirs)}/reviewers`, [{ id: me.id }], "judge-change"],
    [`DELETE ${at(own)}/reviewers/${colleague.id}`, "judge-change own"],
    [`PUT ${at(armed)}/reviewers/${me.id}`, { vote: 10 }, "judge-change own, merge own"],

    [`POST ${at(own)}/statuses`, {}, "write-status"],
    [`PATCH ${at(own)}/iterations/1/statuses`, [], "write-status"],
    [`POST ${REPO}/commits/${MAIN}/Statuses`, {}, "write-status"],
    [`PUT ${SHOP}/policy/configurations/1`, {}, "administer"],
    [`PATCH ${REPO}`, { defaultBranch: "refs/heads/own" }, "administer"],
  ]);

  test("an evaluation is requeued only for a granted repository's pull request", async () => {
    const requeue = async (pull) => {
      const url = `https://dev.azure.com${SHOP}/policy/evaluations?artifactId=${artifact(pull)}`;
      const [{ evaluationId }] = JSON.parse((await call({ url })).body).value;
      return session.meaning(`PATCH ${SHOP}/policy/evaluations/${evaluationId}`);
    };
    expect(await requeue(own)).toBe("rerun-checks own");
    expect(await requeue(hidden)).toMatch(/@elsewhere$/);
  });
});

test("a token that a public project takes for a stranger's is rejected, in that organisation's name", async () => {
  const stranger = { authenticatedUser: { id: "aaaaaaaa-aaaa-aaaa-aaaa-aaaaaaaaaaaa" } };
  azure.intercept("connectionData", () => json(200, stranger), { times: 1 });
  await expect(provider.identify(call, {}, APP)).rejects.toThrow("dev.azure.com/acme rejected the credential");
});

test("on a server, a Windows account is named with its domain", async () => {
  const descriptor = "System.Security.Principal.WindowsIdentity;S-1-5-21-1";
  const account = { id: me.id, descriptor, properties: { Account: { $value: "ada" } } };
  const inFull = { ...account, properties: { ...account.properties, Domain: { $value: "CORP" } } };
  azure.intercept("connectionData", () => json(200, { authenticatedUser: account }), { times: 1 });
  azure.intercept(`identities?identityIds=${me.id}`, () => json(200, { value: [inFull] }), { times: 1 });
  expect(await provider.identify(call, {}, APP)).toEqual({ login: "CORP\\ada" });
});

describe("refs and pushes", () => {
  const move = (name, oldObjectId, newObjectId) => [{ name, oldObjectId, newObjectId }];
  const push = (branch, change, more = {}) => ({
    refUpdates: [{ name: `refs/heads/${branch}`, oldObjectId: MAIN }],
    commits: [{ comment: "Edit", changes: [{ changeType: "edit", ...change }], ...more }],
  });
  const readme = { item: { path: "/README.md" } };
  table([
    [`POST ${REPO}/refs`, move("refs/heads/new", ZERO, MAIN), "push create refs/heads/new"],
    [`POST ${REPO}/refs`, move("refs/heads/main", MAIN, own.headSha), "push update refs/heads/main"],
    [`POST ${REPO}/refs`, move("refs/heads/own", own.headSha, ZERO), "push delete refs/heads/own"],
    [`POST ${REPO}/refs`, move("refs/tags/v1", ZERO, MAIN), "tag create refs/tags/v1"],
    ...["main", "Refs/Heads/main", "refs/pull/1/merge", "refs/heads/main "].map((name) => [
      `POST ${REPO}/refs`,
      move(name, ZERO, MAIN),
      UNCLEAR,
    ]),
    [`POST ${REPO}/refs`, move("refs/heads/new", ZERO, "main"), UNCLEAR],
    [`PATCH ${REPO}/refs?filter=heads/main`, { isLocked: false }, "administer"],
    [`POST ${REPO}/annotatedtags`, { name: "v1", taggedObject: { objectId: MAIN } }, "tag create refs/tags/v1"],
    [`POST ${REPO}/pushes`, push("main", readme), "push update refs/heads/main"],
    [`POST ${REPO}/pushes`, push("ow", readme), "push create refs/heads/ow"],
    [
      `POST ${REPO}/pushes`,
      push("own", { item: { path: "/CI/ship [eu].yml" } }),
      "push update refs/heads/own, change-ci",
    ],
    [
      `POST ${REPO}/pushes`,
      push("own", { ...readme, sourceServerItem: "/.pipelines" }),
      "push update refs/heads/own, change-ci",
    ],
    [`POST ${REPO}/pushes`, push("own", readme, { parents: [theirs.headSha] }), UNCLEAR],
    [`POST ${REPO}/cherryPicks`, {}, UNSUPPORTED],
    [`POST ${REPO}/commitsBatch`, { ids: [MAIN] }, "read"],
  ]);

  test("a commit changes CI in a template that its parent's pipeline uses", async () => {
    const files = { "ci/Ship [eu].yml": "extends: {template: ../deploy/steps.yml}" };
    const oldObjectId = azure.commit(app, { branch: "templated", from: "main", files });
    const pushing = (path) =>
      session.meaning(`POST ${REPO}/pushes`, {
        ...push("templated", { item: { path } }),
        refUpdates: [{ name: "refs/heads/templated", oldObjectId }],
      });
    expect(await pushing("/deploy/steps.yml")).toBe("push update refs/heads/templated, change-ci");
    expect(await pushing("/deploy/other.yml")).toBe("push update refs/heads/templated");
  });

  test("promise 6: when the token may not list pipelines, any YAML file is taken for one", async () => {
    const pushing = (path) => session.meaning(`POST ${REPO}/pushes`, push("own", { item: { path } }));
    expect(await pushing("/deploy/other.yaml")).toBe("push update refs/heads/own");
    onTestFinished(azure.intercept("build/definitions", () => json(401, {})));
    for (const path of ["/deploy/other.yaml", "/Build.YML"])
      expect(await pushing(path)).toBe("push update refs/heads/own, change-ci");
    expect(await pushing("/README.md")).toBe("push update refs/heads/own");
  });

  test("a branch that the server refused inside a 200 does not become the session's", async () => {
    const { changedRefs } = await session.classify(`POST ${REPO}/refs`, move("refs/heads/theirs", ZERO, MAIN));
    const value = [
      { name: "refs/heads/theirs", success: false },
      { name: "refs/heads/new", success: true },
    ];
    expect(changedRefs(Buffer.from(JSON.stringify({ value })))).toEqual(["refs/heads/new"]);
  });

  test.each([
    ["own", "free"],
    ["theirs", "heads-others-change"],
    ["main", "protected"],
    ["ow", "unknown"],
  ])("the branch %s is %s", async (branch, standing) => {
    expect(await provider.repositories.describeBranch(call, APP, branch, "developer")).toBe(standing);
  });

  test("promise 6: a branch is not free while more of its policies are unread", async () => {
    const cut = () => json(200, { count: 0, value: [] }, { "x-ms-continuationtoken": "more" });
    onTestFinished(azure.intercept("policy/configurations", cut));
    expect(await provider.repositories.describeBranch(call, APP, "own", "developer")).toBe("unknown");
  });

  test("a fork's branch that heads someone else's change in its parent is theirs, by name or by GUID", async () => {
    const parent = azure.addRepository("acme/HR/parent", { members });
    const source = azure.fork(parent, "HR/child");
    azure.commit(source, { branch: "shared", from: "main", files: { "a.txt": "1" } });
    azure.addPullRequest(parent, { head: "shared", source, author: "colleague" });
    for (const path of ["acme/hr/child", `acme/${source.id}/${source.id}`]) {
      expect(await provider.repositories.describeBranch(call, path, "shared", "developer")).toBe("heads-others-change");
      expect(
        await provider.forge(call).openChanges("acme/hr/parent", { head: { path, branch: "shared" } }),
      ).toHaveLength(1);
    }
  });

  test("no spelling of path or query gets a read-only session the credential for a push", async () => {
    const grant = { mode: "read-only", repositories: [{ connection: "dev.azure.com", path: APP, access: "write" }] };
    const spelt = (word) =>
      fc.oneof(
        fc.constant(word),
        fc.mixedCase(fc.constant(word)),
        fc.constant(word.replace(/[a-z]/, (letter) => `%${letter.charCodeAt(0).toString(16)}`)),
      );
    const anyOf = (...words) => fc.constantFrom(...words).chain(spelt);
    const lines = fc.tuple(
      fc.constantFrom("GET ", "POST ", "PUT "),
      anyOf(
        "/acme/My%20Shop/_git/app",
        "/acme/My%20Shop/_git/app.git",
        `/acme/_git/${app.id}`,
        "/v3/acme/My%20Shop/app",
      ),
      anyOf(
        "/info/refs",
        "/git-receive-pack",
        "/git-receive-pack/",
        "/git-receive-pack/git-upload-pack",
        "/git-upload-pack",
        "/info/refs/git-receive-pack",
        "/git-receive-pack;x",
      ),
      anyOf(
        "",
        "?service=git-upload-pack",
        "?service=git-receive-pack",
        "?service=git-upload-pack&service=git-receive-pack",
        "?x=/git-upload-pack",
      ),
    );
    const sent = new Set();
    const property = fc.asyncProperty(lines, async (parts) => {
      const meaning = await session.classify(parts.join("")).catch(() => undefined);
      if (!meaning || decideRequest(grant, "dev.azure.com", meaning.actions, false).some(({ as }) => as !== "account"))
        return;
      expect(meaning.actions.some(hasEffect)).toBe(false);
      sent.add(`${parts[0]}${meaning.target.replace(/^.*\/_git\/[^/]+/, "")}`);
    });
    await fc.assert(property, { seed: 9, numRuns: 3000 });
    expect([...sent].sort()).toEqual(["GET /info/refs?service=git-upload-pack", "POST /git-upload-pack"]);
  });
});

describe("work items and pipelines", () => {
  const ITEMS = `${SHOP}/wit/workitems`;
  const set = (field, value) => [{ op: "add", path: `/fields/${field}`, value }];
  const link = (rel, url) => [{ op: 0, path: "/relations/-", value: { rel, url } }];
  const related = (id) => link("System.LinkTypes.Related", `https://dev.azure.com/acme/_apis/wit/workItems/${id}`);
  const toPull = ({ id }) => link("ArtifactLink", `vstfs:///Git/PullRequestId/${app.project.id}%2F${app.id}%2F${id}`);
  table([
    [`GET /acme/_apis/wit/workItems/${item}/comments`, "read work-items"],
    [`GET ${ITEMS}/${hiddenItem}`, ELSEWHERE],
    [`GET ${ITEMS}/${item}?id=${hiddenItem}`, UNCLEAR],
    [`GET ${ITEMS}?ids=${item},${othersItem}`, "read work-items"],
    [`GET ${ITEMS}?ids=${item},${hiddenItem}`, UNSUPPORTED],
    [`POST ${ITEMS}batch`, { ids: [hiddenItem] }, UNSUPPORTED],
    ["POST /acme/_apis/wit/wiql", { query: "SELECT [System.Id] FROM WorkItems" }, UNSUPPORTED],
    [`POST ${ITEMS}/$User%20Story`, set("System.Title", "New"), "open-issue work-items"],
    [`POST ${ITEMS}/$Bug`, set("System.AreaPath", "My Shop\\Web"), "open-issue work-items"],
    [`POST ${ITEMS}/$Bug`, set("System.AreaPath", "HR\\Pay"), UNSUPPORTED],
    [`PATCH ${ITEMS}/${item}`, set("System.Title", "New"), "edit-issue work-items"],
    [`PATCH ${ITEMS}/${item}`, set("System.State", "Closed"), "close-own work-items"],
    [`PATCH ${ITEMS}/${othersItem}`, set("system.STATE", "Closed"), "close-others work-items"],
    [`PATCH ${ITEMS}/${othersItem}`, set("State", "Closed"), UNCLEAR],
    [
      `PATCH ${ITEMS}/${item}`,
      [...set("System.Tags", "a"), ...set("System.History", "b")],
      "label work-items, comment work-items",
    ],
    [`PATCH ${ITEMS}/${item}`, set("System.TeamProject", "HR"), UNSUPPORTED],
    [`PATCH ${ITEMS}/${item}?bypassRules=true`, set("System.Title", "New"), UNCLEAR],
    [`PATCH ${ITEMS}/${item}`, related(othersItem), "edit-issue work-items, edit-issue work-items"],
    [`PATCH ${ITEMS}/${item}`, related(hiddenItem), UNSUPPORTED],
    [`PATCH ${ITEMS}/${item}`, set("System.Parent", hiddenItem), UNSUPPORTED],
    [`PATCH ${ITEMS}/${item}`, toPull(own), "edit-issue work-items, edit-change work-items own"],
    [
      `PATCH ${ITEMS}/${item}`,
      toPull(armed),
      "edit-issue work-items, edit-change work-items own, merge work-items own",
    ],
    [`PATCH ${ITEMS}/${item}`, toPull(hidden), UNSUPPORTED],
    [`POST ${ITEMS}/${othersItem}/comments`, { text: "Hi" }, "comment work-items"],
    [`DELETE ${ITEMS}/${item}`, "administer work-items"],

    [`GET ${SHOP}/build/builds/${build}/logs/1`, "read pipelines"],
    ["GET /acme/HR/_apis/build/builds", ELSEWHERE],
    ...["signedContent", "1", "%201", "%2B1", "none,1"].map((choice) => [
      `GET ${SHOP}/pipelines/1/runs/1/logs?$expand=${choice}`,
      UNSUPPORTED,
    ]),
    [`POST ${SHOP}/pipelines/1/runs`, {}, "run-workflow pipelines"],
    [`PATCH ${SHOP}/build/builds/${build}?retry=true`, "rerun-checks pipelines"],
    [`PATCH ${SHOP}/build/builds/${hiddenBuild}?retry=true`, "run-workflow pipelines"],
    [`PATCH ${SHOP}/build/builds/${build}`, { result: "succeeded" }, UNCLEAR],
    [`PUT ${SHOP}/build/definitions/1`, {}, "administer pipelines"],
  ]);

  test("promise 2: a link is removed only where its other end is granted too", async () => {
    const linked = azure.addWorkItem(app, { title: "Linked" });
    linked.relations = [related(othersItem), related(hiddenItem), toPull(hidden)].map(([{ value }]) => value);
    const line = `PATCH ${ITEMS}/${linked.id}`;
    const remove = (...places) => places.map((place) => ({ op: "remove", path: `/relations/${place}` }));
    for (const places of [[1], [2], [0, 0]]) expect(await session.meaning(line, remove(...places))).toBe(UNSUPPORTED);
    const { actions, body } = await session.classify(line, remove(0));
    expect(actions.map(({ subject }) => subject)).toEqual([`work item ${linked.id}`, `work item ${othersItem}`]);
    expect(JSON.parse(body)).toEqual([{ op: "test", path: "/rev", value: linked.rev }, ...remove(0)]);
  });

  test("a missing scope is put right by signing in to that organisation alone", async () => {
    azure.intercept("wit/tags", () => json(401, {}), { times: 1 });
    await expect(provider.forge(call).labels(APP)).rejects.toMatchObject({
      problem: { code: "scope-missing", fix: expect.stringMatching(/purser login dev\.azure\.com\/acme$/) },
    });
  });

  test("a query finds nothing in another project", async () => {
    const query = "SELECT [System.Id] FROM WorkItems WHERE [System.Title] = 'Mine' OR [System.Title] = 'Salaries'";
    expect((await session.received(`POST ${SHOP}/wit/wiql`, { query })).workItems).toEqual([{ id: item }]);
  });

  const grantOf = (capabilities, access = "write") => ({
    ...{ mode: "maintainer", hosts: [], branches: [], namedBranches: [], connectors: [], budget: {}, capabilities },
    repositories: [{ connection: "dev.azure.com", path: APP, access }],
  });
  test.each([
    [undefined, "write", "--capability work-items:read", "--capability work-items"],
    [["pipelines"], "write", "--capability work-items:read", "--capability work-items"],
    [["work-items:read"], "write", "allow", "--capability work-items"],
    [["work-items"], "read", "allow", "--repo 'https://dev.azure.com/acme/my shop/app'"],
    [["work-items"], "write", "allow", "allow"],
  ])("with %j and %s access, a read gets %s and a write %s", async (capabilities, access, ...expected) => {
    const outcome = async (...request) => {
      const { actions } = await session.classify(...request);
      const [decision] = decideRequest(grantOf(capabilities, access), "dev.azure.com", actions, true);
      return decision.refusal?.flag ?? decision.outcome;
    };
    expect([
      await outcome(`GET ${ITEMS}/${item}`),
      await outcome(`PATCH ${ITEMS}/${item}`, set("System.Title", "New")),
    ]).toEqual(expected);
  });

  test("a child has no capability that its parent lacks", () => {
    const child = grantOf(["work-items:read", "pipelines"]);
    expect(excessOver(grantOf(["work-items", "pipelines:read"]), child)).toEqual(["--capability pipelines"]);
  });
});

test("promise 6: labels that cannot be read give no evidence, rather than evidence of no labels", async () => {
  const evidence = () => provider.forge(call).evidence({ path: APP, number: own.id });
  await expect(evidence()).resolves.toMatchObject({ change: { number: own.id } });
  onTestFinished(azure.fail(/\/labels/, { status: 403, times: Number.POSITIVE_INFINITY }));
  await expect(evidence()).rejects.toMatchObject({ problem: expect.anything() });
});
