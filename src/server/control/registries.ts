import { setTimeout as pause } from "node:timers/promises";
import { LRUCache } from "lru-cache";
import { forgeClient } from "../../identity/forge-client.ts";
import { LOCAL_PERSON } from "../../identity/principal.ts";
import { isLoopback } from "../../platform/addresses.ts";
import { storageReach } from "../../platform/dial.ts";
import { Failure, usageFailure } from "../../platform/failure.ts";
import type { NetworkSettings } from "../../platform/network-settings.ts";
import type { Grant } from "../../policy/grant.ts";
import { hostPortRule } from "../../policy/ports.ts";
import {
  connectionOfRegistry,
  hostOfRegistry,
  isSecure,
  mergeRegistries,
  partAllowed,
  REGISTRY_PROVIDER,
  type Registry,
  rootsOf,
  writeRegistryRule,
} from "../../policy/registries.ts";
import type { RunSettings } from "../../policy/settings.ts";
import { registrySpec } from "../../providers/registry.ts";
import type { LeasedConnection } from "../../sessions/control.ts";
import type { FoundRegistry } from "../../sessions/dependencies/registries.ts";
import type { Accounts } from "./accounts.ts";
import { type Entry, entryFor, providerFor } from "./directory.ts";

export interface Asking {
  owner: string;
  settings: RunSettings;
  network: NetworkSettings;
  directory: Entry[];
  /** What the user's tools say, once they have been asked. */
  found: FoundRegistry[] | undefined;
  parent: Grant | undefined;
}

export interface Settled {
  /** With only hosts left in `allow`. */
  settings: RunSettings;
  /** Undefined when none was named. */
  registries: Registry[] | undefined;
  /** As it is once the tokens have been taken in. */
  directory: Entry[];
  notes: string[];
}

/** Turns `--allow npm` and the like into the registries that they stand for, and takes in their tokens. */
export async function settleRegistries(accounts: Accounts, asking: Asking): Promise<Settled> {
  const { settings, parent, found } = asking;
  const { rules, hosts } = partAllowed(settings.allow);
  if (rules.length === 0) return { settings, registries: undefined, directory: asking.directory, notes: [] };
  if (!parent && !found) {
    const findRegistries = rules.map(writeRegistryRule);
    const message = `Nothing says what ${findRegistries.join(", ")} stands for.`;
    throw new Failure({ code: "registry-unknown", message, fix: "Name hosts instead.", findRegistries });
  }
  const inherited = rules.flatMap((rule) => {
    const held = parent?.registries?.filter(({ tool, url }) => tool === rule.tool && url === (rule.url ?? url));
    if (!parent || held?.length) return held ?? [];
    throw new Failure({
      code: "beyond-parent",
      message: `A child session cannot have more than its parent, which lacks --allow ${writeRegistryRule(rule)}.`,
      fix: "Ask for less, or have the user widen the parent first with purser allow.",
    });
  });

  const notes: string[] = [];
  const admitted = parent ? [] : await Promise.all((found ?? []).map((each) => admit(accounts, asking, each, notes)));
  const registries = mergeRegistries([...inherited, ...admitted.flat()]);
  // Purser reads only HTTPS, so any other is a host like the rest.
  const tunnelled = registries.filter((each) => !isSecure(each)).map(tunnelTo);
  const allow = [...new Set([...hosts, ...tunnelled])];
  return { settings: { ...settings, allow }, registries, directory: await accounts.directory(asking.owner), notes };
}

function tunnelTo({ url }: Registry): string {
  const { hostname, port } = new URL(url);
  return isLoopback(hostname) && port ? hostPortRule(port) : hostOfRegistry(url);
}

/** The registry, followed by the other hosts on which it keeps its files. */
async function admit(accounts: Accounts, asking: Asking, found: FoundRegistry, notes: string[]): Promise<Registry[]> {
  const { secret: ofTheMachine, inferred, ...registry } = found;
  // A token in the settings of a server's tools is its operator's.
  const kept = asking.owner === LOCAL_PERSON.owner ? ofTheMachine : undefined;
  // On a forge, a repository could name a part of the API as its registry, and so read all that the token can.
  const secret = inferred && registry.names.length === 0 && sharerOf(registry.url, asking.directory) ? undefined : kept;
  if (!isSecure(registry)) {
    if (secret) notes.push(`${registry.url} is reached without your token, which Purser sends only over HTTPS.`);
    return [registry];
  }
  const { no_grant, registryTokens } = asking.settings;
  const signedIn =
    (!no_grant || registryTokens === true) && (await keepToken(accounts, asking.owner, { ...registry, secret }));
  const files = await fileRootsOf(accounts, asking, { ...registry, signedIn }, notes);
  const whole = { ...registry, signedIn, ...(files.length > 0 && { files }) };
  const others = files.filter((url) => !rootsOf(whole).includes(url));
  for (const root of [...rootsOf(whole), ...others]) refuseWholeHost(root, asking.directory);
  return [whole, ...others.map((url) => ({ tool: registry.tool, url, names: [] }))];
}

/** Whether there is a token. One from `purser login` comes first; a copy of the tool's follows its settings. */
async function keepToken(
  { vault, store }: Accounts,
  owner: string,
  { tool, url, secret }: FoundRegistry,
): Promise<boolean> {
  const id = connectionOfRegistry(url);
  const held = (await vault.read(owner, id, "account"))?.value;
  if (held && !held.copied) return true;
  if (!secret) return false;
  // Anything else could not be a header, or would be starred out wherever its letters appeared in a package.
  if (!/^[ -~]{6,8000}$/.test(secret.token))
    throw usageFailure(
      `The token in your settings for ${url} is not a single line of at least 6 plain characters.`,
      `Correct it, or run purser login ${tool}=${url} --with-token.`,
    );
  if (held?.token === secret.token && held.login === secret.login) return true;
  await store.credentials.saveConnection({ id, provider: REGISTRY_PROVIDER, basePath: "" });
  await vault.save(owner, id, "account", { ...secret, hosts: [hostOfRegistry(url)], copied: true });
  await store.events.announce(owner, null);
  const reason = "copied from the settings of the user's tool";
  await store.audit.append([{ time: Date.now(), owner, action: "sign-in", target: id, decision: "allow", reason }]);
  return true;
}

/** A session starts without knowing, sooner than wait longer than this for a registry. */
const PATIENCE_MS = 3000;

const knownRoots = new LRUCache<string, string[]>({ max: 200, ttl: 24 * 60 * 60 * 1000 });

async function fileRootsOf(accounts: Accounts, asking: Asking, registry: Registry, notes: string[]) {
  const key = JSON.stringify([asking.owner, registry]);
  const spec = registrySpec(registry);
  const link = { ...spec, provider: providerFor(spec), upstream: accounts.upstreams.for(asking.network) };
  const ask = async () => {
    const client = registry.signedIn ? accounts.personalClient(asking.owner, link) : forgeClient(link);
    const named = (await link.provider.fileRoots?.(client)) ?? [];
    // A registry on the internet cannot send a session inwards.
    const [own, ...reaches] = await Promise.all([registry.url, ...named].map(hostOfRegistry).map(storageReach));
    const roots = named.filter((_, index) => own === "named" || reaches[index] === "public");
    knownRoots.set(key, roots);
    return roots;
  };
  try {
    const roots = knownRoots.get(key) ?? (await Promise.race([ask(), pause(PATIENCE_MS, undefined, { ref: false })]));
    if (!roots) notes.push(`${registry.url} is slow to say where its files are, so they may be out of reach.`);
    return roots ?? [];
  } catch (error) {
    if (!(error instanceof Failure)) throw error;
    notes.push(error.problem.message);
    return [];
  }
}

/** Two tools that use one address share its connection. */
export function leasedRegistries({ registries = [] }: Grant, directory: Entry[]): LeasedConnection[] {
  const secure = registries.filter(isSecure).toSorted((a, b) => Number(!!b.signedIn) - Number(!!a.signedIn));
  return secure
    .filter(({ url }, index) => secure.findIndex((other) => other.url === url) === index)
    .map((registry) => {
      const spec = registrySpec(registry);
      const entry = registry.signedIn ? entryFor(directory, spec.connection.id) : undefined;
      return { spec, login: undefined, revision: entry?.signIn?.row.revision, problem: entry?.problem };
    });
}

/** The forge or connector on the same host. */
function sharerOf(url: string, directory: Entry[]): Entry | undefined {
  return directory.find(({ provider }) => !provider.claim && provider.hosts.includes(hostOfRegistry(url)));
}

/** Its requests could not be told from the forge's, and would escape the forge's rules. */
function refuseWholeHost(root: string, directory: Entry[]): void {
  const other = sharerOf(root, directory);
  if (!other || new URL(root).pathname !== "/") return;
  throw usageFailure(
    `The registry ${root} would cover all of ${other.connection.id}.`,
    "Name the registry by its own path on that host.",
  );
}
