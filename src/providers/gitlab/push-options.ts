import { z } from "zod";
import { isNullId, type PushRequest } from "../../git/receive-pack.ts";
import type { Problem } from "../../platform/failure.ts";
import type { ActionName, Resource } from "../../policy/actions.ts";
import { branchOf } from "../../policy/branches.ts";
import { grantedOrElsewhere } from "../rest/refs.ts";
import { quoted } from "../rest/refusals.ts";
import { type Call, recordOf } from "../rest/rules.ts";
import { type Edit, MERGE_INSTEAD } from "./api/edits.ts";
import { labelNames } from "./api/parameters.ts";
import { editsIn } from "./api/quick-actions.ts";
import { lookUp, type Meaning, projectNamed, within } from "./api/rules.ts";
import { editing, opening, Topic, writeHead } from "./api/topics.ts";

const PAGE = 100;

const MERGES = /^merge_request\.(?:auto_merge|merge_when_pipeline_succeeds)$/;
const SKIPS_CHECKS = /^(?:ci|integrations|secret_push_protection|secret_detection|security_policy)\./;

const others = (): Edit[] => [{ others: true }];

/** By what follows `merge_request.`. */
const EDITS = new Map<string, (value: string) => Edit[]>([
  ["create", () => []],
  ["target_project", () => []],
  ["target", (base) => [{ base }]],
  ["title", (title) => [{ title }]],
  // An option cannot hold a line break, so GitLab reads `\n` as one.
  ["description", (text) => [{ others: true }, ...editsIn(text.replaceAll("\\n", "\n"))]],
  ["draft", () => [{ does: "set-draft" }]],
  ["label", (name) => [{ does: "label", addedLabels: labelNames(name) }]],
  ["unlabel", () => [{ does: "label" }]],
  ["assign", () => [{ does: "assign" }]],
  ["unassign", () => [{ does: "assign" }]],
  ["milestone", others],
  ["squash", others],
  ["remove_source_branch", others],
]);

interface Option {
  name: string;
  value: string;
}

function refusing(message: string, fix: string, does?: ActionName): Meaning {
  const unsupported: Problem = { code: "push-option", message, fix };
  return { deeds: does ? [{ name: does }] : [], unsupported };
}

/** What a push's options do. Any option for a merge request edits the branch's open one, with `create` or without. */
export async function readPushOptions(call: Call, push: PushRequest): Promise<Meaning> {
  const options = push.options.map((option): Option => {
    const [name = "", ...value] = option.split("=");
    return { name: name.replace(/^mr\./, "merge_request."), value: value.join("=") };
  });
  const edits: Edit[] = [];
  for (const { name, value } of options) {
    const start = `The push option ${quoted(name)}`;
    if (MERGES.test(name)) return refusing(`${start} would merge.`, `Push without it. ${MERGE_INSTEAD}`, "merge");
    if (SKIPS_CHECKS.test(name))
      return refusing(`${start} would skip or alter checks.`, "Push without it.", "skip-checks");
    const read = name.startsWith("merge_request.") && EDITS.get(name.slice("merge_request.".length));
    // GitLab stops reading an option at a line break, so what follows one would be judged and not used.
    if (!read || /\p{Cc}/u.test(value)) return refusing(`${start} is not one that Purser carries.`, "Push without it.");
    edits.push(...read(value.trim()));
  }
  // Policy refuses the push itself.
  if (!call.granted) return { deeds: [] };

  const branches = push.commands.flatMap(({ ref, newTip }) => (isNullId(newTip) ? [] : (branchOf(ref) ?? [])));
  if (branches.length !== 1)
    return refusing("Options for a merge request need a push of one branch.", "Push that branch alone.");
  const given = (key: string) =>
    options.filter(({ name }) => name === `merge_request.${key}`).map(({ value }) => value.trim());
  const target = await targetOf(call, given("target_project"));
  if (target.kind !== "repository") {
    const fix = "Name a granted one, once, with -o merge_request.target_project=PATH.";
    return refusing("The merge request would be in a project that is not granted.", fix);
  }
  return editOrOpen(call, within(call, target), branches[0] ?? "", edits, given);
}

/** A fork's merge requests go to its parent, unless its settings or the push say otherwise. */
async function targetOf(call: Call, named: string[]): Promise<Resource> {
  if (named.length > 0) return projectNamed(call, named.length === 1 && named[0]?.includes("/") ? named[0] : "");
  const { parent } = recordOf(call);
  if (!parent) return call.resource;
  const settings = await lookUp(call, "", z.object({ mr_default_target_self: z.boolean().nullish() }));
  return settings?.mr_default_target_self ? call.resource : projectNamed(call, parent.id);
}

async function editOrOpen(
  source: Call,
  target: Call,
  branch: string,
  edits: Edit[],
  given: (key: string) => string[],
): Promise<Meaning> {
  const { id, parent } = recordOf(source);
  // GitLab edits the branch's open change wherever that is, and not only in the target. Some versions look for a branch
  // of that name in the target instead of the fork, so both are judged.
  const holders = [id, recordOf(target).id];
  const unmatched = new Set(holders);
  await source.names.review(source.context);
  const places = new Set([...holders, parent?.id ?? id]);
  const query = new URLSearchParams({ state: "opened", source_branch: branch, per_page: `${PAGE}` });
  const meanings: Meaning[] = [];
  for (const place of places) {
    const there = within(source, grantedOrElsewhere(source, place));
    const open = there.granted ? await lookUp(there, `merge_requests?${query}`, z.array(Topic)) : undefined;
    if (!open || open.length === PAGE)
      return refusing(
        "Purser cannot tell which merge request the options would edit.",
        "Push without them, and use glab mr create or update.",
      );
    for (const change of open) {
      const holder = holders.find((each) => each === change.source_project_id);
      if (holder === undefined) continue;
      unmatched.delete(holder);
      meanings.push(editing(there, change, edits));
      // The push itself shows a right only to the branch that it is for.
      if (holder !== id && given("remove_source_branch").length > 0)
        meanings.push({ deeds: await writeHead(there, change, "update") });
    }
  }
  if (unmatched.size > 0 && given("create").length > 0) {
    if (!given("description").at(-1)) {
      const message =
        "Without a description, GitLab takes a commit's message for one, and runs the quick actions in it.";
      return refusing(message, "Add -o merge_request.description=TEXT, or use glab mr create.");
    }
    meanings.push(opening(target, "open-change", edits));
  }
  return { deeds: meanings.flatMap(({ deeds }) => deeds), unsupported: edits.find(({ refusal }) => refusal)?.refusal };
}
