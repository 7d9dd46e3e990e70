import { existsSync } from "node:fs";
import { commitsAmong } from "../../git/commits.ts";
import { gitText, runGit } from "../../git/run.ts";
import { Failure } from "../../platform/failure.ts";
import { printable } from "../../platform/text.ts";
import type { Operations } from "../../server/api/routes.ts";
import { remotesOf } from "../../sessions/remotes.ts";
import { unsafeWork } from "../../workspace/apply/manifest.ts";
import { readHere } from "../../workspace/apply/target.ts";
import { type ApplyReport, type ApplyRequest, undoApply } from "../../workspace/apply.ts";
import type { RepositoryExport, WorkExport } from "../../workspace/export.ts";
import { mapFew } from "../../workspace/files.ts";
import { type State, tipsOf } from "../../workspace/layout.ts";
import { readParcel } from "../../workspace/sending/parcel.ts";
import { inspectSource, type Source } from "../../workspace/source.ts";
import { api, daemonLost, place } from "../client.ts";
import { note } from "../output.ts";
import { persist } from "./persist.ts";
import { journalFolderFor, type Receipt, receiptFor } from "./receipts.ts";
import { withScratch } from "./scratch.ts";

type Origin = Operations["get /sessions/{name}/origin"]["output"];

const RECENT_TIPS = 200;

/** Without `repositories`, nothing was sent from here: the session is a run's, or was started from another machine. */
type Destination = Pick<Receipt, "source"> & Partial<Receipt>;

/** Fetches a session's work from the server, and has `apply` bring it in as it would a local session's. */
export async function bringFromServer(
  name: string,
  apply: (request: ApplyRequest) => Promise<ApplyReport>,
): Promise<ApplyReport> {
  const { id, destination, request } = await locate(name);
  const known = await commitsIn(destination);
  return withScratch(async (folder) => {
    const received = await persist(async () =>
      readParcel(await api("post /sessions/{name}/parcel", { name, id, known }), folder, daemonLost()),
    );
    const exported = vetted(received, destination);
    const result = await apply({ ...request, exported });
    const applied = exported.repositories.map(({ path, state }) => ({ path, state }));
    await persist(() => api("post /sessions/{name}/received", { name, id, applied })).catch((error: unknown) => {
      if (!(error instanceof Failure)) throw error;
      note(`the server could not be told, so it still counts this work as unsaved: ${error.problem.message}`);
    });
    return result;
  });
}

/** The work is marked unsaved first, so that at no moment can it be in neither place and still removable. */
export async function takeBackFromServer(name: string): Promise<ApplyReport> {
  const { id, request } = await locate(name);
  await api("post /sessions/{name}/received", { name, id });
  return undoApply(request);
}

async function locate(name: string) {
  const origin = await api("get /sessions/{name}/origin", { name });
  const receipt = origin.upload === undefined ? undefined : await receiptFor(origin.upload);
  const destination: Destination =
    receipt && existsSync(receipt.source.root) ? receipt : { source: await checkoutFor(name, origin) };
  const { source } = destination;
  const request = { name, source, env: process.env, journalFolder: journalFolderFor(origin.id, source) };
  return { id: origin.id, destination, request };
}

/** The checkout that the user stands in, if it is of the session's repository. */
async function checkoutFor(name: string, origin: Origin): Promise<Source> {
  const { cwd, env } = place();
  const source = await inspectSource(cwd, env).catch((error: unknown) => {
    if (!(error instanceof Failure)) throw error;
  });
  const keysOf = async (remotes: Origin["remotes"]) =>
    (await remotesOf({ remotes }, env)).map(({ host, path }) => `${host}/${path.toLowerCase().replace(/\.git$/, "")}`);
  const [theirs, ours] = await Promise.all([keysOf(origin.remotes), keysOf(source?.remotes ?? [])]);
  if (source && theirs.some((key) => ours.includes(key))) return source;
  throw new Failure({
    code: "wrong-checkout",
    message: `${printable(name)} was not started from a folder on this machine, and this is no checkout of its repository.`,
    fix: theirs[0]
      ? `Run this in a clone of ${printable(theirs[0])}.`
      : "Run this on the machine that started it, or take what you need from purser diff.",
  });
}

/** What the server need not send. */
async function commitsIn({ source, repositories }: Destination): Promise<string[]> {
  const all: { path: string; plain: boolean; origin?: State }[] = repositories ?? [{ path: "", plain: false }];
  const found = await mapFew(all, async (repository) => {
    // One that is gone matters only if the session changed it, and then the apply says so.
    const here = repository.plain ? undefined : await readHere(source, repository.path, process.env).catch(() => {});
    if (!here) return [];
    const recent = [`--count=${RECENT_TIPS}`, "--sort=-committerdate", "--format=%(objectname)"];
    const tips = (await gitText(["for-each-ref", ...recent, "refs/heads", "refs/remotes"], here.git)).split("\n");
    const candidates = [...(repository.origin ? tipsOf(repository.origin) : []), ...tips.filter(Boolean)];
    return commitsAmong(candidates, (args, input) => runGit(args, { ...here.git, input }));
  });
  return [...new Set(found.flat())];
}

/** Where the work goes, and what the user had when the session began, are facts of this machine. */
function vetted(exported: WorkExport, { repositories }: Destination): WorkExport {
  const vet = (work: RepositoryExport, index: number): RepositoryExport => {
    const sent = repositories?.find(({ path }) => path === work.path);
    const repeated = exported.repositories.findIndex(({ path }) => path === work.path) !== index;
    if (repeated || (repositories && !sent))
      throw unsafeWork(`it names a repository, "${work.path}", that was not sent`);
    return { ...work, plain: sent?.plain ?? false, origin: sent?.origin ?? work.origin };
  };
  return { ...exported, repositories: exported.repositories.map(vet) };
}
