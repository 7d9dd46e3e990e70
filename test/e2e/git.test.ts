import { createHash } from "node:crypto";
import { beforeAll, describe, expect, test } from "vitest";
import { startGitHub } from "../fakes/github/serve.ts";
import { type Developer, developer } from "../support/developer.ts";
import { allRequests } from "../support/front.ts";
import { startPlainGit } from "../support/git-server.ts";
import { type Gitea, type GiteaUser, startGitea } from "../support/gitea.ts";
import { type OpenSession, openSession, signIn } from "../support/open-session.ts";
import { peer } from "../support/peers.ts";

const COMMIT = "echo $RANDOM >>work.txt && git add -A && git commit -qm Work";
const LFS_COMMIT =
  "git lfs install && git lfs track '*.bin' && seq 200000 >data.bin && git add -A && git commit -qm Data";

/** Purser makes calls of its own to ask about granted repositories. */
const sentAsAccount = ({ headers }) => headers.authorization && headers["user-agent"] !== "purser";
const passwordOf = (authorization = "") => atob(authorization.replace(/^Basic /, "")).split(":")[1];

/** Clones with the token, and leaves a checkout whose remote is `remote`. */
async function checkOut(user, folder, url, remote, branch = "main") {
  await user.git(["clone", "--branch", branch, url, folder]);
  await user.git(["remote", "set-url", "origin", remote], { cwd: folder });
}

describe.skipIf(!peer("gitea"))("Gitea", () => {
  let gitea: Gitea;
  let account: GiteaUser;
  let user: Developer;

  const tips = (repository) => gitea.refs(`developer/${repository}`);
  const pushesSince = (mark) => gitea.requests.slice(mark).filter(({ url }) => url.endsWith("/git-receive-pack"));

  /** A new repository with these branches, and a session in a checkout of the first. */
  async function sessionIn(name, { branches = ["main"], flags = [], remote = "", prepare = () => {} } = {}) {
    const repository = `developer/${name}`;
    const url = await gitea.createRepository(repository);
    for (const branch of branches.filter((each) => each !== "main"))
      await gitea.addFile(repository, "branch.txt", branch, branch);
    await prepare();
    await checkOut(user, name, gitea.cloneUrl(repository, account), remote || url, branches[0]);
    return openSession(user, flags, { cwd: name });
  }

  beforeAll(async () => {
    gitea = await startGitea();
    account = await gitea.createUser("developer");
    await gitea.createUser("colleague");
    await gitea.createRepository("developer/secrets");
    await gitea.createRepository("developer/site", { private: false });
    user = developer();
    await signIn(user, gitea.host, account.token, ["--provider", "gitea"]);
  });

  test("stock git clones, deepens and pushes in both protocols, and the forge sees Basic with the real token", async () => {
    const session = await sessionIn("basics");
    expect(session.notes()).toContain("gitea.test/developer/basics (read and write)");
    await gitea.addFile("developer/basics", "second.txt", "second\n");
    const mark = gitea.requests.length;

    for (const version of [0, 2]) {
      const git = `git -c protocol.version=${version}`;
      const clone = `${git} clone -q --depth 1 https://gitea.test/developer/basics /tmp/v${version} && cd /tmp/v${version}`;
      const push = `${COMMIT} && ${git} push -q origin HEAD:v${version}`;
      const count = "git rev-list --count HEAD";
      expect(
        await session.ok(`${clone} && ${count} && ${push} 2>/dev/null && ${git} fetch -q --unshallow && ${count}`),
      ).toBe("1\n3");
      expect((await tips("basics"))[`refs/heads/v${version}`]).toBe(
        await session.ok(`git -C /tmp/v${version} rev-parse @`),
      );
    }
    const sent = gitea.requests.slice(mark).filter(({ url }) => !url.startsWith("/api/"));
    expect(new Set(sent.map(({ headers }) => passwordOf(headers.authorization)))).toEqual(new Set([account.token]));
    expect(new Set(sent.map(({ headers }) => headers["git-protocol"]))).toEqual(new Set([undefined, "version=2"]));

    await gitea.addFile("developer/basics", "late.txt", "late\n", "late");
    expect(await session.ok("git ls-remote origin")).toContain("refs/heads/late");
  });

  test("a push of 50 MiB that does not compress goes through, and a refused one still gets its reason", async () => {
    const session = await sessionIn("large");
    await session.ok(
      "git config core.compression 0; head -c 50M /dev/urandom >large && git add -A && git commit -qm Large",
    );
    expect(await session.fails("git push origin HEAD:main")).toContain("main is the default branch");
    await session.ok("git push origin HEAD:large");
    expect((await tips("large"))["refs/heads/large"]).toBe(await session.ok("git rev-parse HEAD"));
  });

  test.each([
    ["scp", "git@gitea.test:developer/scp.git"],
    ["ssh", "ssh://forge@gitea.test:2222/developer/ssh.git"],
  ])("an SSH remote (%s) works over HTTPS, and the user's configuration is unchanged", async (name, remote) => {
    const settings = () => [user.read(".gitconfig"), user.read(`${name}/.git/config`)];
    const global = user.read(".gitconfig");
    const session = await sessionIn(name, { remote });
    const [, local] = settings();
    await session.ok(`git fetch && git switch -c topic && ${COMMIT} && git push`);
    await session.end();
    expect(await tips(name)).toHaveProperty(["refs/heads/topic"]);
    expect(settings()).toEqual([global, local]);
    expect(local).toContain(remote);
  });

  test.skipIf(!peer("git-lfs"))("LFS objects go up and come down, and uploading needs write access", async () => {
    const session = await sessionIn("media", { remote: "git@gitea.test:developer/media.git" });
    const trace = await session.ok(`${LFS_COMMIT} && GIT_CURL_VERBOSE=1 GIT_TRACE=1 git push origin HEAD:data`);
    expect(trace).toContain("objects/batch");
    for (const form of [account.token, btoa(`developer:${account.token}`)]) expect(trace).not.toContain(form);

    const reader = await openSession(user, ["--repo", "developer/media:read"], { cwd: "media" });
    await reader.ok(
      "git clone -b data https://gitea.test/developer/media.git /tmp/copy && seq 200000 | cmp /tmp/copy/data.bin",
    );
    const mark = gitea.requests.length;
    const upload = "cd /tmp/copy && seq 9 >more.bin && git add -A && git commit -qm More && git lfs push origin data";
    expect(await reader.fails(upload)).toContain("can read developer/media, but may not upload");
    expect(gitea.requests.slice(mark).filter(({ url }) => url.includes("/objects"))).toEqual([]);
  });

  test("promise 2, promise 4: a session pushes to its own branches only, and git prints why not", async () => {
    const session = await sessionIn("rule", { branches: ["main", "theirs", "team/a", "team/b/c"] });
    await session.ok(`${COMMIT} && git tag v1`);
    const before = await tips("rule");
    const mark = gitea.requests.length;
    for (const [push, reason] of [
      ["HEAD:main", /\[remote rejected\] HEAD -> main \(purser: main is the default branch/],
      ["HEAD:refs/heads/MAIN", /is the default branch/],
      [":main", /is the default branch/],
      ["+HEAD:theirs", /theirs is not one of this session's branches/],
      [":theirs", /theirs is not one of this session's branches/],
      ["v1", /purser: .*tags/],
      ["HEAD:refs/for/main/topic", /not an ordinary branch/],
      ["HEAD:refs/heads/fresh -o repo.private=false", /Push options \(repo.private\) are not allowed/],
      ["HEAD:refs/heads/fresh HEAD:main", /fresh \(purser: Another ref in this push was refused/],
    ])
      expect(await session.fails(`git push origin ${push}`), push).toMatch(reason);
    expect(pushesSince(mark)).toEqual([]);
    expect(await tips("rule")).toEqual(before);

    const first = await session.ok("git push -q origin HEAD:refs/heads/mine 2>/dev/null && git rev-parse HEAD");
    await session.ok("git commit -q --amend -m Reworded && git push origin +HEAD:mine");
    expect(await session.audit()).toContainEqual(
      expect.objectContaining({ action: "push", decision: "allow", reason: expect.stringContaining(`from ${first}`) }),
    );
    const other = await openSession(user, ["--branch", "team/*", "--branch", "m*"], { cwd: "rule" });
    const advance = (branch) => `git switch -q ${branch} && ${COMMIT} && git push origin ${branch}`;
    await other.ok(advance("team/a"));
    expect(await other.fails(advance("team/b/c"))).toContain("not one of this session's branches");
    const refusal = await other.fails(advance("main"));
    await session.ok("git push origin :mine");
    expect(await tips("rule")).not.toHaveProperty(["refs/heads/mine"]);

    await other.follow(refusal);
    await other.ok("git push origin main");
    expect((await tips("rule"))["refs/heads/main"]).toBe(await other.ok("git rev-parse main"));
    expect(await session.end()).toMatch(/main is the default branch.*To allow it: --branch '?main/);
  });

  test("the starting branch is the session's, until it is protected or heads someone else's change", async () => {
    const session = await sessionIn("start", { branches: ["topic"] });
    const push = `${COMMIT} && git push origin topic`;
    await session.ok(push);
    const own = await gitea.createPullRequest("developer/start", "developer", "topic");
    await session.ok(push);
    await gitea.api("PATCH", `/repos/developer/start/pulls/${own.number}`, { state: "closed" });
    const before = (await tips("start"))["refs/heads/topic"];

    await gitea.protectBranch("developer/start", "top*", { enable_push: true });
    expect(await session.fails(push)).toContain("topic is protected");
    await gitea.api("DELETE", "/repos/developer/start/branch_protections/top*");
    await gitea.addCollaborator("developer/start", "colleague");
    await gitea.createPullRequest("developer/start", "colleague", "topic");
    expect(await session.fails(push)).toContain("topic heads someone else's change");
    expect((await tips("start"))["refs/heads/topic"]).toBe(before);
  });

  test.each(["read-only", "review"])("in %s mode git fetches, and pushes once the advice is followed", async (mode) => {
    const session = await sessionIn(mode, { flags: ["--mode", mode] });
    const mark = gitea.requests.length;
    const refusal = await session.fails(`git fetch && git switch -c topic && ${COMMIT} && git push`);
    expect(refusal).toContain(`A session in ${mode} mode may not push`);
    expect(gitea.requests.slice(mark).filter(({ url }) => url.includes("receive-pack"))).toEqual([]);
    await session.follow(refusal);
    await session.ok("git push");
  });

  test("a repository that has changes switched off can still be pushed to", async () => {
    const prepare = () => gitea.api("PATCH", "/repos/developer/plain", { has_pull_requests: false });
    const session = await sessionIn("plain", { branches: ["topic"], prepare });
    await session.ok(`${COMMIT} && git push -q`);
    expect((await tips("plain"))["refs/heads/topic"]).toBe(await session.ok("git rev-parse HEAD"));
  });

  test("promise 2: other repositories are a stranger's view, and each refusal's advice lifts it", async () => {
    const session = await sessionIn("reach");
    const mark = gitea.requests.length;
    await session.ok("git clone https://gitea.test/developer/site.git /tmp/site");
    const clone = "git clone https://gitea.test/developer/secrets.git /tmp/secrets";
    const unread = await session.fails(clone);
    expect(unread).toContain("developer/secrets is not in this session's grant");
    expect(gitea.requests.slice(mark).filter(sentAsAccount)).toEqual([]);

    const pushFrom = (folder) => `cd /tmp/${folder} && ${COMMIT} && git push origin HEAD:refs/heads/topic`;
    const outside = await session.fails(pushFrom("site"));
    await session.follow(unread);
    await session.ok(clone);
    const readOnly = await session.fails(pushFrom("secrets"));
    expect(readOnly).toContain("can read developer/secrets, but may not push there");
    await session.follow(outside);
    expect(await session.fails(pushFrom("site"))).toMatch(/purser: .*public/);
    expect(pushesSince(mark)).toEqual([]);
    await session.follow(readOnly);
    await session.ok(pushFrom("secrets"));
  });
});

describe("GitHub", () => {
  let github: Awaited<ReturnType<typeof startGitHub>>;
  let token: string;
  let user: Developer;
  let session: OpenSession;

  const lfsFiles = (repository, content) => ({
    ".gitattributes": "*.bin filter=lfs diff=lfs merge=lfs -text\n",
    "model.bin": github.addLfsObject(repository, content),
  });

  beforeAll(async () => {
    github = await startGitHub();
    github.addRepository("developer/app");
    github.commit("developer/app", { branch: "topic", files: { "topic.txt": "topic\n" } });
    github.addRepository("stranger/tool", { private: false });
    token = github.addToken("developer");
    user = developer();
    const url = `https://x:${token}@github.com/developer/app.git`;
    await checkOut(user, "project", url, "git@github.com:Developer/App.git", "topic");
    await signIn(user, "github.com", token);
    session = await openSession(user);
  });

  test("git fetches and pushes by the branch rule", async () => {
    await session.ok(`git -c protocol.version=0 fetch && git pull && ${COMMIT} && git push`);
    expect(github.tip("developer/app", "topic")).toBe(await session.ok("git rev-parse HEAD"));
    expect(await session.fails("git push origin HEAD:main")).toContain("main is the default branch");
    github.addCollaborator("developer/app", "colleague");
    github.addPullRequest("developer/app", { head: "topic", title: "Topic", author: "colleague" });
    expect(await session.fails(`${COMMIT} && git push`)).toContain("heads someone else's change");
    github.protectBranch("developer/app", "topic", {});
    expect(await session.fails("git push")).toContain("topic is protected");
  });

  test("promise 9: git prints a fault that comes only once the push is under way", async () => {
    github.dropReply("POST github.com/Developer/App.git/git-receive-pack");
    const mark = github.requests.length;
    expect(await session.fails("git push origin HEAD:refs/heads/lost")).toContain(
      "remote: purser: Could not reach github.com",
    );
    expect(github.requests.slice(mark).filter(({ url }) => url.endsWith("/git-receive-pack"))).toHaveLength(1);
  });

  test.skipIf(!peer("git-lfs"))("promise 1: LFS uses the storage hosts, whose links stay outside", async () => {
    const trace = await session.ok(`${LFS_COMMIT} && GIT_CURL_VERBOSE=1 GIT_TRACE=1 git push origin HEAD:data`);
    const content = `${await session.ok("cat data.bin")}\n`;
    const oid = createHash("sha256").update(content).digest("hex");
    expect(github.lfsObjectSize("developer/app", oid)).toBe(content.length);
    await session.ok("git clone -b data git@github.com:developer/app /tmp/copy && cmp data.bin /tmp/copy/data.bin");
    for (const secret of [...github.secrets, "sig="]) expect(trace).not.toContain(secret);

    const stored = github.requests.filter(({ url }) => url.includes("sig="));
    expect(stored.map(({ method }) => method)).toEqual(["PUT", "POST", "GET"]);
    expect(JSON.stringify(stored.map(({ headers }) => headers))).not.toMatch(
      new RegExp(`${token}|Basic|purser_sealed_`),
    );
    await session.fails(`curl -sS 'https://${stored[2].host}${stored[2].url}'`);
  });

  test.skipIf(!peer("git-lfs"))(
    "a public dependency, its LFS files and its release come with no credential",
    async () => {
      github.commit("stranger/tool", { files: lfsFiles("stranger/tool", "weights") });
      github.addRelease("stranger/tool", { tag: "v1", assets: { "tool.tar.gz": "the tool" } });
      const mark = allRequests.length;
      expect(await session.ok("git clone -q git@github.com:stranger/tool /tmp/tool && cat /tmp/tool/model.bin")).toBe(
        "weights",
      );
      const download = "curl -fsSL https://github.com/stranger/tool";
      expect(await session.ok(`${download}/releases/download/v1/tool.tar.gz`)).toBe("the tool");
      expect(await session.ok(`${download}/archive/v1.tar.gz | tar tz`)).toContain("README.md");
      expect(await session.ok(`${download}/raw/main/README.md`)).toBe("# stranger/tool");
      expect(allRequests.slice(mark).filter(sentAsAccount)).toEqual([]);
      expect(JSON.stringify(allRequests)).not.toContain("purser_sealed_");
    },
  );
});

describe("a plain git server", () => {
  const TOKEN = "plain-password/4+Kx9";

  test.each(["git.corp.test", "localhost", "127.0.0.1", "10.200.0.250"])(
    "works at %s, on its own port",
    async (name) => {
      const server = await startPlainGit(name, TOKEN);
      const user = developer();
      const folder = await user.repository();
      await user.git(["switch", "-c", "topic"], { cwd: folder });
      const url = await server.publish(folder, "team/tools/app.git");
      await server.git("team/tools/app.git", "symbolic-ref", "HEAD", "refs/heads/main");
      await server.publish(folder, "docs.git");
      const hidden = await server.publish(folder, "team/tools/app-secrets.git");
      await user.git(["remote", "add", "origin", url], { cwd: folder });
      await signIn(user, server.host, TOKEN, ["--provider", "git", "--username", "developer"], { cwd: folder });

      const session = await openSession(user, ["--repo", `${server.host}/docs.git:read`]);
      await session.ok(
        `git -c protocol.version=0 fetch && git clone --depth 1 https://${server.host}/docs.git /tmp/docs`,
      );
      await session.ok(`${COMMIT} && git push origin HEAD:refs/heads/fix && ${COMMIT} && git push origin HEAD:fix`);
      expect(await server.git("team/tools/app.git", "rev-parse", "fix")).toBe(await session.ok("git rev-parse HEAD"));
      expect(await session.fails("git push origin HEAD:main")).toContain("main is the default branch");
      expect(await session.fails("git push origin topic")).toContain("topic may be protected");
      await session.allow("--branch", "topic");
      await session.ok("git push origin topic");

      expect(await session.fails(`git ls-remote ${hidden}`)).toContain("is not in this session's grant");
      expect(server.requests.filter((request) => request.url.includes("secrets") && request.authorization)).toEqual([]);
      expect(server.requests).toContainEqual(
        expect.objectContaining({ authorization: `Basic ${btoa(`developer:${TOKEN}`)}` }),
      );
    },
  );
});
