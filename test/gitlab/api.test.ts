import { describe, expect, test } from "vitest";
import { SHA } from "../rest/harness.ts";
import { session } from "./session-harness.ts";

const FIX = "push update refs/heads/fix";
const UNCLEAR = "refused: unclear-request";
const UNSUPPORTED = "refused: unsupported";
const FORM = { "content-type": "application/x-www-form-urlencoded" };
const MULTIPART = { "content-type": "multipart/form-data; boundary=BOUNDARY" };

const multipart = (fields: Record<string, string>) =>
  `${Object.entries(fields)
    .map(
      ([name, value]) =>
        `--BOUNDARY\r\nContent-Disposition: form-data; name="${name}"${name === "file" ? '; filename="a b.png"' : ""}\r\n\r\n${value}\r\n`,
    )
    .join("")}--BOUNDARY--\r\n`;

test.each([
  ["GET /user", undefined, "read @account"],
  ["GET /users?username=colleague", undefined, "read @account"],
  ["GET /users?search=a", undefined, "read @elsewhere"],
  ["GET /projects?membership=true", undefined, "read @elsewhere"],
  ["GET /groups/acme/merge_requests", undefined, "read @elsewhere"],
  ["GET /projects/ACME%2fSub%2FApp/issues", undefined, "read"],
  ["GET /projects/2/issues", undefined, "read @developer/app"],
  ["GET /projects/9/issues", undefined, "read @elsewhere"],
  ["GET /projects/01/issues", undefined, "read @elsewhere"],
  ["GET /projects/acme/sub/app/issues", undefined, "read @elsewhere"],
  ["GET /projects/acme%2Fsub%2Fapp.json", undefined, "read @acme/sub/app.json"],
  ["GET /projects/acme%2Fsub%2Fapp%2Fother", undefined, "read @acme/sub/app/other"],
  ["GET /projects/acme%252Fsub%252Fapp", undefined, "refused: request-ambiguous"],
  ["GET repository/files/src%2Fa%2Ejson/raw?ref=main", undefined, "read"],
  ["GET repository/branches/team%2Ffix", undefined, "read"],
  ["GET repository/compare?from=a&to=b&from_project_id=2", undefined, "read, read @developer/app"],
  ["GET repository/compare?from=a&to=b&[from_project_id]=9", undefined, "read, read @elsewhere"],
  ["GET search?scope=blobs&search=a&group_id=1", undefined, "read, read @elsewhere"],
  ["GET variables", undefined, "read-secrets"],
  ["GET pipelines/1/variables.json", undefined, "read-secrets"],
  ["GET pipelines/1/variables.txt", undefined, "refused: unclassified"],
  ["GET ci/lint", undefined, UNSUPPORTED],
  ["GET //git/acme/sub/app/-/settings/ci_cd", undefined, "read @elsewhere"],
  ["GET //api/v4/projects/1", undefined, "read @elsewhere"],

  ["POST issues", { title: "A", labels: "automerge" }, "open-issue"],
  ["POST issues", { title: "A", merge_request_to_resolve_discussions_of: 1 }, "open-issue, resolve-thread"],
  ["PUT issues/1", { state_event: "close" }, "close-others"],
  ["PUT issues/2", { state_event: "close", add_labels: "automerge" }, "label, close-own"],
  ["PUT issues/2", { confidential: false }, UNSUPPORTED],
  ["PUT issues/9", { title: "A" }, "refused: subject-not-found"],
  ["POST issues/1/links", { target_project_id: 9, target_issue_iid: 1 }, "edit-issue, edit-issue @elsewhere"],
  ["POST issues/1/move", { to_project_id: 9 }, UNSUPPORTED],
  ["DELETE issues/1", undefined, "administer"],

  ["POST merge_requests", { source_branch: "fix", target_branch: "main" }, "open-change own"],
  ["POST merge_requests", { source_branch: "fix", labels: ["bug, automerge"] }, "open-change own, merge own"],
  [
    "POST /projects/2/merge_requests",
    { source_branch: "a", target_project_id: "1" },
    "open-change own, read @developer/app",
  ],
  ["POST merge_requests", { source_branch: "fix", target_project_id: 9 }, UNSUPPORTED],
  ["POST merge_requests", { source_branch: "fix", approvals_before_merge: 0 }, UNCLEAR],
  ["PUT merge_requests/1", { title: "Title", target_branch: "main", reviewer_ids: [0] }, "request-review own"],
  ["PUT merge_requests/1", { target_branch: "next", assignee_id: null }, "assign own, retarget own"],
  ["PUT merge_requests/1", { add_labels: "automerge" }, "label own, merge own"],
  ["PUT merge_requests/2", { labels: "automerge,bug" }, "label"],
  ["PUT merge_requests/5", { title: "Draft: Another" }, "edit-change own"],
  ["PUT merge_requests/5", { title: "Title" }, "edit-change own, merge own"],
  ["PUT merge_requests/5", { target_branch: "next" }, "retarget own, merge own"],
  ["PUT merge_requests/5", { merge_after: null }, UNCLEAR],
  ["POST merge_requests", { source_branch: "fix", remove_source_branch: true }, `open-change own, ${FIX}`],
  ["PUT merge_requests/1", { remove_source_branch: true }, `edit-change own, ${FIX}`],
  ["PUT merge_requests/1", { remove_source_branch: false }, "edit-change own"],
  ["PUT merge_requests/2", { remove_source_branch: "true" }, UNSUPPORTED],
  ["PUT merge_requests/1/rebase", undefined, `edit-change own, ${FIX}`],
  ["PUT merge_requests/1/rebase?skip_ci=true", undefined, "skip-checks"],
  ["PUT merge_requests/2/rebase", undefined, UNSUPPORTED],
  ["POST merge_requests/2/approve.json", { sha: SHA }, "judge-change"],
  ["PUT merge_requests/1/reset_approvals", undefined, "judge-change own"],
  ["POST merge_requests/1/approval_rules", {}, "administer"],
  ["POST merge_requests/1/status_check_responses", {}, "write-status"],
  ["PUT labels/bug", { new_name: "automerge" }, "label, merge"],

  ["POST merge_requests/2/notes", { body: "Hm" }, "comment"],
  ["POST merge_requests/2/notes", { body: "@mergify queue" }, "comment, merge"],
  ["POST merge_requests/2/discussions", { body: "Hm", position: { new_line: 1 } }, "review"],
  ["POST merge_requests/1/discussions/bot/notes", { body: "Done" }, "reply-to-bot own"],
  ["POST merge_requests/1/discussions/person/notes", { body: "Done" }, "reply-to-person own"],
  ["PUT merge_requests/1/discussions/bot?resolved=true", undefined, "resolve-thread own"],
  ["PUT merge_requests/1/discussions/answered?resolved=true", undefined, "resolve-bot-thread own"],
  ["PUT merge_requests/1/discussions/answered/notes/12", { resolved: true }, "resolve-thread own"],
  ["PUT merge_requests/1/notes/11", { body: "New" }, "edit-own-comment own"],
  ["DELETE merge_requests/1/discussions/bot/notes/12", undefined, "edit-others-comment own"],
  ["POST merge_requests/1/draft_notes/bulk_publish", undefined, UNSUPPORTED],
  [`POST repository/commits/${SHA}/comments`, { note: "/tag v1" }, UNSUPPORTED],

  ["PUT merge_requests/1/merge", { skip_merge_train: true }, "merge, bypass-merge"],
  ["PUT merge_requests/1/merge", { merge_commit_message: "Done [CI skip]" }, "merge, skip-checks"],
  ["PUT merge_requests/2/merge", { should_remove_source_branch: true }, UNSUPPORTED],
  ["PUT merge_requests/1/merge", { sha: "abc" }, UNSUPPORTED],
  ["PUT merge_requests/1/merge.xml", undefined, "refused: unclassified"],
  ["PUT merge_requests/01/merge", undefined, "refused: unclassified"],

  ["PUT repository/files/src%2Fa", { branch: "fix" }, FIX],
  ["PUT repository/files/a", { branch: "" }, UNCLEAR],
  ["POST repository/files/a", { branch: "new", start_branch: "main" }, "push create refs/heads/new"],
  ["PUT repository/files/%2Egitlab-ci%2Eyml", { branch: "fix" }, `${FIX}, change-ci`],
  ["PUT repository/files/.gitlab-ci.yml.json", { branch: "fix" }, `${FIX}, change-ci`],
  ["DELETE repository/files/ci%2Fmain.yml?branch=fix", undefined, `${FIX}, change-ci`],
  [
    "POST repository/commits",
    { branch: "fix", actions: [{ action: "move", file_path: "a", previous_path: "ci" }] },
    `${FIX}, change-ci`,
  ],
  ["POST repository/commits", { branch: "main", start_branch: "fix", force: true, actions: [] }, UNCLEAR],
  ["POST repository/commits", { branch: "new", start_project: 9, actions: [] }, UNCLEAR],
  [`POST repository/commits/${SHA}/cherry_pick`, { branch: "main" }, UNSUPPORTED],
  ["POST repository/branches?branch=new&ref=main", undefined, "push create refs/heads/new"],
  ["POST repository/branches?branch=new&ref=..", undefined, UNCLEAR],
  ["DELETE repository/branches/team%2Ffix", undefined, "push delete refs/heads/team/fix"],
  ["DELETE repository/branches/main.json", undefined, UNCLEAR],
  ["DELETE repository/merged_branches", undefined, UNSUPPORTED],
  ["PUT repository/branches/main/unprotect", undefined, "administer"],
  ["POST repository/tags", { tag_name: "v1", ref: "main" }, "tag create refs/tags/v1"],
  ["POST releases", { tag_name: "v1" }, "release, tag"],
  ["POST jobs/1/retry", undefined, "rerun-checks"],
  ["POST jobs/1/retry", { inputs: { tests: "none" } }, UNCLEAR],
  ["POST jobs/1/play", undefined, "run-workflow"],
  ["POST merge_requests/2/pipelines", undefined, "run-workflow"],
  ["DELETE pipelines/1", undefined, "administer"],
  [`POST statuses/${SHA}?state=success`, undefined, "write-status"],
  ["POST access_tokens", {}, "administer"],
  ["PUT /projects/1", {}, "administer"],
  ["POST /personal_access_tokens/self/rotate", undefined, UNSUPPORTED],
  ["POST //git/oauth/token", {}, "refused: unclassified"],
])("%s with %j is %s", async (line, body, meaning) => {
  expect(await session().meaning(line, body)).toBe(meaning);
});

describe("parameters", () => {
  test.each([
    ["JSON", "PUT merge_requests/1", { add_labels: ["a", "b"], squash: true, reviewer_ids: [7, 8] }, {}],
    ["a query", "PUT merge_requests/1?add_labels=a,b&squash=1&reviewer_ids[]=7&reviewer_ids[]=8", undefined, {}],
    [
      "a form",
      "PUT /projects/1/merge_requests/1.json",
      "add_labels[]=a&add_labels[]=b&squash=true&reviewer_ids%5B%5D=7&reviewer_ids[]=8",
      FORM,
    ],
    [
      "a multipart form and a query",
      "PUT merge_requests/1?reviewer_ids[]=7&reviewer_ids[]=8",
      multipart({ add_labels: "a,b", squash: "true" }),
      MULTIPART,
    ],
  ])("in %s are forwarded as the same JSON, to the project's id", async (_way, line, sent, headers) => {
    const { target, body, contentType } = await session().classify(line, sent, headers);
    expect([target, contentType]).toEqual(["/git/api/v4/projects/1/merge_requests/1", "application/json"]);
    expect(JSON.parse(body)).toEqual({ add_labels: "a,b", squash: true, reviewer_ids: [7, 8] });
  });

  test("a form's list of tables is read item by item", async () => {
    const action = (path) => `actions[][action]=create&actions[][file_path]=${path}`;
    const form = `branch=fix&${action("a")}&${action(".gitlab-ci.yml")}`;
    expect(await session().meaning("POST repository/commits", form, FORM)).toBe(`${FIX}, change-ci`);
  });

  test.each([
    ["PUT repository/files/a?branch=main", { branch: "fix" }, {}],
    ["PUT repository/files/a?branch=fix&branch=main", undefined, {}],
    ["PUT repository/files/a", "branch=fix&branch[]=main", FORM],
    ["PUT repository/files/a", "branch=fix&[branch]=main", FORM],
    ["PUT repository/files/a", "branch=fix&__proto__[x]=1&constructor=1", FORM],
    ["PUT repository/files/a", "<hash><branch>main</branch></hash>", { "content-type": "application/xml" }],
    ["PUT repository/files/a", "not a form", MULTIPART],
    ["POST issues", { title: "A", id: 9 }, {}],
    ["POST issues", [], {}],
  ])("%s with %j could be read in two ways", async (line, body, headers) => {
    expect(await session().meaning(line, body, headers)).toBe(UNCLEAR);
  });

  test.each(["sudo", "SUDO", "sudo[]", "[sudo]", "%73udo", "private_token[]", "bearer_token", "[_method]"])(
    "%s is refused wherever it is",
    async (name) => {
      const places = [
        [`GET issues?${name}=1`],
        [`GET /user?${name}=1`],
        [`POST //git/api/graphql?${name}=1`, { query: "{ currentUser { id } }" }],
        ["POST labels", { name: "a", [name]: 1 }],
        ["POST jobs/1/retry", `${name}=1`, FORM],
        ["POST issues", multipart({ title: "A", [name]: "1" }), MULTIPART],
        ["POST uploads", multipart({ file: "A", [name]: "1" }), MULTIPART],
      ];
      for (const place of places) expect(await session().meaning(...place), place[0]).toMatch(/^refused/);
    },
  );

  test.each(["sudo", "private_token", "x-gitlab-static-object-token"])("the header %s is refused", async (name) => {
    expect(await session().meaning("GET issues", undefined, { [name]: "1" })).toBe(UNSUPPORTED);
  });

  test("an attachment is forwarded in a form of Purser's own", async () => {
    const { actions, body, contentType } = await session().classify(
      "POST uploads",
      multipart({ file: "Pixels" }),
      MULTIPART,
    );
    const [[name, file], ...rest] = await new Response(body, { headers: { "content-type": contentType } }).formData();
    expect([actions[0].name, name, file.name, await file.text(), rest]).toEqual([
      "upload-object",
      "file",
      "a_b.png",
      "Pixels",
      [],
    ]);
  });
});

test.each([
  "PUT merge_requests/1/merge",
  "PUT merge_requests/1/merge.json",
  "PUT /projects/1/merge_requests/1/%6Derge/",
  "POST merge_trains/merge_requests/1",
])("%s is handed to the driver", async (line) => {
  const wishes = {
    sha: SHA,
    squash: "true",
    squash_commit_message: "Title\n\nText",
    should_remove_source_branch: true,
  };
  expect((await session().classify(`${line}?auto_merge=true`, wishes)).merge).toMatchObject({
    ...{ change: { path: "acme/sub/app", number: 1 }, head: SHA, method: "squash", title: "Title", message: "Text" },
    ...{ whenReady: true, deleteBranch: true },
  });
});

test("a project outside the grant is never looked up", async () => {
  const { meaning, lookups } = session();
  expect(await meaning("POST /projects/acme%2Fsecret/issues/1/notes", { body: "A" })).toBe("comment @acme/secret");
  expect(await meaning("PUT /projects/9/merge_requests/1/merge")).toBe("merge @elsewhere");
  expect(lookups.filter((route) => /secret|\/9/.test(route))).toEqual([]);
});

test("a granted name that has passed to another project is refused", async () => {
  const { meaning, forge } = session();
  expect(await meaning("POST issues", {})).toBe("open-issue");
  forge["projects/acme%2Fsub%2Fapp"] = { id: 7, path_with_namespace: "acme/sub/app" };
  expect(await meaning("POST issues", {})).toBe("refused: repository-replaced");
});

describe("replies", () => {
  test("a project loses its secrets, and a parent that is not granted", async () => {
    const project = { id: 2, path_with_namespace: "developer/app" };
    const reply = { ...project, runners_token: "GR134", forked_from_project: { path_with_namespace: "acme/secret" } };
    expect(await session().received("GET /projects/2", reply)).toEqual({ ...project, forked_from_project: null });
  });

  test("a list of linked issues keeps only the granted projects'", async () => {
    const linked = [1, 2, 9].map((project_id) => ({ iid: 1, title: "Title", project_id }));
    expect(await session().received("GET issues/1/links", linked)).toEqual(linked.slice(0, 2));
  });

  test("a job that starts a pipeline in another project says nothing of it", async () => {
    const [own, other] = [1, 9].map((project_id) => ({ project_id, sha: SHA, ref: "main" }));
    const jobs = [own, other].map((downstream_pipeline) => ({ downstream_pipeline }));
    expect(await session().received("GET pipelines/1/bridges", jobs)).toEqual([jobs[0], { downstream_pipeline: null }]);
  });

  test("a release's link, which can name any host, is not taken for the forge's storage", async () => {
    const toStorage = async (line: string) => !!(await session().classify(line)).redirectsToStorage;
    expect([await toStorage("GET releases/v1/downloads/app"), await toStorage("GET jobs/1/artifacts")]).toEqual([
      false,
      true,
    ]);
  });

  test("GitLab's own notes name no other project", async () => {
    const kept = ["mentioned in !4", "mentioned in developer/app#1", "assigned to @deadbeef"].map((body) => ({
      system: true,
      body,
    }));
    const hidden = ["mentioned in issue acme/secret#3", "mentioned in commit secret@1a2b3c4d"].map((body) => ({
      system: true,
      body,
    }));
    const said = { system: false, body: "See acme/secret#3" };
    expect(await session().received("GET issues/1/notes", [...kept, ...hidden, said])).toEqual([...kept, said]);
    expect(await session().received("GET issues/1/discussions", [{ notes: hidden }])).toEqual([]);
  });

  test("an account shows only what anyone can see", async () => {
    const account = { id: 1, username: "developer" };
    expect(await session().received("GET /user", { ...account, email: "a@b.test", is_admin: true })).toEqual(account);
  });
});

describe("GraphQL", () => {
  const ask = (query: string, variables = {}) => ["POST //git/api/graphql", { query, variables }];

  test.each([
    ["{ currentUser { username } }", "read @account"],
    ['{ project(fullPath: "Acme/Sub/App") { mergeRequests(state: opened) { nodes { title } } } }', "read"],
    [
      'query($p: ID!) { a: project(fullPath: $p) { id } b: project(fullPath: "acme/secret") { id } }',
      "read @developer/app, read @acme/secret",
    ],
    ['query($q: ID = "acme/secret") { project(fullPath: $q) { id } }', UNCLEAR],
    ['{ project(fullPath: "acme/sub/app", fullPath: "acme/secret") { id } }', UNCLEAR],
    ["{ currentUser { id } } mutation { a }", UNSUPPORTED],
    ["{ ... on Query { projects { count } } }", UNSUPPORTED],
    ["{", UNCLEAR],
  ])("%s is %s", async (query, meaning) => {
    expect(await session().meaning(...ask(query, { p: "developer/app" }))).toBe(meaning);
  });

  test.each([
    ["mutation { ok: mergeRequestAccept(input: {}) { errors } }", 'mutation "mergeRequestAccept"'],
    ["{ project: projects { count } }", 'field "Query.projects"'],
    ["{ constructor }", 'field "Query.constructor"'],
    ["{ currentUser { authoredMergeRequests { count } } }", 'field "currentUser.authoredMergeRequests"'],
    ['{ project(fullPath: "acme/sub/app") { ciVariables { count } } }', 'field "project.ciVariables"'],
    [
      '{ project(fullPath: "acme/sub/app") { workItems(includeAncestors: true) { count } } }',
      "workItems(includeAncestors)",
    ],
  ])("%s is refused by name", async (query, named) => {
    await expect(session().classify(...ask(query))).rejects.toThrow(named);
  });

  test("a reviewer can be asked again, and nothing else rides along", async () => {
    const input = (projectPath) => ({ input: { projectPath, iid: "1", userId: "gid://gitlab/User/7" } });
    const again = (fields, more = "") =>
      `mutation($input: T!) { mergeRequestReviewerRereview(input: $input) { ${fields} } ${more} }`;
    expect(await session().meaning(...ask(again("errors"), input("acme/sub/app")))).toBe("request-review own");
    expect(await session().meaning(...ask(again("errors"), input("acme/secret")))).toBe("request-review @acme/secret");
    for (const query of [again("mergeRequest { id }"), again("errors", "mergeRequestAccept { errors }")])
      expect(await session().meaning(...ask(query, input("acme/sub/app")))).toBe(UNSUPPORTED);
  });

  test("a batch, and a query in the address of a read, are refused", async () => {
    expect(await session().meaning("POST //git/api/graphql", [{ query: "{ currentUser { id } }" }])).toBe(UNCLEAR);
    expect(await session().meaning("GET //git/api/graphql?query={projects{count}}")).toBe(UNCLEAR);
  });
});
