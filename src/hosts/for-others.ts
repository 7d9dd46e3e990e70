import { mkdirSync } from "node:fs";
import { basename, isAbsolute, join } from "node:path";
import { networkSettingsFrom } from "../platform/network-settings.ts";
import type { Environment } from "../platform/paths.ts";
import type { Host } from "./host.ts";

const NOWHERE = "nowhere";

/** Stands in for a caller's folder and variables. It holds nothing of the operator's but the programs on the PATH. */
export function emptyPlace(dataFolder: string, env: Environment): { cwd: string; env: Record<string, string> } {
  const empty = join(dataFolder, NOWHERE);
  mkdirSync(empty, { recursive: true, mode: 0o500 });
  const apart = { GIT_CEILING_DIRECTORIES: dataFolder, GIT_CONFIG_NOSYSTEM: "1" };
  // A relative folder would be in the workspace, whose programs are the commit's to choose.
  const PATH = (env.PATH ?? "").split(":").filter(isAbsolute).join(":");
  return { cwd: empty, env: { HOME: empty, PATH, LANG: "C.UTF-8", ...apart } };
}

/** Whether it is the `emptyPlace` of some server. What was asked for there needs nothing of any one machine. */
export const isEmptyPlace = ({ cwd, env }: { cwd: string; env: Environment }) =>
  cwd === env.HOME && basename(cwd) === NOWHERE;

/** `host`, with some of its methods replaced. It may be a proxy, which cannot be copied. */
export const overriding = (host: Host, methods: Partial<Host>): Host =>
  new Proxy(host, { get: (_, name) => Reflect.get(Object.hasOwn(methods, name) ? methods : host, name) });

/** A host for callers elsewhere, whose programs and way out to the network mean nothing here. */
export function forOthers(host: Host, dataFolder: string, own: Environment): Host {
  const network = networkSettingsFrom(own, "/");
  const placed = <T extends { env: Environment }>(request: T): T => ({
    ...request,
    env: { ...request.env, ...emptyPlace(dataFolder, own).env },
  });
  return {
    ...host,
    requireAgent: (agent, wanted) => host.requireAgent(agent, placed(wanted)),
    async start({ principal }, request) {
      // A child's folder and variables are those inside its parent.
      if (principal.kind === "session") return host.start({ principal, network }, request);
      if (!request.staging && !request.sent) throw new Error("a start from elsewhere named a folder of this machine");
      return host.start({ principal, network }, placed(request));
    },
    resume: ({ principal }, id, request) => host.resume({ principal, network }, id, placed(request)),
  };
}
