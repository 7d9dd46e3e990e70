import { z } from "zod";
import type { Action } from "../../../policy/actions.ts";
import { numbersMentionedIn } from "../../forge/closing-words.ts";
import { readLookup } from "../../rest/lookup.ts";
import { unsupported } from "../../rest/refusals.ts";
import { Identity } from "../forge/people.ts";
import { listOf, VERSION } from "../repository-host.ts";
import { type Call, grantedInProject, lookUp, resourceOf } from "./call.ts";

/** The server's own limit on one batch. */
export const MOST_ITEMS = 200;

const Item = z.object({
  id: z.number(),
  fields: z.looseObject({ "System.TeamProject": z.string(), "System.CreatedBy": Identity.nullish().catch(undefined) }),
});

export interface WorkItem {
  id: number;
  fields: z.infer<typeof Item>["fields"];
  /** The granted repository that stands for its project. */
  path: string;
}

/**
 * A project in the path confines nothing: work items are numbered through the organisation, and can be moved. So each
 * is asked where it is now. Undefined unless all of them are in granted projects.
 */
export async function grantedItems(call: Call, ids: string[]): Promise<WorkItem[] | undefined> {
  const route = `_apis/wit/workitems?ids=${[...new Set(ids)].join(",")}&errorPolicy=omit`;
  const found = (await lookUp(call, route, listOf(Item.nullable()))) ?? [];
  const items: WorkItem[] = [];
  for (const id of ids) {
    const item = found.find((each) => `${each?.id}` === id);
    const [granted] = item ? await grantedInProject(call, item.fields["System.TeamProject"]) : [];
    if (!item || !granted) return undefined;
    items.push({ ...item, path: granted.grant.path });
  }
  return items;
}

export const subjectOf = (id: number) => `work item ${id}`;

/** A link is written into the work item at its other end too. */
export async function linkTo(call: Call, ids: string[], fix = "Leave that link out."): Promise<Action[]> {
  const items = ids.length > 0 ? await grantedItems(call, ids) : [];
  if (!items) throw unsupported(call.request, "it links a work item that is not in a granted project", fix);
  return items.map((item) => ({
    name: "edit-issue",
    resource: resourceOf(item),
    subject: subjectOf(item.id),
    capability: "work-items",
  }));
}

const AS_TEXT = "To write a number without linking its work item, put it in backticks: `#7`.";

/** `#7` in a description links work item 7, if there is one. Gives those that `text` adds to what was there. */
export async function linksIn(call: Call, text: string | null | undefined, linked: string): Promise<Action[]> {
  const known = new Set(numbersMentionedIn(linked));
  const ids = numbersMentionedIn(text ?? "").filter((id) => !known.has(id) && Number(id) < 2 ** 31);
  if (ids.length === 0) return [];
  if (ids.length > MOST_ITEMS) throw unsupported(call.request, `it mentions over ${MOST_ITEMS} work items`, AS_TEXT);
  const url = `${call.organisationUrl}/_apis/wit/workitems?ids=${ids.join(",")}&errorPolicy=omit&${VERSION}`;
  const reply = await call.context.client({ url, mayBeDenied: true });
  // A token for code alone cannot tell which they are, and the server may link them all the same.
  if ([203, 401, 403].includes(reply.status))
    return [{ name: "edit-issue", resource: resourceOf(call), capability: "work-items" }];
  const items = readLookup({ url }, reply, listOf(z.object({ id: z.number() }).nullable())) ?? [];
  return linkTo(
    call,
    items.flatMap((item) => (item ? `${item.id}` : [])),
    AS_TEXT,
  );
}
