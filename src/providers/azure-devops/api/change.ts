import { z } from "zod";
import type { ActionName } from "../../../policy/actions.ts";
import { type Deed, isSelf, mergesIndirectly } from "../../meaning.ts";
import { missing } from "../../rest/refusals.ts";
import { Identity } from "../forge/people.ts";
import { readConnection } from "../identity.ts";
import { Id } from "../repository-host.ts";
import { type Call, flag, lookUp, NO_ID, recordOf, text } from "./call.ts";

const Person = Identity.loose();

/** Loose, since the answer to a merge is made from it. */
const Pull = z.looseObject({
  status: z.string(),
  title: text,
  description: text,
  isDraft: flag,
  targetRefName: z.string(),
  createdBy: Person,
  autoCompleteSetBy: Person.nullish(),
  forkSource: z.looseObject({ repository: z.looseObject({ id: Id }) }).nullish(),
  reviewers: z.array(Person.extend({ vote: z.number().nullish(), isRequired: flag })).nullish(),
});

/** The pull request that a write is about, as it now is. */
export interface Change {
  pull: z.infer<typeof Pull>;
  /** The account that the session acts as in this organisation. */
  login: string | undefined;
  /** Auto-complete is set, so the server merges it as soon as its policies are met. */
  armed: boolean;
  /** Ties each name to it, and adds `merge` when the write could set one off. */
  deeds(names: ActionName[], merges?: boolean): Deed[];
}

/** Each organisation has a token of its own, which may be another account's. */
export async function loginIn(call: Call): Promise<string | undefined> {
  return (await readConnection(call.context.client, call.request.host, call.organisationUrl))?.login;
}

export async function pullRoute(call: Call): Promise<string> {
  return `_apis/git/repositories/${(await recordOf(call)).id}/pullrequests/${call.params.number}`;
}

export async function changeOf(call: Call): Promise<Change> {
  const { number } = call.params;
  const [pull, login] = await Promise.all([lookUp(call, await pullRoute(call), Pull), loginIn(call)]);
  if (!pull) throw missing(call.request, `pull request !${number}`);
  const own = isSelf(pull.createdBy.uniqueName ?? undefined, login) && { onOwnChange: true };
  return {
    pull,
    login,
    armed: (pull.autoCompleteSetBy?.id ?? NO_ID) !== NO_ID,
    deeds: (names, merges) =>
      [...names, ...(merges ? (["merge"] as const) : [])].map((name) => ({ name, subject: `!${number}`, ...own })),
  };
}

/** Does `name` to the route's pull request, writing `texts` there. */
export async function actOnChange(
  call: Call,
  name: ActionName,
  ...texts: (string | null | undefined)[]
): Promise<Deed[]> {
  return (await changeOf(call)).deeds([name], mergesIndirectly({ texts }));
}
