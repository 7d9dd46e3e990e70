import { basename } from "node:path";
import { authorityOf, type Endpoint } from "../../platform/authority.ts";
import type { PackageTool } from "../../policy/registries.ts";
import type { Reference } from "./catalogue.ts";
import { holdsSecret, isSecretName, redactTree } from "./secrets.ts";
import { entriesOf, stringsIn, type Table } from "./tree.ts";

/** What a session has for an MCP server to use. */
export interface Means {
  /** `credentialed` where a connector adds the credential. */
  reach(to: Endpoint): "credentialed" | "tunnelled" | undefined;
  hasRegistry(tool: PackageTool): boolean;
  hasVariable(name: string): boolean;
  /** A name on the PATH, or a path. */
  findProgram(program: string): "visible" | "hidden" | "absent";
  /** It exists on the host, and the session does not see it. */
  hides(path: string): boolean;
}

/** The server as the session gets it, or every reason why it cannot work, each with its fix. */
export type Judged = { server: Table } | { reasons: string[] };

const CONTAINERS = ["docker", "podman", "nerdctl", "docker-compose"];

/** Programs that fetch what they run. */
const FETCHERS = new Map<string, PackageTool>([
  ...["npx", "pnpx", "bunx"].map((name) => [name, "npm"] as const),
  ...["uvx", "pipx"].map((name) => [name, "pip"] as const),
]);

const VARIABLE_BLOCKS = ["env", "environment"];
const HEADER_BLOCKS = ["headers", "http_headers"];
const OTHER_HEADERS = ["bearer_token", "headersHelper", "http_headers_helper"];
const HEADER_VARIABLES = ["bearer_token_env_var", "env_http_headers"];

/** The agent sets these itself. */
const BUILT_IN = /^((CLAUDE_)?(PLUGIN_(ROOT|DATA)|PROJECT_DIR)|extensionPath|workspacePath|HOME|PATH|USER|PWD|SHELL)$/;

/** Codex starts a server with next to no environment, and without these it would trust no intercepted host. */
const TRUST = ["SSL_CERT_FILE", "NODE_EXTRA_CA_CERTS", "REQUESTS_CA_BUNDLE"];

const CONNECTOR = "a connector (docs/sessions/agents.md#mcp-servers)";

const referencesIn = (value: unknown) =>
  stringsIn(value).flatMap((text) =>
    [...text.matchAll(/(?:\$\{|\{env:)(\w+)\}|^\$(\w+)$/g)].map((hit) => hit[1] ?? hit[2] ?? ""),
  );

export function judgeServer(given: Table, reference: Reference, means: Means): Judged {
  const server = { ...given };
  const reasons: string[] = [];
  const lacks = (name: string) => !BUILT_IN.test(name) && !means.hasVariable(name);
  const [program, ...args] = stringsIn([server.command, server.args]);
  const address = addressIn(server.url ?? server.httpUrl);

  const needed = [
    ...referencesIn([program, args, server.url, server.httpUrl]),
    ...stringsIn(server.env_vars).filter(isSecretName),
  ];
  const passed: string[] = [];
  for (const block of VARIABLE_BLOCKS.filter((each) => each in server)) {
    const kept = entriesOf(server[block]).flatMap(([name, value]) => {
      if (!holdsSecret(name, value)) return [[name, value]];
      passed.push(name);
      return reference === "listed" ? [] : [[name, reference(name)]];
    });
    server[block] = Object.fromEntries(kept);
    needed.push(...referencesIn(server[block]), ...passed);
  }
  if (reference === "listed" && program)
    server.env_vars = [...new Set([...[server.env_vars ?? []].flat(), ...passed, ...TRUST])];
  for (const name of new Set(needed.filter(lacks))) {
    const secret = isSecretName(name) || passed.includes(name);
    reasons.push(
      secret ? `it needs the credential ${name}: give it ${CONNECTOR}` : `it needs ${name}: add --env ${name}`,
    );
  }

  // Where a connector has the host, a request that carries no credential is given the real one.
  let wantsCredential = false;
  const remove = (unusable: boolean) => {
    wantsCredential ||= unusable;
    return unusable;
  };
  for (const key of OTHER_HEADERS) if (remove(key in server)) delete server[key];
  for (const key of HEADER_VARIABLES) if (remove(stringsIn(server[key]).some(lacks))) delete server[key];
  for (const block of HEADER_BLOCKS.filter((each) => each in server)) {
    const usable = ([name, value]: [string, unknown]) =>
      !remove(holdsSecret(name, value) || referencesIn(value).some(lacks));
    server[block] = Object.fromEntries(entriesOf(server[block]).filter(usable));
  }
  if (address && wantsCredential && means.reach(address) !== "credentialed")
    reasons.push(`its credential for ${address.host} stays outside: give it ${CONNECTOR}`);
  else reasons.push(...[server.url ?? server.httpUrl, ...args].flatMap((each) => outOfReach(each, means) ?? []));

  const exposed = new Set<string>();
  const screened = redactTree(server, (key) => exposed.add(key)) as Table;
  if (exposed.size > 0)
    reasons.push(
      `what looks like a credential is in its ${[...exposed].join(" and ")}: move it to a variable or a header`,
    );

  if (program && CONTAINERS.includes(basename(program)))
    return {
      reasons: ["a session has no Docker: install the server as a program, or run it outside and use --host-port"],
    };
  if (program && exposed.size === 0)
    reasons.push(...missingPrograms(program, [...args, ...stringsIn(server.cwd)], means));
  return reasons.length > 0 ? { reasons } : { server: screened };
}

function missingPrograms(program: string, args: string[], means: Means): string[] {
  const found = program.includes("$") ? "visible" : means.findProgram(program);
  if (found === "absent") return [`${program} is not installed: install it outside the session`];
  const hidden = found === "hidden" ? program : args.find((arg) => means.hides(arg));
  if (hidden) return [`${hidden} is not visible: add its folder to tools in config.toml`];
  const tool = FETCHERS.get(basename(program));
  return tool && !means.hasRegistry(tool) ? [`${basename(program)} needs a registry: add --allow ${tool}`] : [];
}

function addressIn(value: unknown): Endpoint | undefined {
  const url = typeof value === "string" && /^(http|ws)s?:\/\/[^$/{]+(\/|$)/.test(value) ? URL.parse(value) : null;
  if (!url) return undefined;
  const host = ["127.0.0.1", "[::1]"].includes(url.hostname) ? "localhost" : url.hostname;
  return { host, port: Number(url.port || (url.protocol.endsWith("s:") ? 443 : 80)) };
}

/** The reason and the fix, if `value` is an address that the session cannot reach. */
export function outOfReach(value: unknown, means: Means): string | undefined {
  const to = addressIn(value);
  if (!to || means.reach(to)) return undefined;
  const host = to.port === 80 ? to.host : authorityOf(to);
  return `${host} is not granted: add ${to.host === "localhost" ? `--host-port ${to.port}` : `--allow ${host}`}`;
}
