import { compare, prerelease, valid } from "semver";

export interface Offer {
  version: string;
  deprecated?: string;
}

export type Choice = { take: true } | { take: false; why: string };

/** Whether to move from `current` to what the registry calls the latest release. */
export function chooseRelease(current: string, { version, deprecated }: Offer): Choice {
  const decline = (why: string) => ({ take: false, why }) as const;
  if (valid(version) !== version) return decline(`The registry's latest release, ${version}, is not a version.`);
  const order = compare(version, current);
  if (order === 0) return decline(`Purser ${current} is the latest release.`);
  if (order < 0) return decline(`Purser ${current} is newer than the latest release, ${version}.`);
  if (prerelease(version)) return decline(`The latest release, ${version}, is not a stable one.`);
  if (deprecated) return decline(`The latest release, ${version}, was withdrawn: ${deprecated}`);
  return { take: true };
}
