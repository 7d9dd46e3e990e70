import { expect, test } from "vitest";
import { classifyWeb, createApiClassifier } from "../../src/providers/gitea/api/index.ts";
import { requestOf, sessionOn, spell } from "../rest/harness.ts";

const session = (granted?) => sessionOn(createApiClassifier, "https://forge.test/git/api/v1", granted);
const inApp = (line: string) => line.replace(/ (?!\/)/, " /repos/acme/app/");
const FIX = "push update refs/heads/fix";

test.each([
  ["GET /version", undefined, "read @account"],
  ["GET /repositories/2", undefined, "read @developer/fork"],
  ["GET /repos/search?q=a", undefined, "read @elsewhere"],
  ["GET /admin/users", undefined, "read @elsewhere"],
  ["GET pulls/1.diff", undefined, "read"],
  ["GET actions/runners/registration-token", undefined, "read-secrets"],
  ["GET push_mirrors", undefined, "read-secrets"],
  ["GET compare/main...developer/fork:fix", undefined, "read, read, read @developer/fork"],
  ["GET issues?sudo=colleague", undefined, "refused: unsupported"],
  ["GET /user?%73udo=colleague", undefined, "refused: unsupported"],
  ["POST file-contents?ref=main", { files: ["a"] }, "read"],

  ["PATCH issues/4", { title: "", body: null, state: null, milestone: 1 }, "edit-issue"],
  ["PATCH issues/2", { state: "closed" }, "close-others"],
  ["PATCH issues/2", { State: "closed" }, "refused: unclear-request"],
  ["PATCH pulls/1", { base: "next", labels: [41] }, "label own, retarget own"],
  ["PATCH pulls/5", { base: "next" }, "retarget own, merge own"],
  ["PATCH pulls/5", { title: "No longer a draft" }, "edit-change own, merge own"],
  ["PATCH issues/5", { title: "No longer a draft" }, "edit-change own, merge own"],
  ["POST issues/1/labels", { labels: [41, "docs"] }, "label own"],
  ["POST issues/1/labels", { labels: [42] }, "label own, merge own"],
  ["POST issues/1/labels", { labels: [43] }, "refused: subject-not-found"],
  ["PATCH issues/1/comments/12", { body: "New" }, "edit-others-comment"],
  ["POST issues/3/blocks", { owner: "Acme", repo: "secret", index: 1 }, "edit-issue, edit-issue @acme/secret"],
  ["POST pulls", { head: "developer:fix", base: "main" }, "open-change own, read @developer/fork"],
  ["POST pulls", { head: "fix", base: "main", labels: [42] }, "open-change own, merge own"],
  ["POST pulls/2/reviews", { event: "COMMENT", body: "Hm" }, "review"],
  ["POST pulls/2/reviews", { event: "APPROVED" }, "judge-change"],
  ["POST pulls/2/reviews/22", { event: "REQUEST_CHANGES" }, "judge-change"],
  ["DELETE pulls/2/reviews/22", undefined, "judge-change"],
  ["POST pulls/1/update?style=rebase", undefined, `edit-change own, ${FIX}`],

  ["POST pulls/1/merge", { Do: "squash", merge_when_checks_succeed: true }, "merge"],
  ["POST pulls/1/merge", { do: "merge", force_merge: true }, "merge, bypass-merge"],
  ["POST pulls/1/merge", { Do: "merge", Force_Merge: true }, "refused: unclear-request"],
  ["POST pulls/1/merge", { Do: "merge", delete_branch_after_merge: true }, "merge"],

  ["POST contents/a", {}, "push update refs/heads/main"],
  ["POST contents/a", { new_branch: "main" }, "push update refs/heads/main"],
  ["POST contents/a", { new_branch: "fix" }, "push create refs/heads/fix"],
  ["PUT contents/a", { branch: "fix", from_path: "/.gitea/workflows/ci.yml" }, `${FIX}, change-ci`],
  ["PUT contents/ci/reused.yml", { branch: "fix" }, `${FIX}, change-ci`],
  ["PUT contents/%252Egitea/workflows/ci.yml", { branch: "fix" }, `${FIX}, change-ci`],
  ["POST contents", { branch: "fix", files: [{ path: "a" }] }, FIX],
  ["POST contents", { branch: "fix", files: [{ path: "a/../.github/workflows/b" }] }, `${FIX}, change-ci`],
  ["POST diffpatch", { branch: "fix" }, "refused: unsupported"],
  ["POST branches", { new_branch_name: "fix", old_ref_name: "main" }, "push create refs/heads/fix"],
  ["POST branches", { new_branch_name: "fix", old_ref_name: "absent" }, "refused: subject-not-found"],
  ["PATCH branches/main", { name: "fix" }, "push delete refs/heads/main, push create refs/heads/fix"],
  ["DELETE branches/team/fix", undefined, "push delete refs/heads/team/fix"],
  ["POST tags", { tag_name: "v1" }, "tag create refs/tags/v1"],
  ["POST branch_protections", {}, "administer"],
  ["POST /repos/migrate", {}, "refused: unsupported"],
  ["POST /users/developer/tokens", {}, "refused: unsupported"],
])("%s with %j is %s", async (line, body, meaning) => {
  expect(await session().meaning(inApp(line), body)).toBe(meaning);
});

test.each([
  ["GET issues", undefined, { sudo: "colleague" }],
  ["POST labels", "sudo=colleague", { "content-type": "application/x-www-form-urlencoded" }],
  ["POST releases/1/assets", "", { "content-type": "multipart/form-data; boundary=a" }],
])("%s cannot carry sudo in a header or a form", async (line, body, headers) => {
  expect(await session().meaning(inApp(line), body, headers)).toMatch(/^refused/);
});

test("a search of issues becomes one repository's list, or is refused", async () => {
  const { target } = await session().classify("GET /repos/issues/search?q=bug&owner=Acme");
  expect(target).toBe("/git/api/v1/repos/acme/app/issues?q=bug");
  expect(await session().meaning("GET /repos/issues/search?q=bug")).toBe("refused: unsupported");
  expect(await session(["acme/app"]).meaning("GET /repos/issues/search?assigned=true")).toBe("refused: unsupported");
});

test.each([
  ["/Acme/App/raw/branch/main/a.txt", "read"],
  ["/acme/app/media/branch/main/a.bin", "read"],
  ["/acme/app/archive/main.zip", "read"],
  ["/acme/app/releases/download/v1/a.zip", "read"],
  ["/acme/app/attachments/0b5e", "read @elsewhere"],
  ["/acme/app/settings/hooks", "read @elsewhere"],
])("outside the API, %s is %s", (path, meaning) => {
  expect(classifyWeb(...requestOf(`GET ${path}`)).actions.map(spell)).toEqual([meaning]);
});
