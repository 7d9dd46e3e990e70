import { existsSync } from "node:fs";
import { mkdir, rename, symlink, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { shortId } from "../git/object-id.ts";
import { type GitOptions, gitText, runGit, tryGit } from "../git/run.ts";
import { Failure } from "../platform/failure.ts";
import { listed, printable, shellQuote } from "../platform/text.ts";
import type { Numbered } from "../roles/forge.ts";
import { refOf } from "../roles/numbering.ts";
import { removeFolder, writeSmallFiles } from "../workspace/files.ts";
import { beyond, type Clone, commitAt, contains, linesOf, scratchAt, scratchRepository } from "./clone.ts";
import type { Commit } from "./commits.ts";

/**
 * Finished rebases that are not pushed yet. Using them again keeps a resolved conflict resolved, and keeps the heads
 * the same as those that an approval of the push names.
 */
const RESULTS = "refs/purser/restacked";

/** The commits to pick are given, so git is spared comparing them with all that is new on the base. */
const REBASE = ["rebase", "--interactive", "--empty=drop", "--reapply-cherry-picks"];

export interface Rebase extends Pick<Numbered, "number" | "sign"> {
  head: string;
  onto: string;
  commits: Commit[];
}

const nameOf = ({ number, head, onto }: Rebase) => `${number}/${head}-${onto}`;

const parkedAt = ({ folder }: Clone, number: number) => join(folder, `conflict-${number}`);

const isRebasing = ({ cwd }: GitOptions) => existsSync(join(cwd, ".git/rebase-merge"));

/** A scratch repository to rebase in, so that the user's files, index and HEAD are never touched. */
export class Bench {
  readonly #clone: Clone;
  readonly #dryRun: boolean;
  readonly #git: GitOptions;
  /** For reading commits. It has no index, since git would expand a sparse one for each diff. */
  readonly history: GitOptions;
  readonly #attributeFiles: string[] = [];
  #lastOnto: string | undefined;
  #isSparse = true;

  private constructor(clone: Clone, git: GitOptions, dryRun: boolean) {
    this.#clone = clone;
    this.#git = git;
    this.history = { ...git, env: { ...git.env, GIT_INDEX_FILE: join(git.cwd, ".git/no-index") } };
    this.#dryRun = dryRun;
  }

  static async open(clone: Clone, dryRun: boolean): Promise<Bench> {
    const git = await scratchRepository(clone, "rebase", [
      ["rerere.enabled", "true"],
      ["rerere.autoUpdate", "true"],
      // Otherwise a line that starts with `#` would be cut from the message of a commit that had a conflict.
      ["core.commentChar", "auto"],
      ["core.sparseCheckout", "true"],
      ["core.sparseCheckoutCone", "true"],
      ["index.sparse", "true"],
    ]);
    // Files are written as they are stored. One that was committed with the wrong line endings would pass for an edit.
    writeSmallFiles(join(git.cwd, ".git"), { "info/attributes": "* -text -ident -working-tree-encoding\n" });
    // Creating the clone's own cache would turn rerere on there.
    const theirs = join(clone.checkout.commonDir, "rr-cache");
    const cache = existsSync(theirs) ? theirs : join(clone.folder, "rr-cache");
    await mkdir(cache, { recursive: true });
    await symlink(cache, join(git.cwd, ".git/rr-cache"), "junction");
    return new Bench(clone, git, dryRun);
  }

  close(): Promise<void> {
    return removeFolder(this.#git.cwd);
  }

  /** Resolves to the new head. A conflict that rerere cannot resolve is left for the user, in a folder of its own. */
  async rebase(rebase: Rebase): Promise<string> {
    const git = this.#git;
    const name = nameOf(rebase);
    await this.#collect(rebase);
    const known = await commitAt(`${RESULTS}/${name}`, this.#clone.git);
    if (known) return known;

    await this.#requirePlainMerges(rebase);
    const commits = rebase.commits.filter(({ isMerge }) => !isMerge);
    if (commits.length === 0) return rebase.onto;
    const picks = join(git.cwd, ".git/picks");
    await writeFile(picks, commits.map(({ id }) => `pick ${id}\n`).join(""));
    await runGit(["update-ref", `refs/heads/${name}`, rebase.head], git);
    const editing = { ...git, env: { ...git.env, GIT_SEQUENCE_EDITOR: `cp ${shellQuote(picks)}` } };
    if (this.#isSparse) await this.#narrowTo(rebase);
    await runGit(["checkout", "--quiet", name], git);
    const replay = () => tryGit([...REBASE, rebase.onto], editing);
    let exit = await replay();
    if (!exit.ok && this.#isSparse) {
      await tryGit(["rebase", "--abort"], git);
      await runGit(["sparse-checkout", "disable"], git);
      this.#isSparse = false;
      exit = await replay();
    }
    for (let turns = commits.length; !exit.ok; turns--) {
      const files = await linesOf(["diff", "--name-only", "--diff-filter=U"], git);
      if (files.length > 0) throw await this.#conflict(rebase, files);
      if (turns === 0 || !isRebasing(git) || !exit.stderr.includes("using previous resolution")) {
        const message = `git could not rebase ${refOf(rebase)}: ${printable(exit.stderr)}`;
        throw new Failure({ code: "git-failed", message, fix: "Nothing was pushed. Put that right, then try again." });
      }
      exit = await tryGit(["rebase", "--continue"], git);
    }
    const result = await gitText(["rev-parse", "HEAD"], git);
    if (!this.#dryRun) await this.#keep(name, result, rebase.onto, git);
    return result;
  }

  /**
   * Git merges in memory, and reads only attributes from the disk, so only the folders that have some are checked out.
   * That keeps the index small, which git writes for every commit. The rest are written when there is a conflict.
   */
  async #narrowTo({ onto, commits }: Rebase): Promise<void> {
    const { history } = this;
    const picked = { ...history, input: commits.map(({ id }) => `${id}\n`).join("") };
    const listing = this.#lastOnto
      ? ["diff-tree", "-r", "--name-only", this.#lastOnto]
      : ["ls-tree", "-r", "--name-only"];
    const paths = await Promise.all([
      linesOf([...listing, onto], history),
      linesOf(["diff-tree", "--stdin", "-r", "--root", "--name-only", "--no-commit-id"], picked),
    ]);
    this.#lastOnto = onto;
    this.#attributeFiles.push(...paths.flat().filter((path) => /\/\.gitattributes"?$/.test(path)));
    // Git takes each for a folder, and so checks out the files beside it.
    await runGit(["sparse-checkout", "set", "--stdin"], { ...this.#git, input: this.#attributeFiles.join("\n") });
  }

  /** A rebase leaves merge commits out, which is harmless only if they made no edits. */
  async #requirePlainMerges(rebase: Rebase): Promise<void> {
    for (const { id } of rebase.commits.filter(({ isMerge }) => isMerge)) {
      if ((await gitText(["diff-tree", "--cc", "--no-commit-id", id], this.history)).trim() === "") continue;
      throw new Failure({
        code: "restack-by-hand",
        message: `The merge commit ${shortId(id)} on ${refOf(rebase)} has edits of its own, which a rebase would lose.`,
        fix: "Nothing was pushed. Merge its base into that branch yourself, or rebase it, and push.",
      });
    }
  }

  async #keep(name: string, result: string, onto: string, from: GitOptions): Promise<void> {
    const pack = await runGit(["pack-objects", "-q", "--revs", "--stdout"], {
      ...from,
      input: beyond([result], [onto]),
    });
    await runGit(["index-pack", "--stdin"], { ...this.#clone.git, input: pack });
    await runGit(["update-ref", `${RESULTS}/${name}`, result], this.#clone.git);
  }

  /** Takes in what the user has made of an earlier conflict on this layer. */
  async #collect(rebase: Rebase): Promise<void> {
    const parked = scratchAt(this.#clone, parkedAt(this.#clone, rebase.number));
    if (!existsSync(parked.cwd)) return;
    if (isRebasing(parked) || (await gitText(["status", "--porcelain", "--untracked-files=no"], parked)) !== "") {
      const message = `The rebase of ${refOf(rebase)} that stopped at a conflict is not finished. Nothing was pushed.`;
      throw new Failure({ code: "restack-conflict", message, fix: this.#wayOn(parked.cwd) });
    }
    const [name = ""] = await linesOf(["branch", "--show-current"], parked);
    const [, onto] = /^\d+\/\w+-(\w+)$/.exec(name) ?? [];
    if (onto && (await contains("HEAD", onto, parked)))
      await this.#keep(name, await gitText(["rev-parse", "HEAD"], parked), onto, parked);
    await removeFolder(parked.cwd);
  }

  async #conflict(rebase: Rebase, files: string[]): Promise<Failure> {
    const commit = await gitText(["log", "-1", "--format=%h (%s)", "REBASE_HEAD"], this.#git);
    const message = printable(
      `${commit} on ${refOf(rebase)} conflicts with its new base in ${listed(files)}. Nothing was pushed.`,
    );
    if (this.#dryRun)
      return new Failure({
        code: "restack-conflict",
        message,
        fix: "Without --dry-run, it is set up for you to resolve.",
      });
    const folder = parkedAt(this.#clone, rebase.number);
    await rename(this.#git.cwd, folder);
    return new Failure({ code: "restack-conflict", message, fix: this.#wayOn(folder) });
  }

  #wayOn(folder: string): string {
    return [
      "Resolve it in a copy that is set up for that, then repeat this command here:",
      `  cd ${shellQuote(folder)}`,
      "  # edit the files, then",
      "  git add -u && git rebase --continue && cd -",
      "git rebase --abort there gives it up.",
    ].join("\n");
  }
}

/** For layers that have been pushed. */
export async function forgetResults({ git }: Clone, numbers: number[]): Promise<void> {
  const prefixes = numbers.map((number) => `${RESULTS}/${number}/`);
  const input = await runGit(["for-each-ref", "--format=delete %(refname)", ...prefixes], git);
  await runGit(["update-ref", "--stdin"], { ...git, input });
}
