import { z } from "zod";
import { digestOf } from "../../../broker/effects.ts";
import { Failure } from "../../../platform/failure.ts";
import { modeCovers } from "../../../policy/modes.ts";
import { exitOf } from "../../../review/render/words.ts";
import { openChange } from "../../changes/open.ts";
import { groundOf } from "../../issues/ground.ts";
import { agentTurn } from "../../steps/agent-turn.ts";
import { runCommand } from "../../steps/command.ts";
import { hasWorked, takeWork } from "../../steps/commits.ts";
import { agentGrant, commandGrant } from "../../steps/grants.ts";
import { inScene } from "../../steps/scene.ts";
import { restingSession } from "../../steps/sessions.ts";
import { allowanceAt, type Site } from "../../steps/work.ts";
import { duration, filled, fixed, identifier, millisecondsOf, prompt as promptText } from "../fields.ts";
import { workstreamOf } from "../occasion.ts";
import { asDelivery, block, type Performance, stepOf, type Workplace } from "./block.ts";

/** The head of the run's change while that is open, and otherwise the default branch. A fork's code gets no secrets. */
async function siteFor(run: Performance, home: string, branch: string): Promise<Site> {
  const delivery = { ...asDelivery(run), id: home };
  const { topic } = run.occasion;
  const on = topic?.kind === "change" && { path: delivery.task.repository.path, number: topic.number };
  const opened = on && (await openChange(delivery, on));
  if (opened && "site" in opened) {
    const { site, change } = opened;
    return change.head.path === change.path ? site : { ...site, staffing: { ...site.staffing, secretless: true } };
  }
  const { repository, staffing, base, start } = await groundOf(delivery);
  return { repository, staffing, base, start, branch };
}

const USUAL = { session: "agent", mode: "read-only", keep: false } as const;

async function startSession(run: Performance, asked: { session: string; mode: Workplace["mode"]; keep: boolean }) {
  const { occasion, owner } = run;
  // A session keeps the grant that it began with, so a narrower mode or another profile means another session.
  const terms = [owner, run.name, workstreamOf(occasion), asked.mode, occasion.mode, occasion.staffing.profile];
  const home = asked.keep ? digestOf(terms).slice(0, 24) : run.id;
  if (asked.keep) await run.step("keep", () => run.tools.keep(home));
  const site = await siteFor(run, home, `purser/${run.name}-${home.slice(0, 8)}`);
  const staffing = await run.step("choose the agent", () => run.tools.settleStaffing(site.staffing));
  const name = [
    asked.session.replaceAll("_", "-"),
    // Only the start of a home's id is in its sessions' names, which is too little to tell workstreams apart.
    ...(asked.keep ? [home.slice(8, 22)] : []),
    // Closing and reopening a fork's change must not bring its code and the profile's secrets into one session.
    ...(staffing.secretless ? ["fork"] : []),
  ].join("-");
  const place = { name, home, site: { ...site, staffing }, mode: staffing.secretless ? "read-only" : asked.mode };
  run.sessions.delete(asked.session);
  run.sessions.set(asked.session, place);
  return place;
}

function started({ sessions }: Performance, name: string): Workplace {
  const place = sessions.get(name);
  if (place) return place;
  const fix = "Move its session step out of the branch that was not taken.";
  throw new Failure({ code: "no-session", message: `This run has not started the session ${name}.`, fix });
}

export const session = block({
  schema: stepOf({
    session: identifier.describe("Starts a session of this name, for the profile's agent."),
    mode: z.enum(["read-only", "review", "maintainer"]).default(USUAL.mode).describe("What its agent may do."),
    keep: z.boolean().default(USUAL.keep).describe("Later runs in this workstream carry on in it."),
  }),
  outputs: ["commit", "branch", "mode"],
  onRepository: true,
  mode: ({ mode }) => mode,
  async perform(run, asked) {
    if (!modeCovers(run.occasion.mode, asked.mode))
      return { stopped: `The session needs ${asked.mode} mode, and the profile allows only ${run.occasion.mode}.` };
    const { site, mode } = await startSession(run, asked);
    return { commit: site.start, branch: site.branch, mode };
  },
});

export const prompt = block({
  schema: stepOf({
    prompt: promptText.describe("Gives an agent a turn."),
    in: identifier.optional().describe("The session. Without it, the latest, or a new one that can only read."),
  }),
  outputs: ["reply", "session"],
  onRepository: true,
  async perform(run, fields) {
    const { name, home, site, mode } = fields.in
      ? started(run, fields.in)
      : ([...run.sessions.values()].at(-1) ?? (await startSession(run, USUAL)));
    const { repository, base, branch, start, staffing } = site;
    const { outcome, session } = await inScene({ ...run, id: home }, "the agent", async (scene) => {
      const allowance = await allowanceAt(scene, site);
      const repo = [`${repository.url}${mode === "read-only" ? ":read" : ""}`];
      const isOlder = home !== run.id && (await restingSession(scene, name)) !== undefined;
      const news = isOlder ? `\n\nYour workspace is as you left it. On the forge, the code is now at ${start}.` : "";
      return agentTurn(scene, {
        session: {
          ...{ name, repository, branch, commit: start, identity: allowance.identity },
          refs: { [`refs/remotes/origin/${base.branch}`]: base.tip },
          grant: agentGrant(allowance, { mode, repo, setup: !staffing.secretless }),
          role: staffing.secretless ? "judging" : "working",
        },
        prompt: fields.prompt + news,
        tools: {},
      });
    });
    if (outcome.kind === "completed") return { reply: outcome.reply, session };
    const why = outcome.kind === "cancelled" ? "it was cancelled." : outcome.problem.message;
    return { reply: "", session, stopped: `The agent stopped: ${why}` };
  },
});

/** A name of the automation's choosing could steer the shell or the loader with an event's text, as `BASH_ENV` does. */
const variableName = z
  .string()
  .regex(/^[A-Z_][A-Z0-9_]*$/, "must be capital letters, digits and underscores")
  .refine(
    (name) => !/^(PATH|HOME|ENV|IFS|PS4|BASH_ENV|SHELLOPTS|NODE_OPTIONS|(LD|GIT|PURSER)_.*)$/.test(name),
    "would change how programs run, so choose another name",
  );

export const command = block({
  schema: stepOf({
    run: fixed(10_000, 'Pass the value under env, and read it in the command as "$NAME".').describe(
      "Runs a shell command on a fresh copy of the code, in a sandbox with no account.",
    ),
    env: filled(
      z.record(
        variableName,
        z
          .string()
          .max(30_000)
          .regex(/^[^\0]*$/, "must not hold a NUL"),
      ),
    ).optional(),
    in: identifier.optional().describe("Copies this session's files, as its agent left them."),
    timeout: duration.default("10m"),
  }),
  outputs: ["exit_code", "output"],
  onRepository: true,
  async perform(run, fields) {
    const place = fields.in ? started(run, fields.in) : undefined;
    const site = place?.site ?? (await siteFor(run, run.id, "work"));
    const record = await inScene({ ...run, id: place?.home ?? run.id }, "the command", async (scene) => {
      const hasWork = place && (await hasWorked(scene, place.name));
      const grant = commandGrant(await allowanceAt(scene, site));
      const env = [...(grant.env ?? []), ...Object.entries(fields.env ?? {}).map((pair) => pair.join("="))];
      return runCommand(scene, {
        ...{ repository: site.repository, grant: { ...grant, env }, command: fields.run, attempt: scene.step.key },
        commit: hasWork ? (await takeWork(scene, place.name)).snapshot : site.start,
        minutes: millisecondsOf(fields.timeout) / 60_000,
      });
    });
    run.log.ran(record);
    const { exitCode, output } = record;
    return { exit_code: exitCode, output, stopped: exitCode === 0 ? undefined : `The command ${exitOf(record)}.` };
  },
});
