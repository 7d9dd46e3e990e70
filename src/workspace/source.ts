import { existsSync, realpathSync } from "node:fs";
import { readFile, realpath } from "node:fs/promises";
import { userInfo } from "node:os";
import { join, relative } from "node:path";
import { tryGit } from "../git/run.ts";
import { Failure } from "../platform/failure.ts";
import { type Environment, isWithin, type Paths } from "../platform/paths.ts";
import { printable } from "../platform/text.ts";
import { type Checkout, excludesFileOf, findCheckout, gitIn } from "./checkout.ts";
import { ifPresent } from "./files.ts";
import { listFolder } from "./folder.ts";
import { type Identity, identityOf, type Remote, remotesOf, subsections, workbenchRemoteOf } from "./settings.ts";
import { type Signing, signingOf } from "./signing.ts";

interface Place {
  /** A real path. The working copy appears at the same path inside a session. */
  root: string;
  /** Where the user stands, relative to the root. */
  subfolder: string;
  branch?: string;
  remotes: Remote[];
  workbenchRemote?: string;
  ghDefaultRemote?: string;
  identity: Identity;
  signing?: Signing;
  /** Set when the work was sent from another machine. No path here is then a folder of the host's. */
  sent?: { upload: string; project: string };
}

/** What a workspace is a copy of. It holds no secret. */
export type Source = Place & ({ kind: "checkout"; checkout: Checkout } | { kind: "folder"; excludesFile: string });

export async function inspectSource(cwd: string, env: Environment): Promise<Source> {
  const folder = await ifPresent(realpath(cwd));
  if (!folder) {
    const message = `The folder ${printable(cwd)} does not exist.`;
    throw new Failure({ code: "folder-missing", message, fix: "Change to your project's folder and try again." });
  }
  const home = env.HOME || userInfo().homedir;
  const realHome = (await ifPresent(realpath(home))) ?? home;
  if (isWithin(folder, realHome)) {
    throw new Failure({
      code: "home-folder",
      message: `${printable(folder)} holds your home folder, so a copy would give the session your keys and tokens.`,
      fix: "Change to a project's folder, or to a new empty one, and try again.",
    });
  }

  const { checkout, all } = await findCheckout(folder, env);
  const identity = identityOf(all, env);
  if (!checkout || isWithin(checkout.root, realHome)) {
    const excludesFile = excludesFileOf(all, folder, env);
    await listFolder(folder, excludesFile, env);
    return { kind: "folder", root: folder, subfolder: "", remotes: [], identity, excludesFile };
  }
  const branch = await currentBranch(checkout, env);
  return {
    kind: "checkout",
    root: checkout.root,
    subfolder: relative(checkout.root, folder),
    branch,
    remotes: remotesOf(all),
    workbenchRemote: workbenchRemoteOf(all, branch),
    ghDefaultRemote: subsections(all, "remote", "gh-resolved")[0]?.[0],
    identity,
    signing: signingOf(all),
    checkout,
  };
}

export function refuseOwnData({ root }: Source, paths: Paths): void {
  const named = paths.outer ?? paths.data;
  const data = existsSync(named) ? realpathSync(named) : named;
  if (!isWithin(root, data) && !isWithin(data, root)) return;
  throw new Failure({
    code: "holds-own-data",
    message: `${root} overlaps ${data}, where Purser keeps its key and its credentials.`,
    fix: "Start from a project's folder, or move Purser's data with PURSER_HOME.",
  });
}

/** Reading HEAD saves a process. A repository that keeps its refs in a reftable has only a placeholder there. */
async function currentBranch(checkout: Checkout, env: Environment): Promise<string | undefined> {
  const head = await ifPresent(readFile(join(checkout.gitDir, "HEAD"), "utf8"));
  if (head && !head.includes("refs/heads/.invalid")) return /^ref: refs\/heads\/(.+)/.exec(head)?.[1];
  const { stdout } = await tryGit(["symbolic-ref", "--quiet", "HEAD"], gitIn(checkout, env));
  return /^refs\/heads\/(.+)/.exec(stdout.toString())?.[1];
}
