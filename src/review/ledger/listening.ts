import type { Actor } from "../../broker/actor.ts";
import { printable } from "../../platform/text.ts";
import { type Change, type Forge, ForgeFailure } from "../../roles/forge.ts";
import type { Store } from "../../store/open.ts";
import { couldBeAnAgents, type Gesture, gesturesAbout, SPEAKING } from "./dismissals.ts";
import type { Book, Entry } from "./entries.ts";

/** A write is audited before it is sent, so it can appear on the forge a little after its entry. */
const ON_ITS_WAY_MS = 2 * 60_000;

/** Reads what people have said about the book's findings, and gives the revision that follows from it. */
export async function listen(
  { audit, dataKey }: Pick<Store, "audit" | "dataKey">,
  { forge, connection }: Actor,
  change: Change,
  book: Book,
) {
  const at = Date.now();
  const [threads, comments] = await Promise.all([forge.threads(change), forge.comments(change)]);
  // A fixed finding can come back, and what an agent said of it meanwhile must not count then.
  const undismissed = book.entries.filter(({ state }) => state !== "dismissed");
  const gestures = undismissed.flatMap((entry) => gesturesAbout(entry, threads, comments));

  const objections = new Map<Gesture, string>();
  const unheeded: string[] = [];
  const restoredAt = gestures.length > 0 ? await dataKey.restoredAt() : 0;
  for (const gesture of gestures) {
    // An id can be worked out beforehand, so a comment that names a new finding may be of any age.
    const since = gesture.about.posted ? book.heard.at - ON_ITS_WAY_MS : 0;
    // The audit has nothing of the time between a backup and its restore.
    const unrecorded = (gesture.about.posted ? book.heard.at : 0) < restoredAt;
    const doubted =
      unrecorded ||
      book.heard.unheeded.includes(gesture.key) ||
      couldBeAnAgents(gesture, await audit.allowedSince(since, `${connection}/${change.path}`, SPEAKING));
    if (doubted) unheeded.push(gesture.key);
    const name = printable(gesture.by?.login ?? "a deleted account");
    const why = unrecorded
      ? "Purser has been restored from a backup, and cannot tell that no agent wrote it. Reply again."
      : `an agent was writing as ${name} at the time. Reply again once none is.`;
    if (doubted) objections.set(gesture, why);
  }
  for (const gesture of gestures) {
    if (gesture.kind === "resolved" && forge.capabilities.lacks?.includes("thread-resolvers"))
      objections.set(gesture, 'the forge does not say who resolved its thread. Reply "dismiss" in it.');
  }
  const weighed = gestures.filter((gesture) => gesture.about.state === "open" && !objections.has(gesture));
  for (const [login, theirs] of Map.groupBy(weighed, ({ by }) => (by?.isBot ? undefined : by?.login))) {
    const lack = await lackOfSay(forge, change.path, login);
    if (lack) for (const gesture of theirs) objections.set(gesture, lack);
  }

  const heard = (entry: Entry): Entry => {
    if (entry.state !== "open") return entry;
    const counted = weighed.find((gesture) => gesture.about.id === entry.id && !objections.has(gesture));
    if (counted) return { ...entry, state: "dismissed", dismissedBy: counted.by?.login, unheeded: undefined };
    return { ...entry, unheeded: [...objections].findLast(([{ about }]) => about.id === entry.id)?.[1] };
  };
  return (now: Book): Book => ({
    ...now,
    entries: now.entries.map(heard),
    // If somebody else has listened meanwhile, what they doubted stays doubted.
    heard: { at, unheeded: now.heard.at === book.heard.at ? unheeded : [...now.heard.unheeded, ...unheeded] },
  });
}

async function lackOfSay(forge: Forge, path: string, login: string | undefined): Promise<string | undefined> {
  if (!login) return "only a person can dismiss it.";
  try {
    return (await forge.hasSay(path, login)) ? undefined : `${printable(login)} may not write to the repository.`;
  } catch (error) {
    // A forge may tell only those who can write themselves.
    if (!(error instanceof ForgeFailure) || error.persistence !== "permanent") throw error;
    return `the forge does not tell this account whether ${printable(login)} may write to the repository.`;
  }
}
