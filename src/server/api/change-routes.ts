import { z } from "zod";
import type { Actor } from "../../broker/actor.ts";
import { verdictOn } from "../../broker/merge/clearance.ts";
import { changeKey } from "../../broker/merge/driver.ts";
import { readStack } from "../../broker/stack/judge.ts";
import { parseRemoteUrl } from "../../git/remote-url.ts";
import { Failure, usageFailure } from "../../platform/failure.ts";
import { printable } from "../../platform/text.ts";
import type { Numbered } from "../../roles/forge.ts";
import { nameOf, refOf } from "../../roles/numbering.ts";
import { withItems } from "../../store/paging.ts";
import { actorOn, refreshChanges } from "../changes/refresh.ts";
import { storyOf, viewOfChange } from "../changes/story.ts";
import { parseRef } from "../control/change-refs.ts";
import { readRepository } from "../control/repository-names.ts";
import type { Call } from "./context.ts";
import { pageInput } from "./paging.ts";
import { forMembers, route } from "./route.ts";
import { text } from "./session-routes.ts";

const identified = z.object({
  connection: text.min(1).max(300),
  path: text.min(1).max(1000),
  number: z.coerce.number<number>().int().min(1).max(999_999_999),
});

type Identified = z.output<typeof identified>;

/** The path goes into the forge's addresses, so only the provider's own form of it is used. */
async function located({ accounts, principal }: Call, { connection, path, number }: Identified) {
  const entry = (await accounts.directory(principal.owner)).find((each) => each.connection.id === connection);
  const key = entry?.provider.repositories?.repositoryKey(path);
  if (key) return { connection, path: key, number };
  throw new Failure({
    code: "no-such-change",
    message: printable(`${connection}/${path} is not a repository on a forge that Purser is connected to.`),
    fix: "Check the address, or connect that forge first.",
  });
}

/** What is known of it, after asking the forge if nothing was. */
async function knownChange(call: Call, named: Identified) {
  const { changes } = call.accounts.store;
  const { owner } = call.principal;
  const known = await changes.find(owner, changeKey(named.connection, named));
  if (known) return known;
  const found = await (await actorOn(call, named)).forge.change({ path: named.path, number: named.number });
  const seen = found && (await changes.find(owner, changeKey(named.connection, found)));
  if (seen) return seen;
  throw new Failure({
    code: "no-such-change",
    message: printable(`There is no change ${nameOf(named)} that your account can see.`),
    fix: "Check its number, and that you can open it on the forge.",
  });
}

/** A change that has ended is in no stack, and one whose stack cannot be read still has a verdict. */
async function judged(actor: Actor, change: Numbered) {
  let stackProblem = null;
  try {
    const { stack } = await readStack(actor, change);
    const layers = stack.layers.map((layer) => ({ ...layer, ref: refOf(layer) }));
    const forks = stack.forks.map((number) => ({ number, ref: refOf({ ...stack, number }) }));
    const stranded = stack.stranded === undefined ? null : refOf({ ...stack, number: stack.stranded });
    const own = layers.find(({ number }) => number === change.number);
    if (own) return { verdict: own.verdict, stack: { ...stack, layers, forks, stranded }, stackProblem };
  } catch (error) {
    if (!(error instanceof Failure)) throw error;
    if (!["already-merged", "not-open"].includes(error.problem.code)) stackProblem = error.problem;
  }
  return { verdict: verdictOn(await actor.forge.evidence(change), true), stack: null, stackProblem };
}

export const changeRoutes = {
  listChanges: route({
    ...forMembers,
    method: "get",
    path: "/changes",
    summary: "A page of the changes that the caller's work has touched, as last seen, the most lately active first.",
    input: z.object({ ...pageInput(200), state: z.enum(["open", "merged", "closed"]).optional() }),
    async handle(query, { accounts, principal }) {
      const page = await accounts.store.changes.page(principal.owner, query);
      return withItems(page, page.items.map(viewOfChange));
    },
  }),

  refreshChanges: route({
    ...forMembers,
    method: "post",
    path: "/changes/refresh",
    summary: "Ask the forges what became of the caller's open changes, and which changes their pushes went into.",
    input: z.object({ evenIfRecent: z.boolean().default(false) }),
    handle: ({ evenIfRecent }, call) => refreshChanges(call, evenIfRecent),
  }),

  findChange: route({
    ...forMembers,
    method: "post",
    path: "/changes/find",
    summary: "The change at a URL, or with a name such as owner/name#42.",
    input: z.object({ ref: text.max(2000) }),
    async handle({ ref }, call) {
      const { repository, number } = parseRef(ref);
      if (!repository || !number)
        throw usageFailure("A number alone names no repository.", "Write owner/name#42, or paste the change's URL.");
      const directory = await call.accounts.directory(call.principal.owner);
      // With no checkout to go by, a plain name is on the forge that the caller last worked on, or else signed in to.
      const [latest] = (await call.accounts.store.changes.page(call.principal.owner, { limit: 1 })).items;
      const host = latest?.connection ?? (call.principal.kind === "person" && call.principal.member?.connection);
      const here = host ? parseRemoteUrl(latest?.change.url ?? `https://${host}/-`) : undefined;
      const { connection, path } = readRepository(repository, directory, here);
      return viewOfChange(await knownChange(call, { connection, path, number }));
    },
  }),

  readChange: route({
    ...forMembers,
    method: "get",
    path: "/changes/story",
    summary: "A change as last seen, with the sessions and runs that pushed to it, its findings, and its latest merge.",
    input: identified,
    async handle(named, call) {
      const known = await knownChange(call, await located(call, named));
      return storyOf(call.accounts.store, call.principal.owner, known);
    },
  }),

  judgeKnownChange: route({
    ...forMembers,
    method: "get",
    path: "/changes/standing",
    summary: "A change's verdict and its stack, fresh from the forge.",
    input: identified,
    async handle(named, call) {
      const { connection, path, number } = await located(call, named);
      return judged(await actorOn(call, { connection, path }), { path, number });
    },
  }),
};
