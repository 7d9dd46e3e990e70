import { isAdmin } from "../../identity/principal.ts";
import type { Repository } from "../../policy/grant.ts";
import { webUrlOf } from "../../providers/base-path.ts";
import type { Call } from "../api/context.ts";
import { repositoryKey, termsOf } from "../automations/switches.ts";
import { UNREADABLE } from "../events/poller.ts";

/** A member is told only of those that the forge shows to their own account, and not of why a poll fails. */
export async function repositoriesOf({ accounts, hooks, principal, team }: Call) {
  const [worked, allHooks, switches, directory] = await Promise.all([
    accounts.store.repositories.of(principal.owner),
    hooks.list(),
    accounts.store.automations.switches({}),
    accounts.directory(principal.owner),
  ]);
  const watched = allHooks
    .filter(({ repository }) => repository !== "")
    .map((row) => ({ ...row, path: row.repository }));
  const switched = switches.flatMap((row) => termsOf(row).repository ?? []);
  const shared = byName([...watched, ...switched]);
  const readable = await Promise.all([...shared.values()].map((each) => team.canRead(principal, each)));
  const seen = byName([...shared.values()].filter((_, at) => readable[at]));

  return [...byName([...worked, ...seen.values()])]
    .sort(([a], [b]) => a.localeCompare(b))
    .map(([name, { connection, path }]) => {
      const entry = directory.find((each) => each.connection.id === connection);
      const hook = seen.has(name) ? watched.find((row) => repositoryKey(row) === name) : undefined;
      const cloneUrl =
        entry && (entry.provider.repositories?.cloneUrl?.(path) ?? `${webUrlOf(entry.connection)}/${path}`);
      return {
        ...{ connection, path, url: cloneUrl?.replace(/\.git$/, "") ?? null },
        events: hook && {
          via: hook.url === null ? ("poll" as const) : ("hook" as const),
          polledAt: hook.polled_at === null ? null : new Date(hook.polled_at).toISOString(),
          problem: isAdmin(principal) ? (hook.readable ? hook.problem : UNREADABLE) : null,
        },
        automations: switches.filter((row) => seen.has(name) && row.repository === name).map((row) => row.automation),
      };
    });
}

const byName = (repositories: Repository[]) => new Map(repositories.map((each) => [repositoryKey(each), each]));
