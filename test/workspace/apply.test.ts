import { existsSync, truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { markUnapplied } from "../../src/workspace/export.ts";
import { failure, REPOSITORY, world } from "./world.ts";

const VIEW = `git status --porcelain --branch -uall; git for-each-ref; git stash list --format='%H %gs'; git diff
  git diff --cached; find . -name .git -prune -o -type l -printf '%p %l\\n' -o -type f -exec cksum {} + | sort`;
const line = (number, text) => `sed -i '${number}s/.*/${text}/' a`;

test.each([
  ["commits and edits", "echo x >b; git commit -qam x; echo staged >s; git add s; echo later >>s; chmod +x a"],
  ["the user's own edits, committed", "git add .; git commit -qm mine"],
  ["a new branch", "git checkout -qb topic; echo x >b; git commit -qam x; echo y >y"],
  [
    "other branches, tags and stashes",
    "git branch side; git tag -am one v1; echo 1 >b; git stash -q; echo 2 >b; git stash -q",
  ],
  ["an amended commit", "echo x >b; git commit -qa --amend -m amended"],
  ["files, folders and links swapped", "rm a b; mkdir a; echo x >a/x; ln -s a b; git add b"],
  ["enough to stay a pack", "for n in $(seq 40); do head -c 2000 /dev/urandom >$n; done; git add .; git commit -qm x"],
  ["odd names", `for n in ' s' -x 'n\nl' é "$(printf '\\377')"; do echo 1 >"./$n"; done; git add .`],
])("apply brings back %s, is safe to repeat, and can be undone", async (_work, script) => {
  const { host, start, fingerprint } = world(`${REPOSITORY}; echo mine >mine; echo mine >>a; chmod 600 b`);
  const before = fingerprint();
  const session = await start();
  await session.run(script);
  expect((await session.apply()).outcome).toBe("applied");
  expect(host(VIEW)).toBe(await session.run(VIEW));
  expect(host("git fsck --no-dangling")).toBe("");
  expect(await session.summary()).toMatchObject({ changed: true, unsaved: false });
  expect((await session.apply()).outcome).toBe("nothing");

  await session.undo();
  await markUnapplied(session.dir);
  expect(fingerprint()).toBe(before);
  await expect(session.undo()).rejects.toMatchObject(failure("nothing-to-undo"));
  await session.apply();
  expect(host(VIEW)).toBe(await session.run(VIEW));
});

test("a new file takes no permissions from a file of the user's that has the same content", async () => {
  const { host, start } = world(`${REPOSITORY}; chmod 666 b`);
  const session = await start();
  await session.run("cp b twin; echo other >other; echo x >b");
  await session.apply();
  const [twin, other, b] = host("stat -c %a twin other b").split("\n");
  expect([twin, b]).toEqual([other, "666"]);
});

describe("newer work is never overwritten", () => {
  test("commits and edits on both sides merge", async () => {
    const { host, start } = world();
    const session = await start();
    await session.run(`${line(1, "session")}; git commit -qam session; ${line(6, "session edit")}`);
    host(`${line(12, "user")}; git commit -qam user; ${line(18, "user edit")}; echo staged >b; git add b`);
    expect((await session.apply()).lines).toEqual(["1 commit on main, merged with yours", "1 file updated"]);
    expect(host("grep '[a-z]' a; git status --porcelain")).toBe("session\nsession edit\nuser\nuser edit\n M a\nM  b");
    expect(host("git show HEAD:a | grep '[a-z]'")).toBe("session\nuser");
  });

  test.each([
    ["an edit to the same line", line(1, "user")],
    ["a commit to the same line", `${line(1, "user")}; git commit -qam user`],
    ["a deletion", "rm a"],
    ["an ignored file of the same name", "echo new >>.git/info/exclude; mkdir new; echo user >new/file"],
    ["a link where the session has a folder", "ln -s ../home new"],
    ["another branch checked out", "git checkout -qb elsewhere; git commit -q --allow-empty -m user"],
    ["rewritten history", "git commit -q --amend -m reworded"],
  ])("after %s, the work goes to a branch of its own", async (_change, script) => {
    const { host, start } = world();
    const session = await start();
    await session.run(`${line(1, "session")}; git commit -qam session; mkdir new; echo session >new/file`);
    host(script);
    const view = () => host("git rev-parse HEAD; git status --porcelain; git diff; cat new/file ~/file 2>&1 || :");
    const before = view();
    expect((await session.apply()).outcome).toBe("aside");
    const refs = host("git for-each-ref");
    expect((await session.apply()).lines.join()).toContain("git merge purser/fix`");
    expect(host("git for-each-ref")).toBe(refs);
    expect(view()).toBe(before);
    expect(host("git show purser/fix:new/file; git log -1 --format=%s purser/fix~")).toBe("session\nsession");
  });

  test("a branch or tag that the user also made keeps its place", async () => {
    const { host, start } = world();
    const session = await start();
    const make = (who) =>
      `git checkout -qb side; git commit -q --allow-empty -m ${who}; git tag v1; git checkout -q main`;
    await session.run(make("session"));
    host(make("user"));
    await session.apply();
    expect(host("git for-each-ref --format='%(refname:short) %(subject)'")).toBe(
      "main first\npurser/fix-side session\nside user\npurser/fix-v1 session\nv1 user",
    );
  });

  test("a second apply brings only what is new, and commits that the user pulled are not brought twice", async () => {
    const { host, start } = world();
    const session = await start();
    await session.run(`${line(1, "one")}; git commit -qam one`);
    await session.apply();
    host(line(1, "user"));
    await session.run(`${line(9, "two")}; git commit -qam two`);
    await session.apply();
    expect(host("grep '[a-z]' a; git log --format=%s")).toBe("user\ntwo\ntwo\none\nfirst");

    host("git commit -qam user; rm -r ../purser");
    await session.run("echo edit >b");
    expect((await session.apply()).lines).toEqual(["1 file updated"]);
    expect(host("git status --porcelain")).toBe(" M b");
  });

  test("undo keeps later edits, and refuses where it cannot", async () => {
    const { host, start, fingerprint } = world();
    const session = await start();
    await session.run(`${line(1, "session")}; git commit -qam session; echo new >new`);
    await session.apply();
    for (const [change, revert] of [
      ["echo user >>new", "echo new >new"],
      ["git commit -q --allow-empty -m user", "git reset -q HEAD~"],
    ]) {
      host(change);
      const before = fingerprint();
      await expect(session.undo()).rejects.toMatchObject(failure("undo-conflict"));
      expect(fingerprint()).toBe(before);
      host(revert);
    }
    host(line(15, "user"));
    await session.undo();
    expect(host("grep '[a-z]' a; git log --format=%s; git status --porcelain")).toBe("user\nfirst\n M a");
  });
});

test("an apply that fails half-way is rolled back", async () => {
  const { host, start, fingerprint } = world();
  const session = await start();
  await session.run("echo x >b; git commit -qam x");
  host("touch .git/index.lock");
  const before = fingerprint();
  await expect(session.apply()).rejects.toThrow("index.lock");
  expect(fingerprint()).toBe(before);
  host("rm .git/index.lock");
  await session.apply();
  expect(host("git status --porcelain; cat b")).toBe("x");
});

test("commits in a submodule come back", async () => {
  const { host, start } = world(
    `(mkdir ../up; cd ../up; ${REPOSITORY}); ${REPOSITORY}; git submodule -q add ../up lib; git commit -qm lib
    git -C lib checkout -q --detach`,
  );
  const session = await start();
  await session.run("echo x >lib/b; git -C lib commit -qam inner; git commit -qam outer");
  expect((await session.summary()).lines).toContain("lib: 1 commit on a detached HEAD (not pushed)");
  await session.apply();
  expect(host("git status --porcelain; cat lib/b; git -C lib log -1 --format=%s")).toBe("x\ninner");
  await session.undo();
  expect(host("git status --porcelain; cat lib/b")).toBe("b");
});

test("LFS content comes back, and the user's own can be pushed from the session", async () => {
  const { host, start } = world(
    `${REPOSITORY}; git lfs install; git lfs track '*.bin'; echo one >1.bin; git add .; git commit -qm one`,
  );
  const session = await start();
  await session.run("echo two >2.bin; git add .; git commit -qm two; echo edit >1.bin");
  const push = "git init -q --bare /tmp/forge; git remote add origin file:///tmp/forge; git push -q origin main >&2";
  expect(await session.run(`${push}; find /tmp/forge/lfs/objects -type f,l | wc -l`)).toBe("2");
  await session.apply();
  expect(host("git status --porcelain; cat 1.bin 2.bin; rm 2.bin; git checkout -q 2.bin; cat 2.bin")).toBe(
    " M 1.bin\nedit\ntwo\ntwo",
  );
});

test("line endings follow the user's checkout", async () => {
  const { host, start } = world(`${REPOSITORY}; git config core.autocrlf true; rm b; git checkout -q b`);
  const session = await start();
  await session.run("printf 'x\\r\\n' | tee -a a >>b");
  expect((await session.apply()).outcome).toBe("applied");
  expect(host("cat b; echo end")).toBe("b\r\nx\r\nend");
});

test("a plain folder is copied, applied to and restored, and never becomes a repository", async () => {
  const { host, start } = world(
    "seq 20 >a; echo cache >.gitignore; truncate -s 600M cache; echo '* text' >.gitattributes",
  );
  const session = await start();
  expect(await session.run("ls -A; touch .")).toBe(".gitattributes\n.gitignore\na");
  expect((await session.summary()).changed).toBe(false);
  await session.run(`${line(1, "session")}; git init -q app; printf 'x\\r\\n' >app/x`);
  expect((await session.summary()).lines[0]).toBe("2 files changed");
  host(line(1, "user"));
  await expect(session.apply()).rejects.toMatchObject(failure("apply-conflict"));
  host(`${line(1, "1")}; ${line(9, "user")}`);
  await session.apply();
  expect(host("grep '[a-z]' a; cat app/x; find . -name .git; echo end")).toBe("session\nuser\nx\r\nend");
  await session.undo();
  expect(host("grep '[a-z]' a; ls")).toBe("user\na\ncache");
});

describe("promise 7: the host runs nothing that a session wrote", () => {
  test("neither its hooks, nor its filters, nor its configuration", async () => {
    const { top, start } = world();
    const session = await start();
    const mark = `touch ${top}/ran`;
    await session.run(`mkdir -p .git/hooks; echo x >b; git commit -qam x
      for hook in post-checkout post-merge reference-transaction post-index-change; do
        printf '#!/bin/sh\\n${mark}\\n' >.git/hooks/$hook; chmod +x .git/hooks/$hook
      done
      for key in core.fsmonitor filter.f.clean filter.f.smudge diff.external; do git config $key '${mark}; cat'; done
      echo '* filter=f' >.gitattributes`);
    await session.summary();
    await session.diff();
    expect((await session.apply()).runnable).toEqual([".gitattributes"]);
    expect(existsSync(join(top, "ran"))).toBe(false);
  });

  test.each([
    [".claude/settings.json", ":"],
    ["sub/.envrc", ":"],
    ["purser.toml", ":"],
    ["tools/hooks/pre-commit", "git config core.hooksPath tools/hooks"],
    [".husky/pre-commit", "mkdir -p .husky/_; touch .husky/_/pre-commit; git config core.hooksPath .husky/_"],
    ["scripts/check", "ln -s ../../scripts/check .git/hooks/pre-push"],
    ["shared.config", "git config include.path ../shared.config"],
    ["clean.sh", "git config filter.f.clean 'sh ./clean.sh'"],
    ["bare/HEAD", ":"],
  ])("%s needs the user's say", async (path, setUp) => {
    const { start, fingerprint } = world(`${REPOSITORY}; ${setUp}`);
    const session = await start();
    await session.run(`mkdir -p $(dirname ${path}); echo '#' >${path}; git add .; git commit -qm x`);
    const before = fingerprint();
    await expect(session.apply()).rejects.toMatchObject({
      ...failure("runnable-files"),
      message: expect.stringContaining(path),
    });
    expect(fingerprint()).toBe(before);
    expect((await session.apply({ allowRunnable: true })).runnable).toEqual([path]);
  });

  test("those on a branch that is not checked out are pointed out, and need no say", async () => {
    const session = await world().start();
    await session.run("git checkout -qb side; touch .envrc; git add .; git commit -qm x; git checkout -q main");
    expect((await session.apply()).runnable).toEqual([".envrc"]);
  });

  test("package scripts are pointed out, and other changes to the file are not", async () => {
    const session = await world(`${REPOSITORY}; echo {} >package.json`).start();
    await session.run(`echo '{"version":"2"}' >package.json`);
    expect((await session.apply()).runnable).toEqual([]);
    await session.run(`echo '{"scripts":{"prepare":"x"}}' >package.json`);
    expect((await session.apply()).runnable).toEqual(["package.json"]);
  });

  test.each([".git", ".GIT", ".."])("a commit with a folder named %s is refused", async (name) => {
    const { start, fingerprint } = world();
    const session = await start();
    await session.run(`inner=$(printf '100644 blob %s\\tconfig\\n' $(git rev-parse :b) | git mktree)
      git branch bad $(git commit-tree -m bad $(printf '040000 tree %s\\t${name}\\n' $inner | git mktree))`);
    const before = fingerprint();
    await expect(session.apply()).rejects.toMatchObject(failure("unsafe-work"));
    expect(fingerprint()).toBe(before);
  });

  test.each([
    [
      "a ref name with a newline",
      (work) => Object.assign(work.state.refs, { "refs/heads/a\ndelete": work.state.commit }),
    ],
    ["a branch outside refs/heads", (work) => Object.assign(work.state, { branch: "refs/replace/x" })],
    ["an option for an id", (work) => Object.assign(work.state, { tree: "--output=x" })],
    ["a path that climbs", (work) => Object.assign(work, { path: "../home" })],
    ["a bundle that is cut short", (work) => truncateSync(work.bundle, 400)],
    ["a bundle that is no bundle", (work) => writeFileSync(work.bundle, "junk")],
  ])("an export with %s is refused", async (_fault, spoil) => {
    const { start, fingerprint } = world();
    const session = await start();
    await session.run("echo x >b; git commit -qam x");
    const exported = await session.exported();
    spoil(exported.repositories[0]);
    const before = fingerprint();
    await expect(session.apply({ exported })).rejects.toMatchObject(failure("unsafe-work"));
    expect(fingerprint()).toBe(before);
  });
});
