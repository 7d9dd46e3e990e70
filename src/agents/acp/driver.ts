import type { ClientConnection, PromptRequest, PromptResponse } from "@agentclientprotocol/sdk";
import { whenClosed } from "../../platform/closed.ts";
import { Failure, type Problem } from "../../platform/failure.ts";
import type { TurnLimits } from "../../policy/agent-settings.ts";
import type { SandboxedProcess } from "../../sandbox/backend.ts";
import { allowing, connect, openConversation } from "./connection.ts";
import type { AgentEvent, DrivenAgent, Outcome } from "./driven.ts";
import type { ModelHealth } from "./model-health.ts";
import type { Problems } from "./problems.ts";
import type { Transcript } from "./transcript.ts";
import { harmless } from "./untrusted.ts";
import { UpdateReader } from "./updates.ts";

/** How long an agent has to end its turn when told to, and then to exit. */
const CANCEL_GRACE_MS = 5000;
const EXIT_GRACE_MS = 2000;

const MOST_WAITING = 32;
const LONGEST_REPLY = 256_000;
const ERRORS_KEPT = 2000;

/** An event can be far larger than the message that caused it, so what is stored has a limit of its own. */
const MOST_STORED = 64 * 1024 * 1024;

export interface DriverParts {
  session: string;
  process: SandboxedProcess;
  cwd: string;
  mode: string | undefined;
  transcript: Transcript;
  startsAfter: number;
  about: Omit<Extract<AgentEvent, { type: "started" }>, "type" | "reloaded">;
  limits: TurnLimits;
  problems: Problems;
  health: ModelHealth;
  earlier: { conversation: string | undefined; recap(): Promise<string> };
  remember(conversation: string): void;
  /** Ends the session's access, and then its processes. */
  endSession(): void;
}

interface Turn {
  text: string;
  from: "user" | "nudge";
  settle(outcome: Outcome): void;
}

/** Takes one agent process from the handshake to a recorded end, which comes when it has answered every prompt. */
export class Driver implements DrivenAgent {
  readonly session: string;
  readonly startsAfter: number;
  readonly ended: Promise<Outcome>;
  readonly #parts: DriverParts;
  readonly #connection: ClientConnection;
  readonly #reader = new UpdateReader();
  readonly #waiting: Turn[] = [];
  readonly #silence: NodeJS.Timeout;
  readonly #concluded = Promise.withResolvers<void>();
  #conversation: string | undefined;
  #turn: Turn | undefined;
  #reply = "";
  #errors = "";
  #stored = 0;
  /** Set while the running turn has been told to end: with what to say next, or with nothing for a cancel. */
  #interruption: { nudge: string | undefined; evenIfDone?: boolean; overdue: NodeJS.Timeout } | undefined;
  /** Set as soon as it is known how the run ends. */
  #verdict: Outcome | undefined;

  constructor(parts: DriverParts) {
    const { process, limits, problems } = parts;
    this.#parts = parts;
    this.session = parts.session;
    this.startsAfter = parts.startsAfter;
    this.#silence = setTimeout(() => this.#silent(), limits.silentMinutes * 60_000);
    process.errors.setEncoding("utf8").on("data", (text: string) => {
      this.#errors = (this.#errors + text).slice(-ERRORS_KEPT);
      // Set-up commands run before the agent does. An agent that only complains is no less stuck.
      if (this.#conversation === undefined) this.#silence.refresh();
    });
    this.#connection = connect(process, {
      // Outside a turn, updates are a reloaded conversation's history, which is stored already.
      update: (update) => this.#turn && this.#take(this.#reader.read(update)),
      permission: (request) => {
        if (!this.#turn || this.#interruption || this.#verdict) return { outcome: { outcome: "cancelled" } };
        const answer = allowing(request);
        this.#take(this.#reader.permission(request.toolCall, answer.outcome.outcome === "selected"));
        return this.#verdict ? { outcome: { outcome: "cancelled" } } : answer;
      },
      flooded: () => this.#abort({ kind: "failed", problem: problems.flooded() }),
    });
    this.ended = this.#run();
  }

  get ending(): boolean {
    return this.#verdict !== undefined;
  }

  events(after: number, signal?: AbortSignal) {
    return this.#parts.transcript.follow(after, signal);
  }

  prompt(text: string): Promise<Outcome> {
    if (this.#verdict || this.#waiting.length >= MOST_WAITING) {
      const message = this.#verdict ? "The agent is ending." : `${MOST_WAITING} prompts are waiting already.`;
      throw new Failure({ code: "prompt-not-taken", message, fix: "Try again in a moment." });
    }
    return new Promise((settle) => this.#waiting.push({ text, from: "user", settle }));
  }

  nudge(text: string, evenIfDone = false): void {
    if (this.#turn && !this.#interruption) this.#interrupt(text);
    if (this.#interruption) this.#interruption.evenIfDone ||= evenIfDone;
  }

  notice(text: string): void {
    this.#parts.transcript.add({ type: "notice", text: harmless(text, 2000).replaceAll("\n", " ") });
  }

  cancel(): void {
    for (const { settle } of this.#waiting.splice(0)) settle({ kind: "cancelled" });
    if (this.#interruption) this.#interruption.nudge = undefined;
    else if (this.#turn) this.#interrupt(undefined);
    else this.#abort({ kind: "cancelled" });
  }

  stop(problem: Problem): Promise<Outcome> {
    this.#abort({ kind: "stopped", problem });
    return this.ended;
  }

  fail(problem: Problem): void {
    this.#abort({ kind: "failed", problem });
  }

  /** A reply that is still coming shows that the agent is not hung, even if it reports none of it. */
  alive(): void {
    this.#silence.refresh();
  }

  #conclude(outcome: Outcome): void {
    this.#verdict ??= outcome;
    this.#concluded.resolve();
  }

  #abort(outcome: Outcome): void {
    if (this.#verdict) return;
    this.#conclude(outcome);
    this.#parts.endSession();
  }

  #silent(): void {
    // A build may be quiet for long. The limit on time covers a tool that never returns.
    if (this.#reader.toolIsRunning) this.#silence.refresh();
    else this.fail(this.#parts.problems.hung(this.#parts.limits.silentMinutes));
  }

  #interrupt(nudge: string | undefined): void {
    const giveUp = () =>
      this.#interruption?.nudge === undefined
        ? this.#abort({ kind: "cancelled" })
        : this.fail(this.#parts.problems.deaf());
    this.#interruption = { nudge, overdue: setTimeout(giveUp, CANCEL_GRACE_MS) };
    this.#connection.agent.notify("session/cancel", { sessionId: this.#conversation ?? "" }).catch(() => {});
  }

  #take(events: AgentEvent[]): void {
    const { transcript, limits, problems } = this.#parts;
    if (this.#verdict) return;
    this.#silence.refresh();
    if (this.#reader.steps > limits.steps) return void this.stop(problems.steps(limits.steps));
    for (const event of events) {
      this.#stored += JSON.stringify(event).length;
      if (this.#stored > MOST_STORED) return void this.fail(problems.flooded());
      if (event.type === "tool-started") this.#reply = "";
      if (event.type === "text" && this.#reply.length < LONGEST_REPLY) this.#reply += event.text;
      transcript.add(event);
    }
  }

  async #run(): Promise<Outcome> {
    const { process, transcript, limits, problems } = this.#parts;
    const deadline = setTimeout(() => void this.stop(problems.time(limits.minutes)), limits.minutes * 60_000);
    const errorsRead = whenClosed(process.errors);
    const conversing = this.#converse().catch((error: unknown) => {
      if (!this.#connection.signal.aborted) this.#conclude({ kind: "failed", problem: problems.answered(error) });
    });
    await Promise.race([this.#concluded.promise, this.#connection.closed, process.exited]);

    // The end of its input is an agent's cue to save its conversation and exit.
    process.input.end();
    const insist = setTimeout(this.#parts.endSession, EXIT_GRACE_MS);
    const [exitCode] = await Promise.all([process.exited, errorsRead]);
    // What it said just before it exited may be its answer.
    if (!this.#verdict) await this.#connection.closed.then(settled).then(settled);
    const outcome = this.#verdict ?? { kind: "failed", problem: problems.crashed(exitCode, this.#errors) };
    this.#conclude(outcome);
    this.#connection.close();
    await conversing;
    for (const timer of [deadline, insist, this.#silence, this.#interruption?.overdue]) clearTimeout(timer);

    if (this.#turn) transcript.add({ type: "turn-ended", outcome });
    await transcript.close({ type: "ended", outcome });
    for (const turn of [this.#turn, ...this.#waiting.splice(0)]) turn?.settle(outcome);
    this.#turn = undefined;
    return outcome;
  }

  async #converse(): Promise<void> {
    const { transcript, earlier, cwd, about, mode } = this.#parts;
    const { sessionId, reloaded } = await openConversation(this.#connection, cwd, earlier.conversation);
    // One that no longer has the mode still works in its own.
    if (mode) await this.#connection.agent.request("session/set_mode", { sessionId, modeId: mode }).catch(() => {});
    let recap = reloaded || this.startsAfter === 0 ? "" : await earlier.recap();
    this.#parts.remember(sessionId);
    this.#conversation = sessionId;
    transcript.add({ type: "started", ...about, reloaded });
    if (recap)
      this.notice(`${about.agent} could not reload its conversation, so it is given the earlier prompts again.`);
    await settled();

    while (!this.#verdict) {
      const turn = this.#waiting.shift();
      if (!turn) throw new Error("it was started with no prompt");
      const outcome = await this.#takeTurn(sessionId, turn, recap);
      recap = "";
      if (this.#verdict) return;
      const { nudge, evenIfDone } = this.#interruption ?? {};
      clearTimeout(this.#interruption?.overdue);
      this.#interruption = this.#turn = undefined;
      transcript.add({ type: "turn-ended", outcome });
      // A turn that finished before the nudge reached it needs none.
      if (nudge !== undefined && (outcome.kind === "cancelled" || (evenIfDone && outcome.kind === "completed")))
        this.#waiting.unshift({ ...turn, text: nudge, from: "nudge" });
      else turn.settle(outcome);
      if ("problem" in outcome || this.#waiting.length === 0) this.#conclude(outcome);
    }
  }

  async #takeTurn(sessionId: string, turn: Turn, recap: string): Promise<Outcome> {
    const { transcript, problems, health } = this.#parts;
    this.#turn = turn;
    this.#reply = "";
    this.#reader.endTurn();
    this.#silence.refresh();
    health.reset();
    transcript.add({ type: "prompt", text: harmless(turn.text, turn.text.length), from: turn.from });
    const prompt = [{ type: "text" as const, text: recap + turn.text }];
    try {
      const { stopReason } = await this.#connection.agent
        .request<PromptResponse, PromptRequest>("session/prompt", { sessionId, prompt })
        .finally(settled);
      if (stopReason === "cancelled") return { kind: "cancelled" };
      // Some agents print their model's error as if it were the answer, and report success.
      if (health.setback) return health.setback;
      if (stopReason === "end_turn") return { kind: "completed", reply: this.#reply };
      return { kind: "failed", problem: problems.unfinished(stopReason) };
    } catch (error) {
      if (this.#connection.signal.aborted) throw error;
      if (this.#interruption) return { kind: "cancelled" };
      return health.setback ?? { kind: "failed", problem: problems.answered(error) };
    }
  }
}

/** A reply can overtake the notifications that were sent before it, by a few promises' length. */
const settled = () => new Promise(setImmediate);
