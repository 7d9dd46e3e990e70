import type { Classification, Manifest } from "../../roles/provider.ts";

/** Has the inspection of a write to a ref follow what the repository's workflows use. The parser is loaded only then. */
export function followingActions({ ciPaths }: Manifest, meaning: Classification): Classification {
  const resource = meaning.actions.find(({ update }) => update)?.resource;
  if (resource?.kind !== "repository") return meaning;
  const folders = ciPaths.map((glob) => glob.replace("/**", ""));
  return {
    ...meaning,
    findCiFiles: async (read) => (await import("./actions-syntax.ts")).usedBy(folders, resource.path, read),
  };
}
