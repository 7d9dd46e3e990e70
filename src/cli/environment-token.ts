import { bareSecret } from "../platform/pasted-secret.ts";
import type { Environment } from "../platform/paths.ts";
import { canonicalRemote, FORGE_MANIFESTS, manifestForHost } from "../providers/manifests.ts";
import type { Manifest } from "../roles/provider.ts";

/**
 * The token in `env` that is meant for `host`. On a machine where Purser is `inUse`, a self-hosted forge gets one only
 * if the environment names that host too: a developer's shell holds tokens that a stranger's clone must not be sent.
 */
export function tokenFor(
  host: string,
  env: Environment,
  inUse: boolean,
): { provider: string; variable: string; token: string; basePath: string } | undefined {
  const addressesIn = (variables: string[]) =>
    variables.flatMap((name) => {
      const url = URL.parse(env[name]?.trim().replace(/^(?:https:\/\/)?/i, "https://") ?? "");
      if (!url) return [];
      const { host, path } = canonicalRemote({ host: url.host, path: url.pathname });
      return [{ host, basePath: path.replace(/\/+$/, "") }];
    });
  const basePathFor = ({ tokenVariables, tenants }: Manifest) => {
    const path = addressesIn(tokenVariables.host).find((each) => each.host === host && each.basePath)?.basePath ?? "";
    // Where there are tenants, CI gives the address of its own.
    return tenants ? path.replace(/\/[^/]*$/, "") : path;
  };
  const first = (manifest: Manifest, variables: string[]) =>
    variables.flatMap((variable) =>
      env[variable]?.trim()
        ? [{ provider: manifest.id, variable, token: bareSecret(env[variable]), basePath: basePathFor(manifest) }]
        : [],
    )[0];
  const wellKnown = manifestForHost(host);
  if (wellKnown) {
    // Where one variable serves both kinds of host, the forge's own variables say which host it is for.
    const { tokenVariables: own } = wellKnown;
    const others = FORGE_MANIFESTS.filter((other) => other !== wellKnown).flatMap(
      ({ tokenVariables }) => tokenVariables.host,
    );
    const [named] = addressesIn(own.host.filter((name) => !others.includes(name)));
    const elsewhere = named && !wellKnown.hosts?.test(named.host);
    const found = first(
      wellKnown,
      own.wellKnown.filter((name) => !(elsewhere && own.selfHosted.includes(name))),
    );
    return found && { ...found, basePath: "" };
  }

  const hostsNamedFor = ({ tokenVariables }: Manifest) =>
    addressesIn(tokenVariables.host).map((address) => address.host);
  const naming = FORGE_MANIFESTS.filter((manifest) => hostsNamedFor(manifest).includes(host));
  const candidates =
    naming.length > 0 || inUse ? naming : FORGE_MANIFESTS.filter((manifest) => hostsNamedFor(manifest).length === 0);
  const specific = candidates.flatMap((manifest) => first(manifest, manifest.tokenVariables.selfHosted) ?? []);
  if (specific.length > 0) return specific.length === 1 ? specific[0] : undefined;
  // An Enterprise Server's own CI uses the same variable as the public service's.
  return naming.flatMap((manifest) => first(manifest, manifest.tokenVariables.wellKnown) ?? [])[0];
}
