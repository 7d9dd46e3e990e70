import { succeeded } from "../../src/providers/forge/api.ts";
import { parseJson } from "../../src/providers/forge-calls.ts";

/** Closes or deletes whatever has a name that starts with `mark`, and nothing else. One part's failure stops no other. */
export async function sweep({ forge, client, dialect, path, url, git, refs }, mark: string): Promise<void> {
  const send = async (call) => succeeded({ call, reply: await client(call) });

  async function closeChanges() {
    for (const change of await forge.openChanges(path))
      if (change.head.path === path && change.head.branch.startsWith(mark)) await forge.closeChange(change);
  }

  async function closeIssues() {
    for (const issue of await forge.openIssues(path)) if (issue.title.startsWith(mark)) await forge.closeIssue(issue);
  }

  async function deleteLabels() {
    if (!dialect.labelKey) return;
    for (const label of parseJson((await send({ url: `${url}/labels?per_page=100&limit=50` })).body)) {
      if (!label.name.startsWith(mark)) continue;
      await send({ method: "DELETE", url: `${url}/labels/${encodeURIComponent(label[dialect.labelKey])}` });
    }
  }

  async function deleteRefs() {
    const marked = Object.keys(await refs()).filter((ref) => ref.replace(/^refs\/\w+\//, "").startsWith(mark));
    if (marked.length > 0) await git("push", "-q", "--delete", "origin", ...marked);
  }

  const failures = [];
  for (const part of [closeChanges, closeIssues, deleteLabels, deleteRefs])
    await part().catch((error) => failures.push(error));
  if (failures.length > 0) throw new AggregateError(failures, `Some of ${mark}* is left in ${path}.`);
}
