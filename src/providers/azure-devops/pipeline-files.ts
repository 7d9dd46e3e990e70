import { z } from "zod";
import type { FileSet, ForgeClient } from "../../roles/provider.ts";
import type { ReadFiles } from "../ci/includes.ts";
import { readLookup } from "../rest/lookup.ts";
import { listOf, type RepositoryRecord, VERSION } from "./repository-host.ts";

const Definition = z.object({ process: z.object({ yamlFilename: z.string().nullish() }).nullish() });

const ANY_YAML = "**/*.{yml,yaml}";

export interface PipelineFiles {
  ciPaths: string[];
  findCiFiles(read: ReadFiles): Promise<FileSet>;
}

/**
 * A pipeline can be read from any file. These are the ones that the repository's own project uses, and their templates.
 * When the token may not read pipelines, or they do not fit in one reply, any YAML file may be one.
 */
export async function pipelineFiles(
  client: ForgeClient,
  organisationUrl: string,
  { id, project }: RepositoryRecord,
): Promise<PipelineFiles> {
  const query = `repositoryId=${id}&repositoryType=TfsGit&includeAllProperties=true&$top=10000&${VERSION}`;
  const call = { url: `${organisationUrl}/${project.id}/_apis/build/definitions?${query}`, mayBeDenied: true };
  const reply = await client(call);
  // A glob alone would not lead the inspection of a push into folders.
  if ([203, 401, 403].includes(reply.status) || reply.headers["x-ms-continuationtoken"])
    return { ciPaths: [ANY_YAML], findCiFiles: () => withTemplates(["**"], async () => undefined) };
  const named = (readLookup(call, reply, listOf(Definition)) ?? []).flatMap(
    ({ process }) => process?.yamlFilename?.replaceAll("\\", "/").replace(/^\.?\//, "") || [],
  );
  const files = [...new Set(named)];
  return { ciPaths: files.map((file) => file.toLowerCase()), findCiFiles: (read) => withTemplates(files, read) };
}

/** The YAML parser is loaded only once a session writes to a branch. */
async function withTemplates(files: string[], read: ReadFiles): Promise<FileSet> {
  return (await import("./template-syntax.ts")).templatesOf(files, read);
}
