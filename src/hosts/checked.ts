import type { NetworkSettings } from "../platform/network-settings.ts";
import type { Control } from "../sessions/control.ts";
import { overriding } from "./for-others.ts";
import type { Caller, Host, Launch } from "./host.ts";
import { sessionGone } from "./problems.ts";

/**
 * A host on another machine, which is trusted less than this one. Whatever it says that would give a session authority
 * (who owns it, its grant, the server's way out) is taken from the store instead.
 */
export function checked(host: Host, node: string, control: Control, network: NetworkSettings): Host {
  async function stored({ principal }: Caller, launch: Launch, resumed?: string): Promise<Launch> {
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
