import { WRITE_TOOLS } from "../../agents/tools/write-inputs.ts";
import type { StoredEvent } from "../../roles/events.ts";
import type { Store } from "../../store/open.ts";
import { RAISED_BY, raises } from "../../workflows/automations/echo.ts";
import { settingOf } from "../../workflows/automations/event-names.ts";
import { type Occasion, workstreamOf } from "../../workflows/automations/occasion.ts";
import { automationIn } from "../../workflows/automations/parse.ts";
import { repositoryKey } from "./switches.ts";
import { parentOf } from "./tidy.ts";

/** Longer than a poll takes to notice a write. */
const ECHO_WITHIN_MS = 60 * 60_000;

/** Whether a run of this automation, or work that one started, did what the event tells of. Safe to repeat. */
export async function isEcho(store: Store, owner: string, automation: string, event: StoredEvent): Promise<boolean> {
  const setting = settingOf(event);
  async function isOwn(id: string | undefined): Promise<boolean> {
    const run = id === undefined ? undefined : await store.runs.find(id);
    if (run?.workflow !== "automation") return run !== undefined && isOwn(parentOf(run));
    const { source, repository }: Occasion = JSON.parse(run.input).value;
    return automationIn(source).name === automation && repositoryKey(repository) === repositoryKey(setting.repository);
  }

  if (event.type === "change.pushed" || event.type === "branch.pushed") {
    const { branch, commit } = "change" in event ? event.change.head : event;
    for (const session of await store.changes.pushersOf({ owner, connection: event.connection, branch, commit }))
      if (await isOwn((await store.runs.ofSession(session))?.id)) return true;
  }

  const tool = RAISED_BY[event.type];
  if (!tool) return false;
  // A write explains one event, so that a person who does the same afterwards is heard. No file can name this state.
  const key = { automation, scope: workstreamOf(setting), name: " " };
  const explained = ((await store.workstreams.get(key)) ?? {}) as Record<string, string>;
  const recent = await store.intents.sentSince(owner, WRITE_TOOLS[tool].actions, event.time - ECHO_WITHIN_MS);
  for (const intent of recent) {
    const effect = JSON.stringify([intent.key, "label" in event ? event.label : ""]);
    if ((explained[effect] ?? event.key) !== event.key || !raises(JSON.parse(intent.payload), event)) continue;
    if (!(await isOwn(/^[0-9a-f]+/.exec(intent.key)?.[0]))) continue;
    await store.workstreams.set(
      key,
      Object.fromEntries([...Object.entries(explained).slice(-50), [effect, event.key]]),
    );
    return true;
  }
  return false;
}
