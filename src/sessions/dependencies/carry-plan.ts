import { lstatSync, realpathSync, statSync } from "node:fs";
import { basename, join, relative } from "node:path";
import { globMatcher, withPlainBrackets } from "../../platform/glob.ts";
import { isWithin } from "../../platform/paths.ts";

/** What is to be carried into a workspace, by paths relative to its root. */
export interface CarryPlan {
  folders: string[];
  files: { path: string; from: string }[];
  notes: string[];
}

/** These exist to hold tokens, which a session is given only sealed. */
export const CREDENTIAL_FILES = ".npmrc .yarnrc.yml .netrc .pypirc .git-credentials credentials.toml pip.conf".split(
  " ",
);

/** As in .gitignore, a pattern with no slash matches at any depth. `ignored` is git's list, with a slash after folders. */
export function matchIgnored(pattern: string, ignored: string[]): string[] {
  const path = pattern.replace(/^\//, "");
  const matches = globMatcher([withPlainBrackets(pattern.includes("/") ? path : `**/${path}`)]);
  const named = ignored.map((name) => name.replace(/\/$/, "")).filter((name) => matches(name));
  const liesInIgnored = !path.includes("*") && ignored.some((name) => name.endsWith("/") && path.startsWith(name));
  return liesInIgnored ? [...named, path] : named;
}

export function planCarry(root: string, patterns: string[], ignored: string[]): CarryPlan {
  const plan: CarryPlan = { folders: [], files: [], notes: [] };
  const found = patterns.flatMap((pattern) => {
    const paths = matchIgnored(pattern, ignored).filter((path) =>
      lstatSync(join(root, path), { throwIfNoEntry: false }),
    );
    if (paths.length === 0)
      plan.notes.push(`Nothing that git ignores here is called ${pattern}, so it is not carried in.`);
    return paths;
  });
  for (const path of [...new Set(found)].sort()) {
    if (plan.folders.some((folder) => isWithin(folder, path))) continue;
    const obstacle = add(plan, root, path);
    if (obstacle) plan.notes.push(`${path} is not carried in: ${obstacle}.`);
  }
  return plan;
}

function add(plan: CarryPlan, root: string, path: string): string | undefined {
  const whole = join(root, path);
  const found = statSync(whole, { throwIfNoEntry: false });
  const real = found && realpathSync.native(whole);
  if (!real || !isWithin(root, real) || relative(root, real).split("/").includes(".git"))
    return "it leads outside the checkout's files";
  if (found.isDirectory()) {
    if (real !== whole) return `it is reached through a link, so name ${relative(root, real) || "a folder"} instead`;
    plan.folders.push(path);
  } else if (!found.isFile()) return "it is neither a file nor a folder";
  else if ([whole, real].some((name) => CREDENTIAL_FILES.includes(basename(name))))
    return "such a file holds tokens; --allow npm and the like lend a registry's token sealed";
  else plan.files.push({ path, from: real });
  return undefined;
}
