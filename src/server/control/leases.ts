import { connectionsOf } from "../../policy/grant.ts";
import type { Lease } from "../../sessions/control.ts";
import type { SessionRecord } from "../../store/sessions.ts";
import type { Entry } from "./directory.ts";
import { leasedRegistries } from "./registries.ts";

/** A node that is cut off stops honouring a grant within this, plus the few seconds until it next looks. */
export const LEASE_MS = 55_000;

export function leaseFor({ grant, identity }: SessionRecord, directory: Entry[]): Lease {
  const granted = connectionsOf(grant).flatMap((id) => directory.find(({ connection }) => connection.id === id) ?? []);
  return {
    grant,
    // Where a host is shared, what no registry claims goes to the first of these.
    connections: [
      ...granted.map(({ spec, signIn, appLogin, problem }) => ({
        spec,
        problem,
        login: identity === "app" ? appLogin : signIn?.value?.login,
        revision: signIn?.row.revision,
      })),
      ...leasedRegistries(grant, directory),
    ],
    validForMs: LEASE_MS,
  };
}

/** Whether the session and all of its ancestors are running. */
export function isLive(id: string, family: SessionRecord[]): boolean {
  const record = family.find((member) => member.id === id);
  return record?.state === "running" && (record.parent === null || isLive(record.parent, family));
}
