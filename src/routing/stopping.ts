import { wordSet } from "./lexicon.ts";

const VERBS = wordSet("stop cancel abort halt");

/** A stop that was taken for a request would wait behind the very work that it is to end, so these are passed over. */
export const MANNERS = wordSet("please pls ok okay wait now thanks");

/** Any other word makes it a task, as in "stop the crash on an empty cart". */
const BESIDE = wordSet(`it that this the your all everything here on for do not don't dont
  run runs work working review reviewing fix fixing merge merging`);

/** Whether a comment or a chat message tells Purser to end what it is doing. */
export function asksToStop(request: string): boolean {
  const [opening = ""] = request.trim().toLowerCase().replaceAll("’", "'").split(/\r?\n/, 1);
  const [verb = "", ...rest] = (opening.match(/[^\s`*.,;:!]+/g) ?? []).filter((word) => !MANNERS.has(word));
  return VERBS.has(verb) && rest.every((word) => BESIDE.has(word) || VERBS.has(word));
}
