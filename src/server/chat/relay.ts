import type { StoredEvent } from "../../agents/acp/driven.ts";
import { digestOf } from "../../broker/effects.ts";
import { Failure } from "../../platform/failure.ts";
import type { MessageRef } from "../../roles/chat.ts";
import type { ChatTurnRow } from "../../store/chat-turns.ts";
import type { RunEvent } from "../../store/runs.ts";
import type { Services } from "../api/context.ts";
import { type Activity, messagesFor, type Standing } from "./messages.ts";
import { notesOf } from "./recollection.ts";

/** An agent takes many steps a minute, and the services limit edits. */
const ACTIVITY_EVERY_MS = 5000;

const TURN_MS = 5 * 60_000;
const TURN_AGAIN_MS = 500;

const RETRY_DELAYS_MS = [1000, 5000, 30_000, 120_000, 600_000, 3_600_000];

/** Each posted message, by its key, with a digest of what it says. */
type Shown = Record<string, MessageRef & { digest: string }>;

/**
 * Brings each thread into line with its runs. It works from the store alone, so a run never waits for a chat service,
 * and a crash or an outage only delays what is shown.
 */
export class Relay {
  readonly #servicesOf: () => Services;
  /** The runs that are being shown, and whether each has changed since that began. */
  readonly #stale = new Map<string, boolean>();
  readonly #timers = new Map<string, NodeJS.Timeout>();
  readonly #activities = new Map<string, Activity>();
  readonly #passes = new Set<Promise<void>>();
  #listening = false;
  #closed = false;

  constructor(services: () => Services) {
    this.#servicesOf = services;
  }

  get #services(): Services {
    return this.#servicesOf();
  }

  /** Shows what the last process had yet to. Where there is no chat, and no other server to connect one, it never hears of a run. */
  async resume(): Promise<void> {
    const { accounts, chats, replicas } = this.#services;
    if (!replicas.shared && (await chats.connections()).length === 0) return;
    this.#listen();
    for (const { run } of await accounts.store.chatTurns.where({ told: 0 })) if (run) this.wake(run);
  }

  async close(): Promise<void> {
    this.#closed = true;
    await Promise.all(this.#passes);
  }

  wake(run: string, failures = 0): void {
    if (this.#closed) return;
    this.#listen();
    const isBusy = this.#stale.has(run);
    this.#stale.set(run, true);
    if (isBusy) return;
    const pass = this.#catchUp(run, failures).finally(() => this.#passes.delete(pass));
    this.#passes.add(pass);
  }

  /** Shows what an agent is doing for a run, until it ends. */
  async follow(run: string, events: AsyncIterable<StoredEvent>): Promise<void> {
    const activity: Activity = { plan: [], steps: 0 };
    this.#activities.set(run, activity);
    try {
      for await (const event of events) {
        if (event.type === "plan") activity.plan = event.steps;
        if (event.type === "tool-started")
          Object.assign(activity, { steps: activity.steps + 1, latest: event.tool.title });
        if (event.type === "plan" || event.type === "tool-started") this.#wakeLater(run, ACTIVITY_EVERY_MS);
      }
    } finally {
      if (this.#activities.get(run) === activity) this.#activities.delete(run);
    }
  }

  #listen(): void {
    if (!this.#listening) this.#services.runs.onChange((run) => this.wake(run));
    this.#listening = true;
  }

  #wakeLater(run: string, ms: number, failures?: number): void {
    if (this.#timers.has(run)) return;
    const wake = () => this.#timers.delete(run) && this.wake(run, failures);
    this.#timers.set(run, setTimeout(wake, ms).unref());
  }

  async #catchUp(run: string, failures: number): Promise<void> {
    try {
      while (this.#stale.get(run) && !this.#closed) {
        this.#stale.set(run, false);
        const [turn] = await this.#services.accounts.store.chatTurns.where({ run });
        if (turn) await this.#showInTurn(turn.key, run);
      }
    } catch (err) {
      this.#services.log.warn({ err, run }, "a thread was not told of a run");
      const delay = RETRY_DELAYS_MS[failures];
      if (delay !== undefined) this.#wakeLater(run, delay, failures + 1);
    } finally {
      this.#stale.delete(run);
    }
  }

  /** Two servers that showed a run at the same moment would each post its messages. */
  async #showInTurn(key: string, run: string): Promise<void> {
    const { accounts, replicas } = this.#services;
    const { chatTurns } = accounts.store;
    const turn = await chatTurns.hold(key, replicas.id, TURN_MS);
    if (!turn) return this.#wakeLater(run, TURN_AGAIN_MS);
    await this.#show(turn, run).finally(() => chatTurns.release({ key, teller: replicas.id }));
  }

  async #show(turn: ChatTurnRow, id: string): Promise<void> {
    const { accounts, runs, chats } = this.#services;
    const { chatTurns } = accounts.store;
    const { owner, channel, thread, chat_user: user } = turn;
    const { run, events } = await runs.read(owner, id);
    const isOver = run.endedAt !== null;
    if (turn.told) await chatTurns.change(turn.key, { told: 0 });

    const chat = await chats.open(turn.connection);
    const shown: Shown = JSON.parse(turn.shown);
    const approvals = await this.#approvalsIn(owner, events);
    // After the events, which may hold a question that follows it.
    const { reply } = (await chatTurns.where({ key: turn.key })).map(notesOf)[0] ?? {};
    const standing = { run, events, user, approvals, reply, activity: this.#activities.get(id) } as Standing;
    for (const { key, direct, ...message } of messagesFor(standing)) {
      const [before, digest] = [shown[key], digestOf(message)];
      if (before?.digest === digest) continue;
      if (before) await chat.update(before, message).catch(unlessRefused);
      const placeOf = async () => (direct ? { channel: await chat.directChannel(user) } : { channel, thread });
      const posted = before ?? (await chat.post(await placeOf(), message, `${id} ${key}`));
      shown[key] = { ...posted, digest };
      await chatTurns.change(turn.key, { shown: JSON.stringify(shown) });
    }
    if (isOver) await chatTurns.change(turn.key, { told: 1 });
  }

  async #approvalsIn(owner: string, events: RunEvent[]): Promise<Standing["approvals"]> {
    const { broker } = this.#services;
    const found: Standing["approvals"] = new Map();
    for (const event of events) {
      const approval = event.type === "approval" && (await broker.approvals.find(owner, event.id).catch(unlessGone));
      if (!approval) continue;
      const byPasskey = approval.state === "pending" && (await broker.approvals.needsPasskey(owner));
      found.set(approval.id, {
        ...approval,
        byPasskey,
        link: byPasskey ? await broker.linkTo(approval.id) : undefined,
      });
    }
    return found;
  }
}

const unless = (code: string) => (error: unknown) => {
  if (!(error instanceof Failure && error.problem.code === code)) throw error;
  return undefined;
};

/** Someone may have deleted the message, which must not hold up those after it. */
const unlessRefused = unless("chat-refused");

const unlessGone = unless("no-such-approval");
