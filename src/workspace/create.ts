import { writeFileSync } from "node:fs";
import { mkdir, readdir } from "node:fs/promises";
import { join } from "node:path";
import type { Environment } from "../platform/paths.ts";
import { borrow } from "./borrow.ts";
import { type Checkout, findCheckout, unlocated } from "./checkout.ts";
import { type Copy, copyCheckout, copyFolder, type Destination } from "./copy.ts";
import { mapFew } from "./files.ts";
import type { Jail } from "./jail.ts";
import { type Baseline, layoutOf, type Repository, readBaseline, revisionRange, tipsOf, treesOf } from "./layout.ts";
import { checkOutPin, type Pin } from "./pinned.ts";
import { jailed, openReader } from "./reader.ts";
import { REFRESH_INDEX, readWorkspace } from "./snapshot.ts";
import type { Source } from "./source.ts";
import { changeTime, sealWorkspace } from "./untouched.ts";

export { removeFolder as removeWorkspace } from "./files.ts";
export { workspaceMounts } from "./layout.ts";

/** Copies a source into the empty folder `dir`. Nothing that a session wrote is there yet, so it needs no jail. */
export async function createWorkspace(dir: string, source: Source, env: Environment, _jail?: Jail): Promise<void> {
  const began = changeTime(dir);
  const layout = layoutOf(dir);
  const repositories: Repository[] = [];
  let nextId = 0;

  async function add(path: string, plain: boolean, copy: (to: Destination) => Promise<Copy>): Promise<void> {
    const id = nextId++;
    const { state, inner } = await copy({
      id,
      tree: join(layout.tree, path),
      borrowed: join(layout.borrowed, `${id}`),
    });
    repositories.push({ id, path, plain, origin: state });
    await mapFew(inner, async (name) => {
      const root = join(source.root, path, name);
      const { checkout } = await findCheckout(root, unlocated(env));
      if (checkout?.root === root) await add(join(path, name), false, (to) => copyCheckout(checkout, to, env));
    });
  }

  if (source.kind === "checkout") await add("", false, (to) => copyCheckout(source.checkout, to, env));
  else await add("", true, (to) => copyFolder(source.root, source.excludesFile, to, env));
  await mkdir(join(layout.tree, source.subfolder), { recursive: true });
  await writeBaseline(dir, repositories, began);
}

/** Fills the empty folder `dir` from a commit. Submodules are left empty, and Git LFS files stay pointers. */
export async function createWorkspaceAt(
  dir: string,
  checkout: Checkout,
  pin: Pin,
  env: Environment,
  jail: Jail,
): Promise<void> {
  const began = changeTime(dir);
  const { tree, borrowed } = layoutOf(dir);
  const { state } = await checkOutPin(pin, checkout, { id: 0, tree, borrowed: join(borrowed, "0") }, env, jail);
  await writeBaseline(dir, [{ id: 0, path: "", plain: false, origin: state }], began);
}

/** Copies a workspace as it is now, ignored files included, into the empty folder `dir`. */
export async function forkWorkspace(fromDir: string, dir: string, source: Source, jail: Jail): Promise<void> {
  const began = changeTime(dir);
  const [from, to] = [layoutOf(fromDir), layoutOf(dir)];
  const parent = await readBaseline(fromDir);
  const borrowed = (await readdir(from.borrowed)).map((name) => join(from.borrowed, name));
  await borrow("fork the workspace", to.borrowed, borrowed, process.env);
  await Promise.all([mkdir(to.tree), mkdir(to.forked)]);
  await jailed(jail, {
    command: ["sh", "-ec", COPY_LIVE_TREE],
    cwd: "/",
    mounts: [
      { source: from.tree, target: "/run/from", writable: false },
      { source: to.tree, target: "/run/to", writable: true },
    ],
  });

  const unforked = parent.repositories.map((repository) => ({ ...repository, forked: undefined }));
  const copy = { dir, source, jail, scratch: to.forked, repositories: unforked };
  // Every file is new to the index, so each later look at the copy would read them all. It does no harm if this fails.
  const { git } = openReader({ ...copy, writable: true });
  await mapFew(unforked, (repository) => git(repository, REFRESH_INDEX).catch(() => {}));
  const reader = openReader(copy);
  const { readings } = await readWorkspace(reader);
  const repositories = await mapFew(readings, async ({ repository, state }) => {
    const { origin } = repository;
    const input = revisionRange([...tipsOf(state), ...treesOf(state)], [...tipsOf(origin), ...treesOf(origin)]);
    await reader.script(repository, KEEP_OBJECTS, [], { input });
    return { ...repository, forked: state };
  });
  await writeBaseline(dir, repositories, began);
}

/** The child may prune its own objects, so those of its starting point are kept where it cannot. */
const KEEP_OBJECTS = `mkdir -p "$GIT_OBJECT_DIRECTORY/pack"
git pack-objects -q --revs --missing=allow-promisor "$GIT_OBJECT_DIRECTORY/pack/pack"`;

/** A file that the running parent deletes meanwhile is no failure, and the parent's locks mean nothing in the copy. */
const COPY_LIVE_TREE = `cp -a --reflink=auto /run/from/. /run/to 2>/tmp/errors ||
  ! grep -v 'No such file or directory' /tmp/errors >&2 || exit 1
[ ! -d /run/to/.git ] || find /run/to/.git -name '*.lock' -type f -delete`;

export function writeBaseline(dir: string, repositories: Repository[], began: bigint): Promise<void> {
  const baseline: Baseline = { id: crypto.randomUUID(), repositories: repositories.toSorted((a, b) => a.id - b.id) };
  writeFileSync(layoutOf(dir).baseline, JSON.stringify(baseline));
  return sealWorkspace(dir, began);
}
