import { LRUCache } from "lru-cache";
import { lineOf } from "../../agents/metering/usage-line.ts";
import { ModelClient, OWN_PROTOCOLS } from "../../agents/traffic/own-calls.ts";
import type { Tally } from "../../agents/traffic/reply.ts";
import { Failure } from "../../platform/failure.ts";
import type { NetworkSettings } from "../../platform/network-settings.ts";
import { printable } from "../../platform/text.ts";
import {
  type Model,
  type ModelChoice,
  type ModelRouter,
  type ModelWanted,
  PROTOCOLS,
  type Protocol,
  type Purpose,
  protocolsOf,
  undated,
} from "../../roles/model-router.ts";
import type { ForgeClient } from "../../roles/provider.ts";
import type { Accounts } from "./accounts.ts";
import type { Entry } from "./directory.ts";
import { monthlyStanding, requireBudgetLeft } from "./member-limits.ts";

export interface Router extends Entry {
  id: string;
  models: ModelRouter;
  subscribed: boolean;
}

const catalogues = new LRUCache<string, Promise<Model[]>>({ max: 50, ttl: 10 * 60 * 1000 });

const named = (catalogue: Model[], id: string) =>
  catalogue.find((each) => each.id === id) ?? catalogue.find((each) => undated(each.id) === id);

/** One person's routers, and the models that they serve. */
export class Models {
  readonly #accounts: Accounts;
  readonly #owner: string;
  readonly #network: NetworkSettings;

  constructor(accounts: Accounts, owner: string, network: NetworkSettings) {
    this.#accounts = accounts;
    this.#owner = owner;
    this.#network = network;
  }

  /** Whether or not the person is signed in to them. */
  async routers(): Promise<Router[]> {
    return (await this.#accounts.directory(this.#owner)).flatMap((entry) => {
      const { models } = entry.provider;
      const secret = entry.signIn?.value;
      const subscribed = Boolean(secret && models?.isSubscription?.(secret));
      return models ? [{ ...entry, id: entry.connection.id, models, subscribed }] : [];
    });
  }

  /** For Purser's own calls. */
  async clientFor(purpose: Purpose): Promise<ModelClient> {
    await requireBudgetLeft(this.#accounts.store, this.#owner);
    const choice = await this.resolve({ purpose, protocols: OWN_PROTOCOLS });
    const router = (await this.routers()).find(({ id, subscribed }) => id === choice.connection && !subscribed);
    if (!router) throw noRouter([], await this.routers(), OWN_PROTOCOLS);
    if (choice.model === undefined) throw noModel(choice.connection, purpose);
    const { model } = choice;
    return new ModelClient(this.#client(router), choice, (tally) => this.#count(router.id, model, tally));
  }

  /** Such a call belongs to no session, so it counts only to its day, and to a member's month. */
  async #count(connection: string, model: string, tally: Tally): Promise<void> {
    const { store, ownCalls } = this.#accounts;
    const line = lineOf(
      { connection, model },
      tally,
      false,
      await this.describe(connection, model).catch(() => undefined),
    );
    await store.dailyUsage.add({ owner: this.#owner }, line);
    const month = await monthlyStanding(store, this.#owner);
    if (!month) return;
    await store.usage.add([month.id], line);
    ownCalls.emit("counted", this.#owner, month.id, line);
  }

  #client({ connection, provider }: Router): ForgeClient {
    const upstream = this.#accounts.upstreams.for(this.#network);
    return this.#accounts.personalClient(this.#owner, { connection, provider, upstream });
  }

  /** With the prices that config.toml gives. A subscription has no catalogue. */
  async catalogue(router: Router, { fresh = false } = {}): Promise<Model[]> {
    if (router.problem) throw new Failure(router.problem);
    if (router.subscribed) return [];
    const key = JSON.stringify([this.#owner, router.connection, router.signIn?.row.revision]);
    const held = fresh ? undefined : catalogues.get(key);
    const listing = held ?? router.models.catalogue(this.#client(router));
    if (!held) catalogues.set(key, listing);
    const models = await listing.catch((error: unknown) => {
      catalogues.delete(key);
      throw error;
    });
    return models.map((model) => this.#priced(router.id, model));
  }

  /** What is known of a model that a session has asked for, which may be nothing. */
  async describe(connection: string, id: string): Promise<Model> {
    const router = (await this.routers()).find((each) => each.id === connection);
    const known = router && (router.models.published?.(id) ?? named(await this.catalogue(router), id));
    return this.#priced(connection, known ?? { id });
  }

  async resolve(wanted: ModelWanted): Promise<ModelChoice> {
    const { purpose = "default", protocols = PROTOCOLS } = wanted;
    const [routers, choices] = await Promise.all([this.routers(), this.#accounts.store.models.chosen(this.#owner)]);
    const chosen = choices[purpose] ?? choices.default;
    const typed = wanted.model?.trim();
    const prefixed = routers.findLast(({ id }) => typed?.toLowerCase().startsWith(`${id}:`));
    const asked = prefixed ? [prefixed] : routers.filter(({ id }) => wanted.connections?.includes(id));
    const offered = asked.length > 0 ? asked : routers.filter(({ id, signIn }) => signIn || id === chosen?.connection);
    // A subscription is for its own agent, so Purser makes no calls of its own with one.
    const usable = offered.filter(({ subscribed }) => purpose === "default" || !subscribed);
    const shared = ({ models }: Router) => protocols.filter((protocol) => models.baseUrls[protocol]);
    const candidates = usable
      .filter((router) => shared(router).length > 0)
      .sort((a, b) => Number(b.id === chosen?.connection) - Number(a.id === chosen?.connection));
    const [first] = candidates;
    if (!first) throw noRouter(usable, routers, protocols);

    const choice = (router: Router, model: string | undefined): ModelChoice => {
      if (router.problem) throw new Failure(router.problem);
      return { connection: router.id, model, protocols: shared(router), baseUrls: router.models.baseUrls };
    };
    if (typed !== undefined) {
      const model = prefixed ? typed.slice(prefixed.id.length + 1) : typed;
      return choice(await this.#serving(candidates, model), model);
    }
    if (chosen?.connection === first.id) return choice(await this.#serving([first], chosen.model), chosen.model);
    const vendor = purpose === "default" && candidates.find(({ models }) => models.published);
    if (vendor) return choice(vendor, undefined);
    throw first.problem ? new Failure(first.problem) : noModel(first.id, purpose);
  }

  /** The first that lists the model. Failing that, a subscription, since nothing says what one includes. */
  async #serving(routers: Router[], model: string): Promise<Router> {
    const failures: unknown[] = [];
    for (const fresh of [false, true]) {
      for (const router of routers) {
        const catalogue = await this.catalogue(router, { fresh }).catch((error: unknown) => void failures.push(error));
        if (catalogue && named(catalogue, model)) return router;
      }
      const subscription = routers.find(({ subscribed }) => subscribed);
      if (subscription && model) return subscription;
      if (failures.length > 0) throw failures[0];
    }
    throw new Failure({
      code: "model-unknown",
      message: `There is no model called "${printable(model)}" at ${routers.map(({ id }) => id).join(" or ")}.`,
      fix: "purser models list shows them, and purser models use MODEL chooses one.",
    });
  }

  #priced(connection: string, model: Model): Model {
    const { prices } = this.#accounts.config.lastGood();
    const key = [`${connection}:${model.id}`, model.id, undated(model.id)].find((each) => Object.hasOwn(prices, each));
    return key === undefined ? model : { ...model, price: prices[key] };
  }
}

function noModel(connection: string, purpose: Purpose): Failure {
  return new Failure({
    code: "model-needed",
    message: `No ${purpose} model has been chosen at ${connection}.`,
    fix: `purser models list shows them. Choose one: purser models use MODEL --for ${purpose}`,
  });
}

function noRouter(usable: Router[], all: Router[], protocols: readonly Protocol[]): Failure {
  const speaking = all.filter(({ models }) => protocols.some((protocol) => models.baseUrls[protocol]));
  const names = speaking.map(({ id }) => id).join("|");
  const fix = `Sign in with purser login ${names} --with-token, or purser login HOST --provider litellm --with-token.`;
  if (usable.length === 0)
    return new Failure({ code: "router-needed", message: "There is no API key for a model router.", fix });
  const spoken = usable.map(({ id, models }) => `${id} speaks ${protocolsOf(models.baseUrls).join(", ")}`).join("; ");
  const message = `There is no protocol in common: this needs ${protocols.join(" or ")}, and ${spoken}.`;
  return new Failure({ code: "no-common-protocol", message, fix });
}
