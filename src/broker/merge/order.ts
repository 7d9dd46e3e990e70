import { shortId } from "../../git/object-id.ts";
import { Failure } from "../../platform/failure.ts";
import type { Evidence } from "../../roles/evidence.ts";
import type { MergeMethod, Numbered } from "../../roles/forge.ts";
import { identityOf, refOf } from "../../roles/numbering.ts";
import { type Effect, hanging } from "../effects.ts";

/** What a caller asks for. */
export interface MergeAsk {
  change: Numbered;
  /** The head that the caller has in mind, in full or abbreviated. */
  head?: string;
  method?: MergeMethod;
  title?: string;
  message?: string;
  whenReady?: boolean;
  settleMs?: number;
  deleteBranch?: boolean;
  /** A comment to leave once it is merged. */
  thank?: string;
}

/** A merge with nothing left open. This is what is approved. */
export interface Order extends Omit<MergeAsk, "head" | "method"> {
  url: string;
  changeTitle: string;
  head: string;
  from: Evidence["change"]["head"];
  base: string;
  method: MergeMethod;
  /** A merge queue chooses the method itself. */
  viaQueue: boolean;
  /** The issues that will be closed. */
  closes: Numbered[];
  defaultBranch: string;
}

export function namesHead({ head }: MergeAsk, commit: string): boolean {
  return !head || (head.length >= 7 && commit.startsWith(head.toLowerCase()));
}

/** Whether carrying out `order` does all that `ask` names. */
export function fulfils(order: Order, ask: MergeAsk): boolean {
  const agrees = (field: keyof MergeAsk) => !ask[field] || ask[field] === order[field];
  const sameMethod = order.viaQueue || agrees("method");
  return (
    namesHead(ask, order.head) && sameMethod && (["title", "message", "deleteBranch", "thank"] as const).every(agrees)
  );
}

export function orderFor(ask: MergeAsk, { change, merging }: Evidence): Order {
  // A queue merges by its own method, whatever a client names. The approval shows the true one.
  const viaQueue = merging.route === "queue";
  const method = (viaQueue ? undefined : ask.method) ?? merging.methods[0];
  if (!method || !merging.methods.includes(method)) {
    throw new Failure({
      code: "method-not-allowed",
      message: `${change.base.branch} does not take a ${ask.method ?? "merge by any method"}${ask.method ? " merge" : ""}.`,
      fix:
        merging.methods.length > 0
          ? `Use one of: ${merging.methods.join(", ")}.`
          : "Allow a method in the repository's settings.",
    });
  }
  if (!namesHead(ask, change.head.commit)) {
    throw new Failure({
      code: "head-moved",
      message: `The head of ${refOf(change)} is ${change.head.commit}, not ${ask.head}.`,
      fix: "Look at what was pushed since, then ask again.",
    });
  }
  return {
    ...ask,
    change: identityOf({ ...ask.change, sign: change.sign }),
    url: change.url,
    changeTitle: change.title,
    head: change.head.commit,
    from: change.head,
    base: change.base.branch,
    method,
    viaQueue,
    // An issue is not fixed until the change reaches the default branch.
    closes: change.base.branch === merging.defaultBranch ? merging.closes : [],
    defaultBranch: merging.defaultBranch,
  };
}

export function effectOf(connection: string, order: Order): Effect {
  const name = ({ path, number }: Numbered) => `${path === order.change.path ? "" : path}#${number}`;
  const lines = [
    `Title: ${order.changeTitle}`,
    order.title && `Commit title: ${order.title}`,
    order.message && `Commit message: ${order.message}`,
    order.closes.length > 0 && `Closes: ${order.closes.map(name).sort().join(", ")}`,
    order.deleteBranch && `Then deletes the branch ${order.from.branch}`,
    order.thank && `Then comments: ${order.thank}`,
    order.whenReady && "Waits until it is ready, for as long as the head stays the same",
  ];
  return {
    action: "merge",
    repository: `${connection}/${order.change.path}`,
    target: refOf(order.change),
    base: order.base,
    heads: [order.head],
    method: order.method,
    // Only Purser starts a line at the margin, so that no text can pass for another field.
    text: lines.flatMap((line) => (line ? hanging(line) : [])).join("\n"),
  };
}

/** How the change is no longer the one that was ordered, if it is not. */
export function departure(order: Order, { change, merging }: Evidence): string | undefined {
  if (change.state === "closed") return "it is closed";
  if (change.head.commit !== order.head) return `its head moved to ${shortId(change.head.commit)}`;
  if (change.base.branch !== order.base) return `it was retargeted to ${change.base.branch}`;
  if (change.title !== order.changeTitle) return "its title changed";
  if (!merging.methods.includes(order.method)) return `the ${order.method} method is no longer allowed`;
  const within = (some: Numbered[], all: Numbered[]) =>
    some.every(({ path, number }) => all.some((issue) => issue.path === path && issue.number === number));
  if (order.base === merging.defaultBranch && !within(merging.closes, order.closes))
    return "it now closes other issues";
  if (!within(order.closes, merging.closes)) return "it no longer closes the same issues";
  return undefined;
}
