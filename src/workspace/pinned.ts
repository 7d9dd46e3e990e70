import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { type GitOptions, gitText, runGit } from "../git/run.ts";
import { Failure } from "../platform/failure.ts";
import type { Environment } from "../platform/paths.ts";
import { printable } from "../platform/text.ts";
import { borrow, objectFolders } from "./borrow.ts";
import type { Checkout } from "./checkout.ts";
import { inJail } from "./confined-git.ts";
import { type Copy, type Destination, gitInCopy } from "./copy.ts";
import { ifPresent, writeSmallFiles } from "./files.ts";
import type { Jail } from "./jail.ts";
import { BORROWED } from "./layout.ts";
import { fromRaw, joinRaw, splitRaw } from "./names.ts";
import { measureFiles } from "./sending/measure.ts";
import { withRoom } from "./sending/room.ts";
import { configText } from "./settings.ts";

/** Where a session sees a repository of which this machine has no checkout. */
export const rootWithoutCheckout = (name: string) =>
  join("/run/workspace", name.replace(/^\.+|[^\w.-]/g, "_").slice(0, 200) || "_");

/** Where a workspace starts when it is not a copy of the user's checkout as that stands. */
export interface Pin {
  /** A git folder that holds the commits, and that no session can write to. */
  gitDir: string;
  /** Without one, the workspace has the history and no files. */
  commit: string | undefined;
  /** HEAD is detached without one. */
  branch?: string;
  /** Further refs, by their full names. */
  refs?: Record<string, string>;
  /** Files that stay in the commit and the index, and are not written to the working tree. */
  withheld?(path: string): boolean;
}

export const jailedGitInCopy = (to: Destination, gitDir: string, jail: Jail): GitOptions =>
  inJail(gitInCopy(to, gitDir, {}), jail, [to.tree, to.borrowed]);

const notCheckedOut = (why: string) =>
  new Failure({
    code: "not-checked-out",
    message: `The commit cannot be checked out: ${printable(why).slice(0, 300)}.`,
    fix: "Check the repository with git fsck, and keep large files in Git LFS.",
  });

/** The commit may be anybody's. Git runs with no settings but Purser's, so its attributes can name no program. */
export async function checkOutPin(
  pin: Pin,
  checkout: Checkout,
  to: Destination,
  env: Environment,
  jail: Jail,
): Promise<Copy> {
  const { commit, withheld = () => false } = pin;
  const gitDir = join(to.tree, ".git");
  const branch = pin.branch && `refs/heads/${pin.branch}`;
  const refs = { ...pin.refs, ...(branch && commit && { [branch]: commit }) };
  const whole = checkout.settings.filter(([key]) => !/sparse|partialclone|promisor/.test(key));
  const [[objects = []], shallow] = await Promise.all([
    objectFolders(join(pin.gitDir, "objects")),
    ifPresent(readFile(join(pin.gitDir, "shallow"))),
  ]);
  writeSmallFiles(gitDir, {
    HEAD: commit && !branch ? `${commit}\n` : `ref: ${branch ?? "refs/heads/main"}\n`,
    config: configText(checkout.objectFormat, [["core.logAllRefUpdates", "true"], ...whole]),
    "packed-refs": Object.entries(refs)
      .map(([name, id]) => `${id} ${name}\n`)
      .join(""),
    "refs/": "",
    "objects/info/alternates": `${BORROWED}/${to.id}/objects\n`,
    ...(shallow && { shallow }),
  });
  await borrow("copy the commits", join(to.borrowed, "objects"), objects, env);

  const git = jailedGitInCopy(to, gitDir, jail);
  if (commit) {
    const bytes = await measureFiles(commit, git, notCheckedOut);
    await runGit(["read-tree", commit], git);
    const paths = splitRaw(await runGit(["ls-files", "-z"], git));
    const { held = [], written = [] } = Object.groupBy(paths, (path) => (withheld(fromRaw(path)) ? "held" : "written"));
    if (held.length > 0)
      await runGit(["update-index", "--skip-worktree", "-z", "--stdin"], { ...git, input: joinRaw(held) });
    await withRoom(to.tree, bytes, () =>
      runGit(["checkout-index", "--force", "--index", "-z", "--stdin"], {
        ...git,
        input: joinRaw(written),
        settings: [["checkout.workers", "0"]],
      }),
    );
  }
  const tree = await gitText(["write-tree", "--missing-ok"], git);
  return {
    state: { branch: branch ?? (commit ? undefined : "refs/heads/main"), commit, index: tree, tree, refs, stashes: [] },
    inner: [],
  };
}
