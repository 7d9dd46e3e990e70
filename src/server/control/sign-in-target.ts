import { parseRemoteUrl } from "../../git/remote-url.ts";
import { tenantOfRepository } from "../../identity/tenants.ts";
import { authorityOf, parseServiceAddress } from "../../platform/authority.ts";
import { Failure, usageFailure } from "../../platform/failure.ts";
import { connectionOfRegistry, REGISTRY_PROVIDER, registryUrl } from "../../policy/registries.ts";
import { canonicalHost, canonicalRemote, FORGE_MANIFESTS, manifestForHost } from "../../providers/manifests.ts";
import { type Entry, providerFor } from "./directory.ts";

/** What a person is signing in to, as they typed it. */
export interface Target {
  name: string;
  provider?: string;
}

/** The tenant that an address names on a host that has them, as `dev.azure.com/contoso` does. */
export function tenantNamedBy(name: string): { host: string; tenant: string } | undefined {
  const written = parseRemoteUrl(`${name.trim().replace(/^(https:\/\/)?/i, "https://")}/`);
  const { host = "", path = "" } = written ? canonicalRemote(written) : {};
  const tenant = tenantOfRepository(path);
  return tenant && manifestForHost(host)?.tenants ? { host, tenant } : undefined;
}

export function resolveTarget({ name, provider }: Target, directory: Entry[]): Entry {
  const text = tenantNamedBy(name)?.host ?? name.trim();
  const connectors = directory.filter(({ spec }) => spec.definition);
  const connector = connectors.find(({ connection }) => connection.id === text.toLowerCase());
  // A key must be checked at the hosts for keys, even while a subscription is in use.
  if (connector) {
    const spec = connector.keyed ?? connector.spec;
    return { ...connector, spec, provider: providerFor(spec) };
  }
  if (/^http:/i.test(text))
    throw usageFailure("Purser sends credentials only over HTTPS.", "Give the forge's https:// address.");

  const registry = registryUrl(text.replace(/^(https:\/\/)?/i, "https://"));
  const stored = directory.find(({ connection }) => registry && connection.id === connectionOfRegistry(registry));
  if (registry && (provider ? provider.toLowerCase() === REGISTRY_PROVIDER : stored && text.endsWith("/"))) {
    const spec = { connection: { id: connectionOfRegistry(registry), provider: REGISTRY_PROVIDER, basePath: "" } };
    return { connection: spec.connection, spec, provider: providerFor(spec), signIn: undefined, problem: undefined };
  }

  const address = parseServiceAddress(text);
  if (!address) {
    throw usageFailure(
      "That is neither a host nor a connector.",
      "Write HOST, HOST:PORT or a connector's name. A token goes on standard input.",
    );
  }
  const { path, ...authority } = address;
  const id = authorityOf({ ...authority, host: canonicalHost(authority.host) });
  const known = directory.find(({ connection }) => connection.id === id)?.connection;
  const wellKnown = manifestForHost(id);
  if (provider?.toLowerCase() === REGISTRY_PROVIDER)
    throw usageFailure("That is not a registry's address.", "Give it with no query.");
  const kind = provider?.toLowerCase() ?? known?.provider ?? wellKnown?.id;
  if (!kind) {
    const providers = FORGE_MANIFESTS.map((manifest) => manifest.id).join(", ");
    const others = connectors.map(({ connection }) => connection.id).join(", ");
    const fix = `Add --provider with one of: ${providers}. The connectors are: ${others}.`;
    throw new Failure(
      { code: "provider-needed", message: `Purser cannot tell what kind of host ${id} is.`, fix },
      "usage",
    );
  }
  // People paste a repository's address, and a well-known host has no path of its own.
  const spec = { connection: { id, provider: kind, basePath: wellKnown ? "" : path || (known?.basePath ?? "") } };
  return { connection: spec.connection, spec, provider: providerFor(spec), signIn: undefined, problem: undefined };
}
