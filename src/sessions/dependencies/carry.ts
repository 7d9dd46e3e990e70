import { existsSync, lstatSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { finish } from "../../git/run.ts";
import { Failure, messageOf } from "../../platform/failure.ts";
import type { Environment } from "../../platform/paths.ts";
import { listed, printable } from "../../platform/text.ts";
import type { Sandbox } from "../../sandbox/backend.ts";
import { makeWay } from "../../sandbox/make-way.ts";
import { offlineJail } from "../../sandbox/offline-jail.ts";
import { mapFew } from "../../workspace/files.ts";
import type { Mount } from "../../workspace/jail.ts";
import { layoutOf, readBaseline } from "../../workspace/layout.ts";
import { listSource } from "../../workspace/list-source.ts";
import { isRealFolder } from "../../workspace/no-follow.ts";
import type { Source } from "../../workspace/source.ts";
import { PNPM_STORE } from "./caches.ts";
import { planCarry } from "./carry-plan.ts";
import { blankCredentialFiles, copyWithoutHeld, type HeldAmong } from "./carry-screen.ts";
import { layersOver } from "./layers.ts";

/*
 * One overlay lies over the whole checkout, however many folders are carried, and only those folders of it are shown to
 * the session. A socket or a pipe seen through an overlay is not the one that the host has, so neither leads out.
 */

export interface Carrying {
  source: Source;
  /** The session's workspace folder. */
  workspace: string;
  sandbox: Sandbox;
  heldAmong: HeldAmong;
  notes: string[];
}

const carriedIn = (workspace: string) => join(workspace, "carried");
const listFile = (workspace: string) => join(carriedIn(workspace), "folders.json");

const foldersCarriedIn = (workspace: string): string[] =>
  existsSync(listFile(workspace)) ? JSON.parse(readFileSync(listFile(workspace), "utf8")) : [];

/** Brings what `patterns` name into a new workspace. `ignored` lists the top repository alone. */
export async function carryIn(carrying: Carrying, patterns: string[], ignored: string[], env: Environment) {
  const { source, workspace, notes } = carrying;
  const { tree } = layoutOf(workspace);
  const inner = (await readBaseline(workspace)).repositories.filter(({ path }) => path !== "");
  const deeper = await mapFew(inner, ({ path }) => listSource(source, "ignored", env, path));
  const plan = planCarry(source.root, patterns, [...ignored, ...deeper.flat()]);
  notes.push(...plan.notes);
  await mapFew(plan.files, async ({ path, from }) => {
    const held = await copyWithoutHeld(from, makeWay(tree, path, "file"), carrying.heldAmong).catch((error) => {
      throw notCarried(path, messageOf(error));
    });
    if (held)
      notes.push(
        `${path} comes without your credential for ${held.connection}. With ${held.flag}, tools get a sealed value in its place.`,
      );
  });
  const all = [...plan.folders, ...plan.files.map(({ path }) => path)];
  if (all.length > 0) notes.push(`carried in: ${listed(all)}`);
  if (plan.folders.length === 0) return [];

  const { upper } = layersOver(source.root, carriedIn(workspace));
  for (const folder of plan.folders) adoptPnpmFolder(source.root, folder, upper);
  const blanked = plan.folders.flatMap((folder) => blankCredentialFiles(source.root, folder, upper));
  if (blanked.length > 0) notes.push(`Empty in the session, since such files hold tokens: ${listed(blanked)}.`);
  const mounts = await mountFolders(carrying, plan.folders);
  if (typeof mounts !== "string") return mounts;

  notes.push("This machine cannot lay an overlay over the checkout, so those folders were copied, which is slower.");
  for (const folder of plan.folders) {
    const copy = makeWay(tree, folder, "folder");
    await copyTree(join(source.root, folder), copy, folder);
    adoptPnpmFolder(source.root, folder, tree);
    blankCredentialFiles(source.root, folder, tree);
  }
  return [];
}

/** A child starts with its parent's folders as they are now. The files came with the rest of the workspace. */
export async function carryFromParent(carrying: Carrying, parentWorkspace: string): Promise<Mount[]> {
  const folders = foldersCarriedIn(parentWorkspace);
  if (folders.length === 0) return [];
  const upperOf = (workspace: string) => layersOver(carrying.source.root, carriedIn(workspace)).upper;
  await copyTree(upperOf(parentWorkspace), upperOf(carrying.workspace), listed(folders));
  return mountAgain(carrying, folders);
}

export function carryAgain(carrying: Carrying): Promise<Mount[]> {
  return mountAgain(carrying, foldersCarriedIn(carrying.workspace));
}

/** Since they were first carried, the user may have removed a folder, or put a link in its place. */
async function mountAgain(carrying: Carrying, folders: string[]): Promise<Mount[]> {
  const { source, workspace, notes } = carrying;
  const present = folders.filter((folder) => isRealFolder(source.root, folder));
  const gone = folders.filter((folder) => !present.includes(folder));
  if (gone.length > 0) notes.push(`No longer in your checkout, and so not carried in: ${listed(gone)}.`);
  const mounts = present.length > 0 ? await mountFolders(carrying, present) : [];
  if (typeof mounts === "string") throw notCarried(listed(present), mounts);
  // What the session now puts in the place of such a folder is its own.
  if (gone.length > 0) writeFileSync(listFile(workspace), JSON.stringify(present));
  return mounts;
}

/** The kernel's complaint, if it has no overlay to give. */
async function mountFolders({ source, workspace, sandbox }: Carrying, folders: string[]): Promise<Mount[] | string> {
  const layers = layersOver(source.root, carriedIn(workspace));
  // Outside the sandbox's namespace these are all that there is to see, and the layout looks at them.
  for (const folder of folders) mkdirSync(join(layers.merged, folder), { recursive: true });
  const complaint = await sandbox.overlay(layers);
  if (complaint !== undefined) return complaint;
  writeFileSync(listFile(workspace), JSON.stringify(folders));
  return folders.map((path) => ({
    source: join(layers.merged, path),
    target: join(source.root, path),
    writable: true,
  }));
}

/** pnpm would throw away a folder that was filled from another store than the one it now has. */
function adoptPnpmFolder(root: string, folder: string, into: string): void {
  const path = join(folder, ".modules.yaml");
  if (basename(folder) !== "node_modules" || !lstatSync(join(root, path), { throwIfNoEntry: false })?.isFile()) return;
  const text = readFileSync(join(root, path), "utf8").replace(
    /^( *"?storeDir"?: *["']?).*(?=\/v\d+)/m,
    `$1${PNPM_STORE}`,
  );
  writeFileSync(makeWay(into, path, "file"), text);
}

/** A file that goes while it is being copied is no failure. */
const COPY = `cp -a --reflink=auto /run/from/. /run/to 2>/tmp/errors ||
  ! grep -v 'No such file or directory' /tmp/errors >&2`;

async function copyTree(from: string, to: string, what: string): Promise<void> {
  mkdirSync(to, { recursive: true });
  const mounts = [
    { source: from, target: "/run/from", writable: false },
    { source: to, target: "/run/to", writable: true },
  ];
  const { ok, stderr } = await finish(offlineJail({ command: ["sh", "-c", COPY], cwd: "/", mounts }));
  if (!ok) throw notCarried(what, stderr);
}

function notCarried(what: string, why: string): Failure {
  return new Failure({
    code: "not-carried",
    message: printable(`${what} could not be carried in: ${why.trim().split("\n")[0]}`),
    fix: "Check the free space and its permissions, or leave it out of --carry.",
  });
}
