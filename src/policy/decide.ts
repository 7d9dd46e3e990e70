import { ACTIONS, type Action, isRead } from "./actions.ts";
import { type BranchFacts, decideRef } from "./branches.ts";
import { capabilitiesCover, capabilityNotGranted } from "./capabilities.ts";
import { type BranchChanges, decideCommits } from "./commits.ts";
import { accessTo, type Grant, type Repository, spellRepository } from "./grant.ts";
import { modeCovers } from "./modes.ts";
import {
  AS_ACCOUNT,
  AS_STRANGER,
  ask,
  type Decision,
  liftedBy,
  modeTooNarrow,
  type Refusal,
  refuse,
  strictest,
} from "./refusal.ts";

/** What must be looked up before a write can be decided. */
export interface WriteFacts extends BranchFacts {
  /** The target is public, and the grant holds a repository that is private or may be. */
  couldPublishPrivate: boolean;
  changes: BranchChanges;
}

/** Decides all that the grant alone can decide. That is everything for a read; a write goes on to `decideWrite`. */
export function decideReach(grant: Grant, connection: string, action: Action): Decision {
  const rule = ACTIONS[action.name];
  const { resource } = action;
  if (rule.standing === "never") {
    return refuse({
      code: "never-from-a-session",
      message: `A session may never ${rule.does}.`,
      fix: "Ask the user to do it on the forge.",
    });
  }
  if (resource.kind === "account" && isRead(action)) return AS_ACCOUNT;
  if (resource.kind !== "repository")
    return isRead(action) ? AS_STRANGER : refuse(outsideGrant(grant, connection, action));

  const repository = { connection, path: resource.path };
  const access = accessTo(grant, repository);
  const wanted = action.capability && (isRead(action) ? (`${action.capability}:read` as const) : action.capability);
  if (access && wanted && !capabilitiesCover(grant.capabilities, wanted)) return refuse(capabilityNotGranted(wanted));
  if (isRead(action)) return access ? AS_ACCOUNT : AS_STRANGER;
  if (!access) return refuse(outsideGrant(grant, connection, action));
  if (access === "read" || (access === "contribute" && (!action.onOwnChange || action.update))) {
    return refuse(readOnly(grant, repository, rule.does));
  }
  if (!modeCovers(grant.mode, rule.mode)) {
    return refuse(modeTooNarrow(grant, rule.mode, `A session in ${grant.mode} mode may not ${rule.does}.`));
  }
  return rule.standing === "sensitive" ? ask(action.name) : AS_ACCOUNT;
}

export function decideWrite(grant: Grant, connection: string, action: Action, facts: WriteFacts): Decision {
  const reach = decideReach(grant, connection, action);
  if (reach.outcome === "refuse" || action.resource.kind !== "repository" || isRead(action)) return reach;

  const { update } = action;
  if (!update && action.name === "push") {
    return refuse({ code: "ref-unknown", message: "The push names no branch.", fix: "Use git push." });
  }
  const repository = { connection, path: action.resource.path };
  return strictest([
    reach,
    ...(update ? [decideRef(grant, repository, update, facts), ...decideCommits(grant, update, facts.changes)] : []),
    ...(facts.couldPublishPrivate ? [ask("write-public")] : []),
  ]);
}

/**
 * Decides a request as a whole. It goes out either with the credential or without, so a read outside the grant is
 * refused when the request also needs the credential, or offers it for what is not known to be public.
 */
export function decideRequest(
  grant: Grant,
  connection: string,
  actions: Action[],
  offersCredential: boolean,
): Decision[] {
  const decisions = actions.map((action) => decideReach(grant, connection, action));
  const doesWithout = !offersCredential || actions.every(({ isPublic }) => isPublic);
  if (doesWithout && decisions.every((decision) => decision === AS_STRANGER)) return decisions;
  return actions.map((action, index) => {
    const decision = decisions[index];
    return decision && decision !== AS_STRANGER ? decision : refuse(outsideGrant(grant, connection, action));
  });
}

export function outsideGrant(grant: Grant, connection: string, action: Action): Refusal {
  if (action.resource.kind !== "repository") {
    return {
      code: "outside-grant",
      message: `${action.subject ?? "This request"} is outside this session's grant on ${connection}.`,
      fix: "What is public there can be read without a credential.",
    };
  }
  const name = spellRepository(grant, { connection, path: action.resource.path });
  const value = isRead(action) ? `${name}:read` : name;
  return liftedBy("repository-not-granted", `${name} is not in this session's grant.`, "--repo", value);
}

function readOnly(grant: Grant, repository: Repository, does: string): Refusal {
  const name = spellRepository(grant, repository);
  return liftedBy("repository-read-only", `This session can read ${name}, but may not ${does} there.`, "--repo", name);
}
