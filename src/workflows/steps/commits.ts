import { mkdtemp } from "node:fs/promises";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { harmlessLine } from "../../agents/acp/untrusted.ts";
import { WHOLE_ID } from "../../git/object-id.ts";
import { type GitOptions, gitText, runGit, tryGit } from "../../git/run.ts";
import { Failure } from "../../platform/failure.ts";
import type { SessionRecord } from "../../store/sessions.ts";
import { unpack } from "../../workspace/apply/target.ts";
import { borrow, objectFolders } from "../../workspace/borrow.ts";
import { createWorkspace } from "../../workspace/create.ts";
import { removeFolder, writeSmallFiles } from "../../workspace/files.ts";
import { layoutOf, readBaseline } from "../../workspace/layout.ts";
import { pastOf, type Work } from "./past.ts";
import { journalOf } from "./records.ts";
import { runGitOptions } from "./repository.ts";
import { runFolders, type Scene } from "./scene.ts";
import { runScript } from "./script.ts";
import { type RunRepository, restingSession } from "./sessions.ts";
import { lackingAmong } from "./shipping.ts";

/** Forges keep the head of every change, a fork's too, in the repository that it is proposed to, so its id is enough. */
const FETCH = `url=$1; shift
git fetch -q --no-tags --no-recurse-submodules "$url" "$@" >&2
{ printf '%s\\n' "$@"; git for-each-ref --format='^%(objectname)'; } | git pack-objects -q --revs --stdout`;

/**
 * Brings commits, by their full ids, into the run's repository with their history. What it lacks is fetched in a session,
 * and so through the proxy.
 */
export async function getCommits(
  scene: Scene,
  repository: RunRepository,
  commits: string[],
  identity?: SessionRecord["identity"],
): Promise<void> {
  if (!commits.every((id) => WHOLE_ID.test(id))) throw new Error("a commit must be named by its full id");
  const git = runGitOptions(scene);
  const lacking = await lackingAmong(commits, git);
  const { url } = repository;
  let complaint = "there is no forge to fetch them from";
  if (url && lacking.length > 0) {
    const known = await gitText(["for-each-ref", "--format=%(objectname)"], git);
    const had = [...known.split("\n").filter(Boolean), ...commits.filter((id) => !lacking.includes(id))];
    await runScript(scene, {
      session: {
        ...{ name: "fetch", repository, commit: undefined, identity },
        refs: Object.fromEntries(had.map((id) => [`refs/known/${id}`, id])),
        grant: { mode: "read-only", repo: [`${url}:read`] },
      },
      command: ["sh", "-ec", FETCH, "sh", url, ...lacking],
      separateErrors: true,
      async read({ output, errors }) {
        const indexing = tryGit(["index-pack", "--stdin", "--keep"], { ...git, input: output }).finally(() =>
          output.resume(),
        );
        const [said, indexed] = await Promise.all([text(errors), indexing]);
        complaint = said.trim() || indexed.stderr;
      },
    });
  }
  if (lacking.length > 0 && (await lackingAmong(lacking, git)).length > 0) {
    const message = `The commits could not be fetched: ${harmlessLine(complaint, 600)}`;
    throw new Failure({ code: "fetch-failed", message, fix: "Put right what git reports." });
  }
  if (scene.tools.shelf) {
    const noted = new Set((await fetchesOf(scene).read()).flatMap((each) => each.commits));
    if (!commits.every((id) => noted.has(id))) await fetchesOf(scene).add({ repository, commits, identity });
  }
  writeSmallFiles(git.cwd, Object.fromEntries(commits.map((id) => [`refs/known/${id}`, `${id}\n`])));
}

interface Fetch {
  repository: RunRepository;
  commits: string[];
  identity: SessionRecord["identity"] | undefined;
}

/** What another server must fetch to have the run's commits. The packs that came that way are marked as kept. */
export const fetchesOf = (scene: Scene) => journalOf<Fetch>(scene, "fetches");

/**
 * Brings what one of the run's sessions has made, pushed or not, into the run's repository. If its node is lost, that is
 * what it had made by the end of its last turn.
 */
export async function takeWork(scene: Scene, session: string): Promise<Work> {
  const resting = await restingSession(scene, session);
  const made = await resting?.host.handOver(resting.record.id);
  const saved = resting ? undefined : (await pastOf(scene, session).read()).at(-1)?.work;
  if (saved) return saved;
  if (!made || ![made.head, made.tree].every((id) => WHOLE_ID.test(id))) {
    made?.pack.destroy();
    const message = `The run's session ${session} is gone, or has no commit checked out.`;
    throw new Failure({ code: "workspace-unreadable", message, fix: "Start the run again." });
  }
  const git = runGitOptions(scene);
  await unpack(made.pack, git).finally(() => made.pack.destroy());
  const snapshot = await snapshotOf(made.head, made.tree, git);
  await runGit(["rev-list", "--objects", "--quiet", snapshot, "--not", "--all"], git);
  return { head: made.head, snapshot };
}

/** Whether `takeWork` has anything to take. */
export async function hasWorked(scene: Scene, session: string): Promise<boolean> {
  return (await restingSession(scene, session)) !== undefined || (await pastOf(scene, session).read()).length > 0;
}

/** Brings the user's checkout as it now stands, untracked files included, into the run's repository. */
export async function takeCheckout(run: Scene, { source }: RunRepository): Promise<Work> {
  const { root, gitDir } = runFolders(run);
  const copy = await mkdtemp(join(root, "copy-"));
  try {
    await createWorkspace(copy, source, run.origin.env);
    const { commit: head, tree } = (await readBaseline(copy)).repositories[0]?.origin ?? {};
    if (!head || !tree)
      throw new Failure({ code: "no-commits", message: "This branch has no commits.", fix: "Make a first one." });
    const [objects = []] = await objectFolders(join(layoutOf(copy).borrowed, "0/objects"));
    await borrow(`copy ${source.root}`, join(gitDir, "objects"), objects, run.origin.env);
    return { head, snapshot: await snapshotOf(head, tree, runGitOptions(run)) };
  } finally {
    await removeFolder(copy);
  }
}

/** A commit of `tree` on top of `head`, or `head` itself if that is its tree. The same two always give the same id. */
export async function snapshotOf(head: string, tree: string, git: GitOptions): Promise<string> {
  if ((await gitText(["rev-parse", "--verify", "--end-of-options", `${head}^{tree}`], git)) === tree) return head;
  const stamp = ["AUTHOR", "COMMITTER"].flatMap((role) => [
    [`GIT_${role}_NAME`, "Purser"],
    [`GIT_${role}_EMAIL`, "purser@localhost"],
    [`GIT_${role}_DATE`, "@1000000000 +0000"],
  ]);
  const env = { ...git.env, ...Object.fromEntries(stamp) };
  return gitText(["commit-tree", "-p", head, "-m", "Uncommitted work", tree], { ...git, env });
}
