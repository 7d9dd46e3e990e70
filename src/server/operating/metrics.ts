import { Counter, collectDefaultMetrics, Gauge, Histogram, Registry } from "prom-client";
import type { Census } from "../../store/census.ts";
import { presenceOf } from "../../store/nodes.ts";
import type { Services } from "../api/context.ts";
import { databaseAnswers } from "./health.ts";

/** No label holds a person, a repository or a session, so they say nothing of anybody's work and stay few. */
export class Metrics {
  readonly #services: Services;
  readonly #registry = new Registry();
  readonly #requests;
  readonly #own;
  readonly #team;

  constructor(services: Services, build: string) {
    this.#services = services;
    const registers = [this.#registry];
    const gauge = (name: string, help: string, ...labelNames: string[]) =>
      new Gauge({ name: `purser_${name}`, help, labelNames, registers });
    collectDefaultMetrics({ register: this.#registry });
    gauge("build_info", "The build that this server runs.", "build").set({ build }, 1);
    this.#requests = new Histogram({
      name: "purser_http_request_duration_seconds",
      help: "The time until a reply began, on the server's port.",
      labelNames: ["method", "route", "status"],
      buckets: [0.005, 0.025, 0.1, 0.5, 2.5, 10],
      registers,
    });
    const decisions = new Counter({
      name: "purser_decisions_total",
      help: "The entries that this server has added to the audit.",
      labelNames: ["decision"],
      registers,
    });
    services.accounts.store.audit.on("appended", (entries) => {
      for (const { decision } of entries) decisions.inc({ decision });
    });
    this.#own = {
      database: gauge("database_up", "Whether the database answers."),
      leads: gauge("leader", "Whether this server hands out events."),
      steps: gauge("runs_executing", "The runs with a step under way on this server."),
    };
    this.#team = {
      sessions: gauge("sessions", "The team's sessions that have not ended.", "state"),
      runs: gauge("runs", "The team's unfinished runs.", "state"),
      approvals: gauge("approvals", "The approvals that wait for a person.", "state"),
      merges: gauge("merges", "The merges that have their authority and have not ended.", "state"),
      events: gauge("events", "The events that have not been handed out.", "state"),
      nodes: gauge("nodes", "The machines that run sessions, servers included.", "kind", "presence"),
      capacity: gauge("session_capacity", "The sessions that online, undrained servers and nodes can hold.", "kind"),
    };
  }

  noteRequest(labels: { method: string; route: string; status: number }, ms: number): void {
    this.#requests.observe(labels, ms / 1000);
  }

  async reply(): Promise<Response> {
    const { accounts, replicas, runs } = this.#services;
    const isUp = await databaseAnswers(accounts.store);
    const counted = isUp && (await Promise.all([accounts.store.census(), accounts.store.nodes.where({})]));
    this.#own.database.set(Number(isUp));
    this.#own.leads.set(Number(replicas.leads));
    this.#own.steps.set(runs.busy);
    // What cannot be counted is left out, and not shown as it last was.
    for (const gauge of Object.values(this.#team)) gauge.reset();
    if (counted) {
      const [census, nodes] = counted;
      this.#show(census);
      for (const node of nodes) {
        const [{ kind, capacity, drained }, presence] = [node, presenceOf(node)];
        this.#team.nodes.inc({ kind, presence });
        if (kind !== "laptop") this.#team.capacity.inc({ kind }, presence === "online" && !drained ? capacity : 0);
      }
    }
    return new Response(await this.#registry.metrics(), { headers: { "content-type": this.#registry.contentType } });
  }

  #show(census: Census): void {
    for (const [name, counts] of Object.entries(census))
      for (const [state, count] of Object.entries(counts)) this.#team[name as keyof Census].set({ state }, count);
  }
}
