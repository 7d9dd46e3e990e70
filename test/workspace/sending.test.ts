import { existsSync, globSync, mkdtempSync, readdirSync, statSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { Readable } from "node:stream";
import { build } from "esbuild";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { gitText } from "../../src/git/run.ts";
import { diskSpace } from "../../src/platform/disk.ts";
import { offlineJail } from "../../src/sandbox/offline-jail.ts";
import { inJail, withBoundedMemory } from "../../src/workspace/confined-git.ts";
import { createWorkspaceAt } from "../../src/workspace/create.ts";
import { readParcel } from "../../src/workspace/sending/parcel.ts";
import { withRoom } from "../../src/workspace/sending/room.ts";
import { Uploads } from "../../src/workspace/sending/uploads.ts";
import { CHECKOUTS, LFS, UPSTREAM, VIEW } from "./checkouts.ts";
import { failure, REPOSITORY, world } from "./world.ts";

vi.mock("../../src/platform/disk.ts", { spy: true });

const REFUSED = ["a blobless sparse clone", "a merge under way", "a rebase under way"];

/** The workspace has every file, and Linux's line endings. */
const LOOKS_OTHERWISE = ["a sparse index", "autocrlf"];

const MORE = [["a blobless clone", `${UPSTREAM}; git clone -q --filter=blob:none "file://$PWD/../up" .; echo x >>a`]];

const EVERYTHING = "find .. -path '../session-*' -prune -o -type f -exec cksum {} + | sort";

/** A file that is only meant to be added arrives as untracked. */
const seen = (view: string) => view.replace(/^( A|\?\?) i\n|diff --git a\/i b\/i\n(.*\n){6}/gm, "");

describe.each([...CHECKOUTS, ...MORE])("%s", (kind, script) => {
  if (REFUSED.includes(kind)) {
    test("is not sent, with the reason", () => expect(world(script).send()).rejects.toMatchObject(failure("not-sent")));
    return;
  }
  test("arrives as it is, without a write to it, and takes an edit back", async () => {
    const { host, send } = world(script);
    const before = host(EVERYTHING);
    const session = await send();
    expect(host(EVERYTHING)).toBe(before);
    expect((await session.summary()).changed).toBe(false);
    if (!LOOKS_OTHERWISE.includes(kind)) expect(seen(await session.run(VIEW))).toBe(seen(host(VIEW)));
    await session.run("echo made >made");
    expect(await session.apply()).toMatchObject({ outcome: "applied", lines: ["1 file updated"] });
    expect(host("cat made")).toMatch(/^made/);
  });
});

test("a plain folder goes and comes back, and stays plain", async () => {
  const { host, send } = world("echo old >notes; echo '*.env' >.gitignore; echo planted >local.env");
  const session = await send();
  expect(await session.run("ls -A; echo new >>notes")).toBe(".gitignore\nnotes");
  await session.apply();
  expect(host("cat notes; ls -A")).toBe("old\nnew\n.gitignore\nlocal.env\nnotes");
});

test("ignored and encrypted files, other branches, stashes and git's own settings stay behind", async () => {
  const { host, send } = world(`${REPOSITORY}; echo '*.env' >>.git/info/exclude; echo planted >local.env
    git config filter.git-crypt.clean 'tr a-z b-za'; git config filter.git-crypt.smudge 'tr b-za a-z'
    echo 'key filter=git-crypt' >.gitattributes; echo planted >key; git add .; git commit -qm key; echo planted >>key
    git switch -qc planted; git config branch.planted.rebase true; echo planted >other; git add other; git commit -qm other
    git switch -q main; echo planted >>b; git stash -q -- b; git config alias.planted status
    git remote add origin https://me:planted@forge.test/app.git
    git config remote.https://me:planted@forge.test/fork.git.partialclonefilter blob:none`);
  const session = await send();
  expect(JSON.stringify(session.manifest)).not.toContain("planted");
  expect(await session.run("git cat-file --batch-all-objects --batch; cat .git/config *")).not.toMatch(/planted/);
  expect(await session.run("echo x >new.env; git status --porcelain")).toBe(host("git status --porcelain -- :!key"));
});

test("a folder that holds Purser's own keys is not sent", async () => {
  const { env, project, send } = world(`${REPOSITORY}; mkdir .purser; echo planted >.purser/master.key`);
  env.PURSER_HOME = join(project, ".purser");
  await expect(send()).rejects.toMatchObject(failure("holds-own-data"));
});

test("a commit is sent once, uncommitted work is not kept, and nobody shares another's commits", async () => {
  const { host, send } = world(
    `${REPOSITORY}; head -c 200000 /dev/urandom >big; git add .; git commit -qm big; echo planted >slip`,
  );
  const sizeOf = ({ manifest }) => manifest.repositories[0].historyBytes + manifest.repositories[0].snapshotBytes;
  expect(sizeOf(await send())).toBeGreaterThan(200_000);
  host("rm slip; echo c >c; git add c; git commit -qm more; echo d >d");
  const second = await send();
  expect(sizeOf(second)).toBeLessThan(2000);
  expect(await second.run("git fsck >/dev/null; git cat-file --batch-all-objects --batch")).not.toContain("planted");
  expect(sizeOf(await send(".", { owner: "another" }))).toBeGreaterThan(200_000);

  await second.run("echo e >e; git add .; git commit -qm work");
  const exported = await second.exported([host("git rev-parse HEAD"), "0".repeat(40)]);
  expect(statSync(exported.repositories[0].bundle).size).toBeLessThan(2000);
  expect((await second.apply({ exported })).lines).toEqual(["1 commit on main", "1 file updated"]);
  host("git fsck");
});

test("work merges with what the user has done since, comes again when there is more, and can be taken back", async () => {
  const { host, send, fingerprint } = world(`${REPOSITORY}; sed -i 1s/.*/before/ a`);
  const session = await send();
  host("sed -i 10s/.*/mine/ a; git gc -q --prune=now");
  await session.run("sed -i 20s/.*/theirs/ a");
  await session.apply();
  const once = fingerprint();
  await session.run("sed -i 20s/.*/again/ a");
  await session.apply();
  expect(host("sed -n '1p;10p;20p' a")).toBe("before\nmine\nagain");
  await session.undo();
  expect(fingerprint()).toBe(once);
});

test("only the LFS objects that no remote has are sent, and new ones come back", async () => {
  const { host, send } = world(`${LFS}; git update-ref refs/remotes/origin/main HEAD; seq 1 500 >new.bin`);
  const session = await send();
  expect(await session.run("head -c 7 big.bin; wc -l <new.bin; seq 1 700 >made.bin")).toBe("version500");
  await session.apply();
  expect(host("cat big.bin new.bin made.bin | wc -l")).toBe("2199");
});

describe("what a client says", () => {
  test("gives the workspace no program to run, and no signing key", async () => {
    const settings = [
      ["core.fsmonitor", "planted"],
      ["include.path", "planted"],
      ["filter.x.smudge", "planted"],
      ["commit.gpgsign", "true"],
    ];
    const session = await world().send(".", {
      tamper: ({ repositories }) => repositories[0].settings.push(...settings),
    });
    expect(await session.run("cat .git/config")).not.toContain("planted");
    expect(session.source).toMatchObject({ root: "/run/workspace/project" });
    expect(session.source.signing).toBeUndefined();
  });

  test.each([
    ["a subfolder", (manifest) => (manifest.subfolder = "out/made")],
    [
      "a repository",
      ({ repositories }) =>
        repositories.push({ ...repositories[0], path: "out/made", historyBytes: 0, snapshotBytes: 0 }),
    ],
  ])("cannot put %s behind a link", async (_what, tamper) => {
    const { home, send } = world(`${REPOSITORY}; ln -s "$HOME" out; git add .; git commit -qm link`);
    await expect(send(".", { tamper })).rejects.toMatchObject(failure("bad-upload"));
    expect(existsSync(join(home, "made"))).toBe(false);
  });

  test.each([
    ["a path that climbs", (manifest) => (manifest.subfolder = "../x")],
    [
      "a ref that climbs",
      ({ repositories }) => (repositories[0].symbolic = { "refs/remotes/../../../x": "refs/heads/main" }),
    ],
    ["a store that is a path", ({ repositories }) => (repositories[0].store = "../x")],
  ])("is refused with %s", (_what, tamper) => expect(world().send(".", { tamper })).rejects.toHaveProperty("issues"));

  test.each([
    ["more than it sent", 1_000_000],
    ["a pack that breaks off", -30],
  ])("of %s is refused, and leaves nothing in its store", async (_what, more) => {
    const { top, send } = world();
    const tamper = ({ repositories }) => (repositories[0].historyBytes += more);
    await expect(send(".", { tamper })).rejects.toMatchObject(failure("bad-upload"));
    expect(globSync("session-server/**/pack/*", { cwd: top })).toEqual([]);
  });

  test("of history that it did not send is refused, and the next upload is whole", async () => {
    const { send } = world();
    const tamper = ({ repositories }) => (repositories[0].historyBytes = 0);
    await expect(send(".", { tamper })).rejects.toMatchObject(failure("bad-upload"));
    expect(await (await send()).run("git log --format=%s")).toBe("first");
  });
});

describe("a node with 1 MB to spare", () => {
  function fillDisk() {
    vi.mocked(diskSpace).mockResolvedValue({ free: 6_000_000, reserve: 5_000_000 });
    onTestFinished(() => void vi.mocked(diskSpace).mockReset());
  }

  test.each([
    ["an upload that is larger", `${REPOSITORY}; head -c 1100000 /dev/urandom >big`],
    ["a file that is small only when packed", `${REPOSITORY}; head -c 1100000 /dev/zero >big`],
    ["a great many empty files", `${REPOSITORY}; touch $(seq 1 300)`],
    ["many pointers to one LFS object", `${LFS}; for n in 1 2 3 4; do head -c 300000 /dev/zero >$n.bin; done`],
  ])("refuses %s before it is written", async (_what, script) => {
    const { top, send } = world(script);
    fillDisk();
    await expect(send()).rejects.toMatchObject(failure("disk-full"));
    const written = globSync(["session-server/**/bytes", "session-*/tree/*"], { cwd: top });
    expect(written.length).toBeLessThan(20);
    expect(written.filter((path) => statSync(join(top, path)).size > 100_000)).toEqual([]);
  });

  test("refuses a commit that a run would check out, before it is written", async () => {
    const { top, project, host } = world(
      `${REPOSITORY}; head -c 1100000 /dev/zero >big; git add big; git commit -qm big`,
    );
    const pin = { gitDir: join(project, ".git"), commit: host("git rev-parse HEAD").trim() };
    const dir = mkdtempSync(join(top, "session-"));
    fillDisk();
    const creating = createWorkspaceAt(dir, { objectFormat: "sha1", settings: [] }, pin, process.env, offlineJail);
    await expect(creating).rejects.toMatchObject(failure("disk-full"));
    expect(existsSync(join(dir, "tree/big"))).toBe(false);
  });

  test("counts what is still being written", async () => {
    fillDisk();
    const write = (during = async () => {}) => withRoom(".", 600_000, during);
    await expect(write(write)).rejects.toMatchObject(failure("disk-full"));
    await write();
  });
});

test("git reads and checks out what was sent only in the jail", async () => {
  const commands: string[] = [];
  const jail = (jailed) => {
    commands.push(...jailed.command);
    return offlineJail(jailed);
  };
  await world(REPOSITORY).send(".", { jail });
  expect(commands).toEqual(expect.arrayContaining(["index-pack", "rev-list", "ls-tree", "read-tree", "write-tree"]));
});

test.each([
  ["in the jail", (git) => inJail(git, offlineJail, [git.cwd])],
  ["on a server", withBoundedMemory],
])("git's memory is bounded %s", async (_where, confine) => {
  const git = confine({ cwd: world().top, env: process.env, settings: [["alias.limit", "!ulimit -d"]] });
  expect(await gitText(["limit"], git)).toBe(`${4 * 1024 ** 2}`);
});

test("a member's uploads are held to a share of the node, and their idle ones make way", async () => {
  const { top } = world();
  const uploads = new Uploads(top, offlineJail, 1_000_000);
  const send = async (owner: string) => {
    const upload = { owner, id: (await uploads.begin(owner, [])).id };
    await uploads.write(upload, 0, Buffer.alloc(600_000, 1));
    return globSync(`${top}/uploads/*/open/${upload.id}`)[0];
  };
  const first = await send("ann");
  await expect(send("ann")).rejects.toMatchObject(failure("upload-quota"));
  const others = await send("bob");
  for (const folder of [first, others]) utimesSync(folder, new Date(0), new Date(Date.now() - 2 * 60 * 60_000));
  await send("ann");
  expect([first, others].map(existsSync)).toEqual([false, true]);
});

describe("a parcel", () => {
  const state = { tree: "a".repeat(40), refs: {}, stashes: [] };
  const repository = { path: "", plain: false, origin: state, state, bundleBytes: 2, lfsObjects: [] };
  function parcelOf(fields: object, rest = "ab") {
    const label = Buffer.from(
      JSON.stringify({ workspace: "w", lost: [], repositories: [{ ...repository, ...fields }] }),
    );
    const length = Buffer.alloc(4);
    length.writeUInt32BE(label.length);
    return Readable.from([length, label, Buffer.from(rest)], { objectMode: false });
  }

  test("names no file of the user's machine", async () => {
    const folder = mkdtempSync(join(world().top, "parcel-"));
    const read = await readParcel(parcelOf({ bundle: "/etc/passwd", borrowed: "/home" }), folder, new Error());
    expect(read.repositories).toEqual([
      { path: "", plain: false, origin: state, state, bundle: join(folder, "0/work.bundle"), lfsObjects: [] },
    ]);
    for (const fields of [{ path: "../up" }, { path: ".git" }, { lfsObjects: [{ id: "../../x", bytes: 0 }] }])
      await expect(readParcel(parcelOf(fields), folder, new Error())).rejects.toMatchObject(failure("unsafe-work"));
    expect(readdirSync(folder, { recursive: true })).toEqual(["0", "0/work.bundle"]);
  });

  test("that is cut short is not taken", async () => {
    const cutShort = new Error("cut short");
    await expect(readParcel(parcelOf({}, "a"), world().home, cutShort)).rejects.toBe(cutShort);
  });
});

test("a node forgets an upload that nothing started from, and a history that has not been used for a month", async () => {
  const { top, send } = world();
  const data = join(top, "session-server");
  await send();
  await new Uploads(data).begin("member", []);
  const left = () =>
    globSync("uploads/*/*/*", { cwd: data })
      .map((path) => path.split("/")[2])
      .sort();
  expect(left()).toEqual(["open", "stores"]);
  onTestFinished(() => void vi.useRealTimers());
  for (const [days, kept] of [
    [2, ["open", "stores"]],
    [31, ["open"]],
  ]) {
    vi.setSystemTime(Date.now() + days * 24 * 60 * 60_000);
    // This opens one more.
    await new Uploads(data).begin("member", []);
    expect(left()).toEqual(kept);
  }
});

test("a node forgets an upload even if no other follows it", async () => {
  const { home } = world("true");
  await new Uploads(home).begin("member", []);
  const left = () => globSync("uploads/*/open/*", { cwd: home });
  expect(left()).toHaveLength(1);
  vi.useFakeTimers({ toFake: ["setInterval", "Date"], now: Date.now() + 24 * 60 * 60_000 });
  onTestFinished(() => void vi.useRealTimers());
  new Uploads(home).keepSwept();
  vi.advanceTimersToNextTimer();
  await expect.poll(left, { timeout: 20_000 }).toEqual([]);
});

test("the client's part loads nothing of the sandbox, the proxy or the store", async () => {
  const entryPoints = ["start", "apply", "review", "attachment", "default-server"].map(
    (name) => `src/cli/remote/${name}.ts`,
  );
  const { metafile } = await build({
    entryPoints,
    bundle: true,
    platform: "node",
    format: "esm",
    packages: "external",
    outdir: "unused",
    write: false,
    metafile: true,
    loader: { ".md": "text" },
  });
  const linuxOnly =
    /^src\/(sandbox\/(?!backend\.ts)|egress|store|hosts|workspace\/(no-follow|borrow|copy|untouched|reader))/;
  expect(Object.keys(metafile.inputs)).toContain("src/workspace/sending/survey.ts");
  expect(Object.keys(metafile.inputs).filter((path) => linuxOnly.test(path))).toEqual([]);
});
