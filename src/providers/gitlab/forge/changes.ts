import { z } from "zod";
import type { Change, Forge, Numbered } from "../../../roles/forge.ts";
import { resultOf, succeeded } from "../../forge/api.ts";
import { unreadable } from "../../forge/failures.ts";
import { changeRoute, type ProjectApi } from "./api.ts";
import { asDraft, DRAFT_PREFIX, MergeRequest, personOf, titleOf } from "./shapes.ts";

const CHANGES_AT_ONCE = 8;

export const STATES = { opened: "open", locked: "open", closed: "closed", merged: "merged" } as const;

const Identified = z.object({ id: z.number() });

export async function branchTip(api: ProjectApi, project: string, branch: string): Promise<string | undefined> {
  const route = `repository/branches/${encodeURIComponent(branch)}`;
  return (await api.find(project, route, z.object({ commit: z.object({ id: z.string() }) })))?.commit.id;
}

async function pendingMergeOf(api: ProjectApi, path: string, request: MergeRequest): Promise<Change["pendingMerge"]> {
  if (!request.merge_when_pipeline_succeeds || STATES[request.state] !== "open") return undefined;
  const exchange = await api.get(path, `merge_trains/merge_requests/${request.iid}`);
  // A tier without trains refuses the question, and so does a role that may not see them.
  if ([403, 404].includes(exchange.reply.status)) return "auto-merge";
  succeeded(exchange);
  // Even if the train says that it is merged by now, which the next look will show.
  return "queued";
}

/** Asks further only about a fork, a merge that is set to happen, or a merge request that is not yet prepared. */
export async function changeOf(api: ProjectApi, path: string, request: MergeRequest): Promise<Change> {
  const { iid, source_project_id: source, source_branch: branch } = request;
  const [headPath, commit, pendingMerge] = await Promise.all([
    source === request.target_project_id ? path : source === null ? undefined : api.presentName(`${source}`),
    request.sha ?? branchTip(api, `${source}`, branch),
    pendingMergeOf(api, path, request),
  ]);
  const state = STATES[request.state];
  return {
    ...{ path, number: iid, sign: "!", url: request.web_url, title: titleOf(request), state, pendingMerge },
    ...{ author: personOf(request.author), draft: request.draft, labels: request.labels },
    // GitLab lets a merge request be opened from a branch that does not exist.
    head: { path: headPath, branch, commit: commit ?? "" },
    base: { branch: request.target_branch },
    // A fast-forward makes no commit of its own.
    mergeCommit: state === "merged" ? request.merge_commit_sha || request.squash_commit_sha || commit : undefined,
  };
}

export function changeOperations(api: ProjectApi) {
  const read = (on: Numbered) => api.find(on.path, changeRoute(on), MergeRequest);
  const update = async (on: Numbered, fields: object) =>
    void succeeded(await api.write("PUT", on.path, changeRoute(on), fields));

  /** By id, since a fork that goes by another name now is still the same one. */
  async function headedIn(path: string, holder: string, listed: MergeRequest[]): Promise<MergeRequest[]> {
    if (holder === path || listed.length === 0)
      return listed.filter((one) => one.source_project_id === one.target_project_id);
    const fork = await api.find(holder, "", Identified);
    return listed.filter((one) => one.source_project_id === fork?.id);
  }

  return {
    async change(on) {
      const found = await read(on);
      return found && changeOf(api, on.path, found);
    },
    description: async (on) => (await read(on))?.description ?? "",
    async openChanges(path, { head, base } = {}) {
      const filter = {
        state: "opened",
        sort: "asc",
        ...(head && { source_branch: head.branch }),
        ...(base && { target_branch: base }),
      };
      const listed = await api.list(path, "merge_requests", MergeRequest, filter);
      const wanted = head ? await headedIn(path, head.path, listed) : listed;
      const changes: Change[] = [];
      for (let at = 0; at < wanted.length; at += CHANGES_AT_ONCE)
        changes.push(
          ...(await Promise.all(wanted.slice(at, at + CHANGES_AT_ONCE).map((one) => changeOf(api, path, one)))),
        );
      return changes;
    },
    async mergedFrom(path, branch, tip) {
      const query = new URLSearchParams({ state: "merged", source_branch: branch, per_page: "50" });
      const listed = resultOf(await api.get(path, `merge_requests?${query}`), z.array(MergeRequest));
      const found = (await headedIn(path, path, listed)).find(({ sha }) => sha === tip);
      return found && { number: found.iid, base: found.target_branch };
    },
    branchTip: (path, branch) => branchTip(api, path, branch),
    async isAncestor(path, commit, tip) {
      const route = `repository/merge_base?refs%5B%5D=${commit}&refs%5B%5D=${tip}`;
      return (await api.find(path, route, z.object({ id: z.string() })))?.id === commit;
    },
    // A comparison of commits is cut short without saying so. This is whole, but only of the change as it stands.
    async patch(on, base, head) {
      const stands = async () => {
        const now = await read(on);
        return now?.sha === head && now.target_branch === base;
      };
      if (!(await stands())) return undefined;
      const exchange = await api.get(on.path, `${changeRoute(on)}/raw_diffs`);
      if (exchange.reply.status === 404) return undefined;
      const { body } = succeeded(exchange);
      return (await stands()) ? body.toString() : undefined;
    },
    async openChange(path, { head, base, title, text, draft }) {
      const into = head.path === path ? undefined : resultOf(await api.get(path, ""), Identified).id;
      const exchange = await api.write("POST", head.path, "merge_requests", {
        ...{ source_branch: head.branch, target_branch: base, target_project_id: into },
        ...{ title: draft ? asDraft(title) : title, description: text },
      });
      // It is open by now, so a read that fails must not pass for a write that did nothing.
      return changeOf(api, path, resultOf(exchange, MergeRequest)).catch(() => {
        throw unreadable(exchange.call, "a merge request that could not be read back");
      });
    },
    retarget: (on, base) => update(on, { target_branch: base }),
    closeChange: (on) => update(on, { state_event: "close" }),
    async setDraft(on, draft) {
      const { title } = resultOf(await api.get(on.path, changeRoute(on)), MergeRequest);
      await update(on, { title: draft ? asDraft(title) : title.replace(DRAFT_PREFIX, "") });
    },
    async deleteBranch(path, branch) {
      succeeded(await api.write("DELETE", path, `repository/branches/${encodeURIComponent(branch)}`));
    },
  } satisfies Partial<Forge>;
}
