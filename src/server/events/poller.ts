import { LRUCache } from "lru-cache";
import { Failure, messageOf, sentenceOf } from "../../platform/failure.ts";
import type { NetworkSettings } from "../../platform/network-settings.ts";
import { printable } from "../../platform/text.ts";
import type { ForgeClient, ForgeReply } from "../../roles/provider.ts";
import type { HookKey, HookRow } from "../../store/hooks.ts";
import { Alarm } from "./alarm.ts";
import type { HookParts, Keeper } from "./hooks.ts";
import { forgeFor } from "./reach.ts";

/**
 * Each poll reaches back over the last, for clocks that differ and lists that lag. It reaches back to a round time, so
 * that its addresses repeat and the forge can answer "not modified".
 */
const OVERLAP_MS = 5 * 60 * 1000;

/** A smaller difference is within the overlap. */
const CLOCKS_AGREE_MS = OVERLAP_MS / 2;

/** A repository with a hook is polled only for what was lost. */
const SLOWER_WITH_A_HOOK = 5;

/** However many deliveries ask for a poll. */
const LEAST_GAP_MS = 10_000;

const POLLS_AT_ONCE = 4;

export const UNREADABLE = "Its secret cannot be read, since the master key has changed. Run purser webhook add again.";

/** Finds what no hook delivered. With no repository to poll, it has no timer. */
export class Poller {
  readonly #parts: HookParts;
  readonly #networkOf: (row: HookRow) => NetworkSettings | undefined;
  readonly #alarm: Alarm;
  readonly #underWay = new Set<string>();
  readonly #replies = new LRUCache<string, ForgeReply>({
    maxSize: 32 * 1024 * 1024,
    sizeCalculation: ({ body }) => body.length + 1000,
  });

  constructor(parts: HookParts, networkOf: (row: HookRow) => NetworkSettings | undefined) {
    this.#parts = parts;
    this.#networkOf = networkOf;
    this.#alarm = new Alarm(() => this.#startWhatIsDue(), parts.complain);
  }

  wake(): void {
    this.#alarm.ring();
  }

  async hasten(key: HookKey): Promise<void> {
    const { hooks } = this.#parts.accounts.store;
    const [row] = await hooks.list(key);
    await hooks.bringPollForward(key, Math.max(Date.now(), (row?.polled_at ?? 0) + LEAST_GAP_MS));
    this.wake();
  }

  /** A poll that is cut short has stored nothing, and the next one covers its time. */
  close(): Promise<void> {
    return this.#alarm.close();
  }

  async polled(): Promise<(HookRow & { poll_at: number })[]> {
    const rows = await this.#parts.accounts.store.hooks.list();
    return rows.filter((row): row is HookRow & { poll_at: number } => row.poll_at !== null);
  }

  intervalMs(hasHook: boolean): number {
    return this.#parts.accounts.config.lastGood().poll_seconds * 1000 * (hasHook ? SLOWER_WITH_A_HOOK : 1);
  }

  /** Notes how a repository stands, and raises no event. Gives the time from which the next poll goes on. */
  async takeStock(keeper: Keeper, key: HookKey): Promise<number> {
    return (await this.#look(keeper, key, undefined)).reached;
  }

  /** Gives the number of new events, or the reason that there are none, which is also kept for `purser webhook`. */
  async poll(row: HookRow): Promise<{ found: number; problem: string | null }> {
    const { accounts, complain } = this.#parts;
    const network = this.#networkOf(row);
    let problem = UNREADABLE;
    try {
      if (network) {
        const { found, reached } = await this.#look({ owner: row.owner, network }, row, row.polled_at ?? undefined);
        await accounts.store.hooks.notePoll(row, { polled_at: reached, problem: null });
        return { found, problem: null };
      }
    } catch (error) {
      if (!(error instanceof Failure)) complain(error);
      problem = printable(error instanceof Failure ? sentenceOf(error.problem) : messageOf(error));
    }
    await accounts.store.hooks.notePoll(row, { problem });
    return { found: 0, problem };
  }

  async #look(keeper: Keeper, key: HookKey, last: number | undefined): Promise<{ found: number; reached: number }> {
    const began = Date.now();
    const { accounts, events: inbox } = this.#parts;
    const { client, events } = await forgeFor(accounts, keeper, key);
    const since = (Math.floor(Math.min(last ?? began, began) / OVERLAP_MS) - 1) * OVERLAP_MS;
    const poll = { since, began, first: last === undefined };
    // The forge compares `since` with its own times, so a clock here that is ahead of it would skip all that happens.
    let reached = began;
    const timed: ForgeClient = async (call) => {
      const reply = await client(call);
      const there = Date.parse(String(reply.headers.date));
      if (there < reached - CLOCKS_AGREE_MS) reached = there;
      return reply;
    };
    const sightings = await events.poll(this.#conditional(timed, keeper.owner), key.repository, poll);
    return { found: (await inbox.accept(key.connection, { via: "poll", sightings, poll })).events.length, reached };
  }

  /** GitHub does not count "not modified" against a rate limit. */
  #conditional(client: ForgeClient, owner: string): ForgeClient {
    return async (call) => {
      if (call.method) return client(call);
      const key = `${owner} ${call.url}`;
      const kept = this.#replies.get(key);
      const headers = kept ? { ...call.headers, "if-none-match": `${kept.headers.etag}` } : call.headers;
      const reply = await client({ ...call, headers });
      if (kept && reply.status === 304) return kept;
      if (reply.status === 200 && reply.headers.etag) this.#replies.set(key, reply);
      return reply;
    };
  }

  async #startWhatIsDue(): Promise<number | undefined> {
    const { accounts, complain } = this.#parts;
    const nameOf = ({ connection, repository }: HookKey) => `${connection}/${repository}`;
    const waiting = (await this.polled()).filter((row) => !this.#underWay.has(nameOf(row)));
    // One that is further off than any was ever put has seen the clock set back.
    const furthest = Date.now() + 2 * this.intervalMs(true);
    const dueAt = ({ poll_at }: { poll_at: number }) => (poll_at > furthest ? 0 : poll_at);
    for (const row of waiting.sort((one, other) => dueAt(one) - dueAt(other))) {
      // Each poll that ends rings again.
      if (this.#underWay.size >= POLLS_AT_ONCE) return undefined;
      if (dueAt(row) > Date.now()) return row.poll_at;
      if (!(await accounts.store.hooks.claimPoll(row, Date.now() + this.intervalMs(row.url !== null)))) return 0;
      this.#underWay.add(nameOf(row));
      this.poll(row)
        .catch(complain)
        .finally(() => {
          this.#underWay.delete(nameOf(row));
          this.wake();
        });
    }
    return undefined;
  }
}
