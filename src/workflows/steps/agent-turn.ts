import type { Outcome } from "../../agents/acp/driven.ts";
import {
  offerOf,
  ReportDesk,
  type ReportingTools,
  type Reports,
  reportsBy,
  type Taken,
} from "../../agents/tools/reporting.ts";
import type { Host, Launch, ReportCall } from "../../hosts/host.ts";
import { cutOff, isCutOff } from "../../hosts/problems.ts";
import { Failure } from "../../platform/failure.ts";
import { takeWork } from "./commits.ts";
import { pastOf, recapOf, restoring } from "./past.ts";
import { journalOf } from "./records.ts";
import type { Scene } from "./scene.ts";
import {
  callerOf,
  environmentFor,
  findSession,
  isPortable,
  restingSession,
  type SessionSpec,
  seeThrough,
  stageSession,
  withRoom,
} from "./sessions.ts";

const INTERRUPTED = `Your work on the task below was interrupted. What you had reported through tools is kept, so do not
report it again. Carry on from where you were.\n\n`;

export interface Turn<Tools extends ReportingTools> {
  /** If the run has a session of this name, the turn is taken there: same workspace, same conversation, same grant. */
  session: SessionSpec;
  prompt: string;
  /** Served beside Purser's usual tools, or, if there are any, in their place in a judging session. */
  tools: Tools;
  /** If the agent ends its turn and this returns something, the agent is told that and gets one more chance. */
  reminder?(reports: Reports<Tools>): string | undefined;
}

export interface TurnResult<Tools extends ReportingTools> {
  /** The session's full name. */
  session: string;
  /** Anything but `completed` means that the reports may be only a part. */
  outcome: Outcome;
  /** Each has passed its tool's schema and checks. */
  reports: Reports<Tools>;
}

type Entry = Taken | { started: true } | { completed: Outcome; session: string };

type AnyTurn = Pick<Turn<ReportingTools>, "session" | "tools" | "prompt">;

/** A session in which an agent is at work on the turn, or has been. */
type Engaged = Pick<Launch, "record" | "after"> & { host: Host };

/**
 * Has an agent work on one prompt. One to a step. A step that is repeated finds an agent that has worked on without it, and
 * after a crash the agent carries on with its workspace, conversation and reports.
 */
export async function agentTurn<Tools extends ReportingTools>(
  scene: Scene,
  turn: Turn<Tools>,
): Promise<TurnResult<Tools>> {
  const journal = journalOf<Entry>(scene, scene.step.key);
  let entries = await journal.read();
  const done = entries.find((entry) => "completed" in entry);
  const undisturbed = done || entries.length === 0 ? undefined : await stillEngaged(scene, turn);
  if (!done && !undisturbed && !(await restingSession(scene, turn.session.name))) {
    await journal.clear();
    entries = [];
  }
  const taken = entries.filter((entry) => "report" in entry);
  const desk = new ReportDesk(turn.tools, taken, journal.add);
  const sorted = () => reportsBy(turn.tools, desk.reports);
  if (done) return { session: done.session, outcome: done.completed, reports: sorted() };

  await journal.add({ started: true });
  const first = entries.length > 0 ? INTERRUPTED + turn.prompt : turn.prompt;
  let last = await attend(scene, desk, undisturbed ?? (await engage(scene, turn, first)));
  const reminder = last.outcome.kind === "completed" && turn.reminder?.(sorted());
  if (reminder) last = await attend(scene, desk, await engage(scene, turn, reminder));
  await savePast(scene, turn);
  if (last.outcome.kind === "completed") await journal.add({ completed: last.outcome, session: last.session });
  return { ...last, reports: sorted() };
}

/** The agent of an earlier try of this step, if it is still at work or has finished meanwhile. */
async function stillEngaged(scene: Scene, { session }: AnyTurn): Promise<Engaged | undefined> {
  const found = await findSession(scene, session.name);
  if (!found) return undefined;
  const live = await found.host.live(found.record.id);
  if (live && live.turn !== scene.step.key) return undefined;
  if (live && !live.ending) return { ...found, after: live.drivenAfter ?? 0 };
  const finish = await found.host.finish(found.record.id);
  return finish?.turn === scene.step.key && !finish.interrupted && finish.outcome?.kind === "completed"
    ? { ...found, after: 0 }
    : undefined;
}

async function engage(scene: Scene, { session, tools }: AnyTurn, prompt: string): Promise<Engaged> {
  const turn = { key: scene.step.key, offer: offerOf(tools, isAlone({ session, tools })) };
  const earlier = await restingSession(scene, session.name);
  const agent = await earlier?.host.agentOf(earlier.record.id);
  if (earlier && agent === undefined) throw new Error("a turn's session has no agent");
  if (earlier && agent !== undefined) {
    const { id, node } = earlier.record;
    const again = {
      env: environmentFor(scene, session),
      command: [],
      settings: {},
      separateErrors: true,
      detach: true,
    };
    return withRoom(scene, session, node, (host) =>
      host.resume(callerOf(scene), id, { ...again, turn, agent: { ...scene.tools.setupOf(agent), prompt } }),
    );
  }
  const afresh = await inPlaceOfLost(scene, session, prompt);
  return withRoom(scene, session, undefined, async (host, node) => {
    const staged = await stageSession(scene, afresh.session, host, node);
    const request = await scene.tools.withAgent(host, { ...staged, prompt: afresh.prompt });
    if (!request.agent) throw new Error("a turn's grant names no agent");
    return host.start(callerOf(scene), { ...request, turn });
  });
}

const isAlone = ({ session, tools }: Omit<AnyTurn, "prompt">) =>
  session.role === "judging" && Object.keys(tools).length > 0;

/** Takes the agent's reports until its session ends. */
async function attend(scene: Scene, desk: ReportDesk, { host, record, after }: Engaged) {
  const over = new AbortController();
  // The host then keeps the call, for whoever takes the turn over.
  const leave = () => over.abort(cutOff("The step has ended."));
  const take = (call: ReportCall) =>
    desk.take(call, over.signal).catch((error: unknown) => Promise.reject(over.signal.reason ?? error));
  scene.step.signal.addEventListener("abort", leave);
  try {
    // A link that fails these fails the wait below too.
    host.takeReports(record.id, take).catch(() => {});
    if (scene.tools.onTurn) host.follow(record.id, after).then(scene.tools.onTurn, () => {});
    const { outcome } = await seeThrough(scene, host, record);
    if (!outcome) throw new Error("a turn ended without an agent");
    return { session: record.name, outcome };
  } finally {
    scene.step.signal.removeEventListener("abort", leave);
    leave();
  }
}

/** Keeps the turn's work with the run, where the session's node can be lost and the run go on. */
async function savePast(scene: Scene, { session, tools, prompt }: AnyTurn): Promise<void> {
  if (!isPortable(scene, session.repository) || isAlone({ session, tools })) return;
  const found = await findSession(scene, session.name);
  if (!found) throw cutOff("The node was lost before its work was taken.");
  if (found.record.node === scene.tools.hosts.own.node && !scene.tools.shelf) return;
  try {
    const work = await takeWork(scene, session.name);
    await scene.tools.shelf?.shelve(scene);
    await pastOf(scene, session.name).add({ key: scene.step.key, prompt, work });
  } catch (error) {
    // Work that cannot be taken is for the step that wants it to report.
    if (isCutOff(error) || !(error instanceof Failure)) throw error;
  }
}

/** A session that has had turns already is gone only if its node is. The new one starts where its last turn ended. */
async function inPlaceOfLost(scene: Scene, session: SessionSpec, prompt: string) {
  const past = (await pastOf(scene, session.name).read()).filter(({ key }) => key !== scene.step.key);
  const work = past.at(-1)?.work;
  if (!work) return { session, prompt };
  // That would bring in the files that are kept from a judging agent.
  if (session.role !== "working") return { session, prompt: `${recapOf(past, false)}\n\n${prompt}` };
  const grant = { ...session.grant, setup: [...(session.grant.setup ?? []), restoring(work)] };
  return { session: { ...session, grant, needs: [work.snapshot] }, prompt: `${recapOf(past, true)}\n\n${prompt}` };
}
