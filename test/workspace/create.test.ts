import { existsSync, statSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { removeWorkspace } from "../../src/workspace/create.ts";
import { inspectSource } from "../../src/workspace/source.ts";
import { isUntouched } from "../../src/workspace/untouched.ts";
import { CHECKOUTS, SUBMODULE, VIEW } from "./checkouts.ts";
import { failure, REPOSITORY, world } from "./world.ts";

const UNTOUCHED = { changed: false, unsaved: false, lines: [] };

describe.each(CHECKOUTS)("%s", (_kind, script) => {
  test("is copied as it is, without a write to it, and takes an edit back", async () => {
    const { host, start } = world(script);
    const everything = "find .. -path '../session-*' -prune -o -type f -exec cksum {} + | sort";
    const before = host(everything);
    const session = await start();
    expect(host(everything)).toBe(before);
    expect(await isUntouched(session.dir)).toBe(true);
    await session.run("touch .");
    expect(await isUntouched(session.dir)).toBe(false);
    expect(await session.summary()).toEqual(UNTOUCHED);
    expect(await session.run(VIEW)).toBe(host(VIEW));
    expect(await session.summary()).toEqual(UNTOUCHED);

    await session.run("printf new >made");
    expect(await session.summary()).toEqual({ changed: true, unsaved: true, lines: ["1 file changed, not committed"] });
    expect((await session.apply()).lines).toEqual(["1 file updated"]);
    expect(host(VIEW)).toBe(await session.run(VIEW));
  });
});

describe("no raw credential is in a session", () => {
  test("git's configuration is made afresh, in submodules too, and ignored files stay out", async () => {
    const { host, start } = world(`${SUBMODULE}
      for repository in . lib; do (cd $repository
        git config remote.origin.url https://developer:SECRET@forge.test/o/r.git
        git config remote.origin.pushurl https://SECRET@forge.test/o/r.git
        git config branch.main.pushRemote https://SECRET@forge.test/o/r.git
        git config http.extraheader 'Authorization: SECRET'; git config credential.helper '!echo SECRET'
        echo 'echo SECRET' >"$(git rev-parse --git-path hooks)/pre-commit"
      ) done
      git config submodule.lib.url 'https://forge.test/o/lib.git?token=SECRET'
      mkdir -p ~/.config/git; echo .env >~/.config/git/ignore; echo SECRET >.env; echo SECRET >lib/.env
      echo local >>.git/info/exclude; echo SECRET >local
      git update-index --skip-worktree b; echo SECRET >b; git update-index --assume-unchanged a; echo SECRET >a`);
    const session = await start();
    expect(JSON.stringify(session.source)).not.toContain("SECRET");
    expect(host(`grep -rl SECRET ${session.dir} || :`)).toBe("");
    expect(await session.run("git status --porcelain; git config user.name; git -C lib remote get-url origin")).toBe(
      "developer\nhttps://forge.test/o/r.git",
    );
    expect(await session.run("echo x >>a; echo x >>b; git status --porcelain")).toBe(" M a\n M b");
  });

  test("a file behind an encrypting filter stays encrypted", async () => {
    const { start } = world(`${REPOSITORY}; echo 'key filter=git-crypt' >.gitattributes
      git config filter.git-crypt.clean base64; git config filter.git-crypt.smudge 'base64 -d'
      echo SECRET >key; git add .; git commit -qm key; echo SECRET >>key; echo edit >b`);
    expect(await (await start()).run("cat key; git status --porcelain")).toBe("U0VDUkVUCg==\n M b");
  });

  test("the home folder and those above it are refused, and a repository at home is not used", async () => {
    const { top, home, env } = world(`cd; ${REPOSITORY}; mkdir notes`);
    for (const folder of [home, top, "/"]) {
      await expect(inspectSource(folder, env)).rejects.toMatchObject(failure("home-folder"));
    }
    expect(await inspectSource(join(home, "notes"), env)).toMatchObject({ kind: "folder", root: join(home, "notes") });
  });
});

test("the source names the branch, the effective remotes and the author", async () => {
  const { project, env } =
    world(`${REPOSITORY}; mkdir sub; git remote add origin forge:o/r; git remote add fork forge:me/r
    git config --global url.https://token@forge.test/.insteadOf forge:; git config remote.pushDefault fork
    git config remote.origin.gh-resolved base
    git config -f ~/work user.email work@example.com; git config --global "includeIf.gitdir:$PWD/.path" ~/work`);
  expect(await inspectSource(join(project, "sub"), { ...env, GIT_AUTHOR_NAME: "colleague" })).toMatchObject({
    ...{ kind: "checkout", root: project, subfolder: "sub", branch: "main" },
    remotes: [
      { name: "origin", url: "https://forge.test/o/r" },
      { name: "fork", url: "https://forge.test/me/r" },
    ],
    ...{ workbenchRemote: "fork", ghDefaultRemote: "origin" },
    identity: { name: "colleague", email: "work@example.com" },
  });
});

test.each([
  ["a bare repository", "git init -q --bare", "checkout-unreadable"],
  ["a worktree whose repository is gone", "echo 'gitdir: /nowhere' >.git", "checkout-unreadable"],
  ["a folder of too many bytes", "truncate -s 600M big", "folder-too-large"],
  ["a folder of too many files", "seq 20001 | xargs touch", "folder-too-large"],
])("%s is refused", async (_kind, script, code) => {
  const { project, env } = world(script);
  await expect(inspectSource(project, env)).rejects.toMatchObject(failure(code));
});

test("work in an ignored subfolder counts, though the user's files there stay out", async () => {
  const { host, start } = world(`${REPOSITORY}; echo build >.gitignore; mkdir -p build/x; echo old >build/x/old`);
  const session = await start("build/x");
  await session.run("touch .");
  expect(await session.summary()).toEqual(UNTOUCHED);
  expect(await session.run("ls; echo new >new")).toBe("");
  await session.apply();
  expect(host("cat build/x/*")).toBe("new\nold");
});

test("history survives a gc in the checkout and its deletion, and the session cannot alter the checkout's", async () => {
  const { host, start } = world(`${REPOSITORY}; git checkout -qb side; echo side >b; git commit -qam side`);
  const session = await start();
  await session.run("echo more >b; git commit -qam more");
  await expect(session.run("chmod -R u+w /run/purser-workspace")).rejects.toThrow("Read-only");
  host("git checkout -q main; git branch -qD side; git reflog expire --expire=now --all; git gc -q --prune=now");
  await session.apply();
  expect(host("git fsck --no-dangling; git log --format=%s side")).toBe("more\nside\nfirst");
  host("rm -rf ../project");
  expect(await session.run("git gc -q --prune=now; git fsck --no-dangling; git log --format=%s")).toBe(
    "more\nside\nfirst",
  );
  await expect(session.apply()).rejects.toMatchObject(failure("checkout-gone"));
});

test.skipIf(!existsSync("/dev/shm"))("objects are copied to another file system", async () => {
  const { host, project, start } = world();
  const session = await start(".", "/dev/shm");
  expect(statSync(session.dir).dev).not.toBe(statSync(project).dev);
  host("rm -rf .git");
  expect(await session.run("git fsck; git log --format=%s")).toBe("first");
});

test("a fork starts from its parent's present state and then goes its own way", async () => {
  const { host, start } = world();
  const parent = await start();
  await parent.run("echo parent >b; git commit -qam parent; echo draft >draft; git stash -qu; echo edit >edit");
  const child = await parent.fork();
  await removeWorkspace(parent.dir);
  expect(await child.run("git diff-files --name-only"), "files that git would read again").toBe("");
  await child.run("touch .");
  expect(await child.summary()).toEqual(UNTOUCHED);
  expect(await (await child.fork()).summary()).toEqual(UNTOUCHED);
  await child.run(
    "git add .; git commit -q --amend -m child; git reflog expire --expire=now HEAD main; git gc -q --prune=now",
  );
  expect((await child.summary()).lines).toEqual(["1 commit on main (not pushed)"]);
  await child.apply();
  expect(host("git status --porcelain; cat b edit")).toBe("parent\nedit");
});

test("removal copes with read-only folders and follows no link", async () => {
  const { host, project, start } = world();
  const session = await start();
  await session.run(`mkdir -p m/n; touch m/n/f; ln -s ${project} m/n/link; chmod 555 m/n; chmod 0 m`);
  await removeWorkspace(session.dir);
  expect(existsSync(session.dir)).toBe(false);
  expect(host("git status --porcelain; cat b")).toBe("b");
});
