import { Account, type Standing } from "../../agents/metering/account.ts";
import { LOCAL_PERSON, SERVICE_OWNER } from "../../identity/principal.ts";
import { Failure } from "../../platform/failure.ts";
import type { Grant, Repository } from "../../policy/grant.ts";
import {
  allowsRepository,
  DEFAULT_LIMITS,
  excessOverLimits,
  hostsAskedIn,
  hostsBeyond,
  type MemberLimits,
  narrowedTo,
} from "../../policy/member-limits.ts";
import { OF_THE_MACHINE, type RunSettings } from "../../policy/settings.ts";
import type { Store } from "../../store/open.ts";

/** The owner of the limits that hold for all who have none of their own. */
export const EVERYBODY = "";

/** Undefined for the person whose machine it is. */
export async function limitsOf({ members }: Store, owner: string): Promise<MemberLimits | undefined> {
  if (owner === LOCAL_PERSON.owner) return undefined;
  const stored = await members.limits(EVERYBODY, owner);
  return { ...DEFAULT_LIMITS, ...stored.get(EVERYBODY), ...stored.get(owner) };
}

export function notAMember(): Failure {
  return new Failure({
    code: "not-a-member",
    message: "That account is no longer a member of this server.",
    fix: "Ask an admin to admit it with purser members add.",
  });
}

export function onlyOnOwnMachine(what: string): Failure {
  return new Failure({
    code: "not-on-a-server",
    message: `${what} would use the server's own files, variables, ports or sign-ins.`,
    fix: "That works only with the Purser on your own machine: ask that one with --server none.",
  });
}

export function requireNothingOfTheMachine(settings: Pick<RunSettings, (typeof OF_THE_MACHINE)[number]>): void {
  const named = OF_THE_MACHINE.find((key) => settings[key]?.length);
  if (named) throw onlyOnOwnMachine(`--${named.replace("_", "-")}`);
}

function refuseExcess(excess: string[]): void {
  if (excess.length === 0) return;
  throw new Failure({
    code: "beyond-limits",
    message: `This server's admins do not allow ${excess.join(", ")}.`,
    fix: "Ask for less, or ask an admin to change it with purser limits set. purser limits shows what is allowed.",
  });
}

/** Comes before anything is looked up at a host that the settings name. */
export async function requireAllowedHosts(store: Store, owner: string, settings: RunSettings): Promise<void> {
  const limits = await limitsOf(store, owner);
  if (!limits) return;
  requireNothingOfTheMachine(settings);
  refuseExcess(hostsBeyond(limits, hostsAskedIn(settings)).map((rule) => `--allow ${rule}`));
}

export async function requireWithinLimits(store: Store, owner: string, grant: Grant): Promise<void> {
  const limits = await limitsOf(store, owner);
  if (!limits) return;
  if (owner !== SERVICE_OWNER && (await store.members.where({ owner, state: "active" })).length === 0)
    throw notAMember();
  refuseExcess(excessOverLimits(limits, grant));
}

export async function requireAllowedRepository(store: Store, owner: string, repository: Repository): Promise<void> {
  const limits = await limitsOf(store, owner);
  if (limits && !allowsRepository(limits, repository)) refuseExcess([`--repo ${repository.path}`]);
}

export async function underLimits<T extends { owner: string; grant: Grant }>(store: Store, acting: T): Promise<T> {
  const limits = await limitsOf(store, acting.owner);
  return limits ? { ...acting, grant: narrowedTo(limits, acting.grant) } : acting;
}

/** On a server, a person's month stands above all their sessions, as a parent does above its children. */
export async function monthlyStanding(
  store: Store,
  owner: string,
  name = new Date().toISOString().slice(0, "2000-01".length),
): Promise<Standing | undefined> {
  const limits = await limitsOf(store, owner);
  if (!limits) return undefined;
  const id = `${name} ${owner}`;
  const budget = { tokens: limits.budget_tokens, usd: limits.budget_usd };
  return { id, name, budget, spent: await store.usage.total(id), isMonth: true };
}

/** Purser's own calls to a model are small, so nothing is set aside for one beforehand. */
export async function requireBudgetLeft(store: Store, owner: string): Promise<void> {
  const month = await monthlyStanding(store, owner);
  const spent =
    month && (["tokens", "usd"] as const).find((unit) => month.spent[unit] >= (month.budget[unit] ?? Infinity));
  if (spent) throw new Failure(new Account(month, undefined).shortOf(spent));
}
