import { shortId } from "../../git/object-id.ts";
import type { Forge } from "../../roles/forge.ts";
import { nameOf } from "../../roles/numbering.ts";
import { APPROVAL_LASTS_MS, type Question } from "../approvals.ts";
import { effectOf, type Order } from "./order.ts";

/** An approval for `--when-ready` lasts until the head moves. This only keeps a forgotten one from lasting for ever. */
const WHEN_READY_LASTS_MS = 30 * 24 * 60 * 60_000;

const LONGEST_PATCH = 200_000;

export const lastsFor = (order: Order) => (order.whenReady ? WHEN_READY_LASTS_MS : APPROVAL_LASTS_MS);

/** The diff for a person to read, in its share of the room that one question has for diffs. */
export async function diffFor(forge: Forge, { change, base, head, url }: Order, shares = 1): Promise<string> {
  const patch = await forge.patch(change, base, head).catch(() => undefined);
  const room = Math.floor(LONGEST_PATCH / shares);
  if (patch === undefined) return `The diff is at ${url}`;
  return patch.length > room ? `${patch.slice(0, room)}\n[cut here; the rest is at ${url}]` : patch;
}

export function mergeQuestion(connection: string, order: Order, diff?: string): Question {
  const { change, head, base, method } = order;
  const verb = method === "merge" ? "merge" : `${method} and merge`;
  return {
    summary: `${verb} ${nameOf(change)} at ${shortId(head)} into ${base}: ${order.changeTitle}`,
    effects: [effectOf(connection, order)],
    detail: diff ?? `The diff is at ${order.url}`,
    lastsMs: lastsFor(order),
  };
}
