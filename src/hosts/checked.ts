import { z } from "zod";
import { harmless } from "../agents/acp/untrusted.ts";
import type { NetworkSettings } from "../platform/network-settings.ts";
import type { Control } from "../sessions/control.ts";
import { overriding } from "./for-others.ts";
import type { Caller, Host, Launch } from "./host.ts";
import { sessionGone } from "./problems.ts";

const LONGEST_TEXT = 10_000;

/** An admin's terminal shows what any member's laptop says. */
const defused = <T>(value: T): T =>
  value &&
  JSON.parse(JSON.stringify(value), (_, each) => (typeof each === "string" ? harmless(each, LONGEST_TEXT) : each));

const glancesSchema = z.array(
  z.object({
    watchdog: z.object({ active: z.array(z.enum(["warn", "cut", "nudge", "stop"])), detail: z.string() }),
    work: z.object({ changed: z.boolean(), unsaved: z.boolean(), lines: z.array(z.string()) }).nullish(),
    diskBytes: z.number().nullish(),
    branch: z.string().nullish(),
    conversation: z.boolean().optional(),
  }),
);

/**
 * A host on another machine, which is trusted less than this one. Whatever it says that would give a session authority
 * (who owns it, its grant, the server's way out) is taken from the store instead, and what is printed is made safe.
 */
export function checked(host: Host, node: string, control: Control, network: NetworkSettings): Host {
  async function stored({ principal }: Caller, told: Launch, resumed?: string): Promise<Launch> {
    const launch = { ...told, notes: defused(told.notes) };
    const record = await control.session(resumed ?? launch.record.id);
    const owner = resumed ? (record?.owner ?? launch.record.owner) : principal.owner;
    // One that changed nothing may have ended, and been removed, already.
    if (!record) return { ...launch, record: { ...launch.record, id: resumed ?? launch.record.id, owner, node } };
    if (record.node === node && record.owner === owner) return { ...launch, record };
    throw sessionGone();
  }

  return overriding(host, {
    start: async (caller, request) => stored(caller, await host.start(caller, request)),
    resume: async (caller, id, request) => stored(caller, await host.resume(caller, id, request), id),
    stop: async (id) => defused(await host.stop(id)),
    survey: async (id) => defused(await host.survey(id)),
    glance: async (records, standing) => glancesSchema.parse(defused(await host.glance(records, standing))),
    async live(id) {
      const [live, record, lease] = await Promise.all([host.live(id), control.session(id), control.lease(id)]);
      if (!live || !record) return undefined;
      return {
        ...{ ...live, network, ending: live.ending || !lease },
        record: { ...record, grant: lease?.grant ?? record.grant },
      };
    },
  });
}
