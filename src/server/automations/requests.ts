import { isAdmin } from "../../identity/principal.ts";
import { Failure, usageFailure } from "../../platform/failure.ts";
import { printable } from "../../platform/text.ts";
import { sameRepository } from "../../policy/grant.ts";
import type { SwitchRow } from "../../store/automations.ts";
import { CHANNEL } from "../../workflows/automations/blocks/people.ts";
import type { Automation } from "../../workflows/automations/definition.ts";
import { type Rehearsal, rehearse } from "../../workflows/automations/dry-run.ts";
import { isOwnDoing, nameOfEvent, settingOf } from "../../workflows/automations/event-names.ts";
import { graphOf } from "../../workflows/automations/graph.ts";
import { type Given, settleInputs } from "../../workflows/automations/inputs.ts";
import { type Occasion, type Setting, variablesOf } from "../../workflows/automations/occasion.ts";
import { automationIn } from "../../workflows/automations/parse.ts";
import { progressOf } from "../../workflows/automations/progress.ts";
import { automation as workflow } from "../../workflows/automations/workflow.ts";
import type { Origin } from "../../workflows/engine/workflow.ts";
import type { Call } from "../api/context.ts";
import { visibleEvent } from "../api/event-routes.ts";
import { requireAdmin } from "../api/remote-calls.ts";
import { actingInPerson } from "../control/actors.ts";
import { parseRef, type Ref, repositoryFor } from "../control/change-refs.ts";
import { standpointAt } from "../control/standpoint.ts";
import { findTarget } from "../delivery/targets.ts";
import { checkSource, type Edition, editionNamed, editions } from "./library.ts";
import {
  channelKey,
  listenFor,
  needsChannel,
  needsRepository,
  originFor,
  type Replaced,
  requireFit,
  save,
  stopIdlePolls,
  switchOff,
  switchOn,
  type Terms,
  termsOf,
} from "./switches.ts";
import { allowanceFor, startRun, triggerFor } from "./triggers.ts";

// What the API's routes do. They load this only when one is called.

export { automationJsonSchema } from "../../workflows/automations/definition.ts";
export { answerQuestion, questionsFor } from "./people.ts";
export { remove } from "./switches.ts";

/** As it was typed. */
interface Typed extends Omit<Origin, "network"> {
  /** A REPO, or for one run a REF. */
  place?: string;
  channel?: string;
  inputs?: Given;
  profile?: string;
}

function refOf(place: string | undefined): Ref {
  try {
    return parseRef(place);
  } catch {
    return { repository: place };
  }
}

/** With `implied`, a command that names no repository means the one that it was typed in. */
async function termsFrom(call: Call, typed: Typed, implied: boolean, owner: string): Promise<Terms> {
  const { place, inputs = {}, profile } = typed;
  const terms = { inputs, profile, ...(await channelNamed(call, typed.channel)) };
  if (place === undefined && !implied) return terms;
  const ref = refOf(place);
  const standpoint = call.standpoint ?? (await standpointAt(ref, typed.cwd, typed.env));
  if (!ref.repository && standpoint.remotes.length === 0)
    throw usageFailure("There is no repository with a remote here.", "Name one after the automation's name.");
  const repository = repositoryFor(ref, standpoint, await call.accounts.directory(owner));
  if (ref.number === undefined) return { ...terms, repository };
  const acting = actingInPerson(owner, repository.connection, [repository.path], call.network);
  const { forge } = await call.broker.actors.actor(acting);
  const said = forge.capabilities.changeSign && /#\d+\s*$/.test(place ?? "") ? "issue" : null;
  const { kind, number } = await findTarget(forge, { path: repository.path, number: ref.number }, said);
  return { ...terms, repository, topic: { kind, number } };
}

async function channelNamed(
  { chats, principal }: Call,
  typed: string | undefined,
): Promise<Pick<Terms, "channel" | "channelName">> {
  if (typed === undefined) return {};
  // The bot sees private channels that the caller may not.
  requireAdmin(principal);
  const [only, another] = await chats.connections();
  const whole = only && !another && !typed.includes("/") ? `${only.connection}/${typed.trim()}` : typed.trim();
  const [, connection, name] = CHANNEL.exec(whole) ?? [];
  if (!connection || !name)
    throw usageFailure(`"${printable(typed)}" does not name a channel.`, "Write it like acme.slack.com/releases.");
  const found = await (await chats.open(connection.toLowerCase())).channel(name);
  if (found) return { channel: { connection: connection.toLowerCase(), channel: found.id }, channelName: found.name };
  const message = printable(`${connection} has no channel ${name} that the bot can see.`);
  throw new Failure({ code: "no-such-channel", message, fix: "Invite the bot to it, or correct its name." });
}

async function requireReadable({ team, principal }: Call, { repository }: Setting): Promise<void> {
  if (!repository || (await team.canRead(principal, repository))) return;
  const message = `There is no repository ${printable(repository.path)}, or you cannot see it.`;
  throw new Failure({ code: "repository-not-found", message, fix: "Check its name." });
}

function switchView(row: SwitchRow) {
  const { inputs, profile = null, channel, channelName } = termsOf(row);
  const next = row.due_at === null ? null : new Date(row.due_at).toISOString();
  return {
    id: row.id,
    repository: row.repository || null,
    channel: channel ? `${channel.connection}/${channelName || channel.channel}` : null,
    inputs,
    profile,
    next,
    problem: row.problem,
  };
}

function summaryOf(automation: Automation) {
  const { name, description, on, inputs, profile, concurrency } = automation;
  const startedBy = on.schedule ? ("schedule" as const) : on.events.length > 0 ? ("event" as const) : ("hand" as const);
  const trigger = on.schedule ? `${on.schedule.cron} ${on.schedule.timezone}` : on.events.join(", ") || "manual";
  return {
    ...{ name, description: description ?? null, trigger, inputs, startedBy, events: on.events },
    ...{ profile: profile ?? null, concurrency: concurrency?.policy ?? null },
    needs: { repository: needsRepository(automation), channel: needsChannel(automation) },
  };
}

/** A member sees only the switches of repositories that they can read. Any other's inputs and problem may name anything. */
async function viewOf(call: Call, { automation, version }: Edition) {
  const rows = await call.accounts.store.automations.switches({ automation: automation.name });
  const seen = await Promise.all(
    rows
      .map(termsOf)
      .map(({ repository }) => (repository ? call.team.canRead(call.principal, repository) : isAdmin(call.principal))),
  );
  const switches = rows.filter((_, index) => seen[index]).map(switchView);
  return { ...summaryOf(automation), version, builtIn: version === 0, switches };
}

export const list = async (call: Call) => Promise.all((await editions(call)).map((edition) => viewOf(call, edition)));

export async function show(call: Call, name: string, wanted: number | undefined) {
  const edition = await editionNamed(call, name);
  const versions = await call.accounts.store.automations.versions(name);
  const shown = wanted === undefined ? edition : versions.find(({ version }) => version === wanted);
  if (!shown) throw usageFailure(`${name} has no version ${wanted}.`, `Its latest is ${edition.version}.`);
  return {
    ...{ ...(await viewOf(call, edition)), version: shown.version, source: shown.source },
    latest: edition.version,
    steps: graphOf(automationIn(shown.source)),
    versions: versions.map(({ version, saved_by, saved_at }) => ({
      version,
      by: saved_by,
      at: new Date(saved_at).toISOString(),
    })),
  };
}

export async function check(call: Call, file: string, source: string) {
  const automation = await checkSource(call, file, source);
  return { ...summaryOf(automation), steps: graphOf(automation) };
}

/** The file that a run began with, and how far each of its steps has come. Null for a run of anything else. */
export async function graphOfRun({ accounts, runs, principal }: Call, id: string) {
  const { run, events } = await runs.read(principal.owner, id);
  const row = run.workflow === workflow.name ? await accounts.store.runs.find(id) : undefined;
  const ended = run.endedAt !== null;
  if (!row) return { ended, automation: null };
  const { source, version, event }: Occasion = JSON.parse(row.input).value;
  const automation = automationIn(source);
  const steps = graphOf(automation, progressOf(automation, run, events));
  return { ended, automation: { ...summaryOf(automation), version, event: event ? nameOfEvent(event) : null, steps } };
}

export async function saveFile(call: Call, file: string, source: string, replaces?: Replaced) {
  const { automation, version, isNew, switches } = await save(call, file, source, replaces);
  return { ...summaryOf(automation), version, isNew, switchedOn: switches.length };
}

export async function turnOn(call: Call, name: string, typed: Typed) {
  const { automation } = await editionNamed(call, name);
  const terms = await termsFrom(call, typed, needsRepository(automation), call.team.serviceOwner);
  if (terms.topic) throw usageFailure("An automation is switched on for a whole repository.", "Leave out the number.");
  return { name, ...switchView(await switchOn(call, automation, terms, { env: typed.env, network: call.network })) };
}

export async function turnOff(call: Call, name: string, typed: Typed & { switch?: string }) {
  const terms = await termsFrom(call, typed, false, call.team.serviceOwner);
  return (await switchOff(call, name, terms, typed.switch)).map(switchView);
}

/** It acts as whoever asks. A member starts only what was written to be started by hand, as it was written. */
export async function runByHand(call: Call, name: string, typed: Typed) {
  const { owner } = call.principal;
  const edition = await editionNamed(call, name);
  const { automation } = edition;
  if (automation.on.events.length > 0) {
    const fix = `purser automations try ${name} --event ID shows what it would do with one.`;
    throw usageFailure(`${name} is started by an event, and would have none.`, fix);
  }
  if (automation.on.schedule || typed.profile !== undefined) requireAdmin(call.principal);
  const terms = await termsFrom(call, typed, needsRepository(automation), owner);
  await requireReadable(call, terms);
  requireFit(automation, terms);
  const origin = originFor(call, { env: typed.env, network: call.network });
  if (isAdmin(call.principal)) await listenFor(call, automation, terms, origin);
  return startRun(call, edition, terms, { owner, origin });
}

/** The poll that the run's events come by may have ended since. As for a run by hand, only an admin's begins one. */
export async function retryRun(call: Call, id: string, from: Omit<Origin, "cwd">) {
  const { owner } = call.principal;
  const row = await call.accounts.store.runs.find(id);
  if (row?.owner !== owner || !isAdmin(call.principal)) return call.runs.retry(owner, id, from);
  const occasion: Occasion = JSON.parse(row.input).value;
  const listen = () => listenFor(call, automationIn(occasion.source), occasion, originFor(call, from));
  await listen();
  const run = await call.runs.retry(owner, id, from).catch(async (error: unknown) => {
    await stopIdlePolls(call);
    throw error;
  });
  // Until the run was reopened, the poll could have been taken for an idle one.
  await listen();
  return run;
}

/** A dry run, of a saved automation or of a file. */
export async function tryOut(
  call: Call,
  which: { name: string; source?: string; event?: string },
  typed: Typed,
): Promise<Rehearsal> {
  const { name, source } = which;
  // An expression reaches nothing, but one can be written to keep the server busy.
  if (source !== undefined) requireAdmin(call.principal);
  const automation =
    source === undefined ? (await editionNamed(call, name)).automation : await checkSource(call, name, source);
  const event = which.event === undefined ? undefined : await eventSeenBy(call, which.event);
  if (!event && automation.on.events.length > 0)
    throw usageFailure(`${automation.name} is started by an event.`, "Add --event ID. purser events lists them.");
  const idle = (summary: string): Rehearsal => ({ steps: [], outcome: "filtered", summary });
  if (event && !automation.on.events.includes(nameOfEvent(event)))
    return idle(`It is not started by ${nameOfEvent(event)}.`);
  if (event && isOwnDoing(event)) return idle("Purser wrote that, so it starts nothing.");

  const where = event ? settingOf(event) : {};
  const asked = await termsFrom(call, typed, !event && needsRepository(automation), call.principal.owner);
  const repository = where.repository ?? asked.repository;
  await requireReadable(call, { repository });
  const switches = (await call.accounts.store.automations.switches({ automation: automation.name })).map(termsOf);
  const standing = switches.find((each) =>
    repository
      ? sameRepository(repository, each.repository)
      : isAdmin(call.principal) && (!where.channel || channelKey(each.channel) === channelKey(where.channel)),
  );
  const declared = Object.entries(standing?.inputs ?? {}).filter(([key]) => Object.hasOwn(automation.inputs, key));
  const terms = {
    ...{
      topic: asked.topic,
      repository: repository ?? standing?.repository,
      profile: asked.profile ?? standing?.profile,
    },
    inputs: settleInputs(automation, { ...Object.fromEntries(declared), ...asked.inputs }),
  };
  const { mode } = await allowanceFor(call, automation, terms);
  return rehearse(automation, variablesOf(event ? triggerFor(event, terms) : terms), mode);
}

async function eventSeenBy(call: Call, id: string) {
  const { row, event } = await visibleEvent(call, id);
  if (event) return event;
  throw usageFailure(`Delivery ${row.id} brought no event: it is ${row.state}.`, "Choose another from purser events.");
}
