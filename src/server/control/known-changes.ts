import { verdictOn } from "../../broker/merge/clearance.ts";
import { changeKey } from "../../broker/merge/driver.ts";
import type { Action } from "../../policy/actions.ts";
import { branchOf } from "../../policy/branches.ts";
import type { Forge } from "../../roles/forge.ts";
import type { ChangeStore, KnownChange } from "../../store/changes.ts";
import type { SessionRecord } from "../../store/sessions.ts";

// How the list of somebody's changes fills: from what their work reads and pushes anyway, at no further call to a forge.

/** The same forge, which remembers each change that it is asked about. */
export function remembering(changes: ChangeStore, owner: string, connection: string, forge: Forge): Forge {
  const saw = (change: KnownChange["change"], judged: KnownChange["judged"]) =>
    changes.saw(owner, { key: changeKey(connection, change), connection, change, judged }, Date.now());
  return {
    ...forge,
    async change(named) {
      const change = await forge.change(named);
      if (change) await saw(change, null);
      return change;
    },
    async evidence(named) {
      const evidence = await forge.evidence(named);
      const { verdict, reasons } = verdictOn(evidence, true);
      await saw(evidence.change, { verdict, reasons: reasons.length, at: Date.now() });
      return evidence;
    },
  };
}

/** `done` is what the forge has confirmed. */
export async function rememberPushes(
  changes: ChangeStore,
  { owner, id, name, family }: SessionRecord,
  connection: string,
  done: Action[],
): Promise<void> {
  for (const { resource, update } of done) {
    const branch = update && branchOf(update.ref);
    if (!branch || resource.kind !== "repository" || update.change === "delete") continue;
    const push = { owner, connection, path: resource.path, branch, commit: update.newTip ?? null, time: Date.now() };
    await changes.pushed({ ...push, session_id: id, session: name, family }, update.change === "create");
  }
}
