import { digestOf } from "../../broker/effects.ts";
import { Failure, usageFailure } from "../../platform/failure.ts";
import { printable } from "../../platform/text.ts";
import type { Repository } from "../../policy/grant.ts";
import type { SwitchRow } from "../../store/automations.ts";
import { type Automation, awaitedEvents, blocksOf, nextTime } from "../../workflows/automations/definition.ts";
import { sourceOf } from "../../workflows/automations/event-names.ts";
import { type Given, settleInputs } from "../../workflows/automations/inputs.ts";
import type { Channel, Setting } from "../../workflows/automations/occasion.ts";
import { Origins } from "../../workflows/engine/origins.ts";
import type { Origin } from "../../workflows/engine/workflow.ts";
import type { Call, Services } from "../api/context.ts";
import { ownSettings } from "../session-tools.ts";
import { checkSource, editionNamed, isBuiltIn } from "./library.ts";

/** What a switch, or whoever starts a run by hand, says. */
export interface Terms extends Setting {
  inputs: Given;
  /** In place of the file's. */
  profile?: string;
  /** What the channel was called when it was chosen. It is only shown. */
  channelName?: string;
}

export const termsOf = ({ terms }: SwitchRow): Terms => JSON.parse(terms);

export const repositoryKey = (repository?: Repository) =>
  repository ? `${repository.connection}/${repository.path}` : "";

export const channelKey = (channel?: Channel) => (channel ? `${channel.connection}/${channel.channel}` : "");

const eventsOf = (automation: Automation) => [...automation.on.events, ...awaitedEvents(automation)];

const hears = (automation: Automation, source: "forge" | "chat") =>
  eventsOf(automation).some((name) => sourceOf(name) === source);

export const needsRepository = (automation: Automation) =>
  hears(automation, "forge") || blocksOf(automation).some(({ block }) => block.onRepository);

export const needsChannel = (automation: Automation) =>
  hears(automation, "chat") || blocksOf(automation, "chat").some(({ fields }) => !fields.channel);

/** Throws unless the automation has all that it needs here. */
export function requireFit(automation: Automation, { repository, channel, inputs }: Terms): void {
  const { name } = automation;
  if (!repository && needsRepository(automation))
    throw usageFailure(`${name} works on a repository.`, "Name one after the automation's name.");
  if (!channel && needsChannel(automation))
    throw usageFailure(`${name} works in a chat channel.`, "Add --channel CONNECTION/CHANNEL.");
  settleInputs(automation, inputs);
}

/** A repository that has no hook is polled, so that its events come. */
export async function listenFor(
  { hooks, team }: Services,
  automation: Automation,
  { repository }: Setting,
  { network }: Origin,
) {
  if (repository && hears(automation, "forge")) await hooks.watch({ owner: team.serviceOwner, network }, repository);
}

/** Ends the polls that only automations asked for, where none is on and none of their runs may be waiting for an event. */
export async function stopIdlePolls({ accounts: { store }, hooks }: Services, ending?: string): Promise<void> {
  const polls = await hooks.implied();
  if (polls.length === 0) return;
  const [switches, runs] = await Promise.all([store.automations.switches({}), store.runs.unfinished({})]);
  const inUse = new Set([
    ...switches.map(({ repository }) => repository),
    ...runs
      .filter(({ id, workflow }) => workflow === "automation" && id !== ending)
      .map(({ input }) => repositoryKey(JSON.parse(input).value.repository)),
  ]);
  for (const poll of polls) if (!inUse.has(`${poll.connection}/${poll.repository}`)) await store.hooks.remove(poll);
  hooks.poller.wake();
}

/** No run of an automation has a checkout. On a server it has nothing of the operator's either. */
export function originFor({ team }: Services, asked: Omit<Origin, "cwd">): Origin {
  return team.publicUrl ? { ...team.place, network: team.network } : { ...asked, cwd: team.place.cwd };
}

export function originOf(services: Services, row: SwitchRow): Origin {
  const { team } = services;
  if (team.publicUrl) return originFor(services, { env: {}, network: {} });
  try {
    return originFor(services, new Origins(team.parts.key).of(row));
  } catch (error) {
    if (!(error instanceof Failure)) throw error;
    const message = `${row.automation} was switched on under another master key.`;
    throw new Failure({ code: error.problem.code, message, fix: "Switch it on again." });
  }
}

const dueAfter = ({ on }: Automation, time: number) => (on.schedule && nextTime(on.schedule, time)) ?? null;

function audit({ accounts, principal }: Call, target: string, reason: string): Promise<void> {
  const entry = { time: Date.now(), owner: principal.owner, action: "manage-automations", decision: "allow" } as const;
  return accounts.store.audit.append([{ ...entry, target, reason }]);
}

export const placeOf = (row: Pick<SwitchRow, "repository" | "channel">) =>
  [row.repository, row.channel].filter(Boolean).join(" and ");

export async function switchOn(call: Call, automation: Automation, terms: Terms, asked: Omit<Origin, "cwd">) {
  const { accounts, team } = call;
  const { name, on } = automation;
  if (on.events.length === 0 && !on.schedule)
    throw usageFailure(`${name} has no trigger to switch on.`, `Start it with purser automations run ${name}.`);
  requireFit(automation, terms);
  await ownSettings(call, { profile: terms.profile ?? automation.profile });
  if (terms.repository && needsRepository(automation)) await team.serviceAccount(terms.repository.connection);
  const origin = originFor(call, asked);
  const edition = await editionNamed(call, name);
  await edition.check?.(call, terms, origin);
  await listenFor(call, automation, terms, origin);

  const place = { repository: repositoryKey(terms.repository), channel: channelKey(terms.channel) };
  // An event must meet one switch of an automation, so naming its place again replaces that switch.
  const heard = new Set(on.events.map(sourceOf));
  const others = await accounts.store.automations.switches({ automation: name });
  const rival = others.find(
    (row) =>
      (heard.has("forge") && row.repository === place.repository) ||
      (heard.has("chat") && row.channel === place.channel),
  );
  const id =
    rival?.id ?? others.find((row) => placeOf(row) === placeOf(place))?.id ?? digestOf([name, place]).slice(0, 24);
  const since = Date.now();
  const row: SwitchRow = {
    ...{ id, automation: name, ...place, since, terms: JSON.stringify(terms), problem: null },
    ...{ origin: new Origins(team.parts.key).keep(id, origin), due_at: dueAfter(automation, since) },
  };
  await audit(call, name, `switched on ${placeOf(row)}`.trim());
  await accounts.store.automations.switchOn(row);
  // Until the switch was stored, the poll could have been taken for an idle one.
  await listenFor(call, automation, terms, origin);
  call.automations.wake();
  await edition.switchedOn?.(call, terms, origin);
  return row;
}

/** Runs that are under way go on. */
export async function switchOff(
  call: Call,
  name: string,
  { repository, channel }: Setting,
  id?: string,
): Promise<SwitchRow[]> {
  const { automations } = call.accounts.store;
  const edition = await editionNamed(call, name);
  const rows = await automations.switches({
    automation: name,
    ...(repository && { repository: repositoryKey(repository) }),
    ...(channel && { channel: channelKey(channel) }),
    ...(id !== undefined && { id }),
  });
  for (const row of rows) {
    await audit(call, name, `switched off ${placeOf(row)}`.trim());
    await automations.switchOff(row.id);
    await edition.switchedOff?.(call, termsOf(row));
  }
  await stopIdlePolls(call);
  return rows;
}

/** What an editor began with. */
export interface Replaced {
  name: string;
  version: number;
}

/** A version that could not run where the automation is on is refused. So is one that `replaces` any but the latest. */
export async function save(call: Call, file: string, source: string, replaces?: Replaced) {
  const { automations } = call.accounts.store;
  const automation = await checkSource(call, file, source);
  const { name } = automation;
  const [before] = await automations.latest(name);
  if (!before && isBuiltIn(name))
    throw usageFailure(`${name} is the name of a built-in automation.`, "Give yours another.");
  if (before && replaces && (replaces.name !== name || replaces.version !== before.version))
    throw savedMeanwhile(before, replaces);
  const switches = await automations.switches({ automation: name });
  for (const row of switches) {
    try {
      requireFit(automation, termsOf(row));
    } catch (error) {
      if (!(error instanceof Failure)) throw error;
      const message = printable(`This version could not run as it is switched on: ${error.message}`);
      throw new Failure({
        code: "switched-on",
        message,
        fix: `Run purser automations off ${name}, save, and switch it on anew.`,
      });
    }
    await listenFor(call, automation, termsOf(row), originOf(call, row));
  }
  const { principal } = call;
  const saved_by = (principal.kind === "person" && principal.member?.login) || principal.owner;
  const saved = await automations.save({ name, source, saved_by, saved_at: Date.now() });
  if (saved.isNew) await audit(call, name, `saved version ${saved.version}`);
  // A time that has come and not been acted on stays, unless there is no schedule now.
  for (const row of switches) {
    const isWaiting = automation.on.schedule && row.due_at !== null && row.due_at <= Date.now();
    if (!isWaiting) await automations.reschedule(row, { due_at: dueAfter(automation, Date.now()), problem: null });
  }
  call.automations.wake();
  return { automation, ...saved, switches };
}

function savedMeanwhile({ name, version }: Replaced, replaces: Replaced): Failure {
  const [message, fix] =
    replaces.name !== name
      ? [`There is an automation called ${name} already.`, "Give this one another name, or edit that one."]
      : [`Version ${version} of ${name} was saved while you were editing.`, "Read it, and bring your changes into it."];
  return new Failure({ code: "saved-meanwhile", message, fix });
}

export async function remove(call: Call, name: string): Promise<void> {
  const { version } = await editionNamed(call, name);
  if (version === 0) throw usageFailure(`${name} is built in.`, `Switch it off with purser automations off ${name}.`);
  await audit(call, name, "removed");
  await call.accounts.store.automations.remove(name);
  await stopIdlePolls(call);
}
