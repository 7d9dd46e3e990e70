import { digestOf } from "../../broker/effects.ts";
import { Failure, sentenceOf } from "../../platform/failure.ts";
import { boundsOf } from "../../policy/bounds.ts";
import { DEFAULT_MODE } from "../../policy/modes.ts";
import type { StoredEvent } from "../../roles/events.ts";
import type { SwitchRow } from "../../store/automations.ts";
import { isStoreFailure } from "../../store/failures.ts";
import { type Automation, nextTime } from "../../workflows/automations/definition.ts";
import { mayHearItself, opensTopics, type Start, withStart } from "../../workflows/automations/echo.ts";
import { earshotsReachedBy, isOwnDoing, nameOfEvent, settingOf } from "../../workflows/automations/event-names.ts";
import { settleInputs } from "../../workflows/automations/inputs.ts";
import { type Occasion, variablesOf, workstreamOf } from "../../workflows/automations/occasion.ts";
import type { AutomationReport } from "../../workflows/automations/perform.ts";
import { isFilteredOut } from "../../workflows/automations/walk.ts";
import { automation as workflow } from "../../workflows/automations/workflow.ts";
import type { RunView } from "../../workflows/engine/view.ts";
import type { Origin } from "../../workflows/engine/workflow.ts";
import type { Call, Services } from "../api/context.ts";
import { profileIn } from "../control/settings-layers.ts";
import { batched } from "../events/batches.ts";
import { ownSettings, withProfile } from "../session-tools.ts";
import { isEcho } from "./echoes.ts";
import { type Edition, editionNamed, editions, USUAL_PROFILE } from "./library.ts";
import { answerPress } from "./people.ts";
import { channelKey, originOf, repositoryKey, type Terms, termsOf } from "./switches.ts";
import { callAs } from "./tasks.ts";

/** What one run is for. */
export interface Trigger extends Terms {
  event?: StoredEvent;
}

/** An event adds its change, issue or thread to the switch's own repository and channel. */
export function triggerFor(event: StoredEvent, terms: Terms): Trigger {
  const { topic, channel } = settingOf(event);
  return { ...terms, event, topic, channel: channel ?? terms.channel };
}

/** What the profile lets a run do. It is read once, as a task's is. */
export async function allowanceFor(call: Call, automation: Automation, terms: Terms) {
  const staffing = withProfile(call, { profile: terms.profile ?? automation.profile }, USUAL_PROFILE);
  const { mode = DEFAULT_MODE, permit = [] } = (await ownSettings(call, staffing)).settings;
  // Any program that runs as the user can edit a profile, which is what a passkey is there to rule out.
  const isAutonomous = mode === "autonomous" && !(await call.broker.approvals.needsPasskey(call.principal.owner));
  return {
    staffing,
    mode: mode === "autonomous" ? DEFAULT_MODE : mode,
    permitted: isAutonomous ? permit : [],
    bounds: boundsOf(profileIn(call.accounts.config.read().profiles, staffing.profile)),
  };
}

/** With a `key`, there is one run however often and however late this is called. */
export async function startRun(
  services: Services,
  { automation, source, version }: Edition,
  trigger: Trigger,
  { owner, origin, key }: { owner: string; origin: Origin; key?: string },
): Promise<RunView<AutomationReport>> {
  const { name, concurrency } = automation;
  const { repository, channel, topic, event } = trigger;
  const given = { repository, channel, topic, event, inputs: settleInputs(automation, trigger.inputs) };
  const [allowance, after] = await Promise.all([
    allowanceFor(callAs(services, owner, origin), automation, trigger),
    services.accounts.store.workstreams.placeInInbox(event?.key),
  ]);
  const named = concurrency?.key?.valueIn({ values: variablesOf(given) });
  // Two repositories' branches or numbers can be alike, and one's run must not end or skip the other's.
  const shared = named === undefined ? workstreamOf(given) : [repositoryKey(repository) || channelKey(channel), named];
  const lane = concurrency && `${name} ${digestOf(shared).slice(0, 24)}`;
  const occasion: Occasion = { ...given, ...allowance, source, version, after, lane };
  const about = repository && ` on ${repository.path}${topic ? `, ${topic.kind} ${topic.number}` : ""}`;
  const { run } = await services.runs.start(workflow, occasion, {
    ...{ owner, origin, key, once: key !== undefined, lane, title: name + (about ?? "") },
    group: concurrency?.policy === "supersede" ? lane : undefined,
  });
  return run;
}

async function fire(services: Services, edition: Edition, row: SwitchRow, cause: string, event?: StoredEvent) {
  const { automation, start } = edition;
  const trigger: Trigger = event ? triggerFor(event, termsOf(row)) : termsOf(row);
  const inputs = settleInputs(automation, trigger.inputs);
  if (isFilteredOut(automation.steps, { values: variablesOf({ ...trigger, inputs }) })) return;
  const origin = originOf(services, row);
  if (start && event)
    return void (await start(services, { ...trigger, event, inputs, origin, profile: trigger.profile }));
  if (event && mayHearItself(automation)) {
    if (await isEcho(services.accounts.store, services.team.serviceOwner, automation.name, event)) return;
    await countStart(services, automation, trigger, event.key);
  }
  const asker = { owner: services.team.serviceOwner, origin, key: `${row.id} ${cause}` };
  await startRun(services, edition, trigger, asker);
}

async function countStart({ accounts }: Services, automation: Automation, trigger: Trigger, event: string) {
  const { workstreams } = accounts.store;
  const topic = opensTopics(automation) ? undefined : trigger.topic;
  // No file can give a state this name.
  const key = { automation: automation.name, scope: workstreamOf({ ...trigger, topic }), name: "" };
  const earlier = ((await workstreams.get(key)) ?? []) as Start[];
  await workstreams.set(key, withStart(earlier, [digestOf(event).slice(0, 12), Date.now()], topic ? "topic" : "place"));
}

const lookouts = new WeakMap<Services, (nothing: undefined) => Promise<{ all: Edition[]; anyRun: boolean }>>();

/** Events that come together share one look, which begins after each of them has asked. */
function lookAround(services: Services) {
  const lookout =
    lookouts.get(services) ??
    batched(async (askers: undefined[]) => {
      const seen = { all: await editions(services), anyRun: await services.runs.pending() };
      return askers.map(() => seen);
    });
  lookouts.set(services, lookout);
  return lookout(undefined);
}

/** Wakes the runs that wait for the event, and starts those that it triggers. Safe to repeat. */
export async function onEvent(services: Services, event: StoredEvent): Promise<void> {
  const isOwn = isOwnDoing(event);
  const { repository, channel } = settingOf(event);
  const place = repository ? { repository: repositoryKey(repository) } : channel && { channel: channelKey(channel) };
  const { all, anyRun } = await lookAround(services);
  const triggered = all.filter(
    ({ automation, hearsItself }) => automation.on.events.includes(nameOfEvent(event)) && (hearsItself || !isOwn),
  );
  const earshots = anyRun ? earshotsReachedBy(event) : [];
  const work = isOwn ? [] : [...earshots.map((earshot) => services.runs.wake(earshot)), answerPress(services, event)];
  const firing = triggered.map(async (edition) => {
    const rows = await services.accounts.store.automations.switches({ ...place, automation: edition.automation.name });
    const met = rows.filter(({ since }) => since <= event.time);
    return allOf(met.map((row) => fire(services, edition, row, event.key, event).catch(naming(row))));
  });
  await allOf([...work, ...firing]);
}

const naming = (row: SwitchRow) => (error: unknown) => {
  if (!(error instanceof Failure)) throw error;
  throw new Failure({ ...error.problem, message: `${row.automation} could not start. ${error.message}` });
};

/** One automation's trouble keeps no other from starting. */
async function allOf(work: Promise<unknown>[]): Promise<void> {
  await Promise.allSettled(work);
  await Promise.all(work);
}

/** Starts the run for a time that has come. However many were missed, one run makes up for them. */
export async function onSchedule(services: Services, row: SwitchRow): Promise<void> {
  const edition = await editionNamed(services, row.automation);
  const { schedule } = edition.automation.on;
  // A time between a backup and its restore has probably had its run, of which there is no record.
  const isOwed = schedule && (row.due_at ?? 0) > (await services.accounts.store.dataKey.restoredAt());
  const problem = await (isOwed ? fire(services, edition, row, `at ${row.due_at}`) : Promise.resolve()).then(
    () => null,
    (error: unknown) =>
      error instanceof Failure && !isStoreFailure(error) ? sentenceOf(error.problem) : Promise.reject(error),
  );
  const due_at = (schedule && nextTime(schedule, Date.now())) ?? null;
  await services.accounts.store.automations.reschedule(row, { due_at, problem });
}
