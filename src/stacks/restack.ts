import type { Layer, Stack } from "../broker/stack/survey.ts";
import { Failure } from "../platform/failure.ts";
import type { Numbered } from "../roles/forge.ts";
import { refOf } from "../roles/numbering.ts";
import { remotesOf, urlOf } from "../sessions/remotes.ts";
import { remotesOf as configuredRemotes } from "../workspace/settings.ts";
import { Bench, forgetResults } from "./bench.ts";
import { type Clone, contains, openClone } from "./clone.ts";
import { type Commit, sortCommits } from "./commits.ts";
import type { LayerName, Located, Reach } from "./hands.ts";
import { backUp, followPush, formerTips, type LocalBranch } from "./local-refs.ts";
import { pushRemoteFor } from "./remote.ts";
import { fetchMissing, pushAll } from "./wire.ts";

/** One layer's new head. */
export interface Move extends Pick<Numbered, "number" | "sign"> {
  branch: string;
  own: boolean;
  remote: string;
  from: string;
  to: string;
  onto: string;
  /** Its copies of commits that its new base has in another form, other than its parent's present ones. */
  dropped: Pick<Commit, "id" | "subject">[];
  backup?: string;
  local?: LocalBranch;
}

export interface RestackPlan {
  stack: Stack;
  url: string;
  moves: Move[];
  /** Layers whose branch is in another repository. One push cannot move them with the rest. */
  elsewhere: number[];
}

export interface RestackOptions {
  dryRun?: boolean;
  /** The heads of layers that are known to have been merged. */
  landed?: string[];
  /** Leave the stack as it is, however far behind, unless its bottom layer repeats what has been merged. */
  onlyForLanded?: boolean;
}

export async function locate(reach: Reach, clone: Clone, layer: LayerName): Promise<Located> {
  const addresses = await remotesOf({ remotes: configuredRemotes(clone.settings) }, clone.env);
  const forPushing = addresses.filter(({ name }, index) => addresses[index - 1]?.name !== name);
  const remotes = forPushing.map((remote) => ({ name: remote.name, url: urlOf(remote) }));
  return reach.locate(layer, remotes);
}

/** The layers that one push can move. A layer from a fork can only be the top one. */
export const pushable = ({ layers }: Stack) =>
  layers.filter(({ head }) => head.path && head.path === layers[0]?.head.path);

export function remoteOf(clone: Clone, { remotes }: Located, { head }: Layer): string {
  return pushRemoteFor(head.branch, head.path ?? "", remotes, clone.settings);
}

/** Works out every new head, bottom first, from the branches as they are on the forge. Pushes nothing. */
export async function planRestack(
  reach: Reach,
  clone: Clone,
  located: Located,
  options: RestackOptions,
): Promise<RestackPlan> {
  const { stack, cloneUrls, remotes } = located;
  const layers = pushable(stack);
  const holder = layers[0]?.head.path;
  const url = cloneUrls[holder ?? stack.path] ?? "";
  const elsewhere = stack.layers.filter((layer) => !layers.includes(layer)).map(({ number }) => number);
  const tracking = remotes.filter(({ path }) => path === holder).map(({ name }) => name);
  if (!remotes.some(({ path }) => path === holder || path === stack.path)) {
    const message = `This checkout has no remote for ${stack.path}.`;
    throw new Failure({ code: "cannot-restack-here", message, fix: "Run it in a clone of that repository." });
  }
  await fetchMissing(reach, clone, [
    { url: cloneUrls[stack.path] ?? "", ...stack.trunk },
    ...layers.map(({ head }) => ({ url, ...head })),
  ]);

  const moves: Move[] = [];
  const bench = await Bench.open(clone, options.dryRun ?? false);
  try {
    let base = stack.trunk;
    const lower = [...(options.landed ?? [])];
    for (const [index, layer] of layers.entries()) {
      const { number, sign, own } = layer;
      const { branch, commit: from } = layer.head;
      const below = layers[index - 1];
      const former = below ? await formerTips(clone, below.number, below.head.branch, tracking) : [];
      const descent = {
        ...{ number, sign },
        head: from,
        onto: base.commit,
        lower,
        parent: below && { head: below.head.commit, former },
      };
      const sorted = (await contains(from, base.commit, bench.history))
        ? undefined
        : await sortCommits(descent, bench.history);
      if (options.onlyForLanded && !below && !sorted?.dropped.length) break;

      let to = from;
      if (sorted) {
        const remote = remoteOf(clone, located, layer);
        to = await bench.rebase({ ...descent, commits: sorted.kept });
        if (to === base.commit) throw nothingLeft(layer, base.branch);
        const dropped = sorted.dropped.map(({ id, subject }) => ({ id, subject }));
        moves.push({ number, sign, branch, own, remote, from, to, onto: base.branch, dropped });
      }
      lower.push(from);
      base = { branch, commit: to };
    }
  } finally {
    await bench.close();
  }
  return { stack, url, moves, elsewhere };
}

function nothingLeft(layer: Layer, base: string): Failure {
  return new Failure({
    code: "layer-empty",
    message: `Everything in ${refOf(layer)} is already in ${base}, so restacking would leave it empty. Nothing was pushed.`,
    fix: `Retarget whatever is based on it to ${base}, close it, and repeat this command.`,
  });
}

/** Carries a plan out. A branch that is already at its new head is left there, so this is safe to repeat. */
export async function applyRestack(
  reach: Reach,
  { stack, url, moves }: RestackPlan,
  layer: LayerName,
): Promise<Move[]> {
  if (stack.stranded) await reach.retarget(layer);
  if (moves.length === 0) return [];
  const clone = await openClone(reach.place);
  const done: Move[] = [];
  for (const move of moves) done.push({ ...move, backup: await backUp(clone, move.number, move.from) });
  await pushAll(reach, clone, url, moves);
  for (const move of done) move.local = await followPush(clone, move);
  await forgetResults(
    clone,
    moves.map(({ number }) => number),
  );
  return done;
}
