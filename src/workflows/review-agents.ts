import { LRUCache } from "lru-cache";
import type { Outcome } from "../agents/acp/driven.ts";
import { digestOf } from "../broker/effects.ts";
import type { RunSettings } from "../policy/settings.ts";
import { divide } from "../review/assignments.ts";
import { guidelinesAt, matcherOf } from "../review/base-branch.ts";
import { type Background, challengerPrompt, finderPrompt } from "../review/briefs.ts";
import { diffBetween, readerOf } from "../review/code.ts";
import type { Challenged, Search } from "../review/decide.ts";
import type { Finding, Reproduction } from "../review/finding.ts";
import { type Scope, scopeOf } from "../review/scope.ts";
import { challengerTools, type FinderDesk, finderTools, stillOwed } from "../review/tools.ts";
import type { Case } from "./review-case.ts";
import type { ReviewInput } from "./review-input.ts";
import { agentTurn } from "./steps/agent-turn.ts";
import { runCommand } from "./steps/command.ts";
import { type Allowance, agentGrant, commandGrant, forStrangersCode, isInstalled } from "./steps/grants.ts";
import { runGitOptions } from "./steps/repository.ts";
import { type Execute, withRunner } from "./steps/runner.ts";
import type { Run, Scene } from "./steps/scene.ts";
import type { SessionSpec } from "./steps/sessions.ts";

const REPRODUCTION_MINUTES = 5;

export type Inquiry = Case & Pick<ReviewInput, "staffing" | "focus">;

type Plan = { scope: Scope } & ReturnType<typeof divide>;

/** Each finder of a pass needs it again, and a large change's holds up the daemon for a second. */
const plans = new LRUCache<string, Plan>({ max: 4, ttl: 60 * 60_000, ttlAutopurge: true });

/** What there is to read, and who reads what. The same commits always give the same plan, so it is never stored. */
export async function planOf(scene: Scene, { subject, settings }: Case): Promise<Plan> {
  const { base, since, head } = subject;
  const key = JSON.stringify([scene.id, base.commit, since, head, settings.ignore]);
  const known = plans.get(key);
  if (known) return known;
  const diff = await diffBetween(since ?? base.commit, head, runGitOptions(scene));
  const scope = scopeOf(diff);
  const dividing = { ignored: matcherOf(settings.ignore), numberRemoved: since === undefined };
  const plan = { scope, ...divide(diff, scope, dividing) };
  plans.set(key, plan);
  return plan;
}

async function allowanceOf({ tools }: Run, { staffing, repository }: Inquiry): Promise<Allowance> {
  return forStrangersCode(await tools.allowance(staffing, repository));
}

export async function reproduce(
  scene: Scene,
  inquiry: Inquiry,
  { command, files }: Pick<Reproduction, "command" | "files">,
): Promise<Reproduction> {
  const { repository, subject } = inquiry;
  const allowance = await scene.tools.allowance(inquiry.staffing, repository);
  const grant = commandGrant(forStrangersCode(allowance));
  const ran = await runCommand(scene, {
    repository,
    commit: subject.head,
    grant,
    command,
    files,
    minutes: REPRODUCTION_MINUTES,
  });
  const { env = [], carry = [], host_port = [] } = allowance.settings;
  const lent = [...env, ...host_port, ...carry.filter((path) => !isInstalled(path))];
  return { ...ran, files, ...(lent.length > 0 && { private: true }) };
}

const reproducing =
  (inquiry: Inquiry): Execute =>
  (scene, command) =>
    reproduce(scene, inquiry, command);

async function sessionFor(scene: Scene, inquiry: Inquiry, role: string): Promise<SessionSpec> {
  const { repository, subject } = inquiry;
  const allowance = await allowanceOf(scene, inquiry);
  const repo: RunSettings["repo"] = repository.url === undefined ? undefined : [`${repository.url}:read`];
  return {
    ...{ repository, commit: subject.head, role: "judging", identity: allowance.identity },
    name: `${role}-${digestOf(scene.step.key).slice(0, 4)}`,
    grant: agentGrant(allowance, { mode: "read-only", repo, setup: false }),
  };
}

async function backgroundOf(
  scene: Scene,
  { subject, tip, focus, purposes, settings }: Inquiry,
  paths: string[],
): Promise<Background> {
  return { subject, tip, focus, purposes, guidelines: await guidelinesAt(tip, paths, settings, runGitOptions(scene)) };
}

/** Reasons are posted, and an agent's last words or a router's error could hold anything. So only the kind is given. */
async function whyUnfinished({ step }: Scene, outcome: Outcome): Promise<string | undefined> {
  if (outcome.kind === "completed") return undefined;
  if (outcome.kind === "cancelled") return "it was cancelled.";
  const { code, message, signInTo } = outcome.problem;
  await step.note(signInTo ? `${message} Sign in again with purser login ${signInTo}.` : message);
  return `${code.replaceAll("-", " ")}.`;
}

/** `earlier` holds the open findings with their reproductions run again. The first part's finder looks at them. */
export async function find(scene: Scene, inquiry: Inquiry, index: number, earlier: Finding[]): Promise<Search> {
  const { scope, parts, leftOut } = await planOf(scene, inquiry);
  const assignment = parts[index] ?? { files: [], probes: [] };
  const assigned = { files: assignment.files.map(({ path }) => path), probes: assignment.probes.map(({ id }) => id) };
  const read = readerOf(inquiry.subject, runGitOptions(scene));
  const prompt = finderPrompt({
    ...(await backgroundOf(scene, inquiry, assigned.files)),
    ...{ assignment, scope, leftOut, part: { number: index + 1, of: parts.length } },
    earlier: { open: earlier, dismissed: inquiry.earlier.dismissed },
  });

  const { outcome, reports } = await withRunner(scene, reproducing(inquiry), async (run) => {
    const desk: FinderDesk = {
      ...{ assigned, run, focus: inquiry.focus, earlier: earlier.flatMap(({ id }) => id ?? []) },
      lineCount: async (path, side) => (await read(side, path))?.replace(/\n$/, "").split("\n").length,
    };
    const session = await sessionFor(scene, inquiry, "finder");
    return agentTurn(scene, { session, prompt, tools: finderTools(desk), reminder: (made) => stillOwed(desk, made) });
  });
  return {
    assigned,
    unfinished:
      (await whyUnfinished(scene, outcome)) ?? (reports.finish.length === 0 ? "it never called finish." : undefined),
    filesRead: reports.finish.flatMap(({ filesRead }) => filesRead),
    probes: reports.report_probe,
    findings: reports.report_finding.map((finding) => ({ ...finding, advisory: false })),
    invariants: reports.report_invariant,
    earlier: reports.report_earlier,
  };
}

export async function challenge(
  scene: Scene,
  inquiry: Inquiry,
  findings: Finding[],
): Promise<{ challenged: Challenged[]; unfinished?: string }> {
  const prompt = challengerPrompt(
    await backgroundOf(
      scene,
      inquiry,
      findings.map(({ path }) => path),
    ),
    findings,
  );
  return withRunner(scene, reproducing(inquiry), async (run) => {
    const { outcome, reports } = await agentTurn(scene, {
      session: await sessionFor(scene, inquiry, "challenger"),
      prompt,
      tools: challengerTools(findings.length, run),
      reminder({ conclude }) {
        const left = findings
          .map((_, index) => index + 1)
          .filter((number) => !conclude.some(({ finding }) => finding === number));
        return left.length > 0 ? `Call conclude for each of these findings: ${left.join(", ")}.` : undefined;
      },
    });
    // Each was run when it was reported, so these are answered from the record.
    const conclusions = await Promise.all(
      reports.conclude.map(async (each) => ({
        ...each,
        reproduction: each.reproduction && (await run(each.reproduction)),
      })),
    );
    return {
      unfinished: await whyUnfinished(scene, outcome),
      challenged: findings.map((finding, index) => ({
        finding,
        conclusions: conclusions.filter((each) => each.finding === index + 1),
      })),
    };
  });
}
