import { digestOf } from "../../broker/effects.ts";
import type { Member } from "../../identity/principal.ts";
import { Failure, sentenceOf } from "../../platform/failure.ts";
import { codeSpan } from "../../review/publish/markdown.ts";
import type { Chat } from "../../roles/chat.ts";
import type { StoredEvent } from "../../roles/events.ts";
import type { RunEvent } from "../../store/runs.ts";
import { threadAgent } from "../../workflows/chat/agent.ts";
import type { Turn } from "../../workflows/chat/turn.ts";
import type { Services } from "../api/context.ts";
import { answerRun } from "../delivery/waiting.ts";
import { bare, commandIn } from "./commands.ts";
import { APPROVE, pressIn, STOP } from "./presses.ts";

export type Mention = StoredEvent & { type: "chat.mention" };
export type Choice = StoredEvent & { type: "chat.choice" };

/** What an admin set for a channel. */
export type ChannelSettings = Pick<Turn, "repository" | "profiles">;

/** Trouble after which the event is handed out again. Any other `Failure` is the person's to hear of. */
const PASSING = ["unreachable", "chat-busy", "store-failed", "forge-unclear"];

const HELP = `Mention me with a question about the code, or with a change that you want, and again in the same thread to carry on.
I also take what \`purser do\` does, such as \`review #12\` or \`merge it\`, and \`stop\`.`;

/** One mention or press, by a member. Each method is safe to repeat, since an event can be handed out twice. */
class Exchange {
  readonly #services: Services;
  readonly #event: Mention | Choice;
  readonly #owner: string;

  constructor(services: Services, event: Mention | Choice, { owner }: Member) {
    this.#services = services;
    this.#event = event;
    this.#owner = owner;
  }

  /** Gives what to say in answer, if anything. */
  async hear(mention: Mention, settings: ChannelSettings): Promise<string | undefined> {
    const { verb, id } = commandIn(mention.text) ?? {};
    if (verb === "help") return HELP;
    const going = await this.#runsGoing();
    // The message that shows its progress may be far up the thread by now.
    if (verb === "stop") return (await this.#stop(going.map(({ run }) => run.id))) ?? "Stopped. Any work is kept.";
    for (const { run, events } of going) {
      const asked = events.findLast((event) => event.type === "question");
      const answer = events.find((event) => event.type === "answer" && event.key === asked?.key);
      // By the times, an answer that is handed out again is still an answer, and what was said before a question is none.
      const wasOpen = asked && timeOf(asked) <= mention.time && (!answer || timeOf(answer) >= mention.time);
      if (!wasOpen || (answer?.type === "answer" && bare(answer.text) !== bare(mention.text))) continue;
      const choice = asked.choices.find((each) => bare(each) === bare(mention.text));
      if (answer) return undefined;
      if (choice || asked.choices.length === 0) return this.#answer(run.id, asked.key, choice ?? mention.text);
      const choices = asked.choices.map((each) => codeSpan(each)).join(" or ");
      return `I am still waiting for your answer to my question above: ${choices}. ${codeSpan("stop")} drops that request.`;
    }
    if (!verb) return this.#start(mention, settings);

    const asked = going.flatMap(({ run, events }) =>
      events.flatMap((event) => (event.type === "approval" ? { ...event, run: run.id } : [])),
    );
    const meant = id ? asked.find((each) => each.id === id) : asked.at(-1);
    if (!meant) return `Nothing of yours in this thread is waiting for ${id ? `approval ${id}` : "an approval"}.`;
    if (verb === "approve" && !id)
      return `Say which, so that it is the one that you read: ${codeSpan(`approve ${meant.id}`)}.`;
    return this.#decide(meant.run, meant.id, verb === "approve");
  }

  async press({ value }: Choice): Promise<string | undefined> {
    const { run, sequence, choice } = pressIn(value) ?? {};
    const going = (await this.#runsGoing()).find((each) => each.run.id === run);
    if (!going) return "That button belongs to someone else's request, or to one that is over.";
    if (sequence === STOP.sequence) return this.#stop([going.run.id]);
    const asked = going.events.find((event) => event.sequence === sequence);
    if (asked?.type === "approval") return this.#decide(going.run.id, asked.id, choice === APPROVE);
    const text = asked?.type === "question" && asked.choices[choice ?? -1];
    const isAnswered = going.events.some((event) => event.type === "answer" && text && event.key === asked.key);
    return text && !isAnswered ? this.#answer(going.run.id, asked.key, text) : undefined;
  }

  /** The person's own runs in this thread that were unfinished when the event arrived. */
  async #runsGoing() {
    const { accounts, runs } = this.#services;
    const { connection, channel, thread, time, key } = this.#event;
    const turns = await accounts.store.chatTurns.where({ connection, channel, thread, owner: this.#owner });
    const read = await Promise.all(
      turns.flatMap((turn) => (turn.run && turn.key !== key ? runs.read(this.#owner, turn.run) : [])),
    );
    return read.filter(({ run }) => run.endedAt === null || Date.parse(run.endedAt) >= time);
  }

  async #start({ key, connection, channel, thread, message, user, text }: Mention, settings: ChannelSettings) {
    const { accounts, runs, team, threads } = this.#services;
    const { chatTurns } = accounts.store;
    const owner = this.#owner;
    await chatTurns.add({ key, connection, channel, thread, owner, chat_user: user });
    const origin = { ...team.place, network: team.network };
    const title = `chat: ${text.replace(/\s+/g, " ")}`;
    const lane = `chat ${digestOf([owner, connection, channel, thread])}`;
    const options = { owner, origin, title, key, lane, once: true };
    const { run } = await runs.start(threadAgent, { ...settings, key, text, message }, options);
    await chatTurns.change(key, { run: run.id });
    threads.wake(run.id);
    return undefined;
  }

  /** The newest first, so that none that is queued begins. */
  async #stop(ids: string[]): Promise<string | undefined> {
    const { runs } = this.#services;
    for (const id of ids.toReversed())
      if ((await runs.read(this.#owner, id)).run.endedAt === null) await runs.cancel(this.#owner, id);
    return ids.length === 0 ? "Nothing of yours is running in this thread." : undefined;
  }

  async #answer(run: string, key: string, text: string): Promise<undefined> {
    await answerRun(this.#services, this.#owner, run, { key, text });
    this.#services.threads.wake(run);
  }

  /** The broker refuses a yes from here once the person has a passkey. */
  async #decide(run: string, id: string, yes: boolean): Promise<undefined> {
    const { broker, threads } = this.#services;
    const { state } = await broker.approvals.find(this.#owner, id);
    if (yes && state !== "approved") await broker.approvals.approve(this.#owner, id, "chat");
    if (!yes) await broker.approvals.denyAll(this.#owner, [id]);
    threads.wake(run);
  }
}

const timeOf = ({ time }: RunEvent) => Date.parse(time);

/** `settings` is absent where the thread agent is not switched on. */
export async function onMention(services: Services, event: Mention, settings: ChannelSettings | undefined) {
  const chat = await services.chats.open(event.connection);
  const reply = await explained(async () => {
    if (!settings && !event.direct) return notSwitchedOn(chat, event);
    const member = await services.team.personInChat(event.connection, event.user);
    if (!member) return offerLink(services, chat, event);
    if (settings) return new Exchange(services, event, member).hear(event, settings);
    return `You are linked to ${member.login} on ${member.connection}. I work in channels where an admin has switched me on.\n\n${HELP}`;
  });
  const { channel, thread, direct, user, key } = event;
  if (reply) await chat.post({ channel, thread }, { text: reply, to: direct ? undefined : user }, key);
}

/** Anyone can press a button, so a press that comes to nothing is answered privately. */
export async function onChoice(services: Services, event: Choice) {
  if (!pressIn(event.value)) return;
  const chat = await services.chats.open(event.connection);
  const reply = await explained(async () => {
    const member = await services.team.personInChat(event.connection, event.user);
    return member ? new Exchange(services, event, member).press(event) : void (await offerLink(services, chat, event));
  });
  if (reply) await chat.post({ channel: await chat.directChannel(event.user) }, { text: reply }, event.key);
}

function explained(work: () => Promise<string | undefined>): Promise<string | undefined> {
  return work().catch((error: unknown) => {
    if (!(error instanceof Failure) || PASSING.includes(error.problem.code)) throw error;
    return sentenceOf(error.problem);
  });
}

/** Whoever opens the link becomes this chat user, so it is never posted where others can read it. */
async function offerLink({ team }: Services, chat: Chat, event: Mention | Choice): Promise<string | undefined> {
  const { connection, user, key } = event;
  const link = await team.chatLink(connection, user, (await chat.user(user))?.name ?? user);
  const text = `I act as the person who asks, with their own access, so I need to know who you are. Open this link and sign in, then ask again. It works once, for 15 minutes, and is for you alone.\n\n${link}`;
  await chat.post({ channel: await chat.directChannel(user) }, { text }, `${key} link`);
  if (event.type === "chat.mention" && event.direct) return undefined;
  return "I do not know yet who you are on the forge. I have sent you a direct message with a link: open it, then ask again.";
}

async function notSwitchedOn(chat: Chat, { connection, channel }: Mention): Promise<string> {
  const name = (await chat.channel(channel))?.name || channel;
  const command = `purser automations on thread-agent REPO --channel ${connection}/${name}`;
  return `I am not switched on in this channel. An admin can do that: ${codeSpan(command)}`;
}
