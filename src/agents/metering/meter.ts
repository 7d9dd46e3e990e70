import { setTimeout as pause } from "node:timers/promises";
import { LRUCache } from "lru-cache";
import type { Problem } from "../../platform/failure.ts";
import type { Inference, Model } from "../../roles/model-router.ts";
import type { Secret } from "../../roles/provider.ts";
import type { SessionRef } from "../../sessions/control.ts";
import type { Exchange } from "../../sessions/exchange.ts";
import { ModelRefusal, type ModelTraffic, type Passage } from "../../sessions/model-traffic.ts";
import type { Spending, UsageLine } from "../../store/usage.ts";
import { DIALECTS } from "../traffic/dialects.ts";
import type { ModelCall, TrafficObserver } from "../traffic/events.ts";
import { ReplyReader, type Tally } from "../traffic/reply.ts";
import { Account, NOTHING, type Standing } from "./account.ts";
import { LARGEST_REQUEST, type ModelRequest, readModelRequest } from "./request.ts";
import { reserveFor } from "./reserve.ts";
import { BOOKS_PATIENCE_MS, type Hold, SharedMonths } from "./shared-month.ts";
import { amountOf, lineOf } from "./usage-line.ts";

/** All that metering asks of the control half. Arguments and results are plain data. */
export interface Books {
  /** The first of the session's ancestors, and so on down to the session itself. */
  standings(session: string): Promise<Standing[]>;
  hold: Hold;
  describe(session: SessionRef & { owner: string }, connection: string, model: string): Promise<Model>;
  record(lineage: string[], line: UsageLine): Promise<void>;
  spending(session: string): Promise<Spending | undefined>;
  /** What the user first asked of the session's agent. */
  prompted(session: SessionRef & { owner: string }, prompt: string): Promise<void>;
}

/** A call, from its admission until its usage is stored. */
interface OpenCall {
  account: Account;
  ended: boolean;
  stored: Promise<void>;
}

const LONGEST_PROMPT = 2000;

/** Stands between sessions and models: screens each call, holds it to the budgets, and counts what it used. */
export class Meter implements ModelTraffic {
  readonly #books: Books;
  readonly #months: SharedMonths;
  readonly #bug: (error: unknown) => void;
  readonly #observers: TrafficObserver[] = [];
  readonly #accounts = new Map<string, Account>();
  readonly #models = new LRUCache<string, Promise<Model>>({ max: 1000, ttl: 60_000 });
  readonly #prompted = new WeakSet<Account>();
  readonly #calls = new Set<OpenCall>();

  constructor(books: Books, bug: (error: unknown) => void) {
    this.#books = books;
    this.#months = new SharedMonths((...asked) => books.hold(...asked));
    this.#bug = bug;
  }

  observe(observer: TrafficObserver): void {
    this.#observers.push(observer);
  }

  async admit(exchange: Exchange, inference: Inference, key: Secret): Promise<Passage> {
    const { scope, body, message } = exchange;
    let request: ModelRequest | undefined;
    try {
      const sent = await body.encoded(LARGEST_REQUEST);
      request = readModelRequest(sent, message.headers["content-encoding"], inference, scope.grant.modelFeatures ?? []);
      return await this.#admit(exchange, inference, request, key);
    } catch (error) {
      if (error instanceof ModelRefusal && inference.kind === "generate")
        for (const observer of this.#observers) observer.refused?.(scope.session.id, error.problem, request?.model);
      throw error;
    }
  }

  async #admit(exchange: Exchange, inference: Inference, request: ModelRequest, key: Secret): Promise<Passage> {
    const { scope, channel, response } = exchange;
    // No closure here may name `request`, or the parsed conversation would be kept for as long as the model takes.
    const { surcharge } = request;
    if (inference.kind === "count") return { body: rewritten(request), tap: undefined, close() {} };

    const call = callOf(scope.session.id, channel.id, inference, request);
    const observers = inference.kind === "generate" ? this.#observers : [];
    for (const observer of observers) refuseIf(observer.refuses?.(call));

    const router = channel.provider.models;
    const subscribed = router?.isSubscription?.(key) === true;
    const model = this.#describe(exchange, call.model);
    const account = await this.#accountOf(call.session);
    const { reservation, expected } = await reserveFor(this.#months, account, {
      inference,
      request,
      model,
      subscribed,
      router,
    });

    let body: Buffer | undefined;
    try {
      body = rewritten(request);
    } catch (error) {
      reservation.settle(NOTHING);
      throw error;
    }
    const reader = new ReplyReader(call, expected);
    const ending = Promise.withResolvers<Tally | undefined>();
    const stored = ending.promise.then(async (tally) => {
      if (!tally) return reservation.settle(NOTHING);
      const known = subscribed || tally.usd || surcharge ? undefined : await model.catch(() => undefined);
      const line = lineOf(call, tally, subscribed, known);
      const recording = this.#books.record(
        account.lineage.map(({ id }) => id),
        line,
      );
      reservation.settle(amountOf(line), recording);
      await recording;
    });
    const open: OpenCall = {
      account,
      ended: false,
      stored: stored.catch(this.#bug).then(() => void this.#calls.delete(open)),
    };
    this.#calls.add(open);

    for (const observer of observers) this.#attach(observer, call, reader);
    this.#notePrompt(exchange, account, inference, request);
    return {
      body,
      tap: reader,
      close() {
        open.ended = true;
        ending.resolve(reader.close(response.destroyed));
      },
    };
  }

  /** Holds sessions that are running already to a budget that has changed. */
  rebudget({ id, budget }: Standing): void {
    this.#accounts.get(id)?.rebudget(budget);
  }

  /** Holds sessions that are running already to what was used outside any session. */
  charge(id: string, line: UsageLine): void {
    this.#accounts.get(id)?.charge(amountOf(line));
  }

  async settled(): Promise<void> {
    await Promise.all([...this.#calls].filter(({ ended }) => ended).map(({ stored }) => stored));
  }

  async close(session: string): Promise<Spending | undefined> {
    const account = this.#accounts.get(session);
    if (!account) return undefined;
    await Promise.all(
      [...this.#calls].filter((call) => call.account.lineage.includes(account)).map(({ stored }) => stored),
    );
    this.#accounts.delete(session);
    return this.#books.spending(session).catch((error: unknown) => void this.#bug(error));
  }

  /** A person's sessions can be on several nodes, so under a monthly budget each call first asks how the month stands. */
  async #accountOf(session: string): Promise<Account> {
    const account = this.#accounts.get(session);
    if (!account) return this.#open(session);
    const month = account.lineage.find(({ isMonth }) => isMonth);
    if (!month?.limits("tokens") && !month?.limits("usd")) return account;
    const asked = this.#books.standings(session).catch(() => []);
    const standings = await Promise.race([asked, pause(BOOKS_PATIENCE_MS, [], { ref: false })]);
    for (const standing of standings) if (standing.id === month.id) month.catchUp(standing);
    return account;
  }

  async #open(session: string): Promise<Account> {
    let account: Account | undefined;
    for (const standing of await this.#books.standings(session)) {
      // One that is open already knows better than the store does.
      account = this.#accounts.get(standing.id) ?? new Account(standing, account);
      this.#accounts.set(standing.id, account);
      if (standing.isMonth) account.catchUp(standing);
    }
    if (!account) throw new Error("a session that is not recorded called a model");
    return account;
  }

  /** Begun with the call, and waited for only under a budget. */
  #describe({ scope: { session }, channel }: Exchange, model: string): Promise<Model> {
    const key = `${session.id} ${channel.id} ${model}`;
    const held = this.#models.get(key);
    if (held) return held;
    const described = this.#books.describe(session, channel.id, model);
    this.#models.set(key, described);
    described.catch(() => this.#models.delete(key));
    return described;
  }

  /** An observer's fault must not break the reply, or leave the call uncounted. */
  #attach(observer: TrafficObserver, call: ModelCall, reader: ReplyReader): void {
    const guarded = <T>(work: () => T) => {
      try {
        return work();
      } catch (error) {
        return void this.#bug(error);
      }
    };
    const listener = guarded(() => observer.called(call, reader));
    if (listener) reader.listeners.push((event) => guarded(() => listener(event)));
  }

  /** An agent's calls about the task offer tools. Those that it makes for its own housekeeping do not. */
  #notePrompt({ scope }: Exchange, account: Account, { protocol }: Inference, { body, tools }: ModelRequest): void {
    if (tools.length === 0 || this.#prompted.has(account)) return;
    this.#prompted.add(account);
    const prompt = DIALECTS[protocol].prompt(body).slice(0, LONGEST_PROMPT);
    if (prompt) this.#books.prompted(scope.session, prompt).catch(this.#bug);
  }
}

const rewritten = ({ changed, body }: ModelRequest) => (changed ? Buffer.from(JSON.stringify(body)) : undefined);

function refuseIf(problem: Problem | undefined): void {
  if (problem) throw new ModelRefusal(problem);
}

function callOf(session: string, connection: string, { protocol }: Inference, request: ModelRequest): ModelCall {
  const { model, streamed, tools, body } = request;
  return { session, connection, protocol, model, streamed, tools, toolResults: DIALECTS[protocol].toolResults(body) };
}
