import { z } from "zod";
import type { Change, ForgeReads, Numbered } from "../../../roles/forge.ts";
import type { ForgeClient } from "../../../roles/provider.ts";
import { RepositoryApi, resultOf, succeeded } from "../../forge/api.ts";
import { commonOperations, type ForgeOperations } from "../../forge/common.ts";
import { unreadable } from "../../forge/failures.ts";
import { cannotMerge, pinned } from "../../forge/pinned-merge.ts";
import { ChangeReply, changeOf, LabelReply, RefReply } from "../../forge/shapes.ts";
import { encodePath } from "../../forge-calls.ts";
import { isSelf } from "../../meaning.ts";
import { awaitMergeBase, commitsBeyond } from "./merge-base.ts";
import { isScheduled, Timeline } from "./scheduled-merge.ts";
import { CountedReview, readThreads } from "./threads.ts";

const CHANGES_AT_ONCE = 4;

/** The prefixes that make a draft, unless the server's settings name others. */
export const DRAFT_PREFIX = /^(?:(?:WIP:|\[WIP\])\s*)+/i;

const NEW_LABEL_COLOUR = "#ededed";

const Features = z.object({ has_pull_requests: z.boolean() });

type Listed = z.infer<typeof ChangeReply>;

const draftTitle = (title: string) => `WIP: ${title.replace(DRAFT_PREFIX, "")}`;

export function repositoryApi(client: ForgeClient, webUrl: string): RepositoryApi {
  return new RepositoryApi(client, { url: `${webUrl}/api/v1`, headers: {}, page: { parameter: "limit", size: 50 } });
}

export function createForgeOperations(client: ForgeClient, webUrl: string): ForgeOperations {
  const api = repositoryApi(client, webUrl);

  async function withPendingMerge(path: string, listed: Listed): Promise<Change> {
    const found = changeOf(path, listed);
    const read = async (query: string) =>
      resultOf(await api.get(path, `issues/${found.number}/timeline?${query}`), Timeline);
    const armed = found.state === "open" && (await isScheduled(read, listed.review_comments ?? 0));
    return { ...found, pendingMerge: armed ? "auto-merge" : undefined };
  }

  const change: ForgeReads["change"] = async ({ path, number }) => {
    const found = await api.find(path, `pulls/${number}`, ChangeReply);
    return found && withPendingMerge(path, found);
  };

  /** Gitea cannot list changes by their head. A fork that goes by another name now is still the same one. */
  async function headedBy(path: string, open: Listed[], head: { path: string; branch: string }): Promise<Listed[]> {
    const headOf = (one: Listed) => changeOf(path, one).head;
    const named = open.filter((one) => headOf(one).branch === head.branch);
    if (named.every((one) => headOf(one).path === head.path)) return named;
    const present = await api.presentName(head.path);
    return named.filter((one) => present && one.head.repo?.full_name.toLowerCase() === present);
  }

  /** Read from git, since Gitea's own list of branches lags behind a push. The route matches by prefix. */
  async function tipOf(path: string, ref: string): Promise<string | undefined> {
    const found = await api.find(path, `git/${encodePath(ref)}`, z.union([RefReply, z.array(RefReply)]));
    return [found].flat().find((one) => one?.ref === ref)?.object.sha;
  }

  /** Gitea gives only the diff of a change as it stands. */
  async function standsAt({ path, number }: Numbered, base: string, head: string): Promise<boolean> {
    const [found, tip] = await Promise.all([
      api.find(path, `pulls/${number}`, ChangeReply),
      tipOf(path, `refs/pull/${number}/head`),
    ]);
    return tip === head && !!found && [found.base.ref, found.base.sha].includes(base);
  }

  const noQueues = () =>
    cannotMerge("merge-route", "Gitea has no merge queues, stacks or background merges.", "Merge the change directly.");

  const common = commonOperations(api, {
    webUrl,
    changesAt: "pulls",
    branchesAt: "branches",
    labelKey: "id",
    asDraft: (title) => ({ title: draftTitle(title) }),
    siblingHead: ({ path, branch }) => ({ head: `${path}:${branch}` }),
    // A comment stands on one line, and shows those above it.
    position: ({ side, endLine }) => ({ [`${side}_position`]: endLine }),
  });

  return {
    capabilities: { mergeQueues: false, nativeStacks: false, conditionalReads: false, draftPrefix: DRAFT_PREFIX },
    ...common,
    // Gitea names no limit of its own, and has no suggestions.
    commentStyle: { longestText: 65_536 },
    async hasSay(path, login) {
      // Only an admin may ask about someone else's permission. Every reader may see who can be assigned.
      const people = resultOf(await api.get(path, "assignees"), z.array(z.object({ login: z.string() })));
      return people.some((person) => isSelf(person.login, login));
    },
    async addLabels({ path, number }, names) {
      const add = async (labels: string[]) =>
        resultOf(await api.write("POST", path, `issues/${number}/labels`, { labels }), z.array(LabelReply));
      // Gitea matches a name exactly, and passes over one that neither the repository nor its organisation has.
      const defined = (await api.list(path, "labels", LabelReply)).map(({ name }) => name);
      const spelt = names.map((name) => defined.find((known) => known.toLowerCase() === name.toLowerCase()) ?? name);
      const held = await add(spelt);
      const unknown = spelt.filter((name) => !held.some((label) => label.name === name) && !defined.includes(name));
      for (const name of unknown) succeeded(await api.write("POST", path, "labels", { name, color: NEW_LABEL_COLOUR }));
      if (unknown.length > 0) await add(unknown);
    },
    async edit(on, { title, text }) {
      // A title without the prefix would also mark the change as ready.
      const staysDraft =
        title !== undefined &&
        on.kind === "change" &&
        resultOf(await api.get(on.path, `pulls/${on.number}`), ChangeReply).draft;
      await common.edit(on, { title: staysDraft ? draftTitle(title) : title, text });
    },
    async setDraft({ path, number }, draft) {
      const { title } = resultOf(await api.get(path, `pulls/${number}`), ChangeReply);
      const wanted = draft ? draftTitle(title) : title.replace(DRAFT_PREFIX, "");
      succeeded(await api.write("PATCH", path, `pulls/${number}`, { title: wanted }));
    },
    change,
    async openChanges(path, { head, base } = {}) {
      const filter = { state: "open", sort: "oldest", ...(base && { base_branch: base }) };
      // Older versions ignore `base_branch`.
      const listed = await api.list(path, "pulls", ChangeReply, filter).catch(async (error: unknown) => {
        // With changes switched off there are none, but Gitea answers as if the repository were missing.
        if (await api.find(path, "", Features).then((found) => found?.has_pull_requests === false)) return [];
        throw error;
      });
      const open = listed.filter((one) => !base || one.base.ref === base);
      const wanted = (head ? await headedBy(path, open, head) : open).sort((one, other) => one.number - other.number);
      const changes: Change[] = [];
      for (let at = 0; at < wanted.length; at += CHANGES_AT_ONCE) {
        const batch = wanted.slice(at, at + CHANGES_AT_ONCE);
        changes.push(...(await Promise.all(batch.map((one) => withPendingMerge(path, one)))));
      }
      return changes;
    },
    threads: async (on) => readThreads(api, on, await api.list(on.path, `pulls/${on.number}/reviews`, CountedReview)),
    isAncestor: async (path, commit, tip) => (await commitsBeyond(api, path, tip, commit)) === 0,
    branchTip: (path, branch) => tipOf(path, `refs/heads/${branch}`),
    async patch(on, base, head) {
      if (!(await standsAt(on, base, head)) || !(await awaitMergeBase(api, on, head))) return undefined;
      const { body } = succeeded(await api.get(on.path, `pulls/${on.number}.diff`));
      return (await standsAt(on, base, head)) ? body.toString() : undefined;
    },
    merge: pinned(change, async ({ path, number }, { head, method, route, title, message }) => {
      if (route !== "direct") throw noQueues();
      const order = { Do: method, MergeTitleField: title, MergeMessageField: message, head_commit_id: head };
      // Left unsaid, the repository's default would decide whether the branch goes.
      const exchange = await api.write("POST", path, `pulls/${number}/merge`, {
        ...order,
        delete_branch_after_merge: false,
      });
      // Gitea answers a merge with no body, so a page is from something in front of it.
      if (succeeded(exchange).body.length > 0) throw unreadable(exchange.call);
      return { state: "merged" };
    }),
    mergeProgress: () => Promise.reject(noQueues()),
  };
}
