import { asStored } from "../gate/signed-text.ts";
import type { Action } from "../policy/actions.ts";
import { decideReach } from "../policy/decide.ts";
import { isSelf } from "../providers/meaning.ts";
import type { ChangeOrTopic, Numbered } from "../roles/forge.ts";
import { refOf } from "../roles/numbering.ts";
import type { Actor } from "./actor.ts";
import { digestOf } from "./effects.ts";
import type { Intent, Intents, WriteOutcome } from "./intents.ts";

/** Where a write comes from. */
export interface Occasion {
  intents: Intents;
  actor: Actor;
  /** Starts each write's key, so that the same write on another occasion is another write. */
  key: string;
  /** For the audit: what gave the authority. The caller has it for every sensitive action that it asks for. */
  reason: string;
  again: boolean;
}

type Steps<Receipt> = Pick<Intent<Receipt>, "payload" | "write" | "readBack">;

/** Passes one of Purser's own writes through policy, the audit and an intent record. */
export async function ownWrite<Receipt>(
  occasion: Occasion,
  action: Action,
  steps: Steps<Receipt>,
): Promise<WriteOutcome<Receipt>> {
  const { intents, actor, reason, again } = occasion;
  const decision = decideReach(actor.grant, actor.connection, action);
  if (decision.outcome === "refuse") {
    await actor.audit(action, "refuse", decision.refusal.message);
    return { outcome: "failed", problem: decision.refusal };
  }
  const audit = () => actor.audit(action, "allow", reason);
  return intents.perform(actor.owner, { ...steps, key: keyOf(occasion, action), action: action.name, again, audit });
}

export function keyOf({ key }: Pick<Occasion, "key">, { name, resource, subject, update }: Action): string {
  return `${key} ${name} ${resource.kind === "repository" ? resource.path : ""} ${update?.ref ?? subject}`;
}

export function actionOn(name: Action["name"], on: Numbered): Action {
  return { name, resource: { kind: "repository", path: on.path }, subject: refOf(on) };
}

const withMarker = (id: string, text: string) => `${text.trim()}\n\n<!-- purser:${id} -->`;

/** An earlier comment counts only if this account wrote it, with the same marker and the same words. */
export function ensureComment(
  occasion: Occasion,
  on: ChangeOrTopic,
  text: string,
  mark = withMarker,
): Promise<WriteOutcome<{ url: string }>> {
  const { forge, login } = occasion.actor;
  const action = actionOn("comment", on);
  const marked = mark(digestOf(keyOf(occasion, action)).slice(0, 24), text);
  let created: string | undefined;
  return ownWrite(occasion, action, {
    payload: { ...on, text: marked },
    async write() {
      created = (await forge.addComment(on, marked)).id;
    },
    async readBack() {
      const ours = (await forge.comments(on)).find(
        (comment) =>
          (comment.id === created || isSelf(comment.author.login, login)) &&
          asStored(comment.text) === asStored(marked),
      );
      return ours && { url: ours.url };
    },
  });
}

export function ensureRetargeted(occasion: Occasion, change: Numbered, base: string): Promise<WriteOutcome<true>> {
  const { forge } = occasion.actor;
  return ownWrite(occasion, actionOn("retarget", change), {
    payload: { number: change.number, base },
    write: () => forge.retarget(change, base),
    readBack: async () => (await forge.change(change))?.base.branch === base || undefined,
  });
}

export function ensureClosed(occasion: Occasion, issue: Numbered): Promise<WriteOutcome<true>> {
  const { forge } = occasion.actor;
  return ownWrite(occasion, actionOn("close-others", issue), {
    payload: issue,
    write: () => forge.closeIssue(issue),
    readBack: async () => (await forge.issue(issue))?.state === "closed" || undefined,
  });
}

export function ensureBranchDeleted(
  occasion: Occasion,
  path: string,
  branch: string,
  tip: string,
): Promise<WriteOutcome<true>> {
  const { forge } = occasion.actor;
  const update = { ref: `refs/heads/${branch}`, change: "delete", oldTip: tip } as const;
  return ownWrite(
    occasion,
    { name: "push-other-branch", resource: { kind: "repository", path }, update },
    {
      payload: { path, branch, tip },
      write: () => forge.deleteBranch(path, branch),
      readBack: async () => (await forge.branchTip(path, branch)) === undefined || undefined,
    },
  );
}
