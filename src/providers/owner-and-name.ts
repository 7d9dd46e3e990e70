import { z } from "zod";
import type { BranchStanding, RepositoryFacts } from "../policy/branches.ts";
import type { Forge } from "../roles/forge.ts";
import type { ForgeClient } from "../roles/provider.ts";
import { encodePath, parseJsonReply, readJson, repositoryNotFound, unexpectedStatus } from "./forge-calls.ts";
import { isSelf } from "./meaning.ts";

// What GitHub and Gitea have in common: a repository is `owner/name` in any letter case, and is described alike.

const NAME = /^[\w.-]{1,100}$/;

const repositoryReply = z.object({
  default_branch: z.string().nullish(),
  private: z.boolean(),
  internal: z.boolean().optional(),
  parent: z.object({ full_name: z.string() }).nullish(),
});

export function ownerAndName(segments: string[]): string | undefined {
  const [owner = "", name = ""] = segments;
  const bare = name.replace(/\.git$/, "");
  return segments.length === 2 && NAME.test(owner) && NAME.test(bare) ? `${owner}/${bare}`.toLowerCase() : undefined;
}

/** A web URL goes on past the repository, to a change or a file. */
export function leadingOwnerAndName(path: string): string | undefined {
  return ownerAndName(path.split("/").slice(0, 2));
}

export async function describeRepository(
  client: ForgeClient,
  connection: string,
  apiUrl: string,
  path: string,
): Promise<RepositoryFacts> {
  const found = await readJson(client, { url: `${apiUrl}/repos/${path}` }, repositoryReply);
  if (!found) throw repositoryNotFound(connection, path);
  return {
    defaultBranch: found.default_branch || undefined,
    visibility: found.private || found.internal ? "private" : "public",
    parent: found.parent?.full_name.toLowerCase(),
  };
}

export async function describeBranch(
  { client, apiUrl, forge }: { client: ForgeClient; apiUrl: string; forge: Pick<Forge, "openChanges"> },
  path: string,
  branch: string,
  login: string | undefined,
): Promise<BranchStanding> {
  const head = { path, branch };
  const [found, home, here] = await Promise.all([
    // On GitHub, `protected` is true under a ruleset as well as under classic protection.
    readJson(
      client,
      { url: `${apiUrl}/repos/${path}/branches/${encodePath(branch)}` },
      z.object({ protected: z.boolean() }),
    ),
    readJson(client, { url: `${apiUrl}/repos/${path}` }, repositoryReply),
    forge.openChanges(path, { head }),
  ]);
  if (!found || !home) return "unknown";
  if (found.protected) return "protected";
  const inParent = home.parent ? await forge.openChanges(home.parent.full_name.toLowerCase(), { head }) : [];
  return [...here, ...inParent].every(({ author }) => isSelf(author.login, login)) ? "free" : "heads-others-change";
}

export async function signedInUser(client: ForgeClient, apiUrl: string): Promise<{ login?: string }> {
  const call = { url: `${apiUrl}/user` };
  const reply = await client(call);
  // A token may be good for repositories, yet not allowed to ask whose it is.
  if (reply.status === 403 && /required scope|not accessible by/.test(reply.body.toString())) return {};
  if (reply.status !== 200) throw unexpectedStatus(call, reply);
  return parseJsonReply(call, reply, z.object({ login: z.string() }));
}
