import { describe, expect } from "vitest";
import { forgeContract } from "../contracts/forge.ts";
import { forgeFailureContract } from "../contracts/forge-failures.ts";
import { startAzureDevOps } from "../fakes/azure-devops/serve.ts";
import { startGitHub } from "../fakes/github/serve.ts";
import { startGitLab } from "../fakes/gitlab/serve.ts";
import { startGitea } from "../support/gitea.ts";
import { peer } from "../support/peers.ts";

describe("the test GitHub", () =>
  forgeContract(async () => {
    const github = await startGitHub();
    github.addOrganization("forks", { members: { developer: "admin" } });
    const pullOf = ({ path, number }) => github.issue(path, number);
    return {
      provider: "github",
      host: "github.com",
      token: github.addToken("developer"),
      pageSize: 100,
      addRepository: (path) => github.addRepository(path, { collaborators: { colleague: "write" } }),
      fork: (path) => `forks/${github.fork(path, "forks").name}`,
      rename: (path, name) => github.rename(path, path.replace(/[^/]+$/, name)),
      commit: (path, branch, file, from) => github.commit(path, { branch, from, files: { [file]: "one\n" } }),
      tip: github.tip,
      readCommit: (path, commit) => ({
        message: github.git(path, "log", "-1", "--format=%B", commit),
        parents: github.git(path, "log", "-1", "--format=%P", commit).split(" "),
      }),
      approve: (change) => github.addReview(pullOf(change), { author: "colleague", event: "APPROVE" }),
      addReader: (path, login) => github.addCollaborator(path, login, "read"),
      requireCheck: (path) => github.protectBranch(path, "main", { required_status_checks: { contexts: ["ci"] } }),
      armAutoMerge: (change) => github.enableAutoMerge(pullOf(change)),
      disarmAutoMerge: (change) => Object.assign(pullOf(change), { autoMerge: undefined }),
      requireQueue(path) {
        github.requireMergeQueue(path);
        return { advance: () => github.advanceQueue(path), fail: () => github.failQueue(path) };
      },
      stack: (path, changes) => github.addStack(path, changes.map(pullOf)),
    };
  }));

describe("the test Azure DevOps", () =>
  forgeContract(async () => {
    const azure = await startAzureDevOps();
    const pullOf = ({ path, number }) => azure.pull(path, number);
    azure.addProject("absent/my shop");
    return {
      provider: "azure-devops",
      host: azure.host,
      token: azure.addToken("developer"),
      pageSize: 100,
      // Numbers run through an organisation, so each repository has its own.
      pathOf: (name) => `${name}/my shop/app`,
      addRepository: (path) => azure.addRepository(path, { members: { colleague: "contributor" } }),
      fork: (path) => azure.pathOf(azure.fork(path, "Forks/App")),
      commit: (path, branch, file, from) => azure.commit(path, { branch, from, files: { [file]: "one\n" } }),
      tip: azure.tip,
      readCommit: (path, commit) => ({
        message: azure.git(path, "log", "-1", "--format=%B", commit),
        parents: azure.git(path, "log", "-1", "--format=%P", commit).split(" "),
      }),
      approve: (change) => azure.setReviewer(pullOf(change), "colleague", { vote: 10 }),
      addReader: (path, login) => azure.addMember(path, login, "reader"),
      requireCheck: (path) => azure.addPolicy(path, "status", { statusName: "ci" }),
      armAutoMerge: (change) => Object.assign(pullOf(change), { autoCompleteSetBy: azure.account("developer") }),
      disarmAutoMerge: (change) => Object.assign(pullOf(change), { autoCompleteSetBy: undefined }),
    };
  }));

describe.skipIf(!peer("gitea"))("a real Gitea", () =>
  forgeContract(async () => {
    const gitea = await startGitea();
    const { token } = await gitea.createUser("developer");
    await gitea.createUser("colleague");
    await gitea.api("POST", "/orgs", { username: "forks" }, "developer");
    const tip = async (path, branch) => (await gitea.refs(path))[`refs/heads/${branch}`];
    const pull = ({ path, number }) => `/repos/${path}/pulls/${number}`;
    return {
      provider: "gitea",
      host: gitea.host,
      token,
      pageSize: 50,
      addRepository: (path) => gitea.createRepository(path),
      fork: async (path) =>
        (await gitea.api("POST", `/repos/${path}/forks`, { organization: "forks" }, "developer")).full_name,
      rename: (path, name) => gitea.api("PATCH", `/repos/${path}`, { name }),
      async commit(path, branch, file, from) {
        const place = from ? { branch: from, new_branch: branch } : { branch };
        return (await gitea.api("POST", `/repos/${path}/contents/${file}`, { content: btoa("one\n"), ...place })).commit
          .sha;
      },
      tip,
      async readCommit(path, id) {
        const { commit, parents } = await gitea.api("GET", `/repos/${path}/git/commits/${id}`);
        return { message: commit.message, parents };
      },
      async approve(change) {
        await gitea.addCollaborator(change.path, "colleague");
        await gitea.api("POST", `${pull(change)}/reviews`, { event: "APPROVED" }, "colleague");
      },
      addReader: (path, login) => gitea.createUser(login).then(() => gitea.addCollaborator(path, login, "read")),
      requireCheck: (path) =>
        gitea.protectBranch(path, "main", { enable_status_check: true, status_check_contexts: ["ci"] }),
      armAutoMerge: (change) =>
        expect
          .poll(() => gitea.api("POST", `${pull(change)}/merge`, { Do: "merge", merge_when_checks_succeed: true }))
          .toBeUndefined(),
      disarmAutoMerge: (change) => gitea.api("DELETE", `${pull(change)}/merge`),
    };
  }),
);

describe("the test GitLab", () =>
  forgeContract(async () => {
    const gitlab = await startGitLab({ tier: "premium" });
    const requestOf = ({ path, number }) => gitlab.mergeRequest(path, number);
    return {
      provider: "gitlab",
      host: "gitlab.com",
      token: gitlab.addToken("developer"),
      pageSize: 100,
      addRepository: (path) => gitlab.addProject(path, { members: { colleague: "developer" } }),
      fork: (path) => gitlab.fork(path, "forks/own", { members: { developer: "owner" } }).path,
      rename: (path, name) => gitlab.rename(path, path.replace(/[^/]+$/, name)),
      commit: (path, branch, file, from) => gitlab.commit(path, { branch, from, files: { [file]: "one\n" } }),
      tip: gitlab.tip,
      readCommit: (path, commit) => ({
        message: gitlab.git(path, "log", "-1", "--format=%B", commit),
        parents: gitlab.git(path, "log", "-1", "--format=%P", commit).split(" "),
      }),
      allowMethod: (path, method) => gitlab.configure(path, { merge_method: method === "merge" ? "merge" : "ff" }),
      approve: (change) => gitlab.approve(requestOf(change), "colleague"),
      addReader: (path, login) => gitlab.addMember(path, login, "reporter"),
      requireCheck: (path) => gitlab.configure(path, { only_allow_merge_if_pipeline_succeeds: true }),
      armAutoMerge: (change) => gitlab.armAutoMerge(requestOf(change)),
      disarmAutoMerge: (change) => gitlab.cancelAutoMerge(requestOf(change)),
      requireQueue(path) {
        gitlab.configure(path, { merge_trains_enabled: true });
        return { advance: () => gitlab.advanceTrain(path), fail: () => gitlab.failTrain(path) };
      },
    };
  }));

describe.each([
  { provider: "github", host: "github.com", apiHost: "api.github.com" },
  { provider: "gitlab", host: "gitlab.com" },
  { provider: "gitea", host: "gitea.test" },
  { provider: "azure-devops", host: "dev.azure.com", path: "project/my shop/app" },
])("$provider", forgeFailureContract);
