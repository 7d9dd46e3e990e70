import { Failure } from "../../platform/failure.ts";
import { globMatcher } from "../../platform/glob.ts";
import type { ConnectorDefinition, Operation, Placement } from "../../roles/connector.ts";
import type { Connection, Provider, Secret, SessionRequest } from "../../roles/provider.ts";
import { classifyElsewhere } from "../elsewhere.ts";
import { basicAuthorization, credentialRejected } from "../forge-calls.ts";
import { jsonRefusal } from "../replies.ts";

export function createConnector(connection: Connection, definition: ConnectorDefinition): Provider {
  const operations = definition.operations.map((operation) => ({
    ...operation,
    matches: matcherFor(operation, definition.parameter),
  }));
  const placementOf = (secret: Secret | undefined): Placement =>
    definition.variants?.find(({ prefix }) => secret?.token.startsWith(prefix)) ?? definition;
  const filledIn = new WeakMap<Secret, Record<string, string>>();
  function headersFor(secret: Secret): Record<string, string> {
    const { header, basic } = placementOf(secret);
    const values = { ...secret.facts, token: secret.token, login: secret.login ?? "" };
    const filled = (template = "") => fill(template, values);
    if (header) return fillEach({ ...definition.fixedHeaders, [header.name]: header.value }, values);
    return { authorization: basicAuthorization(filled(basic?.username), filled(basic?.password)) };
  }
  const { hosts, webhook, events = {}, actions } = definition;

  return {
    hosts,
    events: webhook && (async () => (await import("./events.ts")).createEventSource(webhook, events)),
    actions: actions && (async () => (await import("./actions.ts")).connectorActions(`${hosts[0]}`, actions)),
    borrows: definition.borrows,
    classify(request) {
      const operation = operations.find(({ matches }) => matches(request));
      if (operation) return { actions: [{ name: "call", resource: { kind: "account" }, subject: operation.name }] };
      if (request.method === "GET" || request.method === "HEAD") return classifyElsewhere(request);
      throw new Failure({
        code: "operation-not-allowed",
        message: `${request.method} ${request.path}, with this query, is not an operation of the ${connection.id} connector.`,
        fix: "The user can define a connector that allows it, under [connectors] in config.toml.",
      });
    },
    credentialHeaders(secret) {
      const headers = filledIn.get(secret) ?? headersFor(secret);
      filledIn.set(secret, headers);
      return headers;
    },
    refusalReply: (problem) => jsonRefusal(problem),
    sessionSetup(sealed, secret) {
      const values = { ...secret?.facts, sealed, "sealed-end": sealed.slice(-20) };
      return {
        env: {
          ...fillEach(definition.fixedEnv, values),
          ...Object.fromEntries(placementOf(secret).env.map((name) => [name, sealed])),
        },
        homeFiles: fillEach(definition.homeFiles, values),
      };
    },
    async identify(client, secret) {
      const { check } = placementOf(secret);
      const reply =
        check && (await client({ url: `https://${definition.hosts[0]}${check.path}`, headers: check.headers }));
      if (reply && check.rejectedWith.includes(reply.status)) throw new Failure(credentialRejected(connection.id));
      return { login: secret.login };
    },
  };
}

function fill(template: string, values: Record<string, string>): string {
  return template.replace(/\{([a-z-]+)\}/g, (whole, name: string) =>
    Object.hasOwn(values, name) ? (values[name] ?? "") : whole,
  );
}

function fillEach(templates: Record<string, string> | undefined, values: Record<string, string>) {
  return Object.fromEntries(Object.entries(templates ?? {}).map(([name, template]) => [name, fill(template, values)]));
}

/** Only stars and {a,b} are special: real paths hold brackets, which a glob would read as a pattern. */
function pathMatcher(pattern: string): (path: string) => boolean {
  // `/items/*/**` is for what lies below an item, and not for the item itself. Nor is `/**/keys` for `/keys`.
  const glob = pattern
    .replace(/[[\\]/g, "\\$&")
    .replace(/(?<!\*)\*\/\*\*$/, "*/*/**")
    .replace(/^\/\*\*\//, "/*/**/");
  const matches = globMatcher([glob]);
  // The root has no name for a single star to stand for.
  return (path) => (path === "/" ? pattern === "/" || pattern === "/**" : matches(path));
}

/** The path and the query are matched apart, so that neither can pass for the other. */
function matcherFor(
  { method, path, query }: Operation,
  keyParameter: string | undefined,
): (request: SessionRequest) => boolean {
  const matchesPath = pathMatcher(path);
  const parameters = new Map(Object.entries(query));
  const allows = ([name, value]: [string, string]) =>
    name === keyParameter || [value, "*"].includes(parameters.get(name) ?? parameters.get("*") ?? "\0");
  const pinned = [...parameters].filter(([, value]) => value !== "*");
  return (request) =>
    (method as string[]).includes(request.method) &&
    // A server may or may not take an encoded slash for a separator, so the path must match either way.
    matchesPath(`/${request.segments.join("/")}`) &&
    (!request.segments.some((part) => part.includes("/")) ||
      matchesPath(`/${request.segments.map((part) => part.replaceAll("/", "%2F")).join("/")}`)) &&
    (request.query.size === 0 || [...request.query].every(allows)) &&
    pinned.every(([name]) => request.query.has(name));
}
