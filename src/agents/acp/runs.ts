import type { Problem } from "../../platform/failure.ts";
import { DEFAULT_TOKEN_BUDGET } from "../../policy/agent-settings.ts";
import type { Steered, SteeredSession, Steering } from "../../sessions/steering.ts";
import type { SessionRecord } from "../../store/sessions.ts";
import type { AgentDefinition } from "../catalogue.ts";
import type { ModelCall, ReplyListener, TrafficObserver } from "../traffic/events.ts";
import type { DrivenAgent, StoredEvent } from "./driven.ts";
import type { Driver } from "./driver.ts";
import { Facade } from "./facade.ts";
import { ModelHealth } from "./model-health.ts";
import { type AgentPlan, placeSettings, writePlan } from "./plan.ts";
import { problemsOf } from "./problems.ts";
import { type EventStore, storedEvents, Transcript } from "./transcript.ts";

const LONGEST_RECAP = 100_000;

export interface RunsParts {
  store: EventStore;
  endSession(id: string): void;
}

async function closeTranscript(store: EventStore, { id, name }: SessionRecord, isDriven = () => false) {
  const last = await store.last(id);
  if (!last || last.type === "ended" || isDriven()) return last?.sequence ?? 0;
  const outcome = { kind: "failed", problem: problemsOf(name, "", undefined).interrupted() } as const;
  await store.append(id, [{ sequence: last.sequence + 1, time: last.time, type: "ended", outcome }]);
  return last.sequence + 1;
}

/** The agents that this node drives. */
export class AgentRuns implements TrafficObserver {
  readonly #parts: RunsParts;
  readonly #running = new Map<string, { driver: Driver; health: ModelHealth }>();
  readonly #listeners: ((agent: DrivenAgent) => void)[] = [];

  constructor(parts: RunsParts) {
    this.#parts = parts;
  }

  /** Undefined unless that session is running an agent that Purser drives. */
  find(session: string): Driver | undefined {
    return this.#running.get(session)?.driver;
  }

  /** Calls `listener` for each agent that starts from now on, before its first event. */
  onStart(listener: (agent: DrivenAgent) => void): void {
    this.#listeners.push(listener);
  }

  called(call: ModelCall): ReplyListener | undefined {
    return this.#running.get(call.session)?.health.called(call);
  }

  refused(session: string, problem: Problem, model: string | undefined): void {
    this.#running.get(session)?.health.refused(problem, model);
  }

  /** For a session's start. With no prompt the agent is only set up, for a person to use. */
  steering(definition: AgentDefinition, plan: AgentPlan, prompt: string | undefined): Steering {
    const driven = prompt !== undefined;
    return {
      program: definition.interactive?.program,
      routed: plan.choice !== undefined,
      defaultBudget: driven ? { tokens: DEFAULT_TOKEN_BUDGET } : undefined,
      prepare: async (session) => {
        const env = placeSettings(definition, plan, session);
        const drive = driven ? await this.#prepareDriver(definition, plan, prompt, session) : undefined;
        if (!drive) writePlan(session.folders, plan);
        return { env, drive };
      },
    };
  }

  /** A session's events past a sequence number: those stored, and with `follow`, those still to come. */
  events(session: string, after: number, follow: boolean): AsyncIterable<StoredEvent> {
    const agent = follow ? this.find(session) : undefined;
    return agent?.events(after) ?? storedEvents(this.#parts.store, session, after);
  }

  /** Gives a transcript whose daemon died the end that it lacks. Returns its last sequence number. */
  closeInterrupted(record: SessionRecord): Promise<number> {
    return closeTranscript(this.#parts.store, record, () => this.#running.has(record.id));
  }

  async #prepareDriver(
    { mode }: AgentDefinition,
    plan: AgentPlan,
    prompt: string,
    session: SteeredSession,
  ): Promise<Steered["drive"]> {
    const { record, folders, cwd } = session;
    const { store, endSession } = this.#parts;
    // The protocol's library is loaded only by a daemon that drives an agent.
    const [{ Driver }, startsAfter] = await Promise.all([import("./driver.ts"), this.closeInterrupted(record)]);
    const { agent, choice, limits } = plan;
    const problems = problemsOf(record.name, agent, choice?.connection);
    const remember = (conversation: string | undefined) => writePlan(folders, { ...plan, driven: true, conversation });
    remember(plan.conversation);

    return (process) => {
      const facade = new Facade();
      const transcript = new Transcript({
        ...{ store, session: record.id, startsAfter },
        show: (event) => facade.show(event),
        broken: (error) => driver.fail(problems.unrecorded(error)),
      });
      const health = new ModelHealth({
        problems,
        model: choice?.model,
        lapsed: () => choice && session.access.channels.get(choice.connection)?.leased.problem,
        alive: () => driver.alive(),
        hopeless: (problem) => driver.fail(problem),
      });
      const driver: Driver = new Driver({
        ...{ session: record.id, process, cwd, mode, transcript, startsAfter, limits, problems, health, remember },
        about: { agent, model: choice?.model ?? null, router: choice?.connection ?? null },
        earlier: { conversation: plan.conversation, recap: () => this.#recap(record.id) },
        endSession: () => endSession(record.id),
      });
      this.#running.set(record.id, { driver, health });
      void driver.ended.then(() => this.#running.delete(record.id));
      void driver.prompt(prompt);
      // By then the session is among those that run.
      setImmediate(() => {
        for (const listener of this.#listeners) listener(driver);
      });
      return facade.over(process, driver, problems.stopped());
    };
  }

  async #recap(session: string): Promise<string> {
    let asked = "";
    for await (const event of storedEvents(this.#parts.store, session, 0))
      if (event.type === "prompt" && event.from === "user" && asked.length < LONGEST_RECAP)
        asked += `${event.text}\n\n`;
    const preface = "You were given these prompts earlier, and the workspace holds what you did about them:";
    return asked && `${preface}\n\n${asked}The new prompt:\n\n`;
  }
}
