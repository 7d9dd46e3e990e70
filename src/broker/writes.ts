import type { Action, RefUpdate } from "../policy/actions.ts";
import { branchOf, dependsOnStanding, type RepositoryFacts } from "../policy/branches.ts";
import { type BranchChanges, NO_CHANGES } from "../policy/commits.ts";
import { decideRequest, decideWrite, type WriteFacts } from "../policy/decide.ts";
import { type Repository, sameRepository } from "../policy/grant.ts";
import type { Decision } from "../policy/refusal.ts";
import type { Change, Forge } from "../roles/forge.ts";
import { refOf } from "../roles/numbering.ts";
import type { ForgeClient, RepositoryHost } from "../roles/provider.ts";
import type { BranchStore } from "../store/branches.ts";
import type { SessionRecord } from "../store/sessions.ts";
import { holdsMergeLabel } from "./merge/labels.ts";

/** A session's way of asking one connection about its repositories. */
export interface Inquiry {
  host: RepositoryHost;
  client: ForgeClient;
  /** Absent for a plain git server. */
  forge: Forge | undefined;
  login: string | undefined;
}

type Writer = Pick<SessionRecord, "grant" | "family">;

const NO_FACTS: WriteFacts = {
  defaultBranch: undefined,
  created: [],
  startStanding: "unknown",
  couldPublishPrivate: true,
  changes: NO_CHANGES,
};

/** Gathers, fresh from the forge, what policy needs in order to judge one request's writes. */
export class WriteJudge {
  readonly #branches: BranchStore;
  readonly #session: Writer;
  readonly #inquire: (connection: string) => Promise<Inquiry>;
  readonly #described = new Map<string, Promise<RepositoryFacts>>();

  constructor(branches: BranchStore, session: Writer, inquire: (connection: string) => Promise<Inquiry>) {
    this.#branches = branches;
    this.#session = session;
    this.#inquire = inquire;
  }

  async judge(connection: string, actions: Action[]): Promise<Decision[]> {
    const { grant } = this.#session;
    const reach = decideRequest(grant, connection, actions, true);
    if (reach.some(({ outcome }) => outcome === "refuse")) return reach;
    return Promise.all(
      withUnknownGains(actions).map(async (action) =>
        decideWrite(grant, connection, action, await this.#factsFor(connection, action)),
      ),
    );
  }

  async #factsFor(connection: string, { resource, update }: Action): Promise<WriteFacts> {
    if (resource.kind !== "repository") return NO_FACTS;
    const repository = { connection, path: resource.path };
    const onBranch = update && branchOf(update.ref) !== undefined ? update : undefined;
    const [facts, created, startStanding, couldPublishPrivate, changes] = await Promise.all([
      onBranch && this.#describe(repository),
      onBranch ? this.#branches.createdBy(this.#session.family, repository) : [],
      onBranch && this.#startStanding(repository, onBranch),
      this.#couldPublishPrivate(repository),
      onBranch?.change === "update" ? this.#changesOn(repository, branchOf(onBranch.ref) ?? "") : NO_CHANGES,
    ]);
    return {
      defaultBranch: facts?.defaultBranch,
      created,
      startStanding: startStanding ?? "unknown",
      couldPublishPrivate,
      changes,
    };
  }

  async #startStanding(repository: Repository, update: RefUpdate) {
    const branch = dependsOnStanding(this.#session.grant, repository, update);
    if (!branch) return undefined;
    const { host, client, login } = await this.#inquire(repository.connection);
    return host.describeBranch(client, repository.path, branch, login).catch(() => undefined);
  }

  async #changesOn(repository: Repository, branch: string): Promise<BranchChanges> {
    const { forge } = await this.#inquire(repository.connection);
    if (!forge) return NO_CHANGES;
    const { path } = repository;
    const from = { head: { path, branch } };
    const [incoming, here, inParent] = await Promise.all([
      forge.openChanges(path, { base: branch }),
      forge.openChanges(path, from),
      this.#describe(repository).then(({ parent }) => (parent ? forge.openChanges(parent, from) : [])),
    ]);
    const isArmed = async (change: Change) =>
      change.pendingMerge !== undefined || holdsMergeLabel(forge, change.path, change.base.branch, change.labels);
    const named = (change: Change) => ({ number: change.number, name: refOf(change) });
    const armed = await Promise.all(
      [...here, ...inParent].map(async (change) => ((await isArmed(change)) ? [named(change)] : [])),
    );
    return {
      armed: armed.flat(),
      incoming: incoming.map((change) => ({ ...named(change), head: change.head.commit })),
    };
  }

  async #couldPublishPrivate(target: Repository): Promise<boolean> {
    const others = this.#session.grant.repositories.filter((held) => !sameRepository(held, target));
    if (others.length === 0 || (await this.#describe(target)).visibility === "private") return false;
    const described = await Promise.all(others.map((held) => this.#describe(held).catch(() => undefined)));
    return described.some((facts) => facts?.visibility !== "public");
  }

  #describe({ connection, path }: Repository): Promise<RepositoryFacts> {
    const key = `${connection} ${path}`;
    const described =
      this.#described.get(key) ??
      this.#inquire(connection).then(({ host, client }) => host.describeRepository(client, path));
    this.#described.set(key, described);
    return described;
  }
}

/** When the forge merges one branch into another, which commits that brings in is not known beforehand. */
function withUnknownGains(actions: Action[]): Action[] {
  if (!actions.some(({ name }) => name === "merge")) return actions;
  const findings = { ciFiles: [], dropped: [], gained: undefined };
  return actions.map((action) => (action.update ? { ...action, update: { findings, ...action.update } } : action));
}

/** A branch becomes the session's only once the forge has confirmed that the session created it. */
export async function recordRefChanges(
  branches: BranchStore,
  family: string,
  connection: string,
  done: Action[],
): Promise<void> {
  for (const { resource, update } of done) {
    const branch = update && branchOf(update.ref);
    if (!branch || resource.kind !== "repository" || update.change === "update") continue;
    const repository = { connection, path: resource.path };
    await branches.release(repository, branch);
    if (update.change === "create") await branches.add(family, repository, branch);
  }
}
