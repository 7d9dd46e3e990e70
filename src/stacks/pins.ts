import { changedSinceApproval } from "../broker/merge/clearance.ts";
import type { Layer } from "../broker/stack/survey.ts";
import { shortId } from "../git/object-id.ts";
import { Failure } from "../platform/failure.ts";
import type { Move } from "./restack.ts";

/** Throws unless each layer has the head that was ordered, or one that `moves` made of it. They are oldest first. */
export function requireHeads(ordered: Record<number, string>, layers: Layer[], moves: Move[]): void {
  for (const layer of layers) {
    const own = moves.filter(({ number }) => number === layer.number);
    const expected = own.reduce((head, { from, to }) => (from === head ? to : head), ordered[layer.number]);
    const { commit } = layer.head;
    if (commit !== expected) throw new Failure(changedSinceApproval(layer, `its head moved to ${shortId(commit)}`));
  }
}
