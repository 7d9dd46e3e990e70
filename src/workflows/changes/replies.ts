import { counted } from "../../platform/text.ts";
import { type Delivery, nameOf } from "../delivery/task.ts";
import { type Write, writeAll } from "../steps/write.ts";
import { replyHeading } from "./feedback.ts";
import type { Settled } from "./round.ts";

/** What the forge's API can do in a thread. */
export interface Threading {
  replies: boolean;
  resolves: boolean;
}

/** A bot's thread is resolved either way. A person's is resolved only once it is fixed: they may not agree with a no. */
export function repliesTo({ item, outcome, text, commit, on, delivered }: Settled, can: Threading): Write[] {
  const { from, thread, name, url } = item;
  const isAnswer = outcome === "fixed" || outcome === "declined" || (outcome === "asks-nothing" && from?.isBot);
  // A bot's summary is no conversation.
  if (!from || !url || !delivered || !isAnswer || (from.isBot && !thread)) return [];
  const common = { on: { kind: "change", number: on.number }, what: `reply to ${name}` } as const;
  const words = outcome === "fixed" ? `Fixed in ${commit}. ${text}` : text;
  if (!thread || !can.replies)
    return [{ ...common, tool: "comment", input: { text: `${replyHeading(url)}\n${words}` } }];
  const reply: Write = { ...common, tool: "reply_to_thread", input: { thread, text: words } };
  if (!can.resolves || !(from.isBot || outcome === "fixed")) return [reply];
  return [reply, { ...common, tool: "resolve_thread", input: { thread }, what: `resolve the thread of ${name}` }];
}

/** Answers bots, then shows all that is for people in one batch. False if any of it was not posted. */
export async function reply(run: Delivery, settled: Settled[]): Promise<boolean> {
  const [first] = settled;
  if (!first) return true;
  const can = await run.step("read what the forge can do", async (): Promise<Threading> => {
    const { forge } = await run.tools.actor();
    return { replies: forge.replyToThread !== undefined, resolves: forge.resolveThread !== undefined };
  });
  const due = settled.filter((each) => repliesTo(each, can).length > 0);
  if (due.length === 0) return true;
  await run.phase("Replying");
  const { bots = [], people = [] } = Object.groupBy(due, ({ item }) => (item.from?.isBot ? "bots" : "people"));
  const writesFor = (some: Settled[]) => some.flatMap((each) => repliesTo(each, can));
  const show = `post ${counted(people.length, "reply", "replies")} on ${nameOf(first.on)}`;
  const written = [...(await writeAll(run, writesFor(bots))), ...(await writeAll(run, writesFor(people), { show }))];
  const threads = due.filter(({ item, outcome }) => item.thread && (item.from?.isBot || outcome === "fixed")).length;
  if (threads > 0 && !can.resolves)
    run.log.notDone(`resolve ${counted(threads, "thread")}: this forge's API cannot, so do it on the change's page.`);
  return written.every(({ outcome }) => outcome === "done");
}
