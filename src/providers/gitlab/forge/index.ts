import type { Forge } from "../../../roles/forge.ts";
import type { ForgeClient } from "../../../roles/provider.ts";
import { createEvidenceSource } from "../evidence/index.ts";
import { withoutQuickActions } from "../quick-actions.ts";
import type { Site } from "../site.ts";
import { ProjectApi } from "./api.ts";
import { changeOperations } from "./changes.ts";
import { discussionOperations } from "./discussions.ts";
import { readFile } from "./files.ts";
import { jobOperations } from "./jobs.ts";
import { mergeOperations } from "./merging.ts";
import { peopleOperations } from "./people.ts";
import { reviewOperations } from "./reviews.ts";
import { DRAFT_PREFIX } from "./shapes.ts";
import { setStatus } from "./statuses.ts";
import { topicOperations } from "./topics.ts";

/** GitLab reads no more of a suggestion's range than this. */
const MOST_LINES_ABOVE = 100;

export function createForge(client: ForgeClient, site: Site): Forge {
  const api = new ProjectApi(client, site);
  const changes = changeOperations(api);
  return {
    capabilities: {
      mergeQueues: true,
      nativeStacks: false,
      conditionalReads: false,
      changeSign: "!",
      draftPrefix: DRAFT_PREFIX,
    },
    commentStyle: {
      // GitLab takes a million characters, but long before that nobody reads on.
      longestText: 250_000,
      suggestionInfo({ startLine, endLine }, replacement) {
        // What keeps a line from being a quick action would be committed with it.
        const arrivesIntact = withoutQuickActions(replacement) === replacement;
        return arrivesIntact && endLine - startLine <= MOST_LINES_ABOVE
          ? `suggestion:-${endLine - startLine}+0`
          : undefined;
      },
    },
    links: {
      change: ({ path, number }) => api.pageOf({ path, number }),
      commit: (path, commit) => `${site.webUrl}/${path}/-/commit/${commit}`,
      clone: (path) => `${site.webUrl}/${path}.git`,
    },
    file: (path, name, branch) => readFile(api, path, name, branch),
    setStatus: (change, status) => setStatus(api, change, status),
    ...changes,
    ...topicOperations(api),
    ...peopleOperations(api),
    ...discussionOperations(api),
    ...reviewOperations(api),
    ...jobOperations(api),
    ...mergeOperations(api, changes.change),
    ...createEvidenceSource(api),
  };
}
