import { LRUCache } from "lru-cache";
import type { Logger } from "pino";
import type { Hosts } from "../../hosts/hosts.ts";
import { isAdmin, isRemote, LOCAL_PERSON, type Principal } from "../../identity/principal.ts";
import { Failure } from "../../platform/failure.ts";
import type { NetworkSettings } from "../../platform/network-settings.ts";
import type { Paths } from "../../platform/paths.ts";
import { printable } from "../../platform/text.ts";
import type { SessionRecord } from "../../store/sessions.ts";
import type { Runs } from "../../workflows/engine/runs.ts";
import type { Automations } from "../automations/automations.ts";
import type { Chats } from "../chat/chats.ts";
import type { Relay } from "../chat/relay.ts";
import type { Accounts } from "../control/accounts.ts";
import type { Broker } from "../control/broker.ts";
import type { Standpoint } from "../control/change-refs.ts";
import type { Hooks } from "../events/hooks.ts";
import type { Inbox } from "../events/inbox.ts";
import type { ControlHalf } from "../nodes/questions.ts";
import type { Replicas } from "../replicas/replicas.ts";
import { ownerNamed } from "../team/names.ts";
import { recordChange } from "../team/record.ts";
import type { Team } from "../team/team.ts";
import type { Laptop } from "../uplink/laptop.ts";

export interface Services {
  paths: Paths;
  accounts: Accounts;
  broker: Broker;
  team: Team;
  hosts: Hosts;
  replicas: Replicas;
  runs: Runs;
  automations: Automations;
  events: Inbox;
  hooks: Hooks;
  chats: Chats;
  threads: Relay;
  /** What a node that links to this server is given, behind its checks. */
  forNodes: Pick<ControlHalf, "control" | "books" | "transcripts">;
  laptop: Laptop;
  log: Logger;
  /** Ends every session, and then the daemon. */
  shutDown(): void;
}

export interface Call extends Services {
  principal: Principal;
  network: NetworkSettings;
  /** What a remote caller said of the checkout that they are in, which this machine cannot look at. */
  standpoint?: Standpoint;
}

/** A person sees their own sessions. A session sees its descendants. */
export async function visibleSessions({
  accounts,
  principal,
}: Pick<Call, "accounts" | "principal">): Promise<SessionRecord[]> {
  const { sessions } = accounts.store;
  if (principal.kind === "person") return sessions.where({ owner: principal.owner });
  const [caller] = await sessions.where({ id: principal.session });
  const owned = caller ? await sessions.where({ family: caller.family }) : [];
  const descends = ({ parent }: SessionRecord): boolean =>
    parent === principal.session || owned.some((other) => other.id === parent && descends(other));
  return owned.filter(descends);
}

type Asking = Pick<Call, "accounts" | "principal">;

/** The calls that the audit already shows to have reached somebody else's session. */
const audited = new WeakSet<Asking>();

/** Which admin has which session's page open. It asks every few seconds, and is audited once in this long. */
const watching = new LRUCache<string, true>({ max: 1000, ttl: 10 * 60_000 });

/** An admin names somebody else's session as `login/name`. Its owner's audit then shows that they did. */
async function othersSession(
  call: Asking,
  login: string,
  name: string,
  polled: boolean,
): Promise<SessionRecord | undefined> {
  const { accounts, principal } = call;
  const [record] = await accounts.store.sessions.where({ owner: await ownerNamed(accounts.store, login), name });
  // The operator's sessions are of this machine's own checkouts, under its own sign-ins.
  if (!record || (isRemote(principal) && record.owner === LOCAL_PERSON.owner)) return undefined;
  const watch = `${principal.kind === "person" && principal.member?.owner} ${record.id}`;
  if (record.owner !== principal.owner && !audited.has(call) && !(polled && watching.has(watch))) {
    audited.add(call);
    if (polled) watching.set(watch, true);
    await recordChange(accounts, principal, "admin-access", name, record);
  }
  return record;
}

export async function sessionNamed(call: Asking, name: string, { polled = false } = {}): Promise<SessionRecord> {
  const { accounts, principal } = call;
  const [, login, theirs = ""] = (isAdmin(principal) && /^(.+)\/(.+)$/.exec(name)) || [];
  const candidates =
    principal.kind === "person"
      ? await accounts.store.sessions.where({ owner: principal.owner, name })
      : await visibleSessions(call);
  const record = login
    ? await othersSession(call, login, theirs, polled).catch(unlessUnknown)
    : candidates.find((each) => each.name === name);
  if (record) return record;
  throw new Failure({
    code: "no-such-session",
    message: `There is no session called ${printable(name)}.`,
    fix: "purser sessions lists them. One that changed nothing is removed when it ends.",
  });
}

/** The session that is calling, if one is, and it still runs. */
export async function callingSession({ hosts, principal }: Pick<Call, "hosts" | "principal">) {
  return principal.kind === "session" ? hosts.live(principal.session) : undefined;
}

function unlessUnknown(error: unknown): undefined {
  if (!(error instanceof Failure && error.problem.code === "no-such-member")) throw error;
}
