import { spawnSync } from "node:child_process";
import { mkdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { isoTime } from "./basics.ts";

// Git runs synchronously here, so each API call is atomic and seeding needs no `await`.

export const ZERO_ID = "0".repeat(40);
export const GIT_ENV = { PATH: process.env.PATH, GIT_CONFIG_NOSYSTEM: "1", GIT_CONFIG_GLOBAL: "/dev/null" };

function run({ directory }, args, { input = undefined, env = {} } = {}) {
  return spawnSync("git", args, { input, env: { ...GIT_ENV, GIT_DIR: directory, ...env }, maxBuffer: 2 ** 30 });
}

export function gitBytes(repository, args, options = {}) {
  const { status, stdout, stderr, error } = run(repository, args, options);
  if (status !== 0) throw new Error(`git ${args.join(" ")} failed: ${error ?? stderr}`);
  return stdout;
}

export const git = (repository, args, options = {}) => gitBytes(repository, args, options).toString().trimEnd();

function tryGit(repository, args) {
  const { status, stdout } = run(repository, args);
  return status === 0 ? stdout.toString().trimEnd() : undefined;
}

/** For questions about object ids, whose answers never change. */
function remembered(repository, args) {
  const key = args.join(" ");
  if (!repository.answers.has(key)) repository.answers.set(key, tryGit(repository, args));
  return repository.answers.get(key);
}

const split = (text, separator = "\n") => (text ?? "").split(separator).filter(Boolean);

/** Makes a record with a `defaultBranch` into a repository that the functions here can work on. */
export function initRepository(repository, directory) {
  Object.assign(repository, { directory, refs: new Map(), answers: new Map() });
  mkdirSync(directory, { recursive: true });
  git(repository, ["init", "--quiet", "--bare", "--template=", `--initial-branch=${repository.defaultBranch}`]);
}

export function reloadRefs(repository) {
  const lines = split(git(repository, ["for-each-ref", "--format=%(refname) %(objectname)"]));
  repository.refs = new Map(lines.map((line) => line.split(" ")));
}

export const isRefName = (repository, name) => tryGit(repository, ["check-ref-format", name]) !== undefined;
export const tipOf = (repository, branch) => repository.refs.get(`refs/heads/${branch}`);
export const refsUnder = (repository, prefix) => [...repository.refs.keys()].filter((name) => name.startsWith(prefix));

export function writeRef(repository, name, sha) {
  if (repository.refs.get(name) === sha) return;
  git(repository, sha === ZERO_ID ? ["update-ref", "-d", name] : ["update-ref", name, sha]);
  reloadRefs(repository);
}

export const resolveObject = (repository, expression) =>
  tryGit(repository, ["rev-parse", "--verify", "--quiet", "--end-of-options", expression]);

export const resolveCommit = (repository, revision = "HEAD") =>
  tipOf(repository, revision) ?? resolveObject(repository, `${revision}^{commit}`);

export const objectType = (repository, sha) => tryGit(repository, ["cat-file", "-t", "--end-of-options", sha]);
export const readBlob = (repository, sha) => gitBytes(repository, ["cat-file", "blob", sha]);
export const writeBlob = (repository, input) => git(repository, ["hash-object", "-w", "--stdin"], { input });
export const mergeBase = (repository, a, b) => remembered(repository, ["merge-base", a, b]);
export const isAncestor = (repository, older, newer) => mergeBase(repository, older, newer) === older;

export function copyObjects(from, to, sha) {
  if (from !== to) git(to, ["fetch", "--quiet", "--no-tags", "--no-write-fetch-head", from.directory, sha]);
}

export function readFile(repository, revision, path) {
  const sha = resolveObject(repository, `${revision}:${path}`);
  return sha && objectType(repository, sha) === "blob" ? readBlob(repository, sha) : undefined;
}

export function listTree(repository, tree, flags = []) {
  return split(git(repository, ["ls-tree", "-z", "--long", ...flags, tree]), "\0").map((line) => {
    const [, mode, type, sha, size, path] = line.match(/^(\d+) (\w+) (\w+) +(\S+)\t(.*)$/s);
    return { mode, type, sha, path, size: type === "blob" ? Number(size) : undefined };
  });
}

/** Commits, newest first. `range` holds object ids and options of `git log`. */
export function log(repository, ...range) {
  const format = "--format=%H%n%T%n%P%n%an%n%ae%n%at%n%cn%n%ce%n%ct%n%B";
  const person = ([name, email, seconds]) => ({ name, email, date: isoTime(seconds * 1000) });
  return split(remembered(repository, ["log", "-z", format, ...range]), "\0").map((entry) => {
    const [sha, tree, parents, ...rest] = entry.split("\n");
    const [author, committer, message] = [person(rest), person(rest.slice(3)), rest.slice(6).join("\n").trimEnd()];
    return { sha, tree, parents: split(parents, " "), author, committer, message };
  });
}

export const readCommit = (repository, sha) => log(repository, "-1", sha)[0];
export const commitsBetween = (repository, base, head) => log(repository, `${base}..${head}`).reverse();

const EMPTY_TREE = "4b825dc642cb6eb9a060e54bf8d69288fbee4904";
const FILE_STATUSES = { A: "added", D: "removed", R: "renamed" };

/** What `head` changed since it left `base`; without a base, everything in it. */
function diffOutput(repository, base, head, flags) {
  const from = (base && mergeBase(repository, base, head)) ?? EMPTY_TREE;
  return remembered(repository, ["diff", "--find-renames", ...flags, from, head]);
}

export const diff = (repository, base, head) => `${diffOutput(repository, base, head, [])}\n`;
export const patches = (repository, base, head) =>
  gitBytes(repository, ["format-patch", "--stdout", `${base}..${head}`]);

export function changedFiles(repository, base, head) {
  const fields = split(diffOutput(repository, base, head, ["--raw", "--no-abbrev", "-z"]), "\0").values();
  const sections = split(diffOutput(repository, base, head, []), /^diff --git .*\n/m);
  return Array.from(fields, (header, index) => {
    const [, , before, after, [letter]] = header.split(" ");
    const previous_filename = letter === "R" ? fields.next().value : undefined;
    const patch = sections[index]?.match(/^@@.*/ms)?.[0].trimEnd();
    const [additions, deletions] = [/^\+/gm, /^-/gm].map((mark) => patch?.match(mark)?.length ?? 0);
    return {
      sha: letter === "D" ? before : after,
      filename: fields.next().value,
      previous_filename,
      status: FILE_STATUSES[letter] ?? "modified",
      additions,
      deletions,
      changes: additions + deletions,
      patch,
    };
  });
}

/** `base` with `entries` laid over it. An entry has `content`, or a `sha`; one with neither is deleted. */
export function writeTree(repository, base, entries) {
  const env = { GIT_INDEX_FILE: join(repository.directory, "scratch-index") };
  const lines = entries.map(({ path, mode = "100644", content, sha }) => {
    const id = content === undefined || content === null ? sha : writeBlob(repository, content);
    return `${id ? mode : 0} ${id ?? ZERO_ID}\t${path}\0`;
  });
  try {
    if (base) git(repository, ["read-tree", base], { env });
    git(repository, ["update-index", "-z", "--index-info"], { env, input: lines.join("") });
    return git(repository, ["write-tree"], { env });
  } finally {
    rmSync(env.GIT_INDEX_FILE, { force: true });
  }
}

export const entriesOf = (files) => Object.entries(files).map(([path, content]) => ({ path, content }));

export function writeCommit(world, repository, { tree, parents, message, author, committer = author }) {
  const identity = (role, { name, email, date }) => ({
    [`GIT_${role}_NAME`]: name,
    [`GIT_${role}_EMAIL`]: email ?? `noreply@${world.host}`,
    [`GIT_${role}_DATE`]: date ?? isoTime(world.clock.now()),
  });
  const env = { ...identity("AUTHOR", author), ...identity("COMMITTER", committer) };
  return git(repository, ["commit-tree", tree, ...parents.flatMap((sha) => ["-p", sha])], { env, input: message });
}

/** The merged tree, or undefined on a conflict. */
export const mergeTree = (repository, a, b) => remembered(repository, ["merge-tree", "--write-tree", a, b]);

/** Rebases `head` onto `base`, and gives the new tip, or undefined on a conflict. */
export function replayCommits(world, repository, base, head, committer) {
  let tip = base;
  for (const { sha, parents, message, author } of commitsBetween(repository, base, head)) {
    if (parents.length !== 1) continue;
    // Giving the tip's tree the commit's own parent makes that parent the merge base: a cherry-pick without a checkout.
    const graft = writeCommit(world, repository, { tree: readCommit(repository, tip).tree, parents, message, author });
    const tree = mergeTree(repository, graft, sha);
    if (!tree) return undefined;
    tip = writeCommit(world, repository, { tree, parents: [tip], message, author, committer });
  }
  return tip;
}

export const archive = (repository, tree, format, prefix = "") =>
  gitBytes(repository, ["archive", `--format=${format}`, `--prefix=${prefix}`, tree]);

export const zipOf = (repository, files) =>
  archive(repository, writeTree(repository, undefined, entriesOf(files)), "zip");
