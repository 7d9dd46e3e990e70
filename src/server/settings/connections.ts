import { REGISTRY_PROVIDER } from "../../policy/registries.ts";
import { webUrlOf } from "../../providers/base-path.ts";
import { CHAT_MANIFESTS, DEFAULT_FORGE_HOST, manifestForHost, manifestOf } from "../../providers/manifests.ts";
import { HOST_KINDS } from "../../providers/registry.ts";
import type { Call } from "../api/context.ts";
import type { Entry } from "../control/directory.ts";
import { describeTokens } from "../control/status.ts";

function roleOf({ connection, provider }: Entry): "router" | "registry" | "forge" | "connector" {
  if (provider.models) return "router";
  if (connection.provider === REGISTRY_PROVIDER) return "registry";
  return manifestOf(connection.provider) ? "forge" : "connector";
}

/** Such a host cannot say whose a token is, and may want a name beside it. */
const asksUser = (provider: string) =>
  provider === REGISTRY_PROVIDER || (manifestOf(provider) !== undefined && !manifestOf(provider)?.tokenPath);

function hostHint(provider: string): string | null {
  const { tenants } = manifestOf(provider) ?? {};
  return tenants ? `Write ${tenants.host}/${tenants.called.toUpperCase()}.` : null;
}

/** A chat service is the whole team's and no sign-in, so `/chats` lists those. */
export async function connectionsOf({ accounts, principal }: Call) {
  accounts.config.read();
  const directory = (await accounts.directory(principal.owner)).filter(
    ({ connection }) => !CHAT_MANIFESTS.some(({ id }) => id === connection.provider),
  );
  return {
    connections: directory.map((entry) => {
      const { connection, spec, signIn } = entry;
      const role = roleOf(entry);
      return {
        ...{ id: connection.id, role, hosts: spec.definition?.hosts ?? [] },
        asksUser: asksUser(connection.provider) || Boolean(spec.definition?.basic),
        kind: HOST_KINDS.find(({ id }) => id === connection.provider)?.title ?? null,
        url: role === "forge" ? webUrlOf(connection) : null,
        /** One for each token. `name` is what signs it out. */
        signIns: (signIn ? describeTokens(entry) : []).map((each) => ({
          ...each,
          name: each.tenant ? `${connection.id}/${each.tenant}` : connection.id,
        })),
      };
    }),
    kinds: HOST_KINDS.map((kind) => ({
      ...kind,
      asksUser: asksUser(kind.id),
      hostHint: hostHint(kind.id),
      usualHost: kind.id === manifestForHost(DEFAULT_FORGE_HOST)?.id ? DEFAULT_FORGE_HOST : null,
    })),
    chatKinds: CHAT_MANIFESTS.map(({ id, title, asks }) => ({ id, title, asks })),
  };
}
