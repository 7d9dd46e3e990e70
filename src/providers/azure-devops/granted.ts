import type { RepositoryGrant } from "../../policy/grant.ts";
import type { ClassifyContext, Connection, ForgeClient } from "../../roles/provider.ts";
import { replaced, TRUSTED_FOR_MS } from "../rest/repository-names.ts";
import { fold, isGuid, keyOf, type Named, namedBy, placeOf } from "./address.ts";
import { type RepositoryRecord, readRepository } from "./repository-host.ts";

export type Use = "read" | "write";

export interface Granted {
  grant: RepositoryGrant;
  record: RepositoryRecord;
}

interface Pin {
  /** The first repository that the granted name led to. */
  id?: string;
  record?: RepositoryRecord | undefined;
  checkedAt: number;
  checking?: Promise<void> | undefined;
}

/**
 * Tells which granted repository an address means, by name or by GUID. Only granted repositories are looked up, so
 * nothing is learnt of any other.
 */
export class GrantedRepositories {
  readonly #connection: Connection;
  /** By session, since a later one may be granted the same name and mean another repository. */
  readonly #pins = new WeakMap<ForgeClient, Map<string, Pin>>();

  constructor(connection: Connection) {
    this.#connection = connection;
  }

  /** The key under which it is granted, or else its own. Throws when a granted name has passed to another repository. */
  async resolve(named: Named, context: ClassifyContext, use: Use): Promise<string> {
    const key = keyOf(named.organisation, named.project, named.repository);
    const { organisation, project, repository } = namedBy(key);
    const namesake = context.repositories.find(({ path }) => path === key);
    if (namesake && use === "read" && this.#pin(namesake, context).id === undefined) {
      // There is nothing to compare with yet, so the read need not wait.
      this.record(namesake, context, use).catch(() => {});
      return key;
    }
    const grant =
      namesake ??
      (await this.within(organisation, context)).find(({ record }) =>
        isGuid(repository) ? record.id === repository : fold(record.name) === repository && isProject(record, project),
      )?.grant;
    if (grant) await this.record(grant, context, use);
    return grant?.path ?? key;
  }

  /** Those that are granted in an organisation, and are still there. */
  async within(organisation: string, context: ClassifyContext): Promise<Granted[]> {
    const found = await Promise.all(
      grantsIn(organisation, context).map(async (grant) => {
        const { id, record } = await this.#checked(grant, context, "read");
        return record && record.id === id ? [{ grant, record }] : [];
      }),
    );
    return found.flat();
  }

  /** A read relies on a recent check, and a write makes its own. */
  async record(grant: RepositoryGrant, context: ClassifyContext, use: Use): Promise<RepositoryRecord | undefined> {
    const { id, record } = await this.#checked(grant, context, use);
    if (record && record.id !== id) throw replaced(grant.path);
    return record;
  }

  async #checked(grant: RepositoryGrant, context: ClassifyContext, use: Use): Promise<Pin> {
    const pin = this.#pin(grant, context);
    if (use === "read" && Math.abs(Date.now() - pin.checkedAt) <= TRUSTED_FOR_MS) return pin;
    pin.checking ??= readRepository(context.client, placeOf(this.#connection, grant.path))
      .then((record) => void Object.assign(pin, { id: pin.id ?? record?.id, record, checkedAt: Date.now() }))
      .finally(() => {
        pin.checking = undefined;
      });
    await pin.checking;
    return pin;
  }

  #pin({ path }: RepositoryGrant, { client }: ClassifyContext): Pin {
    const pins = this.#pins.get(client) ?? new Map<string, Pin>();
    const pin = pins.get(path) ?? { checkedAt: Number.NEGATIVE_INFINITY };
    this.#pins.set(client, pins.set(path, pin));
    return pin;
  }
}

export function grantsIn(organisation: string, context: ClassifyContext): RepositoryGrant[] {
  return context.repositories.filter(({ path }) => path.startsWith(`${fold(organisation)}/`));
}

/** Whether `project`, a name or a GUID, is the one that holds the repository. */
export function isProject(record: RepositoryRecord, project: string): boolean {
  return fold(project) === (isGuid(project) ? record.project.id : fold(record.project.name));
}
