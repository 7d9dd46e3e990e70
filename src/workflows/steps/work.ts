import { harmlessLine } from "../../agents/acp/untrusted.ts";
import { excerptOf } from "../../agents/tools/log-excerpt.ts";
import type { ReportingTools, Reports } from "../../agents/tools/reporting.ts";
import { shortId } from "../../git/object-id.ts";
import { Failure } from "../../platform/failure.ts";
import { counted, listed } from "../../platform/text.ts";
import { fencing, joined } from "../../review/briefs.ts";
import type { RunContext } from "../engine/workflow.ts";
import craft from "../prompts/craft.md" with { type: "text" };
import { agentTurn } from "./agent-turn.ts";
import { takeWork } from "./commits.ts";
import { type Allowance, agentGrant, commandGrant, forOwnCode, forStrangersCode, type Staffing } from "./grants.ts";
import { commitsBeyond, contains, filesChanged, notTheDevelopers } from "./history.ts";
import type { Work } from "./past.ts";
import { runGitOptions } from "./repository.ts";
import { inScene, type Run, type Scene, type SessionTools } from "./scene.ts";
import type { RunRepository } from "./sessions.ts";
import { readyFor, rootFilesAt, validate } from "./validate.ts";
import { planValidation } from "./validation-plan.ts";
import { describeValidation, type Validation } from "./validation-result.ts";

const ROOM_FOR_OUTPUT = 6000;

/** Where some work is done, and by whom. Plain data. */
export interface Site {
  repository: RunRepository;
  base: { branch: string; tip: string };
  branch: string;
  /** The commit to build on. It and the base's tip must be in the run's repository. */
  start: string;
  staffing: Staffing;
  /** Someone else wrote the code, so it gets less of what the project has been allowed. */
  strangers?: boolean;
}

export interface Job<Tools extends ReportingTools> {
  /** A session that the run has already is carried on in, as it was left. */
  session: string;
  /** How to work, which is prompts/craft.md, is put before it. */
  prompt: string;
  tools: Tools;
  /** The most turns that the agent gets. */
  turns: number;
  /** Shell commands that prepare a new workspace. */
  preparation?: string[];
  /** What the agent must put right before its work is validated, in words for it. `reports` are those of all its turns. */
  objections?(scene: Scene, made: { head: string; reports: Reports<Tools> }): Promise<string[]>;
}

/** Work that may be pushed. */
export interface Made {
  /** The session's full name, for `purser diff`. */
  session: string;
  /** The run's sessions that hold it, by the names that they were given. They go once it is pushed. */
  names: string[];
  head: string;
  /** In order. Unless it was `stopped`, the last is of `head`. There is none if `head` is still the start. */
  validations: Validation[];
  /** Why the work is not fit to push. */
  stopped?: string;
}

export interface Worked<Tools extends ReportingTools> extends Made {
  reports: Reports<Tools>;
}

export async function allowanceAt({ tools }: Run, { staffing, repository, strangers }: Site): Promise<Allowance> {
  return (strangers ? forStrangersCode : forOwnCode)(await tools.allowance(staffing, repository));
}

export async function validateAt(context: RunContext<SessionTools>, site: Site, commit: string): Promise<Validation> {
  await context.phase(`Validating ${shortId(commit)}`);
  const validation = await inScene(context, "validate", async (scene) =>
    validate(scene, { ...site, commit, grant: commandGrant(await allowanceAt(scene, site)) }),
  );
  await context.note([describeValidation(validation), ...validation.notes].join(" "));
  return validation;
}

/** Has an agent work until what it has committed is in order and brings no failure, or its turns are used up. */
export async function workUntilValid<Tools extends ReportingTools>(
  context: RunContext<SessionTools>,
  site: Site,
  job: Job<Tools>,
): Promise<Worked<Tools>> {
  const { name, email } = site.repository.source.identity;
  if (!name || !email) {
    const fix = "Set user.name and user.email with git config, and ask again.";
    throw new Failure({ code: "no-identity", message: "Your git has no name and address to commit under.", fix });
  }
  const validations: Validation[] = [];
  let earlier: Reports<Tools> | undefined;
  let prompt = joined([craft, job.prompt]);
  for (let turn = 1; ; turn++) {
    const { session, outcome, ...taken } = await inScene(context, "work", (scene) =>
      takeTurn(scene, site, job, prompt),
    );
    const reports = together(earlier, taken.reports);
    earlier = reports;
    const { head, objections } = await inScene(context, "inspect", async (scene) => {
      const work = await takeWork(scene, job.session);
      const faults = outcome.kind === "completed" ? await faultsIn(scene, site, work) : [];
      const isSound = outcome.kind === "completed" && faults.length === 0;
      const further = isSound ? await job.objections?.(scene, { head: work.head, reports }) : undefined;
      return { head: work.head, objections: further ?? faults };
    });
    const worked = { session, names: [job.session], head, reports, validations };
    if (outcome.kind === "cancelled") return { ...worked, stopped: "The agent was cancelled." };
    if (outcome.kind !== "completed") return { ...worked, stopped: `The agent stopped: ${outcome.problem.message}` };

    let trouble = harmlessLine(objections.join(" "), 600);
    prompt = joined(["Purser cannot take your work yet.", ...objections]);
    if (objections.length === 0) {
      if (head === site.start) return worked;
      const validation = await validateAt(context, site, head);
      validations.push(validation);
      if (validation.outcome !== "failed") return worked;
      [trouble, prompt] = [describeValidation(validation), failureBrief(validation)];
    }
    if (turn >= job.turns) return { ...worked, stopped: `The agent has had its ${counted(turn, "turn")}. ${trouble}` };
    await context.phase(`Putting the work right (turn ${turn + 1} of ${job.turns})`);
  }
}

/** An agent can read the repository and commit, and a command has no account. What reaches the forge is Purser's doing. */
export async function grantsAt(run: Scene, site: Site, preparation: string[] = []) {
  const { repository, base } = site;
  const allowance = await allowanceAt(run, site);
  const repo = repository.url === undefined ? undefined : [`${repository.url}:read`];
  const plan = planValidation(await rootFilesAt(base.tip, runGitOptions(run)));
  const ready = readyFor(plan, agentGrant(allowance, { mode: "read-only", repo, setup: true }));
  // The project may be unable to build until the agent has done its work.
  const setup = [...preparation, ...(ready.setup ?? [])].map((command) => `(${command}\n) || true`);
  return { agent: { ...ready, setup }, command: readyFor(plan, commandGrant(allowance)), identity: allowance.identity };
}

async function takeTurn<Tools extends ReportingTools>(scene: Scene, site: Site, job: Job<Tools>, prompt: string) {
  const { repository, base, branch, start } = site;
  const { agent: grant, identity } = await grantsAt(scene, site, job.preparation);
  return agentTurn(scene, {
    session: {
      ...{ name: job.session, repository, commit: start, branch, role: "working", identity, grant },
      refs: { [`refs/remotes/origin/${base.branch}`]: base.tip },
    },
    prompt,
    tools: job.tools,
  });
}

function together<Tools extends ReportingTools>(earlier: Reports<Tools> | undefined, later: Reports<Tools>) {
  const all = Object.entries(later).map(([tool, calls]) => [tool, [...(earlier?.[tool] ?? []), ...calls]]);
  return Object.fromEntries(all) as Reports<Tools>;
}

async function faultsIn(scene: Scene, site: Site, { head, snapshot }: Work): Promise<string[]> {
  const git = runGitOptions(scene);
  if (snapshot !== head)
    return [
      `These files are not committed: ${listed(await filesChanged(head, snapshot, git))}. Commit or discard them.`,
    ];
  if (!(await contains(head, site.start, git)))
    return [`The branch no longer holds ${site.start}. Put the work in new commits on top of that one.`];
  const { identity, signing } = site.repository.source;
  const signs = (await allowanceAt(scene, site)).identity === "developer";
  const added = await commitsBeyond(head, [site.start, site.base.tip], git);
  const strays = await notTheDevelopers(added, { identity, signing: signs ? signing : undefined }, git);
  if (strays.length === 0) return [];
  const ids = listed(strays.map(({ id }) => shortId(id)));
  return [
    `These commits lack the developer's name or signature: ${ids}. Make them again, with git as it was configured.`,
  ];
}

export function failureBrief({ commit, commands, notes }: Validation): string {
  const fence = fencing();
  const failed = commands.filter(({ outcome }) => outcome === "failed");
  const excerpt = (output: string) => excerptOf(output, ROOM_FOR_OUTPUT / failed.length);
  return joined([
    `Purser ran the repository's validation on ${commit}, and it fails. Find the cause, fix it and commit.`,
    ...notes,
    ...failed.flatMap(({ command, exitCode, output, onBase }) => [
      fence(`A command that exited with ${exitCode ?? "no code"}`, `$ ${command}\n${excerpt(output)}`),
      onBase &&
        onBase.exitCode !== 0 &&
        fence("How it fails on the base, which is not yours to fix", excerpt(onBase.output)),
    ]),
  ]);
}
