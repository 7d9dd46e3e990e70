import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { LRUCache } from "lru-cache";
import { readPlan, requireInstalled } from "../agents/acp/plan.ts";
import { agentNamed } from "../agents/catalogue.ts";
import { OFFER_FILE } from "../agents/tools/offer.ts";
import { Failure, usageFailure } from "../platform/failure.ts";
import { turnLimitsOf } from "../policy/agent-settings.ts";
import type { Opened } from "../sessions/control.ts";
import type { ResumeRequest } from "../sessions/runner.ts";
import type { Staged } from "../sessions/starter.ts";
import type { Steering } from "../sessions/steering.ts";
import { stillRunning } from "../sessions/still-running.ts";
import type { SessionRecord } from "../store/sessions.ts";
import { steersAgents } from "./harness-files.ts";
import type { Caller, Finish, Host, Launch, Resume, RunTurn, Staging, Start } from "./host.ts";
import { type Parts, recordOf, withFilesOf } from "./parts.ts";
import { Pipes } from "./pipes.ts";
import { cutOff, nodeFull, notDriven } from "./problems.ts";
import { stockFolder } from "./stock.ts";
import { Turn } from "./turns.ts";

/** What a driven agent is told when its session is resumed with no prompt. */
const CARRY_ON = "Carry on from where you left off.";

/** ACP runs over plain pipes, and must not be mixed with the agent's complaints. */
const PIPES = { terminal: undefined, separateErrors: true };

/** Turns a request that is plain data into a running session, and keeps track of how each ends. */
export class Launches {
  readonly pipes = new Pipes();
  readonly #parts: Parts;
  readonly #turns = new Map<string, Turn>();
  readonly #running = new Map<string, Promise<Finish>>();
  /** For a server that was away at the time. */
  readonly #finished = new LRUCache<string, Finish>({ max: 1000 });

  constructor(parts: Parts) {
    this.#parts = parts;
  }

  turnIn(id: string): Turn | undefined {
    return this.#turns.get(id);
  }

  async finish(id: string): Promise<Finish | undefined> {
    return this.#running.get(id) ?? this.#finished.get(id);
  }

  requireAgent(...[agent, { configured, tools, driven, env: own, parent }]: Parameters<Host["requireAgent"]>): void {
    const env = this.#parts.runner.live(parent ?? "")?.host.env ?? own;
    const { command, install, interactive } = agentNamed(agent, configured);
    const wanted = driven || !interactive ? { program: command[0] ?? "", install } : interactive;
    const folders = tools.map((folder) => folder.replace(/^~/, env.HOME ?? "~"));
    requireInstalled(agent, wanted.program, wanted.install, [...(env.PATH ?? "").split(":"), ...folders]);
  }

  async start(caller: Caller, { staging, agent, turn, piped, capacity, ...asked }: Start): Promise<Launch> {
    const request = {
      ...asked,
      staged: staging && this.#staged(staging),
      steering: piped && this.pipes.steering(piped),
    };
    if (agent) {
      const { plan, prompt, configured } = agent;
      const definition = agentNamed(plan.agent, configured);
      request.steering = this.#parts.agents.steering(definition, plan, prompt);
      if (prompt !== undefined) Object.assign(request, PIPES, { command: definition.command });
    }
    return this.#launch(request.steering, turn, capacity, (steering) =>
      this.#parts.runner.start(caller, { ...request, steering }),
    );
  }

  resume(caller: Caller, id: string, { agent, turn, capacity, ...asked }: Resume): Promise<Launch> {
    return withFilesOf(this.#parts, id, async (found) => {
      const { name } = found;
      const taken = agent?.prompt === undefined ? undefined : await this.#promptRunning(found, agent, agent.prompt);
      if (taken) return taken;
      if (caller.principal.kind === "session") {
        const fix = "Start another child, or ask the user to resume it.";
        throw new Failure({ code: "session-ended", message: `${name} has ended.`, fix });
      }
      const record = await recordOf(this.#parts, id);
      if (record.state === "running" || this.#parts.runner.live(id)) throw stillRunning(name);
      const request = agent ? this.#withEarlierAgent(record, asked, agent) : { ...asked, steering: undefined };
      return this.#launch(request.steering, turn, capacity, (steering) =>
        this.#parts.runner.resume(caller, record, { ...request, steering }),
      );
    });
  }

  /** Undefined, once the session has ended, if no agent is there to take the prompt. */
  async #promptRunning(record: SessionRecord, { choice, limits = {} }: NonNullable<Resume["agent"]>, prompt: string) {
    const { agents, runner } = this.#parts;
    const [agent, live] = [agents.find(record.id), runner.live(record.id)];
    if (live && !agent) throw notDriven(record.name);
    const after = await agents.closeInterrupted(record);
    if (!agent || agent.ending) return void (await live?.ended);
    if (choice || Object.keys(limits).length > 0)
      throw usageFailure(
        "Limits and the model cannot change while the agent runs.",
        "Leave them out, or wait for it to end.",
      );
    void agent.prompt(prompt);
    return { record, notes: [], after, started: false };
  }

  /** Sets a session's agent up again as it was. One that Purser drove is driven again, unless a command is given. */
  #withEarlierAgent(record: SessionRecord, request: ResumeRequest, agent: NonNullable<Resume["agent"]>): ResumeRequest {
    const { prompt, limits = {}, choice } = agent;
    const { agents, runner } = this.#parts;
    const earlier = readPlan(runner.folders(record.id));
    if (!earlier) throw notDriven(record.name);
    const definition = agentNamed(earlier.agent, agent.configured);
    const plan = { ...earlier, choice: choice ?? earlier.choice, limits: turnLimitsOf(limits, earlier.limits) };
    const text = prompt ?? (earlier.driven && request.command.length === 0 ? CARRY_ON : undefined);
    if (text === undefined) return { ...request, steering: agents.steering(definition, plan, undefined) };
    this.requireAgent(plan.agent, { ...agent, driven: true, env: request.env });
    const steering = agents.steering(definition, plan, text);
    return { ...request, ...PIPES, command: definition.command, steering };
  }

  #staged({ pin, from, unsteered, ...staged }: Staging): Staged {
    const gitDir = "stock" in from ? stockFolder(this.#parts.paths.data, from.stock) : from.gitDir;
    return { ...staged, pin: { ...pin, gitDir, withheld: unsteered ? steersAgents : undefined } };
  }

  /** The runner counts a session from the moment that `begin` is called, so no two can take the last place. */
  async #launch(
    steering: Steering | undefined,
    wanted: RunTurn | undefined,
    capacity: number | undefined,
    begin: (steering: Steering | undefined) => Promise<Opened>,
  ): Promise<Launch> {
    const { agents, runner, closing } = this.#parts;
    if (closing.aborted) throw cutOff("The node is stopping.");
    if (capacity !== undefined && runner.busy >= capacity) throw nodeFull(capacity);
    const { record, notes } = await begin(steering && wanted ? offering(steering, wanted) : steering);
    const { id } = record;
    const [live, agent] = [runner.live(id), agents.find(id)];
    if (!live) throw new Error(`${record.name} ended before anything waited for it`);
    const turn = wanted && new Turn(wanted.key);
    if (turn) this.#turns.set(id, turn);
    const finishing = live.ended.then(async (ending) => {
      turn?.end();
      const finish = { ending, outcome: await agent?.ended, turn: turn?.key, interrupted: closing.aborted };
      if (this.#running.get(id) !== finishing) return finish;
      this.#turns.delete(id);
      this.#running.delete(id);
      this.#finished.set(id, finish);
      return finish;
    });
    this.#running.set(id, finishing);
    return { record, notes, after: agent?.startsAfter ?? 0, started: true };
  }
}

function offering(steering: Steering, { offer }: RunTurn): Steering {
  return {
    ...steering,
    prepare(session) {
      writeFileSync(join(session.folders.run, OFFER_FILE), JSON.stringify(offer));
      return steering.prepare(session);
    },
  };
}
