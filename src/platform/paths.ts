import { homedir } from "node:os";
import { delimiter, isAbsolute, join, resolve, sep } from "node:path";

export type Environment = Record<string, string | undefined>;

export interface Paths {
  configFile: string;
  /** Holds the store, its key and every workspace. Private to the user. */
  data: string;
  logFile: string;
  /** For a node of a server, the user's whole data folder, in which `data` lies. */
  outer?: string;
}

export function pathsFor(env: Environment): Paths {
  if (env.PURSER_HOME) {
    const root = resolve(env.PURSER_HOME);
    return { configFile: join(root, "config.toml"), data: root, logFile: join(root, "daemon.log") };
  }
  const folder = (variable: string, usual: string) => {
    const set = env[variable];
    return join(set && isAbsolute(set) ? set : join(homedir(), usual), "purser");
  };
  return {
    configFile: join(folder("XDG_CONFIG_HOME", ".config"), "config.toml"),
    data: folder("XDG_DATA_HOME", ".local/share"),
    logFile: join(folder("XDG_STATE_HOME", ".local/state"), "daemon.log"),
  };
}

/** A daemon's id as a node, which it writes when it first starts. */
export function nodeIdFile({ data }: Pick<Paths, "data">): string {
  return join(data, "node-id");
}

/** The daemon leaves the public key of its reviews here, for a gate that runs without it. */
export function reviewKeyFile({ data }: Pick<Paths, "data">): string {
  return join(data, "review-key.pub");
}

/** Whether `path` is `folder` or lies under it. Both are absolute and normalised. */
export function isWithin(folder: string, path: string): boolean {
  if (sep !== "/") [folder, path] = [folder.replaceAll(sep, "/"), path.replaceAll(sep, "/")];
  return path === folder || path.startsWith(folder.endsWith("/") ? folder : `${folder}/`);
}

/** The folders on the PATH that no project could have filled, for a program that runs outside any session. */
export function ownProgramFolders({ PATH = "" }: Environment, checkout?: string): string[] {
  const isProjects = (folder: string) =>
    /node_modules[\\/]\.bin/.test(folder) || (checkout !== undefined && isWithin(checkout, resolve(folder)));
  return PATH.split(delimiter).filter((folder) => isAbsolute(folder) && !isProjects(folder));
}
