import type { DrivenAgent } from "../agents/acp/driven.ts";
import type { ModelCall, ReplyControl, TrafficObserver } from "../agents/traffic/events.ts";
import type { Intervention } from "../agents/watchdog/escalation.ts";
import { readWatched, type Watched, writeWatched } from "../agents/watchdog/protection.ts";
import { SessionWatch } from "../agents/watchdog/session-watch.ts";
import { auditEntry } from "../broker/audit-entries.ts";
import { sentenceOf } from "../platform/failure.ts";
import { type Thresholds, tightened } from "../policy/watchdog.ts";
import { readLaunched } from "../sessions/folders.ts";
import type { LiveSession } from "../sessions/live-session.ts";
import { notifyDesktop } from "./desktop.ts";
import type { Parts } from "./parts.ts";

interface Post {
  live: LiveSession;
  watch: SessionWatch;
  watched: Watched;
  agent: DrivenAgent | undefined;
}

/** Gives a session a watchdog at its first model call, or when Purser starts to drive it, and does what that says. */
export class Watchdogs implements TrafficObserver {
  readonly #parts: Parts;
  readonly #posts = new WeakMap<LiveSession, Post>();

  constructor(parts: Parts) {
    this.#parts = parts;
  }

  refuses({ session, model }: ModelCall) {
    return this.#postAt(session)?.watch.watchdog.refuses(model);
  }

  called(call: ModelCall, reply: ReplyControl) {
    const post = this.#postAt(call.session);
    const kind = call.streamed ? "streamed" : "whole";
    if (post && !post.watched[kind]) this.#record(post, { [kind]: true });
    return post?.watch.called(call, reply);
  }

  /** Resolves once the agent has ended. */
  async follow(agent: DrivenAgent): Promise<void> {
    let post: Post | undefined;
    try {
      for await (const event of agent.events(agent.startsAfter)) {
        // Not earlier: its session is not yet listed as running when the agent starts.
        post ??= this.#postAt(agent.session);
        post?.watch.agentDid(event);
      }
    } catch (err) {
      this.#parts.log.error({ err }, "the watchdog lost an agent's events");
    }
  }

  #postAt(session: string): Post | undefined {
    const live = this.#parts.runner.live(session);
    return live && (this.#posts.get(live) ?? this.#open(live));
  }

  #open(live: LiveSession): Post {
    const watched = readWatched(this.#parts.runner.folders(live.record.id));
    const watch = new SessionWatch(
      {
        barred: watched.barred,
        limits: this.#thresholdsOf(live),
        revisionOf: (connection) => live.access.channels.get(connection)?.leased.revision,
        act: (intervention) => this.#act(post, intervention),
      },
      () => performance.now(),
    );
    const post: Post = { live, watch, watched, agent: this.#parts.agents.find(live.record.id) };
    watch.watchdog.driven = post.agent !== undefined;
    if (post.agent) this.#record(post, { driven: true });
    live.access.onRefused = (refusal, connection) => watch.watchdog.requestRefused(refusal, connection);
    this.#posts.set(live, post);
    return post;
  }

  /** The session and its ancestors, nearest first. */
  #lineOf(live: LiveSession | undefined): LiveSession[] {
    return live ? [live, ...this.#lineOf(this.#parts.runner.live(live.record.parent ?? ""))] : [];
  }

  /** A child can choose a profile, and must not escape its parent's thresholds that way. */
  #thresholdsOf(live: LiveSession): Thresholds {
    const termsOf = ({ record }: LiveSession) => readLaunched(this.#parts.runner.folders(record.id)).terms;
    return tightened(...this.#lineOf(live).map((each) => termsOf(each).watchdog));
  }

  #record(post: Post, change: Partial<Watched>): void {
    Object.assign(post.watched, change);
    try {
      writeWatched(this.#parts.runner.folders(post.live.record.id), post.watched);
    } catch (err) {
      this.#parts.log.error({ err }, "the watchdog's record was not written");
    }
  }

  #act(post: Post, intervention: Intervention): void {
    const { live, agent, watch } = post;
    const { action, signal, reason } = intervention;
    const decision = action === "warn" || action === "nudge" ? "allow" : "refuse";
    this.#parts.audit.add(auditEntry(live.record, "watchdog", `${action} ${signal}`, { decision, reason }));

    if (action === "stop") this.#record(post, { barred: [...watch.watchdog.barred] });
    const cut = action === "cut" ? "A reply was cut. " : "";
    const text = "problem" in intervention ? sentenceOf(intervention.problem) : `Watchdog: ${cut}${reason}`;
    const named = `${live.record.name}: ${text}`;
    if (action === "nudge") agent?.nudge(intervention.text, intervention.afterCut);
    else if (action === "stop") void agent?.stop(intervention.problem);
    else if (agent) agent.notice(text);
    // The person is at the outermost terminal.
    else this.#lineOf(live).at(-1)?.console.warn(named);
    if (!agent || action === "stop") notifyDesktop(live.host.env, named, "Purser's watchdog");
  }
}
