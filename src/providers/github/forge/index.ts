import { z } from "zod";
import type { ForgeClient } from "../../../roles/provider.ts";
import { RepositoryApi, succeeded } from "../../forge/api.ts";
import { commonOperations, type ForgeOperations, ownerOf } from "../../forge/common.ts";
import { RefReply } from "../../forge/shapes.ts";
import { encodePath } from "../../forge-calls.ts";
import type { Site } from "../site.ts";
import { changeReads } from "./changes.ts";
import { checkRunOperations } from "./check-runs.ts";
import { draftSetter } from "./drafts.ts";
import { graphqlAt } from "./graphql.ts";
import { merging } from "./merging.ts";
import { threadOperations } from "./threads.ts";

/** An unknown commit, or a diff that is too large to give. */
const NO_PATCH = [404, 406, 422];

const SIDES = { new: "RIGHT", old: "LEFT" };

export function repositoryApi(client: ForgeClient, site: Site): RepositoryApi {
  return new RepositoryApi(client, {
    url: site.apiUrl,
    headers: { accept: "application/vnd.github+json", "x-github-api-version": "2022-11-28" },
    page: { parameter: "per_page", size: 100 },
  });
}

export function createForgeOperations(client: ForgeClient, site: Site): ForgeOperations {
  const api = repositoryApi(client, site);
  const graphql = graphqlAt(api, site.graphqlUrl);
  const changes = changeReads(graphql, site.host);
  return {
    capabilities: { mergeQueues: true, nativeStacks: true, conditionalReads: true },
    ...commonOperations(api, {
      webUrl: site.webUrl,
      changesAt: "pull",
      branchesAt: "git/refs/heads",
      labelKey: "name",
      asDraft: () => ({ draft: true }),
      siblingHead: ({ path, branch }) => ({ head: `${ownerOf(path)}:${branch}`, head_repo: path }),
      position: ({ side, startLine, endLine }) => ({
        ...{ line: endLine, side: SIDES[side] },
        ...(startLine < endLine && { start_line: startLine, start_side: SIDES[side] }),
      }),
    }),
    commentStyle: { longestText: 65_536, suggestionInfo: () => "suggestion" },
    async hasSay(path, login) {
      const route = `collaborators/${encodeURIComponent(login)}/permission`;
      // Maintainers are reported as writers here, and triagers as readers.
      const found = await api.find(path, route, z.object({ permission: z.string() }));
      return found?.permission === "admin" || found?.permission === "write";
    },
    ...changes,
    setDraft: draftSetter(graphql),
    ...threadOperations(graphql),
    ...checkRunOperations(api),
    ...merging(api, graphql, changes.change),
    async branchTip(path, branch) {
      return (await api.find(path, `git/ref/heads/${encodePath(branch)}`, RefReply))?.object.sha;
    },
    async isAncestor(path, commit, tip) {
      const compared = await api.find(path, `compare/${tip}...${commit}?per_page=1`, z.object({ ahead_by: z.int() }));
      return compared?.ahead_by === 0;
    },
    async patch({ path }, base, head) {
      const route = `compare/${encodePath(base)}...${encodePath(head)}`;
      const exchange = await api.get(path, route, { accept: "application/vnd.github.diff" });
      return NO_PATCH.includes(exchange.reply.status) ? undefined : succeeded(exchange).body.toString();
    },
  };
}
