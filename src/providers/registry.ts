import { Failure } from "../platform/failure.ts";
import { connectionOfRegistry, REGISTRY_PROVIDER, type Registry } from "../policy/registries.ts";
import type { ConnectorDefinition } from "../roles/connector.ts";
import type { HostAgent } from "../roles/host-agent.ts";
import type { Connection, Provider } from "../roles/provider.ts";
import { createAzureDevOpsProvider } from "./azure-devops/index.ts";
import { BUILT_IN_CONNECTORS } from "./connector/built-in.ts";
import { createConnector } from "./connector/index.ts";
import { LINEAR } from "./connector/linear.ts";
import { SUBSCRIPTIONS } from "./connector/subscriptions.ts";
import { createGitProvider } from "./git/index.ts";
import { createGiteaProvider } from "./gitea/index.ts";
import { createGitHubProvider } from "./github/index.ts";
import { createGitLabProvider } from "./gitlab/index.ts";
import { createLiteLlm } from "./litellm/index.ts";
import { FORGE_MANIFESTS } from "./manifests.ts";
import { createMattermostProvider } from "./mattermost/index.ts";
import { withModels } from "./models/inference.ts";
import { vendorRouter } from "./models/vendors.ts";
import { OPENROUTER, openRouterAt } from "./openrouter/index.ts";
import { createPackageRegistry } from "./packages/index.ts";
import { createSlackProvider } from "./slack/index.ts";

/** The providers that the user gives a host for. */
const AT_ANY_HOST = new Map<string, (connection: Connection) => Provider>([
  ["github", createGitHubProvider],
  ["gitlab", createGitLabProvider],
  ["gitea", createGiteaProvider],
  ["azure-devops", createAzureDevOpsProvider],
  ["git", createGitProvider],
  ["slack", createSlackProvider],
  ["mattermost", createMattermostProvider],
  ["litellm", (connection) => createLiteLlm(connection, (definition) => createConnector(connection, definition))],
]);

/** The kinds of host that a person signs in to, by the names that people know. */
export const HOST_KINDS = [
  ...FORGE_MANIFESTS.map(({ id, title }) => ({ id, title, role: "forge" as const })),
  { id: "litellm", title: "LiteLLM", role: "router" as const },
];

/** All that it takes to make a provider. A plain value, so a node can be sent one. */
export interface ProviderSpec {
  connection: Connection;
  /** Present for a connector. */
  definition?: ConnectorDefinition;
  /** Present for a package registry in a grant. */
  registry?: Registry;
}

export function registrySpec(registry: Registry): ProviderSpec {
  return {
    connection: { id: connectionOfRegistry(registry.url), provider: REGISTRY_PROVIDER, basePath: "" },
    registry,
  };
}

export function connectorSpecs(userDefined: Record<string, ConnectorDefinition>): ProviderSpec[] {
  return Object.entries({ ...BUILT_IN_CONNECTORS, openrouter: OPENROUTER, linear: LINEAR, ...userDefined }).map(
    ([id, definition]) => ({
      connection: { id, provider: "connector", basePath: "" },
      definition,
    }),
  );
}

/** The agent whose subscription a built-in connector can use in place of a key. */
export function hostAgentFor(connector: string): HostAgent | undefined {
  return SUBSCRIPTIONS.get(connector)?.agent;
}

/** What a connector is while it uses a subscription. Undefined if it cannot, as one that the user has redefined cannot. */
export function subscribedSpec(spec: ProviderSpec): ProviderSpec | undefined {
  const definition = SUBSCRIPTIONS.get(spec.connection.id)?.definition;
  const builtIn = Object.values(BUILT_IN_CONNECTORS).some((each) => each === spec.definition);
  return definition && builtIn ? { ...spec, definition } : undefined;
}

export function createProvider({ connection, definition, registry }: ProviderSpec): Provider {
  if (definition)
    return withModels(createConnector(connection, definition), vendorRouter(definition) ?? openRouterAt(definition));
  if (connection.provider === REGISTRY_PROVIDER) return createPackageRegistry(connection, registry);
  const create = AT_ANY_HOST.get(connection.provider);
  if (create) return create(connection);
  throw new Failure(
    {
      code: "provider-unknown",
      message: `There is no provider called ${connection.provider}.`,
      fix: `Use one of: ${[...AT_ANY_HOST.keys()].join(", ")}.`,
    },
    "usage",
  );
}
