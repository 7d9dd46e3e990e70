import { z } from "zod";
import type { BranchStanding } from "../../policy/branches.ts";
import type { Forge } from "../../roles/forge.ts";
import type { Connection, ForgeClient, RepositoryHost } from "../../roles/provider.ts";
import { readJson, repositoryNotFound } from "../forge-calls.ts";
import { isSelf } from "../meaning.ts";
import { readLookup } from "../rest/lookup.ts";
import { keyOf, type Place, placeOf, repositoryKey } from "./address.ts";

export const VERSION = "api-version=6.0";

export const Id = z.string().toLowerCase();

const Relative = z.object({
  id: Id,
  name: z.string(),
  project: z.object({ id: Id, name: z.string(), visibility: z.string().nullish() }),
});
const Repository = Relative.extend({ defaultBranch: z.string().nullish(), parentRepository: Relative.nullish() });

export type RepositoryRecord = z.infer<typeof Repository>;

export const listOf = <T>(item: z.ZodType<T>) => z.object({ value: z.array(item) }).transform(({ value }) => value);

const Scope = z.object({ repositoryId: Id.nullish(), refName: z.string().nullish(), matchKind: z.string().nullish() });
const Policy = z.object({
  isEnabled: z.boolean(),
  isBlocking: z.boolean(),
  isDeleted: z.boolean().nullish(),
  settings: z.object({ scope: z.array(Scope).nullish() }),
});
const Ref = z.object({ name: z.string(), isLocked: z.boolean().nullish() });

type Changes = Pick<Forge, "openChanges">;

const keyIn = ({ organisation }: Place, { project, name }: z.infer<typeof Relative>) =>
  keyOf(organisation, project.name, name);

export function readRepository(client: ForgeClient, { repositoryApi }: Place): Promise<RepositoryRecord | undefined> {
  return readJson(client, { url: `${repositoryApi}?includeParent=true&${VERSION}` }, Repository);
}

export function createRepositoryHost(
  connection: Connection,
  forgeFor: (client: ForgeClient) => Changes,
): RepositoryHost {
  return {
    repositoryKey: (path, beside) => repositoryKey(connection, path, beside),
    cloneUrl: (path) => placeOf(connection, path).webUrl,
    async describeRepository(client, path) {
      const place = placeOf(connection, path);
      const found = await readRepository(client, place);
      if (!found) throw repositoryNotFound(connection.id, path);
      const parent = found.parentRepository;
      return {
        defaultBranch: found.defaultBranch?.replace(/^refs\/heads\//, "") || undefined,
        visibility: found.project.visibility === "public" ? "public" : "private",
        parent: parent ? keyIn(place, parent) : undefined,
      };
    },
    describeBranch: (client, path, branch, login) =>
      describeBranch(client, forgeFor(client), placeOf(connection, path), branch, login),
  };
}

async function describeBranch(
  client: ForgeClient,
  forge: Changes,
  place: Place,
  branch: string,
  login: string | undefined,
): Promise<BranchStanding> {
  const record = await readRepository(client, place);
  if (!record) return "unknown";
  const refName = `refs/heads/${branch}`;
  async function list<T>(url: string, query: Record<string, string>, item: z.ZodType<T>, version = VERSION) {
    const call = { url: `${url}?${new URLSearchParams(query)}&${version}` };
    const reply = await client(call);
    return { items: readLookup(call, reply, listOf(item)), goesOn: !!reply.headers["x-ms-continuationtoken"] };
  }
  const head = { path: keyIn(place, record), branch };
  const policiesUrl = `${place.organisationUrl}/${record.project.id}/_apis/git/policy/configurations`;
  const [refs, policies, ...changes] = await Promise.all([
    list(`${place.repositoryApi}/refs`, { filter: `heads/${branch}` }, Ref),
    list(policiesUrl, { repositoryId: record.id, refName }, Policy, `${VERSION}-preview.1`),
    ...[record, record.parentRepository ?? []].flat().map((into) => forge.openChanges(keyIn(place, into), { head })),
  ]);
  const ref = refs.items?.find(({ name }) => name === refName);
  if (!ref || !policies.items) return "unknown";
  // The list also holds the policies of the whole repository, such as a limit on file sizes, which name no branch.
  const guards = ({ isEnabled, isBlocking, isDeleted, settings }: z.infer<typeof Policy>) =>
    isEnabled && isBlocking && !isDeleted && settings.scope?.some((scope) => scope.refName || scope.matchKind);
  if (ref.isLocked || policies.items.some(guards)) return "protected";
  if (policies.goesOn) return "unknown";
  const own = changes.flat().every(({ author }) => isSelf(author.login, login));
  return own ? "free" : "heads-others-change";
}
