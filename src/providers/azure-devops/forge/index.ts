import type { ForgeOperations } from "../../forge/common.ts";
import type { AzureApi } from "./api.ts";
import { buildOperations } from "./builds.ts";
import { changeOperations, changeTopics } from "./changes.ts";
import { contentOperations } from "./contents.ts";
import { issueOperations } from "./issues.ts";
import { mergeOperations } from "./merging.ts";
import { isAncestor, patchOperation } from "./patch.ts";
import { peopleOperations } from "./people.ts";
import { pageOf } from "./pull.ts";
import { reviewOperations } from "./reviews.ts";
import { statusOperations } from "./statuses.ts";
import { LONGEST_COMMENT, threadOperations } from "./threads.ts";
import { eitherKind } from "./topics.ts";

export function createForgeOperations(api: AzureApi): ForgeOperations {
  const changes = changeOperations(api);
  const issues = issueOperations(api);
  return {
    capabilities: {
      mergeQueues: false,
      nativeStacks: false,
      conditionalReads: false,
      changeSign: "!",
      issuesBelongTo: "project",
      lacks: ["change-assignees", "several-assignees", "thread-resolvers", "former-names"],
    },
    commentStyle: { longestText: LONGEST_COMMENT, suggestionInfo: () => "suggestion" },
    ...changes,
    ...issues.operations,
    ...eitherKind(changeTopics(api, changes.change), issues.topics),
    ...threadOperations(api),
    ...reviewOperations(api),
    ...peopleOperations(api),
    ...contentOperations(api),
    ...buildOperations(api),
    ...statusOperations(api),
    ...mergeOperations(api, changes.change),
    patch: patchOperation(api),
    isAncestor: (path, commit, tip) => isAncestor(api, path, commit, tip),
    links: {
      change: (change) => pageOf(api, change),
      commit: (path, commit) => `${api.place(path).webUrl}/commit/${commit}`,
      clone: (path) => api.place(path).webUrl,
    },
  };
}
