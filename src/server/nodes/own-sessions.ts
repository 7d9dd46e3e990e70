import { LRUCache } from "lru-cache";
import type { Control } from "../../sessions/control.ts";
import type { NodeRecord } from "../../store/nodes.ts";
import type { SessionRecord } from "../../store/sessions.ts";
import * as sent from "./messages.ts";
import { notAllowed } from "./permits.ts";

/** What never changes about a session. */
export type Own = Pick<SessionRecord, "id" | "owner" | "name" | "family" | "startedAt">;

/** Says whether a session that a node names is one of its own. */
export class OwnSessions {
  readonly #node: NodeRecord;
  readonly #control: Pick<Control, "session">;
  readonly #known = new LRUCache<string, Own>({ max: 2000 });

  constructor(node: NodeRecord, control: Pick<Control, "session">) {
    this.#node = node;
    this.#control = control;
  }

  /** Another node's session is no more to be found than one that is gone. */
  async find(named: unknown): Promise<Own | undefined> {
    const id = sent.id.parse(named);
    const known = this.#known.get(id);
    if (known) return known;
    const record = await this.#control.session(id);
    if (record?.node !== this.#node.id || record.owner !== (this.#node.owner ?? record.owner)) return undefined;
    const { owner, name, family, startedAt } = record;
    this.#known.set(id, { id, owner, name, family, startedAt });
    return this.#known.get(id);
  }

  async require(named: unknown): Promise<Own> {
    const own = await this.find(named);
    if (own) return own;
    throw notAllowed("ask about that session");
  }
}
