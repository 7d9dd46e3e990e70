import type { Actor } from "../../broker/actor.ts";
import type { Host, Live } from "../../hosts/host.ts";
import { accessEnded } from "../../hosts/problems.ts";
import { Failure } from "../../platform/failure.ts";
import type { Environment } from "../../platform/paths.ts";
import { outsideGrant } from "../../policy/decide.ts";
import { accessTo, type Repository } from "../../policy/grant.ts";
import type { Forge, Numbered } from "../../roles/forge.ts";
import { sourceOf } from "../../sessions/folders.ts";
import { type Call, callingSession } from "../api/context.ts";
import { type Acting, actingAs, actingInPerson } from "./actors.ts";
import { locateChange, parseRef, type Ref, type Standpoint } from "./change-refs.ts";
import { requireAllowedRepository } from "./member-limits.ts";
import { standpointAt } from "./standpoint.ts";

export interface ResolvedChange {
  connection: string;
  change: Numbered;
  forge: Forge;
  login: string | undefined;
}

/** Finds the change that a REF names, and acts on its forge as the caller. A session reaches only its grant. */
export async function resolveChange(
  call: Call,
  typed: { ref?: string; cwd: string; env: Environment },
  ref: Ref = parseRef(typed.ref),
): Promise<ResolvedChange & { actor: Actor; acting: Acting; workbench: string | undefined }> {
  const { principal, accounts, broker } = call;
  const live = await callingSession(call);
  if (principal.kind === "session" && (!live || live.ending)) throw accessEnded();
  const acting = (repository: Repository, workbench?: string): Acting => {
    const { connection, path } = repository;
    if (!live)
      return actingInPerson(principal.owner, connection, [path, ...(workbench ? [workbench] : [])], call.network);
    const { grant } = live.record;
    if (accessTo(grant, repository)) return actingAs(live.record, connection, live.network);
    throw new Failure(outsideGrant(grant, connection, { name: "read", resource: { kind: "repository", path } }));
  };

  accounts.config.read();
  const [standpoint, directory] = await Promise.all([
    live ? standpointIn(live) : (call.standpoint ?? standpointAt(ref, typed.cwd, typed.env)),
    accounts.directory(principal.owner),
  ]);
  const { connection, change, workbench } = await locateChange(ref, standpoint, directory, (repository) =>
    broker.actors.inquiry(acting(repository)),
  );
  await requireAllowedRepository(accounts.store, principal.owner, { connection, path: change.path });
  const asCaller = acting({ connection, path: change.path }, workbench);
  const actor = await broker.actors.actor(asCaller);
  return { connection, change, forge: actor.forge, login: actor.login, actor, acting: asCaller, workbench };
}

function standpointIn({ record, remotes, host }: Live & { host: Host }): Standpoint {
  return { source: sourceOf(record), remotes, branch: () => host.branch(record.id) };
}
