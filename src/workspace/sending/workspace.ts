import { createReadStream, createWriteStream, existsSync, readdirSync } from "node:fs";
import { mkdir, stat } from "node:fs/promises";
import { join, relative } from "node:path";
import { pipeline } from "node:stream/promises";
import { bareGit, type GitOptions, runGit, type Setting } from "../../git/run.ts";
import { type Environment, isWithin } from "../../platform/paths.ts";
import { borrow, objectFolders } from "../borrow.ts";
import type { Checkout } from "../checkout.ts";
import { type Destination, setAside } from "../copy.ts";
import { writeBaseline } from "../create.ts";
import { mapFew, writeSmallFiles } from "../files.ts";
import { writeTracker } from "../folder.ts";
import type { Jail } from "../jail.ts";
import { BORROWED, layoutOf, type Repository, type State, treesOf } from "../layout.ts";
import { installLfsHooks, LARGEST_LFS_POINTER, LFS_POINTER, lfsObjectPath, linkLfsObjects } from "../lfs.ts";
import { fromRaw, joinRaw, parentsOf, splitRaw, toRaw } from "../names.ts";
import { isRealFolder, readStart } from "../no-follow.ts";
import { checkOutPin, jailedGitInCopy, rootWithoutCheckout } from "../pinned.ts";
import { configText, portableSettings, remotesOf, subsections, workbenchRemoteOf } from "../settings.ts";
import type { Source } from "../source.ts";
import { changeTime } from "../untouched.ts";
import type { Manifest, SentRepository } from "./manifest.ts";
import { measureFiles } from "./measure.ts";
import { withRoom } from "./room.ts";
import { badUpload, gitOn, type Unpacked } from "./uploads.ts";

/** Built from the manifest's plain facts alone. It signs nothing, since a signing key is named by a program to run. */
export function sourceOfUpload(id: string, { name, project, subfolder, identity, repositories }: Manifest): Source {
  const top = repositories[0] as SentRepository;
  const root = rootWithoutCheckout(name);
  const place = { root, subfolder, identity, sent: { upload: id, project } };
  if (top.plain) return { ...place, kind: "folder", remotes: [], excludesFile: "/dev/null" };
  const checkout = checkoutOf(top, root);
  const { settings } = checkout;
  const branch = top.state.branch?.slice("refs/heads/".length);
  return {
    ...{ ...place, kind: "checkout", checkout, branch, remotes: remotesOf(settings) },
    workbenchRemote: workbenchRemoteOf(settings, branch),
    ghDefaultRemote: subsections(settings, "remote", "gh-resolved")[0]?.[0],
  };
}

function checkoutOf({ objectFormat, settings }: SentRepository, root: string): Checkout {
  const gitDir = join(root, ".git");
  const portable = portableSettings(settings, {}).filter(([key]) => !key.includes("sparse"));
  return {
    ...{ root, gitDir, commonDir: gitDir, objectFormat, settings: portable, filters: [] },
    ...{ lfsStore: join(gitDir, "lfs"), excludesFile: "/dev/null" },
  };
}

/** Fills the empty folder `dir` with the user's checkout as it stood when it was sent. */
export async function createWorkspaceFrom(dir: string, { manifest, gitDirs }: Unpacked, env: Environment, jail: Jail) {
  const began = changeTime(dir);
  const layout = layoutOf(dir);
  const repositories: Repository[] = [];
  await mkdir(layout.tree, { recursive: true });
  for (const [id, sent] of manifest.repositories.entries()) {
    const { path, plain } = sent;
    const to = { id, tree: await makeFolder(layout.tree, path), borrowed: join(layout.borrowed, `${id}`) };
    if (readdirSync(to.tree).length > 0) throw badUpload(`${path} is both a repository and a folder of files`);
    const gitDir = gitDirs[id] as string;
    const bytes = await measureState(sent.state, gitOn(gitDir, jail));
    await withRoom(dir, bytes, () => (plain ? fillFolder : fillCheckout)(sent, gitDir, to, env, jail));
    setAside(to, nestedIn(sent, manifest));
    repositories.push({ id, path, plain, origin: sent.state });
  }
  await makeFolder(layout.tree, manifest.subfolder);
  await writeBaseline(dir, repositories, began);
}

/** The files that are already there came from the client, so any of them may be a link. */
async function makeFolder(tree: string, path: string): Promise<string> {
  for (const step of path === "" ? [] : [...parentsOf(path), path]) {
    await mkdir(join(tree, step)).catch(() => {});
    if (!isRealFolder(tree, step)) throw badUpload(`${step} is not a folder`);
  }
  return join(tree, path);
}

function nestedIn(outer: SentRepository, { repositories }: Manifest): string[] {
  const around = (path: string) =>
    repositories.findLast((each) => each.path !== path && (each.path === "" || isWithin(each.path, path)));
  const inner = repositories.filter(({ path, nested }) => nested && around(path) === outer);
  return inner.map(({ path }) => toRaw(`${relative(`/${outer.path}`, `/${path}`)}/`));
}

async function measureState(state: State, git: GitOptions): Promise<number> {
  for (const tree of new Set([...(state.commit ? [state.commit] : []), ...treesOf(state)]))
    if (tree !== state.tree) await measureFiles(tree, git, badUpload);
  return measureFiles(state.tree, git, badUpload);
}

async function fillFolder(
  { state, excludes }: SentRepository,
  from: string,
  to: Destination,
  env: Environment,
  jail: Jail,
) {
  writeTracker(to.borrowed);
  writeSmallFiles(to.borrowed, { "info/exclude": Buffer.from(excludes, "base64") });
  const [objects = []] = await objectFolders(join(from, "objects"));
  await borrow("copy the files", join(to.borrowed, "objects"), objects, env);
  await runGit(["read-tree", "--reset", "-u", state.tree], jailedGitInCopy(to, to.borrowed, jail));
}

async function fillCheckout(sent: SentRepository, from: string, to: Destination, env: Environment, jail: Jail) {
  const { branch, commit, refs, tree, index = tree } = sent.state;
  const gitDir = join(to.tree, ".git");
  const checkout = checkoutOf(sent, to.tree);
  await checkOutPin({ gitDir: from, commit: undefined, refs }, checkout, to, env, jail);
  const git = jailedGitInCopy(to, gitDir, jail);
  await runGit(["read-tree", "--reset", "-u", tree], { ...git, settings: [["checkout.workers", "0"]] });
  const settings: Setting[] = [["core.logAllRefUpdates", "true"], ...checkout.settings];
  writeSmallFiles(gitDir, {
    HEAD: branch ? `ref: ${branch}\n` : `${commit}\n`,
    "info/exclude": Buffer.from(sent.excludes, "base64"),
    ...Object.fromEntries(Object.entries(sent.symbolic).map(([name, target]) => [name, `ref: ${target}\n`])),
  });
  if (sent.lfsObjects.length > 0) {
    const store = join(to.borrowed, "lfs");
    await borrow("copy the LFS objects", store, [join(from, "lfs/objects")], env);
    await linkLfsObjects(store, `${BORROWED}/${to.id}/lfs`, join(gitDir, "lfs"));
    await replacePointers(store, git);
    // The jail may lack git-lfs. From a repository with no ref or index, it reads nothing that was sent.
    await installLfsHooks(bareGit(from, env), gitDir);
  }
  if (index !== tree) await runGit(["read-tree", "--reset", index], git);
  if (!sent.partial) return;
  // With these, git in the session fetches the old files that it lacks, as the user's own does.
  const packs = join(to.borrowed, "objects/pack");
  const marks = readdirSync(packs).map((name) => [name.replace(/\.\w+$/, ".promisor"), ""]);
  writeSmallFiles(packs, Object.fromEntries(marks));
  writeSmallFiles(gitDir, { config: configText(sent.objectFormat, settings) });
}

/** `git lfs checkout` knows only of the files that are committed. */
async function replacePointers(store: string, git: GitOptions): Promise<void> {
  const entries = splitRaw(await runGit(["ls-files", "--stage", "-z", "--", ":(attr:filter=lfs)"], git));
  const found = await mapFew(entries, async (entry) => {
    const path = fromRaw(entry.slice(entry.indexOf("\t") + 1));
    const id = LFS_POINTER.exec(readStart(git.cwd, path.split("/"), LARGEST_LFS_POINTER) ?? "")?.[1];
    if (!id || !existsSync(join(store, lfsObjectPath(id)))) return [];
    const object = join(store, lfsObjectPath(id));
    return [{ entry, path, object, bytes: (await stat(object)).size }];
  });
  const pointers = found.flat();
  // Any number of pointers can name one object.
  const total = pointers.reduce((sum, { bytes }) => sum + bytes, 0);
  await withRoom(git.cwd, total, () =>
    mapFew(pointers, ({ path, object }) => pipeline(createReadStream(object), createWriteStream(join(git.cwd, path)))),
  );
  // An entry that has no size makes git look at the file, where the pointer's size would make it seem changed.
  const input = joinRaw(pointers.flatMap(({ entry }) => [entry.replace(/^\d+/, "0"), entry]));
  await runGit(["update-index", "-z", "--index-info"], { ...git, input });
}
