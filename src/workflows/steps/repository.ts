import { existsSync } from "node:fs";
import { readFile, rename } from "node:fs/promises";
import { basename, join } from "node:path";
import { parseRemoteUrl, type RemoteUrl } from "../../git/remote-url.ts";
import { bareGit, type GitOptions, gitText } from "../../git/run.ts";
import { Failure } from "../../platform/failure.ts";
import type { Environment } from "../../platform/paths.ts";
import { manifestForHost } from "../../providers/manifests.ts";
import { createProvider } from "../../providers/registry.ts";
import { remotesOf } from "../../sessions/remotes.ts";
import { borrow, objectFolders } from "../../workspace/borrow.ts";
import { type Checkout, excludesFileOf, findCheckout, gitIn } from "../../workspace/checkout.ts";
import { withBoundedMemory } from "../../workspace/confined-git.ts";
import { ifPresent, removeFolder, writeSmallFiles } from "../../workspace/files.ts";
import { rootWithoutCheckout } from "../../workspace/pinned.ts";
import { configText, identityOf, portableSettings } from "../../workspace/settings.ts";
import { signingOf } from "../../workspace/signing.ts";
import { inspectSource } from "../../workspace/source.ts";
import { existingGitDir, type Run, runFolders, type Scene } from "./scene.ts";
import type { RunRepository } from "./sessions.ts";

/** Git on the run's own repository, which is bare, and has no setting but Purser's. */
export function runGitOptions(run: Scene): GitOptions {
  return withBoundedMemory(bareGit(existingGitDir(run), run.origin.env));
}

/**
 * Makes the run's one repository, from which all of its sessions start. If the run was asked for in a checkout of `url`,
 * or in any checkout when there is no `url`, it begins with all that the checkout has. `getCommits` adds the rest.
 */
export async function openRepository(run: Run, url?: string, objectFormat = "sha1"): Promise<RunRepository> {
  const { cwd, env } = run.origin;
  const found = await inspectSource(cwd, env).catch((error: unknown) => {
    if (!url || !(error instanceof Failure)) throw error;
  });
  const wanted = url === undefined ? undefined : parseRemoteUrl(url);
  const local =
    found?.kind === "checkout" && (!wanted || (await remotesOf(found, env)).some((remote) => isSame(remote, wanted)));
  if (local) {
    await createGitFolder(run, found.checkout.objectFormat, found.checkout, url !== undefined);
    return { source: { ...found, subfolder: "" }, local: true, url };
  }
  if (url === undefined)
    throw new Failure({ code: "no-checkout", message: "There is no git checkout here.", fix: "Change to one." });
  await createGitFolder(run, objectFormat, undefined, true);
  const source = await sourceWithoutCheckout(url, objectFormat, env, await run.tools.committer(url));
  return { source, local: false, url };
}

/** An SSH address has neither the port nor the base path of the forge's web address. */
function isSame(remote: RemoteUrl, web: RemoteUrl): boolean {
  const pathOf = ({ path }: RemoteUrl) => `/${path.toLowerCase().replace(/\.git$/, "")}`;
  if (remote.host !== web.host) return false;
  const provider = manifestForHost(web.host)?.id;
  const host = provider && createProvider({ connection: { id: web.host, provider, basePath: "" } }).repositories;
  if (host) return host.repositoryKey(remote.path) === host.repositoryKey(web.path);
  return remote.transport === "ssh" ? pathOf(web).endsWith(pathOf(remote)) : pathOf(web) === pathOf(remote);
}

export async function createGitFolder(run: Run, format: string, checkout: Checkout | undefined, canFetch: boolean) {
  const { gitDir } = runFolders(run);
  if (existsSync(gitDir)) return;
  const draft = `${gitDir}.new`;
  if (existsSync(draft)) await removeFolder(draft);
  const config = configText(format, [["core.bare", "true"]]);
  writeSmallFiles(draft, { HEAD: "ref: refs/heads/main\n", config, "objects/pack/": "", "refs/": "" });
  if (checkout) await borrowHistory(draft, checkout, canFetch, run.origin.env);
  await rename(draft, gitDir);
}

async function borrowHistory(gitDir: string, checkout: Checkout, canFetch: boolean, env: Environment): Promise<void> {
  const shallow = await ifPresent(readFile(join(checkout.commonDir, "shallow")));
  // A commit's presence must mean that all of its history is there.
  if (canFetch && (shallow || checkout.settings.some(([key]) => /partialclone|promisor/.test(key)))) return;
  const recent = ["--count=200", "--sort=-committerdate", "--format=%(objectname)", "refs/remotes", "refs/heads"];
  const tips = new Set((await gitText(["for-each-ref", ...recent], gitIn(checkout, env))).split("\n").filter(Boolean));
  for (const folders of await objectFolders(join(checkout.commonDir, "objects")))
    await borrow(`copy ${checkout.root}`, join(gitDir, "objects"), folders, env);
  const known = [...tips].map((id) => `${id} refs/known/${id}\n`).join("");
  writeSmallFiles(gitDir, { "packed-refs": known, ...(shallow && { shallow }) });
}

async function sourceWithoutCheckout(
  url: string,
  objectFormat: string,
  env: Environment,
  committer: { name: string; email: string },
): Promise<RunRepository["source"]> {
  const root = rootWithoutCheckout(basename(url, ".git"));
  const gitDir = join(root, ".git");
  const { all: configured } = await findCheckout("/", env);
  const { name, email } = { ...committer, ...identityOf(configured, env) };
  const all: typeof configured = [...configured, ["user.name", name], ["user.email", email]];
  const settings = portableSettings(
    [...all, ["remote.origin.url", url], ["remote.origin.fetch", "+refs/heads/*:refs/remotes/origin/*"]],
    env,
  );
  return {
    ...{ kind: "checkout", root, subfolder: "", remotes: [{ name: "origin", url }], workbenchRemote: "origin" },
    ...{ identity: identityOf(all, env), signing: signingOf(all) },
    checkout: {
      ...{ root, gitDir, commonDir: gitDir, objectFormat, settings, filters: [] },
      ...{ lfsStore: join(gitDir, "lfs"), excludesFile: excludesFileOf(all, root, env) },
    },
  };
}
