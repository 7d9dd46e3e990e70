import { placeOf } from "../../src/providers/azure-devops/address.ts";
import { VERSION } from "../../src/providers/azure-devops/repository-host.ts";
import { webUrlOf } from "../../src/providers/base-path.ts";
import { siteOf as gitHubAt } from "../../src/providers/github/site.ts";
import { siteOf as gitLabAt, projectUrl } from "../../src/providers/gitlab/site.ts";
import type { Connection } from "../../src/roles/provider.ts";

/** The little that the live suite asks of a forge and the `Forge` role does not. */
export interface Dialect {
  id: RegExp;
  /** Where the API describes a repository. */
  recordUrl(connection: Connection, path: string): string;
  /** What names a label in the route that deletes it. Azure DevOps has none: its tags are the project's. */
  labelKey?: "id" | "name";
  /** Whether a repository with this record makes the commits that the contract expects of `method`. */
  mergesBy?(record: Record<string, unknown>, method: string): boolean;
  writeGapMs?: number;
}

const NUMBER = /^[1-9]\d*$/;

export const DIALECTS: Record<string, Dialect> = {
  github: {
    id: NUMBER,
    recordUrl: (connection, path) => `${gitHubAt(connection).apiUrl}/repos/${path}`,
    labelKey: "name",
    // GitHub takes 80 new comments, issues and changes a minute.
    writeGapMs: 1000,
  },
  gitlab: {
    id: NUMBER,
    recordUrl: (connection, path) => projectUrl(gitLabAt(connection), path),
    labelKey: "id",
    mergesBy: (record, method) => (record.merge_method === "ff") === (method !== "merge"),
  },
  gitea: {
    id: NUMBER,
    recordUrl: (connection, path) => `${webUrlOf(connection)}/api/v1/repos/${path}`,
    labelKey: "id",
  },
  "azure-devops": {
    id: /^[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}$/,
    recordUrl: (connection, path) => `${placeOf(connection, path).repositoryApi}?${VERSION}`,
  },
};
