import { readdirSync, realpathSync, type Stats, statSync } from "node:fs";
import { join } from "node:path";
import { globMatcher } from "../../platform/glob.ts";
import { isWithin } from "../../platform/paths.ts";

/** By convention these hold credentials, or a repository's history and the address that it was cloned from. */
const PRIVATE_NAME =
  /^(\.(git|ssh|gnupg|aws|kube|docker|netrc|npmrc|pypirc|pgpass|git-credentials|password-store|claude\.json)|\.env(rc|\.(?!example|sample|template).*)?|\.?(credentials?|secrets?|tokens?|auth|cookies)(\.(json|toml|ya?ml|txt|sh|zsh|fish))|\.?(credentials|secrets)|id_(rsa|ecdsa|ed25519)|.+\.(env|key|pem|p12))$/;

export const isPrivateName = (name: string) => PRIVATE_NAME.test(name);

export interface HostFile {
  /** As the user knows it. */
  path: string;
  real: string;
  stat: Stats;
}

export function namesIn(folder: string): string[] {
  try {
    return readdirSync(folder).sort();
  } catch {
    return [];
  }
}

/** The paths under `folder` that a glob names. Unlike Node's own, it goes through the links of dotfile managers. */
export function expand(folder: string, glob: string): string[] {
  const alternatives = /^(.*)\{([^{}]*\/[^{}]*)\}$/.exec(glob);
  if (alternatives) return (alternatives[2] ?? "").split(",").flatMap((end) => expand(folder, alternatives[1] + end));
  return glob.split("/").reduce(
    (paths, part) => {
      if (!/[*{]/.test(part)) return paths.map((path) => join(path, part));
      const matches = nameMatcher(part);
      return paths.flatMap((path) =>
        namesIn(join(folder, path)).flatMap((name) => (matches(name) ? [join(path, name)] : [])),
      );
    },
    [""],
  );
}

/** As in a shell, a hidden name is matched only by a glob that spells its dot. */
function nameMatcher(glob: string): (name: string) => boolean {
  const matches = globMatcher([glob]);
  const spellsDot = /(^|[{,])\./.test(glob);
  return (name) => (spellsDot || !name.startsWith(".")) && matches(name);
}

/** Undefined for what is missing, and for anything but a file or a folder. */
export function lookAt(path: string): HostFile | undefined {
  try {
    const stat = statSync(path, { throwIfNoEntry: false });
    return stat?.isFile() || stat?.isDirectory() ? { path, real: realpathSync.native(path), stat } : undefined;
  } catch {
    return undefined;
  }
}

/** Places that nothing is taken from, wherever a link leads. */
export interface Bounds {
  /** Purser's own folders, where sessions write. */
  hidden: string[];
  /** Nothing that holds one of these is taken whole: the home, and the agents' folders with their history. */
  wide: string[];
}

export function isOutOfBounds({ real }: HostFile, { hidden, wide }: Bounds): boolean {
  return (
    real.split("/").some(isPrivateName) ||
    /^\/(proc|sys|dev|run)\//.test(real) ||
    hidden.some((folder) => isWithin(folder, real) || isWithin(real, folder)) ||
    wide.some((folder) => isWithin(real, folder))
  );
}

/**
 * A skill is often someone else's repository, and a link in it must not fetch whatever it likes from the host. Deep in
 * one, a link may lead within the folders `above` it, or to the same place in another tree, as stow's and chezmoi's do.
 */
export function isOwnLink({ path, real }: HostFile, above: string[]): boolean {
  const end = (of: string) =>
    of
      .split("/")
      .slice(-1 - above.length)
      .join("/");
  return [...above, "/nix/store"].some((root) => isWithin(root, real)) || end(path) === end(real);
}
