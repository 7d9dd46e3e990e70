import { text } from "node:stream/consumers";
import { z } from "zod";
import { harmlessLine } from "../../agents/acp/untrusted.ts";
import { reportingTool } from "../../agents/tools/reporting.ts";
import { tryGit } from "../../git/run.ts";
import { Failure } from "../../platform/failure.ts";
import { counted, listed, printable, shellQuote } from "../../platform/text.ts";
import { fencing, joined } from "../../review/briefs.ts";
import { forkPoint } from "../../review/code.ts";
import type { Delivery, Ending } from "../delivery/task.ts";
import resolving from "../prompts/conflicts.md" with { type: "text" };
import { takeWork } from "../steps/commits.ts";
import { deliver } from "../steps/deliver.ts";
import { contains, filesChanged } from "../steps/history.ts";
import { runGitOptions } from "../steps/repository.ts";
import { inScene, type Scene } from "../steps/scene.ts";
import { runScript } from "../steps/script.ts";
import { discardSession, fullName } from "../steps/sessions.ts";
import { allowanceAt, failureBrief, type Made, type Site, validateAt, workUntilValid } from "../steps/work.ts";
import type { Opened } from "./open.ts";
import { droppedSides, hasMarkers, type Versions } from "./sides.ts";

/** What git makes of the merge by itself. With conflicts, `head` holds their markers and is never pushed. */
export interface Attempt {
  head: string;
  conflicted: string[];
}

const TOOLS = {
  keep_one_side: reportingTool({
    description: "Says that a file rightly keeps only one side of a conflict. The user is then asked before any push.",
    input: z.object({ path: z.string(), reason: z.string().trim().min(1).max(500) }),
  }),
};

/** A merge leaves everyone's commits as they are, and needs no forced push. */
function mergeCommand({ base, branch }: Site): string {
  const message = shellQuote(`Merge branch '${base.branch}' into ${branch}`);
  return `git -c merge.conflictStyle=diff3 merge -q --no-ff -m ${message} ${base.tip}`;
}

const mergeSession = ({ start, base }: Site) => `merge-${start.slice(0, 7)}-${base.tip.slice(0, 7)}`;

const RECORD_CONFLICTS = `test -n "$(git ls-files -u)"
git diff --name-only -z --diff-filter=U
git add -A
git commit -q --no-gpg-sign -m Conflicts >&2`;

/** Undefined if the change has all of its base. A clean merge is kept in its session. */
export function attemptMerge(run: Delivery, site: Site): Promise<Attempt | undefined> {
  const { repository, base, branch, start } = site;
  return inScene(run, "merge the base", async (scene) => {
    if (await contains(start, base.tip, runGitOptions(scene))) return undefined;
    const [name, { identity }] = [mergeSession(site), await allowanceAt(scene, site)];
    let [names, said] = ["", ""];
    const { exitCode } = await runScript(scene, {
      session: {
        ...{ name, repository, branch, identity, commit: start, grant: { mode: "read-only" } },
        refs: { [`refs/remotes/origin/${base.branch}`]: base.tip },
      },
      command: ["sh", "-ec", `${mergeCommand(site)} >&2 && exit\n${RECORD_CONFLICTS}`],
      ...{ separateErrors: true, kept: true },
      async read({ output, errors }) {
        [names, said] = await Promise.all([text(output), text(errors)]);
      },
    });
    const conflicted = names.split("\0").slice(0, -1);
    const work = exitCode === 0 ? await takeWork(scene, name) : undefined;
    if (!work || conflicted.length > 0) await discardSession(scene, name);
    if (work) return { head: work.head, conflicted };
    const message = `git could not merge ${printable(base.branch)}: ${harmlessLine(said, 600)}`;
    throw new Failure({ code: "merge-failed", message, fix: "Put right what git reports." });
  });
}

/** Merges a change's base into it and pushes that. An agent is called only for what git or validation objects to. */
export async function catchUp(run: Delivery, opened: Opened, tried?: Attempt): Promise<Ending | undefined> {
  const { site } = opened;
  const attempt = tried ?? (await attemptMerge(run, site));
  if (!attempt) return undefined;
  const { head, conflicted } = attempt;
  if (conflicted.length > 0) {
    await run.phase(`Resolving conflicts in ${counted(conflicted.length, "file")}`);
    const brief = fencing()("The files in conflict", conflicted.join("\n"));
    const { made, doubt } = await resolve(run, site, attempt, brief);
    if (!made.stopped) run.log.found(`Resolved conflicts in ${listed(conflicted)}.`);
    return deliver(run, site, made, { ...opened, doubt });
  }

  const [name, validation] = [mergeSession(site), await validateAt(run, site, head)];
  const merged: Made = { head, session: fullName(run, name), names: [name], validations: [validation] };
  if (validation.outcome !== "failed") return deliver(run, site, merged, opened);
  await run.phase("Fixing what the merge broke");
  const { made, doubt } = await resolve(run, site, attempt, `Git merged them cleanly.\n\n${failureBrief(validation)}`);
  const both = { names: [name, ...made.names], validations: [validation, ...made.validations] };
  return deliver(run, site, made.head === head ? merged : { ...made, ...both }, { ...opened, doubt });
}

async function resolve(run: Delivery, site: Site, attempt: Attempt, brief: string) {
  const isClean = attempt.conflicted.length === 0;
  const sides = `# The two sides\n\nThe change was at ${site.start}, and its base is at ${site.base.tip}.`;
  const { reports, ...made } = await workUntilValid(run, isClean ? { ...site, start: attempt.head } : site, {
    ...{ session: `${mergeSession(site)}-agent`, tools: TOOLS, turns: run.task.bounds.rounds },
    prompt: joined([resolving, sides, brief]),
    preparation: isClean ? [] : [mergeCommand(site)],
    objections: (scene, { head, reports }) =>
      objectionsTo(scene, site, attempt, head, new Set(reports.keep_one_side.map(({ path }) => path))),
  });
  const reasons = new Map(reports.keep_one_side.map(({ path, reason }) => [path, reason]));
  const doubts = [...reasons].map(([path, reason]) => harmlessLine(`${path} keeps only one side: ${reason}`, 700));
  for (const doubt of doubts) run.log.found(doubt);
  return { made, doubt: doubts.join(" ") };
}

async function objectionsTo(scene: Scene, site: Site, attempt: Attempt, head: string, excused: Set<string>) {
  const git = runGitOptions(scene);
  const { base, start } = site;
  if (!(await contains(head, base.tip, git))) return [`The branch lacks ${base.tip}. Finish the merge, and commit it.`];
  const commits = { original: await forkPoint(base, start, git), change: start, base: base.tip, attempt: attempt.head };
  const objections: string[] = [];
  for (const path of new Set([...attempt.conflicted, ...(await filesChanged(attempt.head, head, git))])) {
    const read = async (commit: string) => {
      const { ok, stdout } = await tryGit(["cat-file", "blob", `${commit}:${path}`], git);
      return ok ? stdout.toString("latin1") : undefined;
    };
    const versions: Versions = {
      ...{ original: await read(commits.original), change: await read(commits.change), base: await read(commits.base) },
      ...{ attempt: await read(commits.attempt), result: await read(head) },
      conflicted: attempt.conflicted.includes(path),
    };
    const dropped = excused.has(path) ? [] : droppedSides(versions);
    if (hasMarkers(versions)) objections.push(`${printable(path)} still has conflict markers.`);
    else if (dropped.length > 0)
      objections.push(
        `${printable(path)} drops what the ${dropped.join(" and the ")} did. Keep both sides, or call keep_one_side.`,
      );
  }
  return objections;
}
