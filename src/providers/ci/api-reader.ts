import type { ReadFiles } from "./includes.ts";

/** Each takes a request, for each version. */
const MOST_AT_ONCE = 25;

/** For a commit through an API, which has no objects to inspect. `read` gives undefined for a file that is not there. */
export function readingEach<Version>(
  versions: Version[],
  read: (path: string, version: Version) => Promise<string | undefined>,
): ReadFiles {
  return async ({ paths }) => {
    if (!paths || paths.length > MOST_AT_ONCE) return undefined;
    const reads = paths.flatMap((path) =>
      [...new Set(versions)].map((version) => read(path, version).then((text) => (text ? [{ path, text }] : []))),
    );
    return (await Promise.all(reads)).flat();
  };
}
