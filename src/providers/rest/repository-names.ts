import { z } from "zod";
import { Failure } from "../../platform/failure.ts";
import { type Action, hasEffect } from "../../policy/actions.ts";
import type { RepositoryGrant } from "../../policy/grant.ts";
import type { Classification, ClassifyContext, ForgeClient } from "../../roles/provider.ts";
import { readLookup } from "./lookup.ts";

const Relative = z.object({ id: z.number(), full_name: z.string().toLowerCase() });
const Repository = Relative.extend({
  default_branch: z.string().nullish(),
  parent: Relative.nullish(),
  source: Relative.nullish(),
});

/** A granted repository as the forge last described it. `full_name` is lower case. */
export type RepositoryRecord = z.infer<typeof Repository> & {
  /** The file that defines its CI, where the forge lets it choose one. */
  ciFile?: string | undefined;
};

/** How a forge is asked about a repository: the routes below its API, and what to make of the answer. */
export interface RepositoryLookup {
  named(path: string): string;
  numbered(id: number): string;
  record: z.ZodType<RepositoryRecord>;
}

const BY_OWNER_AND_NAME: RepositoryLookup = {
  named: (path) => `repos/${path}`,
  numbered: (id) => `repositories/${id}`,
  record: Repository,
};

/** A repository in a reply: its numeric id, and its present name in lower case. */
export interface Described {
  id: number;
  path: string;
}

type Use = "read" | "write";

interface Pin {
  /** The first repository that the granted name led to. The grant stays with it whatever it is called later. */
  id?: number;
  record?: RepositoryRecord | undefined;
  /** The granted name now leads to a different repository. */
  replaced: boolean;
  checkedAt: number;
  /** A request since the last check may have been redirected to a name that is not known here yet. */
  used: boolean;
  checking?: Promise<void> | undefined;
}

/** How long reads rely on a check. A busy session renews it in the background after half of this. */
export const TRUSTED_FOR_MS = 60_000;
const MAX_REDIRECTS = 3;

/**
 * Follows granted repositories through renames. Only granted repositories are ever looked up, so neither the forge nor
 * a refusal learns anything from a name or an id outside the grant.
 */
export class RepositoryNames {
  readonly apiUrl: string;
  readonly #now: () => number;
  readonly #lookup: RepositoryLookup;
  /** By session, whose client outlives any widening: a later one may be granted the same name and mean another repository. */
  readonly #pins = new WeakMap<ForgeClient, Map<string, Pin>>();

  constructor(apiUrl: string, now: () => number = Date.now, lookup = BY_OWNER_AND_NAME) {
    this.apiUrl = apiUrl;
    this.#now = now;
    this.#lookup = lookup;
  }

  /**
   * The name under which `path` is granted, or else `path`. Throws when a granted name has passed to another
   * repository. A read by a granted name waits only when the last check is too old; a write always checks.
   */
  resolve(path: string, context: ClassifyContext, use: Use): string | Promise<string> {
    const grant = grantOf(path, context);
    if (!grant) return this.#resolveNewName(path, context, use);

    const pin = this.#pin(grant, context);
    const age = Math.abs(this.#now() - pin.checkedAt);
    const accept = () => {
      if (pin.replaced) throw replaced(path);
      pin.used = true;
      return path;
    };
    if (use === "write" || (pin.id !== undefined && age > TRUSTED_FOR_MS)) {
      return this.#check(grant, context).then(accept);
    }
    // A failed check leaves the pin to grow old, and then a read waits for one and reports its failure.
    if (age > TRUSTED_FOR_MS / 2) this.#check(grant, context).catch(() => {});
    return accept();
  }

  /** Where the API describes the repository at `path`. */
  urlOf(path: string): string {
    return `${this.apiUrl}/${this.#lookup.named(path)}`;
  }

  /** The granted name of the repository with this id, if it has one. */
  async resolveId(id: string, context: ClassifyContext, use: Use): Promise<string | undefined> {
    const find = () => context.repositories.find((grant) => String(this.#pin(grant, context).id) === id);
    if (!find()) await this.review(context);
    const grant = find();
    if (!grant) return undefined;
    // An id never changes hands, but judging a write takes the repository's present name and default branch.
    if (use === "write") await this.#check(grant, context);
    return this.#acceptMoved(grant, context, use);
  }

  /** Applies `resolve` to a classification that was made from names alone, such as a git request's or a download's. */
  async apply(classification: Classification, context: ClassifyContext): Promise<Classification> {
    const use = classification.actions.some(hasEffect) ? "write" : "read";
    const resolved = new Map<string, string>();
    const actions: Action[] = [];
    for (const action of classification.actions) {
      if (action.resource.kind !== "repository") {
        actions.push(action);
        continue;
      }
      const path = resolved.get(action.resource.path) ?? (await this.resolve(action.resource.path, context, use));
      resolved.set(action.resource.path, path);
      actions.push({ ...action, resource: { kind: "repository", path } });
    }
    return { ...classification, actions };
  }

  /** Like `apply`. But inspecting a push only reads, so the check that a write needs goes beside that, not before it. */
  async applyLeavingPushes(classification: Classification, context: ClassifyContext): Promise<Classification> {
    const paths = new Set(
      classification.actions.map(({ resource }) => resource.kind === "repository" && resource.path),
    );
    const [path] = paths;
    const isPush = classification.packStart !== undefined;
    if (!isPush || !path || paths.size > 1 || !grantOf(path, context)) return this.apply(classification, context);
    await this.resolve(path, context, "read");
    return { ...classification, confirm: async () => this.resolve(path, context, "write") };
  }

  /** The name under which a repository that the forge has just described is granted, if it is. */
  grantedAs({ id, path }: Described, context: ClassifyContext): string | undefined {
    const namesake = grantOf(path, context);
    if (namesake && this.#pinTo(namesake, id, context)) return path;
    return context.repositories.find((grant) => this.#pin(grant, context).id === id)?.path;
  }

  /** Asking the forge for the granted name `path` led to the repository `id`. Throws when that is another one. */
  confirm(path: string, id: number, context: ClassifyContext): void {
    const grant = grantOf(path, context);
    if (grant && !this.#pinTo(grant, id, context)) throw replaced(path);
  }

  /** Checks each grant that may be out of date. One that cannot be checked gains no new name. */
  async review(context: ClassifyContext): Promise<void> {
    const due = context.repositories.filter((grant) => {
      const pin = this.#pin(grant, context);
      return pin.used || Math.abs(this.#now() - pin.checkedAt) > TRUSTED_FOR_MS;
    });
    await Promise.allSettled(due.map((grant) => this.#check(grant, context)));
  }

  /** Each name that leads to a granted repository as far as is known, with the name under which it is granted. */
  known(context: ClassifyContext): Map<string, string> {
    const names = new Map<string, string>();
    for (const grant of context.repositories) {
      const { record, replaced, checkedAt } = this.#pin(grant, context);
      const recent = Math.abs(this.#now() - checkedAt) <= TRUSTED_FOR_MS;
      if (record && recent && !names.has(record.full_name)) names.set(record.full_name, grant.path);
      if (!replaced) names.set(grant.path, grant.path);
    }
    return names;
  }

  /** What the last check found out about the repository granted as `path`. */
  record(path: string, context: ClassifyContext): RepositoryRecord | undefined {
    const grant = grantOf(path, context);
    return grant && this.#pin(grant, context).record;
  }

  /** A new name can be freed and taken in its turn, so each use of one is checked. */
  async #resolveNewName(path: string, context: ClassifyContext, use: Use): Promise<string> {
    const find = () => context.repositories.find((grant) => this.#pin(grant, context).record?.full_name === path);
    const former = find();
    await (former ? this.#check(former, context) : this.review(context));
    const grant = find();
    return grant ? this.#acceptMoved(grant, context, use) : path;
  }

  /** A write's branch is judged by looking up the granted name, which must therefore still lead to the repository. */
  #acceptMoved(grant: RepositoryGrant, context: ClassifyContext, use: Use): string {
    const pin = this.#pin(grant, context);
    if (use === "write" && pin.replaced) throw replaced(grant.path);
    pin.used = true;
    return grant.path;
  }

  #pin({ path }: RepositoryGrant, { client }: ClassifyContext): Pin {
    const pins = this.#pins.get(client) ?? new Map<string, Pin>();
    const pin = pins.get(path) ?? { replaced: false, checkedAt: Number.NEGATIVE_INFINITY, used: false };
    this.#pins.set(client, pins.set(path, pin));
    return pin;
  }

  /** The granted name leads to `id` just now. True when that is the repository which it first led to. */
  #pinTo(grant: RepositoryGrant, id: number, context: ClassifyContext): boolean {
    const pin = this.#pin(grant, context);
    if (pin.id === undefined) Object.assign(pin, { id, checkedAt: this.#now() });
    pin.used = true;
    pin.replaced = pin.id !== id;
    return !pin.replaced;
  }

  #check(grant: RepositoryGrant, context: ClassifyContext): Promise<void> {
    const pin = this.#pin(grant, context);
    const check = async () => {
      pin.used = false;
      const named = await this.#fetch(this.#lookup.named(grant.path), context);
      if (named) pin.id ??= named.id;
      const { id } = pin;
      const same = id === undefined || named?.id === id;
      pin.replaced = named !== undefined && !same;
      pin.record = same ? named : await this.#fetch(this.#lookup.numbered(id), context);
      pin.checkedAt = this.#now();
    };
    pin.checking ??= check().finally(() => {
      pin.checking = undefined;
    });
    return pin.checking;
  }

  /** Gitea redirects once for a renamed owner and again for a renamed repository. */
  async #fetch(route: string, context: ClassifyContext) {
    let url = `${this.apiUrl}/${route}`;
    for (let redirects = 0; ; redirects++) {
      const reply = await context.client({ url });
      const { location } = reply.headers;
      const next = reply.status >= 300 && typeof location === "string" ? URL.parse(location, url)?.href : undefined;
      if (!next?.startsWith(`${this.apiUrl}/`) || redirects === MAX_REDIRECTS) {
        return readLookup({ url }, reply, this.#lookup.record);
      }
      url = next;
    }
  }
}

export function grantOf(path: string, context: ClassifyContext): RepositoryGrant | undefined {
  return context.repositories.find((grant) => grant.path === path);
}

export function replaced(path: string): Failure {
  return new Failure({
    code: "repository-replaced",
    message: `${path} is no longer the repository that this session was granted: another one has taken its name.`,
    fix: "Start a new session on the repository that you mean. Until then the granted one can be read by its new name.",
  });
}
