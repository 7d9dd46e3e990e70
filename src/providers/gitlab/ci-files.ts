import type { Classification, FileSet } from "../../roles/provider.ts";
import { readingEach } from "../ci/api-reader.ts";
import type { ReadFiles } from "../ci/includes.ts";
import { unclearAnswer } from "../forge-calls.ts";
import type { RepositoryRecord } from "../rest/repository-names.ts";
import { type Call, recordOf } from "../rest/rules.ts";

/** The YAML parser is loaded only once a session writes to a branch. */
async function ciFilesFrom({ ciFile = ".gitlab-ci.yml" }: RepositoryRecord, read: ReadFiles): Promise<FileSet> {
  return (await import("./ci-syntax.ts")).includedBy(ciFile, read);
}

/** Tells the inspection of a push which files define the project's CI. */
export function ciOf(record: RepositoryRecord): Pick<Classification, "ciPaths" | "findCiFiles"> {
  return { ciPaths: record.ciFile ? [record.ciFile] : [], findCiFiles: (read) => ciFilesFrom(record, read) };
}

/** The same for a commit through the API, as `branch` and the default branch have them. */
export function ciFilesOn(call: Call, branch: string): Promise<FileSet> {
  const record = recordOf(call);
  async function read(path: string, ref: string): Promise<string | undefined> {
    const file = `${call.names.apiUrl}/projects/${record.id}/repository/files/${encodeURIComponent(path)}`;
    const asked = { url: `${file}/raw?${new URLSearchParams({ ref: `refs/heads/${ref}` })}` };
    const { status, body } = await call.context.client(asked);
    if (status !== 200 && status !== 404) throw unclearAnswer(asked, `status ${status}`);
    return status === 200 ? body.toString() : undefined;
  }
  return ciFilesFrom(record, readingEach([branch, record.default_branch || branch], read));
}
