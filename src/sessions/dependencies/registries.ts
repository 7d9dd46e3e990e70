import { dirname } from "node:path";
import { unescape as percentDecoded } from "node:querystring";
import { finish } from "../../git/run.ts";
import { Failure } from "../../platform/failure.ts";
import type { Environment } from "../../platform/paths.ts";
import {
  connectionOfRegistry,
  mergeRegistries,
  PACKAGE_TOOLS,
  type PackageTool,
  partAllowed,
  type Registry,
  registryUrl,
} from "../../policy/registries.ts";
import type { Secret } from "../../roles/provider.ts";
import { offlineJail } from "../../sandbox/offline-jail.ts";
import type { Access } from "../access.ts";
import { placeHomeFile } from "../home-files.ts";
import { cargo } from "./tools/cargo.ts";
import { go } from "./tools/go.ts";
import { maven } from "./tools/maven.ts";
import { npm } from "./tools/npm.ts";
import { pip } from "./tools/pip.ts";
import { type Tool, UserTools } from "./tools/tool.ts";

export const TOOLS: Record<PackageTool, Tool> = { npm, pip, go, cargo, maven };

/** A registry, with the token that the user's tool keeps for it. */
export interface FoundRegistry extends Registry {
  secret?: Secret;
  /** The user did not choose this address, and keeps the token for more of the host than it. */
  inferred?: boolean;
}

/** What the registries among these values of `--allow` stand for on this machine. */
export async function findRegistries(
  allow: readonly string[] | undefined,
  env: Environment,
  repository: string | undefined,
): Promise<FoundRegistry[]> {
  const user = new UserTools(env, repository);
  const found = partAllowed(allow).rules.map(async ({ tool, url }): Promise<FoundRegistry[]> => {
    if (url) {
      const settings = await TOOLS[tool].read(user).catch(ignoreUnknown);
      return [
        { ...withSecret({ tool, url, names: [] }, settings?.secretFor?.(url)), inferred: settings?.keptForMore?.(url) },
      ];
    }
    const registries = (await TOOLS[tool].read(user)).registries.flatMap(({ address, secret, ...rest }) => {
      const url = registryUrl(address);
      return url ? [withSecret({ tool, url, ...rest }, secretIn(address) ?? secret)] : [];
    });
    if (registries.length > 0) return registries;
    throw new Failure({
      code: "registry-unknown",
      message: `Your ${tool} is not set to use any registry with a plain http:// or https:// address.`,
      fix: "Name the hosts that it needs with --allow.",
    });
  });
  return mergeRegistries((await Promise.all(found)).flat());
}

function ignoreUnknown(error: unknown): undefined {
  if (!(error instanceof Failure) || error.problem.code !== "registry-unknown") throw error;
}

const withSecret = (registry: Registry, secret: Secret | undefined) => (secret ? { ...registry, secret } : registry);

function secretIn(address: string): Secret | undefined {
  const { username = "", password = "" } = URL.parse(address.replace(/^sparse\+/, "")) ?? {};
  if (password) return { login: percentDecoded(username), token: percentDecoded(password) };
  return username ? { login: "", token: percentDecoded(username) } : undefined;
}

/** Only the control half knows what a session's settings add up to, and only this machine what its tools would say. */
export async function withRegistries<T>(
  env: Environment,
  repository: string,
  attempt: (found?: FoundRegistry[]) => Promise<T>,
): Promise<T> {
  try {
    return await attempt();
  } catch (error) {
    const wanted = error instanceof Failure && error.problem.findRegistries;
    if (!wanted) throw error;
    return attempt(await findRegistries(wanted, env, repository));
  }
}

function settingsFor({ grant, sealer }: Access, tools: readonly PackageTool[]): [path: string, text: string][] {
  return tools.flatMap((tool) => {
    const registries = grant.registries?.filter((registry) => registry.tool === tool) ?? [];
    const sealedFor = ({ url }: Registry) => sealer.valueFor(connectionOfRegistry(url));
    return registries.length > 0 ? Object.entries(TOOLS[tool].write(registries, sealedFor)) : [];
  });
}

/** Points the tools of a session that has yet to start at its registries. A resumed one keeps its own edits. */
export function configureTools(access: Access, home: string): void {
  for (const [path, text] of settingsFor(access, PACKAGE_TOOLS)) placeHomeFile(home, path, text, false);
}

/** A running session could swap any folder of its home for a link, so these are written from a sandbox. */
export async function reconfigureTools(access: Access, home: string, found: Registry[]): Promise<void> {
  for (const [path, input] of settingsFor(access, [...new Set(found.map(({ tool }) => tool))])) {
    const script = 'mkdir -p "$1" && cat >"$2.$$" && mv -fT "$2.$$" "$2"';
    const command = ["timeout", "5", "sh", "-c", script, "sh", dirname(path), path];
    const mounts = [{ source: home, target: "/run/home", writable: true }];
    if ((await finish(offlineJail({ command, cwd: "/run/home", mounts }), { input })).ok) continue;
    throw new Failure({
      code: "settings-not-written",
      message: `The registry is granted, but ~/${path} could not be written in the session.`,
      fix: "Make that path writable there, and run this again.",
    });
  }
}
