import { execFile } from "node:child_process";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { promisify } from "node:util";
import { parseRemoteUrl, type RemoteUrl } from "../git/remote-url.ts";
import type { Environment } from "../platform/paths.ts";
import { canonicalRemote } from "../providers/manifests.ts";
import type { Source } from "../workspace/source.ts";

/** One address of a remote, with the host that it really stands for. */
export interface Remote extends RemoteUrl {
  name: string;
  /** Set when `start` names a tenant, with which `path` now begins. */
  tenant?: string;
}

/** For each remote, its push address first. Remotes that are local paths are left out. */
export async function remotesOf(source: Pick<Source, "remotes">, env: Environment): Promise<Remote[]> {
  const addresses = source.remotes.flatMap(({ name, url, pushUrl }) =>
    [...new Set([pushUrl ?? url, url])].flatMap((text) => {
      const parsed = parseRemoteUrl(text);
      return parsed ? [{ name, ...parsed }] : [];
    }),
  );
  return Promise.all(
    addresses.map(async (remote) =>
      canonicalRemote({
        ...remote,
        host: remote.transport === "ssh" ? await realSshHost(remote.host, env) : remote.host,
      }),
    ),
  );
}

export function urlOf({ transport, host, port, path }: RemoteUrl): string {
  return `${transport}://${host}${port ? `:${port}` : ""}/${encodeURI(path)}`;
}

export function workbenchOf(source: Pick<Source, "workbenchRemote" | "branch">, remotes: Remote[]) {
  const remote = remotes.find(({ name }) => name === source.workbenchRemote);
  return remote && { url: urlOf(remote), branch: source.branch };
}

/** People with two accounts name the forge through an alias in their SSH settings. */
async function realSshHost(alias: string, env: Environment): Promise<string> {
  const file = join(env.HOME ?? "/", ".ssh/config");
  const settings = await readFile(file, "utf8").catch(() => "");
  if (!/^\s*(hostname|include)\b/im.test(settings)) return alias;
  const asked = promisify(execFile)("ssh", ["-F", file, "-G", "--", alias], { timeout: 2000 });
  const { stdout } = await asked.catch(() => ({ stdout: "" }));
  return /^hostname (\S+)$/m.exec(stdout)?.[1]?.toLowerCase() ?? alias;
}
