import { parseRemoteUrl, type RemoteUrl } from "../../git/remote-url.ts";
import { signInNeeded } from "../../identity/renewal.ts";
import { Failure, usageFailure } from "../../platform/failure.ts";
import { printable } from "../../platform/text.ts";
import type { Repository, RepositoryGrant } from "../../policy/grant.ts";
import { canonicalRemote, DEFAULT_FORGE_HOST } from "../../providers/manifests.ts";
import { locateRemote, signInHostOf } from "../../roles/remote-match.ts";
import type { Entry } from "./directory.ts";

type Remote = Omit<RemoteUrl, "start">;

/** Parts with slashes between them. One may hold spaces, though not at its ends. */
const PLAIN_NAME = /^[^\s:@/]+(?:(?: +|\/)[^\s:@/]+)*\/?$/;

const forgesIn = (directory: Entry[]) => directory.filter(({ provider }) => provider.repositories);

/** Undefined when no connection serves that address. */
export function repositoryAt(remote: Remote, directory: Entry[]): Repository | undefined {
  const found = locateRemote(remote, forgesIn(directory));
  const path = found?.forge.provider.repositories?.repositoryKey(found.path);
  return found && path ? { connection: found.forge.connection.id, path } : undefined;
}

/** Reads a REPO as users type it: `owner/name` on the workbench's forge, or any clone or web URL. */
export function readRepository(text: string, directory: Entry[], workbench: Remote | undefined): RepositoryGrant {
  const [, name = "", access] = /^(.*?)(?::(read|write))?$/is.exec(text) ?? [];
  // An owner's name can hold a dot, so a bare host shows only by its port or by a longer path.
  const likeHost = /^(?:[^/@:]+:\d+|localhost|[^/@:]+\.[^/@:]+\/[^/]+)\/./.test(name);
  const startsWithHost = likeHost && !inSameGroup(name, workbench && repositoryAt(workbench, directory));
  const written = parseRemoteUrl(startsWithHost ? `https://${name}` : name);
  const onWorkbenchForge = { host: usualForge(directory), transport: "https" as const, path: "", ...workbench };
  const remote = written ? canonicalRemote(written) : onWorkbenchForge;
  if (!written && !PLAIN_NAME.test(name)) throw notARepository(text);

  const found = locateRemote(remote, forgesIn(directory)) ?? withoutPrefix(remote, directory);
  if (!found) {
    const host = signInHostOf(remote);
    throw new Failure(
      signInNeeded(
        host,
        `${printable(written?.path.replace(/\.git$/, "") ?? name)} is on ${host}, where nobody is signed in.`,
      ),
    );
  }
  const host = found.forge.provider.repositories;
  const here = host?.repositoryKey(found.path);
  const path = written ? here : host?.repositoryKey(name.replace(/\/$/, ""), here);
  if (!path) throw notARepository(text);
  return { connection: found.forge.connection.id, path, access: access?.toLowerCase() === "read" ? "read" : "write" };
}

/** Outside a checkout, someone who is signed in to just one forge means that one. */
function usualForge(directory: Entry[]): string {
  const [only, another] = forgesIn(directory).filter(({ signIn }) => signIn);
  return only && !another ? only.connection.id : DEFAULT_FORGE_HOST;
}

/** Where groups nest, the top one's name can look like a host's. The workbench's own is known not to be one. */
function inSameGroup(name: string, workbench: Repository | undefined): boolean {
  const [group] = name.toLowerCase().split("/");
  return !!workbench && group !== workbench.connection && workbench.path.startsWith(`${group}/`);
}

/** Purser itself writes a repository as its host and path, without the prefix that the forge is served under. */
function withoutPrefix(remote: Remote, directory: Entry[]) {
  const forge = forgesIn(directory).find(({ connection }) => connection.id === signInHostOf(remote));
  return forge && { forge, path: remote.path };
}

function notARepository(text: string): Failure {
  const shown = printable(text.replace(/\/\/[^/]*@/, "//"));
  return usageFailure(
    `"${shown}" does not name a repository.`,
    "Write owner/name, or a clone or web URL, with :read to only read it.",
  );
}
