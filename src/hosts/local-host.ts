import { Readable } from "node:stream";
import { readPlan } from "../agents/acp/plan.ts";
import { noSuchTool } from "../agents/tools/reporting.ts";
import { protectionOf, readWatched } from "../agents/watchdog/protection.ts";
import { auditEntry } from "../broker/audit-entries.ts";
import { Failure } from "../platform/failure.ts";
import { hasWorkspace } from "../sessions/folders.ts";
import { LastingClients } from "../sessions/lasting-clients.ts";
import { readOutputLog } from "../sessions/output-log.ts";
import { openShell } from "../sessions/shells.ts";
import { signForSession } from "../sessions/signing/index.ts";
import type { SessionRecord } from "../store/sessions.ts";
import { notifyDesktop } from "./desktop.ts";
import type { Host } from "./host.ts";
import { Launches } from "./launches.ts";
import { type Parts, recordOf } from "./parts.ts";
import { accessEnded } from "./problems.ts";
import { addToStock, dropStock, tipsIn } from "./stock.ts";
import { createTransfers } from "./transfers.ts";
import { branchOf, diffOf, handOver } from "./work.ts";

export const ASKED_FOR = { decision: "allow", reason: "the user asked for it" } as const;

/** The node half of this process, as a `Host`. */
export function createLocalHost(parts: Parts): Host {
  const { paths, control, runner, agents, meter, audit } = parts;
  const launches = new Launches(parts);
  const lasting = new LastingClients();
  const consoleOf = (id: string, shell: string | undefined) =>
    shell === undefined ? runner.live(id)?.console : runner.live(id)?.shells.get(shell);

  return {
    ...createTransfers(parts),
    requireAgent: async (agent, wanted) => launches.requireAgent(agent, wanted),
    start: (caller, request) => launches.start(caller, request),
    resume: (caller, id, request) => launches.resume(caller, id, request),
    stop: (id) => runner.stop(id),
    finish: (id) => launches.finish(id),
    rest: (id) =>
      runner.inTurn(id, async () => {
        await runner.stop(id);
        if (hasWorkspace(runner.folders(id))) return true;
        await runner.remove(id);
        return false;
      }),
    remove: (id, force) =>
      runner.inTurn(id, async () => {
        const record = force ? undefined : await control.session(id);
        if (record) await requireNothingToLose(parts, record);
        await runner.stop(id);
        await runner.remove(id);
      }),

    async live(id) {
      const live = runner.live(id);
      if (!live) return undefined;
      const { record, access, host } = live;
      return {
        record: { ...record, grant: access.grant },
        ...{ ending: access.keeper.ended, network: host.network, remotes: host.remotes },
        refusals: access.refusals.list(),
        drivenAfter: agents.find(id)?.startsAfter,
        turn: launches.turnIn(id)?.key,
      };
    },
    async glance(records, standing) {
      await meter.settled();
      const standings = standing ? await runner.standings.of(records) : [];
      return records.map(({ id, grant }, index) => ({
        ...standings[index],
        watchdog: protectionOf(readWatched(runner.folders(id)), grant.hosts),
      }));
    },
    survey: async (id) => runner.survey(await recordOf(parts, id)),
    diff: (id, style) => diffOf(parts, id, style),
    log: async (id) => Readable.from([readOutputLog(runner.folders(id).log)], { objectMode: false }),
    branch: (id) => branchOf(parts, id),

    async console(id, shell) {
      const found = consoleOf(id, shell);
      return found && { hasTerminal: found.hasTerminal };
    },
    async attach(id, { role, shell, ticket }, client) {
      // The reply to its first try may have been lost.
      if (ticket && lasting.reconnect(ticket, client)) return;
      const found = consoleOf(id, shell);
      if (found) await found.attach(ticket ? lasting.add(ticket, client, found.hasTerminal) : client, role);
      else client.destroy();
    },
    client: async (ticket) => lasting.find(ticket),
    reattach: async (ticket, wire) => void (lasting.reconnect(ticket, wire) || wire.destroy()),
    async openShell(id, invocation) {
      const live = runner.live(id);
      if (!live || live.access.keeper.ended) return undefined;
      audit.add(auditEntry(live.record, "shell", live.record.name, ASKED_FOR));
      return openShell(live, invocation);
    },
    announce: async (id, notices) => runner.live(id)?.console.announce(notices),
    async notify(id, text) {
      const live = runner.live(id);
      if (live) notifyDesktop(live.host.env, text);
    },
    async sign(id, payload) {
      const live = runner.live(id);
      if (!live) throw accessEnded();
      return signForSession(live, payload);
    },

    agentOf: async (id) => readPlan(runner.folders(id))?.agent,
    async cancel(id) {
      const agent = agents.find(id);
      if (!agent) return undefined;
      agent.cancel();
      return launches.finish(id);
    },
    closeTranscript: async (id) => agents.closeInterrupted(await recordOf(parts, id)),
    follow: async (id, after) => Readable.from(agents.events(id, after, true)),
    report: async (id, tool, input) => launches.turnIn(id)?.report(tool, input) ?? Promise.reject(noSuchTool(tool)),
    takeReports: async (id, take) => launches.turnIn(id)?.takeWith(take),

    readPipes: async (id) => launches.pipes.take(id),
    writePipe: async (id, text) => void runner.live(id)?.process.input.write(text),
    kill: async (id) => runner.live(id)?.process.kill(),

    stocked: (stock) => tipsIn(paths.data, stock),
    stock: (stock, commits, pack) => addToStock(paths.data, stock, commits, pack),
    dropStock: (stock) => dropStock(paths.data, stock),
    handOver: (id) => handOver(parts, id),

    sync: () => runner.sync(),
    flush: async () => void (await Promise.all([audit.flush(), meter.settled()])),
    rebudget: async (month) => meter.rebudget(month),
    charge: async (month, line) => meter.charge(month, line),
  };
}

async function requireNothingToLose({ runner }: Parts, record: SessionRecord): Promise<void> {
  const { name, state } = record;
  if (state === "running") {
    throw new Failure({
      code: "session-running",
      message: `${name} is still running.`,
      fix: `End it with purser stop ${name}, or add --force.`,
    });
  }
  const work = await runner.survey(record);
  if (!work.unsaved) return;
  throw new Failure({
    code: "work-unsaved",
    message: [`${name} holds work that exists nowhere else:`, ...work.lines.map((line) => `  ${line}`)].join("\n"),
    fix: `Bring it back with purser apply ${name}, or throw it away with purser rm --force ${name}.`,
  });
}
