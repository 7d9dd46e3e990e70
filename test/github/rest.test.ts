import { readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import {
  classifyArchive,
  classifyRaw,
  classifyWeb,
  createRestClassifier,
} from "../../src/providers/github/rest/index.ts";
import { requestOf, SHA, sessionOn, spell, unclassifiedAmong } from "../rest/harness.ts";

const session = () => sessionOn(createRestClassifier, "https://api.github.com");
const inApp = (line: string) => line.replace(/ (?!\/)/, " /repos/acme/app/");

describe("reads", () => {
  test.each([
    ["GET /repos/ACME/App/pulls/1", "read"],
    ["HEAD /repos/acme/app", "read"],
    ["GET /repositories/1/issues?page=2", "read"],
    ["GET contents/hooks/keys", "read"],
    ["GET branches/team%2Ffix", "read"],
    ["GET /repos/stranger/app/anything", "read @stranger/app"],
    ["GET /repos/acme/app.git", "read @acme/app.git"],
    ["GET /repos/developer/for%E2%84%AA", "read @elsewhere"],
    ["GET /repos/acme%2Fapp/pulls", "read @elsewhere"],
    ["GET /repositories/9", "read @elsewhere"],
    ["GET /repositories/01", "read @elsewhere"],
    ["GET /user/repos", "read @elsewhere"],
    ["GET /orgs/acme/repos", "read @elsewhere"],
    ["POST /markdown", "read @elsewhere"],
    ["GET /", "read @account"],
    ["GET /meta", "read @account"],
    ["GET /rate_limit", "read @account"],
    ["GET /user", "read @account"],
    ["GET hooks/1/deliveries", "read-secrets"],
    ["GET keys", "read-secrets"],
    ["GET invitations", "read-secrets"],
    ["GET actions/variables", "read-secrets"],
    ["GET actions/runners/downloads", "read-secrets"],
    ["GET environments/production/secrets", "read-secrets"],
    ["GET environments/a%2Fb/variables/NAME", "read-secrets"],
    ["GET secret-scanning/alerts", "read-secrets"],
    ["GET environments/production%2Fsecrets", "refused: unclassified"],
    ["GET Hooks", "refused: unclassified"],
    ["GET actions/something-new", "refused: unclassified"],
    ["GET contents/..%2F..%2Fsecret", "refused: unclear-request"],
    ["GET contents/..%5Chooks", "refused: unclear-request"],
    ["GET compare/main...team/fix", "read"],
    ["GET compare/main...Developer:fix", "read, read, read @developer/fork"],
    ["GET compare/developer:fork:fix...main", "read, read @developer/fork, read"],
    ["GET compare/main...stranger:fix", "read, read, read @elsewhere"],
    // The granted colleague/app is no fork, so GitHub would read some other repository of theirs.
    ["GET compare/main...colleague:fix", "read, read, read @elsewhere"],
    ["GET commits/stranger:fix", "read, read @elsewhere"],
  ])("%s is %s", async (line, meaning) => {
    expect(await session().meaning(inApp(line))).toBe(meaning);
  });

  test.each([
    ["actions/runs/1/logs", true],
    ["actions/runs/1/attempts/2/logs", true],
    ["actions/jobs/1/logs", true],
    ["actions/artifacts/1/zip", true],
    ["releases/assets/1", true],
    ["tarball", true],
    ["zipball/team/fix", true],
    ["issues/1", undefined],
  ])("%s may redirect to storage: %s", async (route, redirects) => {
    for (const repository of ["acme/app", "stranger/app"]) {
      expect((await session().classify(`GET /repos/${repository}/${route}`)).redirectsToStorage).toBe(redirects);
    }
  });

  test("rendered comments are refused, and a rendered README is not", async () => {
    const headers = { accept: "application/vnd.github.html+json" };
    expect(await session().meaning(inApp("GET issues/1"), undefined, headers)).toBe("refused: unsupported");
    expect(await session().meaning(inApp("GET readme"), undefined, headers)).toBe("read");
  });

  test("a refusal names the method and the route", () => {
    expect(() => session().classify(inApp("POST novelty"))).toThrow("POST /repos/acme/app/novelty was not sent");
  });
});

describe("writes", () => {
  const file = { message: "Edit", content: "" };
  test.each([
    ["POST issues", { title: "Bug", labels: ["automerge"] }, "open-issue"],
    ["POST issues", { title: "Bug", parent_issue_id: 7 }, "refused: unclear-request"],
    ["PATCH issues/3", { state: "closed", state_reason: "completed" }, "close-own"],
    ["PATCH issues/4", { state: "closed" }, "close-others"],
    ["PATCH issues/4", { title: "New", state: "open" }, "edit-issue"],
    ["PATCH issues/2", { state: "closed" }, "close-others"],
    ["PATCH issues/1", { labels: [{ name: "automerge" }], assignees: [] }, "label own, assign own, merge own"],
    ["PATCH issues/1", { labels: [{ id: 42 }] }, "refused: unclear-request"],
    ["PATCH issues/99", { title: "New" }, "refused: subject-not-found"],
    ["POST issues/1/labels", ["bug"], "label own"],
    ["PUT issues/1/labels", { labels: ["Ready to merge"] }, "label own, merge own"],
    ["PUT issues/2/labels", { labels: ["automerge", "bug"] }, "label"],
    ["POST issues/3/labels", { labels: ["automerge"] }, "label"],
    ["DELETE issues/1/labels/area%2Fapi", undefined, "label own"],
    ["PATCH labels/bug", { new_name: "automerge" }, "label, merge"],
    ["POST issues/1/assignees", { assignees: ["developer"] }, "assign own"],
    ["POST issues/4/assignees", { assignees: ["copilot-swe-agent[bot]"] }, "assign, run-workflow"],
    ["PATCH issues/4", { assignee: "Copilot" }, "assign, run-workflow"],
    ["POST issues", { title: "Bug", assignees: ["developer", "Copilot"] }, "open-issue, run-workflow"],
    ["DELETE issues/4/assignees", { assignees: ["Copilot"] }, "assign"],
    ["POST issues/3/sub_issues", { sub_issue_id: 7 }, "refused: unsupported"],
    ["POST issues/3/dependencies/blocked_by", { issue_id: 7 }, "refused: unsupported"],

    ["POST issues/1/comments", { body: "Done" }, "comment own"],
    ["POST issues/2/comments", { body: "bors r+" }, "comment, merge"],
    ["POST issues/4/comments", { body: "bors r+" }, "comment"],
    ["PATCH issues/comments/11", { body: "/merge" }, "edit-own-comment own, merge own"],
    ["DELETE issues/comments/12", undefined, "edit-others-comment"],
    ["DELETE pulls/comments/99", undefined, "edit-others-comment"],
    ["POST commits/abc/comments", { body: "@bors r+" }, "comment, merge"],

    ["POST pulls", { head: "fix", base: "main" }, "open-change own"],
    ["POST pulls", { head: "acme:fix", base: "main" }, "open-change own"],
    ["POST pulls", { head: "developer:fix", base: "main" }, "open-change own, read @developer/fork"],
    ["POST pulls", { head: "stranger:fix", base: "main" }, "refused: unsupported"],
    ["POST pulls", { head: "fix", head_repo: "secret", base: "main" }, "refused: unsupported"],
    ["POST pulls", { head: "developer:fix", head_repo: "developer/secret", base: "main" }, "refused: unsupported"],
    ["POST pulls", { head: "fix", base: "main", issue: 4 }, "open-change own, edit-issue"],
    ["POST pulls", { head: "fix", base: "main", body: "/merge" }, "open-change own, merge own"],
    ["PATCH pulls/1", { title: "New", state: "closed", base: "next" }, "edit-change own, retarget own, close-own own"],
    ["PATCH pulls/5", { base: "next" }, "retarget own, merge own"],
    ["PATCH pulls/5", { title: "New", base: "main" }, "edit-change own"],
    ["POST pulls/1/requested_reviewers", { reviewers: ["colleague"] }, "request-review own"],
    ["PUT pulls/1/update-branch", undefined, "edit-change own, push update refs/heads/fix"],
    ["PUT pulls/5/update-branch", {}, "edit-change own, push update refs/heads/armed @developer/fork"],
    ["PUT pulls/2/update-branch", {}, "refused: unsupported"],

    ["POST pulls/2/reviews", { event: "COMMENT", body: "Hm" }, "review"],
    ["POST pulls/2/reviews", { comments: [{ path: "a", body: "/lgtm" }] }, "review, merge"],
    ["POST pulls/2/reviews", { event: "APPROVE" }, "judge-change"],
    ["POST pulls/2/reviews", { event: "comment" }, "judge-change"],
    ["POST pulls/2/reviews/22/events", { event: "REQUEST_CHANGES" }, "judge-change"],
    ["PUT pulls/2/reviews/22/dismissals", { message: "No" }, "judge-change"],
    ["DELETE pulls/1/reviews/21", undefined, "edit-own-comment own"],
    ["PUT pulls/1/reviews/23", { body: "New" }, "edit-others-comment own"],
    ["POST pulls/1/comments", { body: "Hm", path: "a", line: 1 }, "review own"],
    ["POST pulls/1/comments/31/replies", { body: "Done" }, "reply-to-bot own"],
    ["POST pulls/1/comments/33/replies", { body: "Done" }, "reply-to-person own"],
    ["POST pulls/1/comments/99/replies", { body: "Done" }, "reply-to-person own"],
    ["POST pulls/1/comments", { body: "Done", in_reply_to: 32 }, "reply-to-person own"],

    ["PUT pulls/1/merge", undefined, "merge"],
    ["PUT /repositories/1/pulls/1/merge", { merge_method: "squash" }, "merge"],
    ["PUT pulls/1/merge-async", { bypass_rules: true }, "merge, bypass-merge"],
    ["POST merges", { base: "main", head: "fix" }, "merge, push update refs/heads/main, read"],
    ["POST deployments", { ref: "fix" }, "refused: unsupported"],

    ["PUT contents/a.txt", file, "push update refs/heads/main"],
    ["DELETE contents/a.txt", { ...file, branch: "" }, "push update refs/heads/main"],
    ["PUT contents/a.txt", { ...file, branch: "fix" }, "push update refs/heads/fix"],
    ["PUT contents/a.txt", { ...file, branch: "refs/heads/main" }, "refused: unclear-request"],
    ["PUT contents/tools/action.yaml", { ...file, branch: "fix" }, "push update refs/heads/fix, change-ci"],
    ["PUT contents/.GitHub%2Fworkflows/ci.yml", { ...file, branch: "fix" }, "push update refs/heads/fix, change-ci"],
    ["POST git/trees", { tree: [] }, "upload-object"],
    ["POST git/refs", { ref: "refs/heads/new", sha: SHA }, "push create refs/heads/new"],
    ["POST git/refs", { ref: "refs/tags/v1", sha: SHA }, "tag create refs/tags/v1"],
    ["POST git/refs", { ref: "refs/replace/abc", sha: SHA }, "refused: unsupported"],
    ["PATCH git/refs/heads%2Fmain", { sha: SHA, force: true }, "push update refs/heads/main"],
    ["PATCH git/refs/heads/m%2561in", { sha: SHA }, "refused: unclear-request"],
    ["DELETE git/refs/heads/team/fix", undefined, "push delete refs/heads/team/fix"],
    ["POST branches/a/b/rename", { new_name: "c" }, "push delete refs/heads/a/b, push create refs/heads/c"],
    [
      "POST /repos/developer/fork/merge-upstream",
      { branch: "main" },
      "push update refs/heads/main @developer/fork, read",
    ],

    ["POST releases", { tag_name: "v1" }, "release, tag"],
    ["POST actions/runs/1/rerun-failed-jobs", undefined, "rerun-checks"],
    ["POST actions/workflows/ci.yml/dispatches", { ref: "main" }, "run-workflow"],
    ["POST statuses/abc", { state: "success" }, "write-status"],
    ["POST check-runs", {}, "write-status"],
    ["PUT branches/team/fix/protection", {}, "administer"],
    ["PATCH /repos/acme/app", { private: false }, "administer"],
    ["POST transfer", { new_owner: "stranger" }, "administer"],
    ["POST hooks", {}, "manage-hooks"],
    ["POST forks", {}, "refused: unsupported"],
    ["POST /gists", {}, "refused: unsupported"],
    ["PATCH /repos/stranger/app/issues/1", { state: "closed" }, "edit-issue @stranger/app"],
    ["PATCH /repositories/9/issues/1", { state: "closed" }, "edit-issue @elsewhere"],
  ])("%s with %j is %s", async (line, body, meaning) => {
    expect(await session().meaning(inApp(line), body)).toBe(meaning);
  });

  test.each([
    ["is queued", { data: { repository: { pullRequest: { isInMergeQueue: true } } } }, "retarget own, merge own"],
    ["is on a server without queues", { errors: [{ extensions: { code: "undefinedField" } }] }, "retarget own"],
    ["cannot be checked", { errors: [{ message: "Timed out" }] }, "refused: forge-unclear"],
  ])("retargeting a change that %s", async (_state, answer, meaning) => {
    const { forge, meaning: meaningOf } = session();
    forge.graphql = answer;
    expect(await meaningOf(inApp("PATCH pulls/1"), { base: "next" })).toBe(meaning);
  });

  test("a release's file is streamed unread", async () => {
    const upload = inApp("POST releases/1/assets?name=a.zip");
    expect(await session().classify(upload, "PK", { "content-type": "application/zip" })).toEqual({
      actions: [{ name: "release", resource: { kind: "repository", path: "acme/app" } }],
    });
  });
});

describe("search", () => {
  test("is confined to the grant, with one query", async () => {
    const { actions, target } = await session().classify("GET /search/issues?q=bug&q=org:secret&page=2;q=x&other=1");
    expect(actions.map(spell).sort()).toEqual(["read", "read @colleague/app", "read @developer/fork"]);
    const query = new URL(target, "https://forge.test").searchParams;
    expect([...query.keys()]).toEqual(["q", "page"]);
    expect(query.get("q")).toBe("repo:acme/app repo:developer/fork repo:colleague/app bug");
    expect(target).not.toContain(";");
  });

  test.each([
    ["code?q=repo:acme/app+key", "read"],
    ["code?q=repo:acme/app+repo:acme/secret+key", "read @acme/secret"],
    ["commits?q=org:stranger", "read @elsewhere"],
    ["labels?repository_id=1&q=bug", "read"],
    ["labels?repository_id=9&repository_id=1&q=bug", "read @elsewhere"],
    ["users?q=developer", "read @elsewhere"],
  ])("%s is %s", async (route, meaning) => {
    expect(await session().meaning(`GET /search/${route}`)).toBe(meaning);
  });
});

test.each([
  ["/Acme/App/releases/download/v1/a.zip", "read", classifyWeb],
  ["/acme/app/archive/refs/heads/main.tar.gz", "read", classifyWeb],
  ["/acme/app/raw/main/a.txt", "read", classifyWeb],
  ["/acme/app/pull/1.diff", "read", classifyWeb],
  ["/acme/app/compare/main...stranger:fix.patch", "read @elsewhere", classifyWeb],
  ["/acme/app/settings", "read @elsewhere", classifyWeb],
  ["/acme/app/main/docs/a.txt", "read", classifyRaw],
  ["/stranger/app/main/a.txt", "read @stranger/app", classifyRaw],
  ["/acme/app/legacy.tar.gz/refs/heads/main", "read", classifyArchive],
  ["/acme/app", "read @elsewhere", classifyArchive],
])("outside the API, %s is %s", (path, meaning, classify) => {
  expect(classify(...requestOf(`GET ${path}`)).actions.map(spell)).toEqual([meaning]);
  expect(() => classify(...requestOf(`POST ${path}`))).toThrow("can only read");
});

describe("GitHub's published routes", () => {
  const types = readFileSync(new URL(import.meta.resolve("@octokit/openapi-types/types.d.ts")), "utf8");
  const paths = types.slice(0, types.indexOf("export interface components")).split(/^ +"(?=\/)/m);
  const routes = paths.flatMap((entry) =>
    [...entry.matchAll(/^ +(get|put|post|patch|delete): operations/gm)].map(
      ([, method]) => `${method.toUpperCase()} ${entry.slice(0, entry.indexOf('"'))}`,
    ),
  );

  test("are each mapped or deliberately refused, which new ones would not be", async () => {
    const invented = [
      "POST /novelty",
      "GET /repos/{owner}/{repo}/novelty",
      "PUT /repos/{owner}/{repo}/pulls/{pull_number}/novelty",
      "POST /repos/{owner}/{repo}/actions/runs/{run_id}/novelty",
    ];
    expect(routes.filter((route) => !route.startsWith("GET")).length).toBeGreaterThan(500);
    expect(await unclassifiedAmong(session(), [...routes, ...invented])).toEqual(invented);
  });

  test("are never a read when their method writes, but for those that only render", async () => {
    const { meaning } = session();
    const reads = [];
    for (const route of routes.filter((route) => !route.startsWith("GET"))) {
      const line = route.replace("{owner}/{repo}", "acme/app").replace(/\{[^}]+\}/g, "1");
      if ((await meaning(line)).startsWith("read")) reads.push(line);
    }
    expect(reads).toEqual(["POST /markdown", "POST /markdown/raw", "POST /repos/acme/app/releases/generate-notes"]);
  });
});
