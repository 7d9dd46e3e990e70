import { randomBytes } from "node:crypto";
import { EventEmitter, once } from "node:events";
import { Failure } from "../platform/failure.ts";
import { printable, shorten } from "../platform/text.ts";
import type { ApprovalRow } from "../store/approvals.ts";
import type { Store } from "../store/open.ts";
import { digestOf, type Effect, hashEffect } from "./effects.ts";

const MINUTE_MS = 60_000;

export const APPROVAL_LASTS_MS = 10 * MINUTE_MS;

const PENDING_LASTS_MS = 24 * 60 * MINUTE_MS;
const MOST_PENDING = 20;

/** After it has lapsed, for whoever follows its link late. The audit keeps who said what. */
const KEPT_MS = 7 * 24 * 60 * MINUTE_MS;

/** How far the clocks of a team's servers may differ. */
const SKEW_MS = MINUTE_MS;

/** Another server may decide an approval, and only the store would know. */
const RECHECK_MS = 2000;

/** Whose approval it is, and who may use it. */
export interface Asker {
  owner: string;
  /** Absent for the person's own command. */
  session?: { id: string; name: string; family: string };
  /** The person is asking on that session's behalf, and so needs neither telling nor protecting from pestering. */
  inPerson?: boolean;
}

/** Empty for the person's own command. */
export const familyOf = ({ session }: Asker) => session?.family ?? "";

export interface Question {
  summary: string;
  effects: Effect[];
  /** What follows from the effects, for the person to read: the commits and the diff. */
  detail?: string;
  /** From the moment that it is given. */
  lastsMs?: number;
}

export interface Approval extends Question {
  id: string;
  action: string;
  lastsMs: number;
  /** The name of the session that asked. */
  session: string | null;
  family: string;
  /** Stands for everything above that is bound. A passkey signs it. */
  digest: string;
  state: "pending" | "approved" | "denied" | "lapsed";
  askedAt: number;
  expiresAt: number;
}

/** Once the person has a passkey, no other is good. */
export type Approver = "terminal" | "chat" | `passkey ${string}` | `the browser of ${string}`;

export function noSuchApproval(id: string): Failure {
  return new Failure({
    code: "no-such-approval",
    message: `There is no approval ${printable(id)}.`,
    fix: "purser approvals lists the pending ones.",
  });
}

function closed({ id, state }: Approval): Failure {
  return new Failure({
    code: "approval-closed",
    message: `Approval ${id} is already ${state}.`,
    fix: "Repeat the command that asked for it.",
  });
}

interface ApprovalEvents {
  /** These two are heard only on the server where it happened, so what follows from them happens once. */
  asked: [Asker, Approval];
  decided: [owner: string, Approval];
  /** For whoever waits for a decision, on any server. */
  answered: [id: string];
}

/** A person's yes: exact effects, an expiry and a number of uses. */
export class Approvals extends EventEmitter<ApprovalEvents> {
  readonly #store: Store;
  readonly #now: () => number;

  constructor(store: Store, now: () => number = Date.now) {
    super();
    this.setMaxListeners(0);
    this.#store = store;
    this.#now = now;
  }

  /** The pending approval for exactly this question, made now if there was none. */
  async ask(asker: Asker, question: Question): Promise<Approval> {
    const { owner, session } = asker;
    const family = familyOf(asker);
    const now = this.#now();
    const hashes = [...new Set(question.effects.map(hashEffect))];
    const digest = digestOf([hashes, question.lastsMs]);
    const bySession = session !== undefined && !asker.inPerson;
    if (bySession) await this.#refusePestering(owner, family, digest);
    await this.#store.approvals.forgetLapsed(owner, now - KEPT_MS);

    const id = randomBytes(4).toString("hex");
    const content = JSON.stringify({
      ...question,
      summary: shorten(printable(question.summary), 200),
      session: session?.name ?? null,
    });
    const row = await this.#store.approvals.addPending(
      {
        ...{ id, owner, family, digest, content, state: "pending", decided_by: null },
        ...{ pending_key: `${owner} ${family} ${digest}`, created_at: now, expires_at: now + PENDING_LASTS_MS },
      },
      hashes.map((hash) => ({ hash, uses: 1 })),
    );
    const approval = this.#read(row);
    if (row.id === id && bySession) this.emit("asked", asker, approval);
    return approval;
  }

  async covers(asker: Asker, effect: Effect): Promise<boolean> {
    return (await this.#covering(asker, effect)).length > 0;
  }

  /** A lease is not used up, and is never passed on: it names no commit, so it is trust in one session. */
  async leaseOn({ owner, session }: Asker, effect: Effect): Promise<Approval | undefined> {
    const rows = await this.#given(owner, effect);
    const held = rows.find(({ family }) => family === session?.family);
    return held && this.#read(held);
  }

  /** Takes one use of an approval for exactly this effect, if there is one. */
  async spend(asker: Asker, effect: Effect): Promise<Approval | undefined> {
    for (const row of await this.#covering(asker, effect)) {
      if (await this.#store.approvals.spend(row.id, hashEffect(effect))) return this.#read(row);
    }
    return undefined;
  }

  /** For a person's own call with one effect. It fails, naming the approval, until that has been given. */
  async require(owner: string, question: Question): Promise<Approval> {
    const given = question.effects[0] && (await this.spend({ owner }, question.effects[0]));
    if (given) return given;
    const { id, summary } = await this.ask({ owner }, question);
    throw new Failure({
      code: "needs-approval",
      message: `It takes approval ${id} to ${summary}.`,
      fix: `Give it with purser approve ${id}, then repeat this command.`,
      approval: id,
    });
  }

  async #given(owner: string, effect: Effect): Promise<ApprovalRow[]> {
    const { approvals } = this.#store;
    const rows = await approvals.covering(owner, hashEffect(effect), this.#now());
    const lapsed = rows.filter((row) => this.#read(row).state === "lapsed");
    // Stored, or it would come back when the clock had caught up.
    for (const { id, state, decided_by } of lapsed)
      await approvals.decide(id, [state], { state, decided_by, expires_at: this.#now() }, this.#now());
    return rows.filter((row) => !lapsed.includes(row));
  }

  /** A session that ran one command has ended by the time of the answer. The same command in a new one inherits it. */
  async #covering({ owner, session }: Asker, effect: Effect): Promise<ApprovalRow[]> {
    const rows = await this.#given(owner, effect);
    const usable = rows.filter(({ family }) => family === (session?.family ?? ""));
    for (const row of session ? rows : []) {
      if (row.family === "" || usable.includes(row)) continue;
      if ((await this.#store.sessions.where({ family: row.family, state: "running" })).length === 0) usable.push(row);
    }
    return usable;
  }

  async pending(owner: string): Promise<Approval[]> {
    return (await this.#store.approvals.current({ owner, state: "pending" }, this.#now())).map((row) =>
      this.#read(row),
    );
  }

  async find(owner: string, id: string): Promise<Approval> {
    const row = await this.#store.approvals.find(owner, id.trim().toLowerCase());
    if (row) return this.#read(row);
    throw noSuchApproval(id);
  }

  async needsPasskey(owner: string): Promise<boolean> {
    return (await this.#store.people.passkeys(owner)).length > 0;
  }

  /** The caller has verified a passkey's signature over this approval's digest, where `by` names one. */
  async approve(owner: string, id: string, by: Approver): Promise<Approval> {
    if (!by.startsWith("passkey ") && (await this.needsPasskey(owner))) {
      throw new Failure({
        code: "passkey-needed",
        message: "You have a passkey, so only it can approve.",
        fix: `Run purser approve ${id} for the link.`,
      });
    }
    const { lastsMs } = await this.find(owner, id);
    return this.#decide(owner, id, ["pending"], {
      state: "approved",
      expires_at: this.#now() + lastsMs,
      decided_by: by,
    });
  }

  /** Also takes back a yes, so far as it has not been acted on. Saying no never needs a passkey. */
  async deny(owner: string, id: string): Promise<Approval> {
    return this.#decide(owner, id, ["pending", "approved"], {
      state: "denied",
      expires_at: this.#now() + APPROVAL_LASTS_MS,
      decided_by: null,
    });
  }

  /** A batch in which one is no longer pending is refused whole. */
  async approveAll(owner: string, ids: string[], by: Approver): Promise<Approval[]> {
    const batch = await this.#findAll(owner, ids);
    const gone = batch.find(({ state }) => state !== "pending");
    if (gone) throw closed(gone);
    return Promise.all(batch.map(({ id }) => this.approve(owner, id, by)));
  }

  /** One that has lapsed, or was denied before, is as good as denied and does not hold up the rest. */
  async denyAll(owner: string, ids: string[]): Promise<Approval[]> {
    const batch = await this.#findAll(owner, ids);
    return Promise.all(
      batch.map((each) => (each.state === "pending" || each.state === "approved" ? this.deny(owner, each.id) : each)),
    );
  }

  async #findAll(owner: string, ids: string[]): Promise<Approval[]> {
    const found = await Promise.all(ids.map((id) => this.find(owner, id)));
    return [...new Map(found.map((approval) => [approval.id, approval])).values()];
  }

  /** Resolves once it is no longer pending, or with it still pending when `signal` aborts. */
  async wait(owner: string, id: string, signal: AbortSignal): Promise<Approval> {
    for (;;) {
      const woken = once(this, "answered", {
        signal: AbortSignal.any([signal, AbortSignal.timeout(RECHECK_MS)]),
      }).catch(() => {});
      const approval = await this.find(owner, id);
      if (approval.state !== "pending" || signal.aborted) return approval;
      await woken;
    }
  }

  async #decide(
    owner: string,
    typed: string,
    from: ApprovalRow["state"][],
    to: Pick<ApprovalRow, "state" | "expires_at" | "decided_by">,
  ): Promise<Approval> {
    const { id } = await this.find(owner, typed);
    const row = await this.#store.approvals.decide(id, from, to, this.#now());
    if (!row) throw closed(await this.find(owner, id));
    const approval = this.#read(row);
    const approved = to.state === "approved";
    await this.#store.audit.append([
      {
        ...{ time: this.#now(), owner, session: approval.session, action: approved ? "approve" : "deny" },
        ...{
          target: `${id}: ${approval.summary}`,
          decision: approved ? "allow" : "refuse",
          reason: `by ${to.decided_by ?? "the user"}`,
        },
      },
    ]);
    this.emit("decided", owner, approval);
    this.emit("answered", id);
    return approval;
  }

  async #refusePestering(owner: string, family: string, digest: string): Promise<void> {
    const { approvals } = this.#store;
    const [denied] = await approvals.current({ owner, family, digest, state: "denied" }, this.#now());
    if (denied)
      throw new Failure({
        code: "approval-denied",
        message: `The user denied approval ${denied.id} for this.`,
        fix: "Do not repeat it.",
      });
    const pending = await approvals.current({ owner, family, state: "pending" }, this.#now());
    if (pending.length < MOST_PENDING || pending.some((row) => row.digest === digest)) return;
    throw new Failure({
      code: "too-many-approvals",
      message: `This session is already waiting for ${MOST_PENDING} approvals.`,
      fix: "Wait for the user to answer them.",
    });
  }

  #read({ id, family, digest, state, content, created_at: askedAt, expires_at: expiresAt }: ApprovalRow): Approval {
    const question = JSON.parse(content) as Question & { session: string | null };
    const action = [...new Set(question.effects.map((effect) => effect.action))].join(", ");
    const { lastsMs = APPROVAL_LASTS_MS } = question;
    const leftMs = expiresAt - this.#now();
    // A yes with more time left than it was given has seen the clock set back, and nobody knows how old it is.
    const hasLapsed = leftMs <= 0 || (state === "approved" && leftMs > lastsMs + SKEW_MS);
    return {
      ...question,
      lastsMs,
      id,
      action,
      family,
      digest,
      askedAt,
      expiresAt,
      state: state !== "denied" && hasLapsed ? "lapsed" : state,
    };
  }
}
