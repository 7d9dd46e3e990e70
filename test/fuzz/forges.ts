// Each forge's classifier, with valid requests to start from. A route with no leading slash is below `repository`.
import { createProvider } from "../../src/providers/registry.ts";
import { APP, azureInProcess } from "../azure-devops/harness.ts";
import { session as gitLabSession } from "../gitlab/session-harness.ts";
import { SHA, sessionOn } from "../rest/harness.ts";

const providerOf = (provider, id, basePath = "") => createProvider({ connection: { id, provider, basePath } });
const contextAt = (apiUrl) => sessionOn(() => {}, apiUrl).context;
const TEXT = { title: "Title", body: "Text" };

const LIKE_GITHUB = [
  ["GET /user"],
  ["GET pulls/1"],
  ["GET hooks"],
  ["GET compare/main...developer:fix"],
  ["GET contents/docs/a.md?ref=fix"],
  ["POST issues", { ...TEXT, assignees: ["developer"] }],
  ["PATCH issues/4", { ...TEXT, state: "closed" }],
  ["POST issues/1/comments", { body: "Text" }],
  ["PATCH issues/comments/12", { body: "Text" }],
  ["POST issues/1/labels", { labels: ["bug"] }],
  ["POST pulls", { ...TEXT, head: "developer:fix", base: "main" }],
  ["PATCH pulls/5", { base: "next" }],
  ["POST pulls/2/reviews", { event: "COMMENT", body: "Text", comments: [{ path: "a", body: "Text" }] }],
  ["POST pulls/1/requested_reviewers", { reviewers: ["colleague"] }],
  ["PUT contents/a.txt", { branch: "fix", message: "Edit", content: "" }],
  ["POST releases", { tag_name: "v1" }],
];

const gitHub = () => ({
  provider: providerOf("github", "github.com"),
  host: "api.github.com",
  context: contextAt("https://api.github.com"),
  api: "",
  repository: "/repos/acme/app",
  granted: /^\/(repos\/acme\/app|repositories\/[123]|user$|$)(\/|$)/,
  samples: [
    ...LIKE_GITHUB,
    ["GET /repositories/1/issues?page=2"],
    ["PUT pulls/1/merge", { merge_method: "squash", sha: SHA }],
    ["PUT pulls/1/update-branch", {}],
    ["POST git/refs", { ref: "refs/heads/new", sha: SHA }],
    ["PATCH git/refs/heads/fix", { sha: SHA, force: true }],
    ["POST merges", { base: "fix", head: "main" }],
    ["POST pulls/1/comments/31/replies", { body: "Text" }],
  ],
});

const gitea = () => ({
  provider: providerOf("gitea", "forge.test", "/git"),
  host: "forge.test",
  context: contextAt("https://forge.test/git/api/v1"),
  api: "/git/api/v1",
  repository: "/repos/acme/app",
  granted: /^\/git\/api\/v1\/(repos\/acme\/app|user$)(\/|$)/,
  samples: [
    ...LIKE_GITHUB,
    ["POST pulls/1/merge", { Do: "squash", head_commit_id: SHA }],
    ["POST pulls/1/update?style=rebase"],
    ["POST branches", { new_branch_name: "new", old_ref_name: "main" }],
    ["DELETE branches/team/fix"],
    ["POST contents", { branch: "fix", files: [{ operation: "create", path: "a" }] }],
    ["POST issues/3/blocks", { owner: "acme", repo: "app", index: 1 }],
  ],
});

const gitLab = () => ({
  provider: providerOf("gitlab", "forge.test", "/git"),
  host: "forge.test",
  context: gitLabSession().context,
  api: "/git/api/v4",
  repository: "/projects/acme%2Fsub%2Fapp",
  granted: /^\/git\/api\/v4\/(projects\/(acme\/sub\/app|[12])|user)(\.json)?(\/|$)/,
  samples: [
    ["GET /user"],
    ["GET /projects/1/merge_requests/1"],
    ["GET variables"],
    ["GET repository/compare?from=main&to=fix"],
    ["GET repository/files/docs%2Fa.md/raw?ref=fix"],
    ["POST issues", { title: "Title", description: "Text\n/label ~bug", labels: "bug" }],
    ["PUT issues/1", { state_event: "close" }],
    ["POST issues/1/links", { target_project_id: 1, target_issue_iid: 2 }],
    ["POST merge_requests", { title: "Title", source_branch: "fix", target_branch: "main" }],
    ["PUT merge_requests/1?add_labels=a,b&squash=1&reviewer_ids[]=7"],
    ["PUT merge_requests/5", { title: "Title", target_branch: "next" }],
    ["PUT merge_requests/1/merge", { sha: SHA, squash: true }],
    ["PUT merge_requests/1/rebase"],
    ["POST merge_requests/2/notes", { body: "Text" }],
    ["POST merge_requests/2/discussions", { body: "Text", position: { new_line: 1 } }],
    ["PUT merge_requests/1/discussions/bot?resolved=true"],
    ["POST repository/branches?branch=new&ref=main"],
    ["DELETE repository/branches/team%2Ffix"],
    ["PUT repository/files/src%2Fa", { branch: "fix", content: "" }],
    ["POST repository/commits", { branch: "fix", actions: [{ action: "create", file_path: "a" }] }],
  ],
});

async function azureDevOps() {
  const { azure, provider, call } = await azureInProcess();
  const app = azure.addRepository("acme/My Shop/app");
  const tip = azure.commit(app, { branch: "fix", from: "main", files: { a: "a" } });
  const pull = azure.addPullRequest(app, { head: "fix", title: "Title" });
  const thread = azure.addThread(pull, { author: azure.account("developer"), content: "Text" });
  const change = `pullRequests/${pull.id}`;
  const file = { changeType: "add", item: { path: "/b" }, newContent: { content: "b", contentType: "rawtext" } };
  return {
    provider,
    host: "dev.azure.com",
    context: { client: call, repositories: [{ connection: "dev.azure.com", path: APP, access: "write" }] },
    api: "/acme/My%20Shop/_apis",
    repository: "/git/repositories/app",
    granted: new RegExp(`^/acme/(my shop|${app.project.id})/_apis/git/repositories/(app|${app.id})(/|$)`),
    samples: [
      ["GET /git/repositories"],
      ["GET items?path=/a&api-version=7.1"],
      [`GET ${change}/threads`],
      ["POST pullRequests", { title: "Title", sourceRefName: "refs/heads/fix", targetRefName: "refs/heads/main" }],
      [`PATCH ${change}`, { title: "New", description: "Text", isDraft: true }],
      [`PATCH ${change}`, { status: "completed", lastMergeSourceCommit: { commitId: tip }, completionOptions: {} }],
      [`POST ${change}/threads`, { status: 1, comments: [{ content: "Text" }] }],
      [`PATCH ${change}/threads/${thread.id}`, { status: "fixed" }],
      [`POST ${change}/labels`, { name: "bug" }],
      [`PUT ${change}/reviewers/${azure.account("developer").id}`, { vote: 0 }],
      ["POST refs", [{ name: "refs/heads/new", oldObjectId: "0".repeat(40), newObjectId: tip }]],
      [
        "POST pushes",
        { refUpdates: [{ name: "refs/heads/fix", oldObjectId: tip }], commits: [{ comment: "Add", changes: [file] }] },
      ],
    ],
  };
}

export const FORGES = { GitHub: gitHub(), Gitea: gitea(), GitLab: gitLab(), "Azure DevOps": await azureDevOps() };
