import { randomUUID } from "node:crypto";
import { mkdirSync } from "node:fs";
import { rm } from "node:fs/promises";
import { join } from "node:path";
import { forgeClient } from "../../identity/forge-client.ts";
import { keyFor } from "../../identity/keyring.ts";
import { whenClosed } from "../../platform/closed.ts";
import { errnoOf } from "../../platform/failure.ts";
import { Turns } from "../../platform/turns.ts";
import type { Action, RefFindings, RefUpdate } from "../../policy/actions.ts";
import { webUrlOf } from "../../providers/base-path.ts";
import { encodePath } from "../../providers/forge-calls.ts";
import { ciPathsOf } from "../../providers/manifests.ts";
import { ciPathMatcher } from "../../providers/meaning.ts";
import type { Classification } from "../../roles/provider.ts";
import { offlineJail } from "../../sandbox/offline-jail.ts";
import { layoutOf, readBaseline } from "../../workspace/layout.ts";
import type { Exchange, Scope } from "../exchange.ts";
import { foldersOf } from "../folders.ts";
import { cacheFor, inspectionFolders, trimCaches } from "./cache.ts";
import { type Inspection, type InspectionParts, inspect, type Seed } from "./inspect.ts";
import { LIMITS, MB, timeAllowedMs, uninspectable } from "./limits.ts";
import { Origin } from "./origin.ts";

const SEED_TIPS = 200;

/** A session's inspections take turns, so that it cannot multiply the memory that one is allowed. */
const turns = new Turns();

/** A write that names files and no commit has nothing to inspect. */
const namesCommits = ({ change, newTip }: RefUpdate) => change === "delete" || newTip !== undefined;

/**
 * Fills in the findings of a request's updates. The request can be forwarded afterwards exactly as it was judged.
 * `preview` works until the response closes, which is when everything temporary is removed.
 */
export async function inspectUpdates(
  exchange: Exchange,
  meaning: Classification,
): Promise<{ actions: Action[]; preview(): Promise<string> }> {
  const { scope, response } = exchange;
  const targets = meaning.actions.flatMap(({ update, resource }) =>
    update && namesCommits(update) && resource.kind === "repository" ? [{ update, path: resource.path }] : [],
  );
  if (targets.length === 0) return { actions: meaning.actions, preview: async () => "" };
  if (targets.length > LIMITS.refs) throw uninspectable(`it changes more than ${LIMITS.refs} refs`);
  if (response.closed) throw hungUp();

  const folder = join(inspectionFolders(scope.dataFolder).scratch, randomUUID());
  const ending = new AbortController();
  const inspections: Inspection[] = [];
  const findings = new Map<RefUpdate, RefFindings | undefined>();
  let deadline: NodeJS.Timeout | undefined;

  async function inspectAll(pack: Awaited<ReturnType<typeof spool>>): Promise<void> {
    const allowed = timeAllowedMs(pack?.bytes ?? 0);
    deadline = setTimeout(() => ending.abort(uninspectable(`it takes more than ${allowed / 1000} s`)), allowed);
    for (const [path, group] of Map.groupBy(targets, (target) => target.path)) {
      const updates = group.map(({ update }) => update);
      const place = { folder: join(folder, `${inspections.length}`), signal: ending.signal };
      const inspection = await inspect({ ...partsFor(exchange, meaning, path), ...place }, updates, pack);
      inspections.push(inspection);
      for (const [index, update] of updates.entries()) findings.set(update, inspection.findings[index]);
    }
  }

  const work = (async () => {
    mkdirSync(folder, { recursive: true });
    const pack = await spool(exchange, meaning, join(folder, "request"));
    await turns.take(scope.session.id, () => inspectAll(pack));
  })();

  async function tidy(): Promise<void> {
    ending.abort(hungUp());
    await Promise.allSettled([work]);
    clearTimeout(deadline);
    try {
      const kept = await Promise.all(inspections.map((inspection) => inspection.keep()));
      if (kept.includes(true)) await trimCaches(scope.dataFolder);
    } finally {
      await rm(folder, { recursive: true, force: true, maxRetries: 3 });
    }
  }
  whenClosed(response).then(tidy).catch(scope.bug);

  await work.catch((error: unknown) => {
    ending.signal.throwIfAborted();
    if (errnoOf(error) !== "ENOSPC" && errnoOf(error) !== "EDQUOT") throw error;
    throw uninspectable("the disk is full", "Ask the user to make room for twice the size of the push.");
  });
  return {
    actions: meaning.actions.map((action) => {
      const found = action.update && findings.get(action.update);
      return action.update && found ? { ...action, update: { ...action.update, findings: found } } : action;
    }),
    preview: async () => (await Promise.all(inspections.map((inspection) => inspection.preview()))).join("\n\n"),
  };
}

const hungUp = () => uninspectable("the client hung up", "Try again.");

/** Undefined when the request holds no pack. */
async function spool({ body }: Exchange, { packStart: start }: Classification, file: string) {
  if (start === undefined) return undefined;
  const bytes = await body.spool(file, LIMITS.bytes);
  if (bytes === undefined) throw uninspectable(`it is larger than ${LIMITS.bytes / MB} MB`);
  return bytes > start ? { file, start, bytes } : undefined;
}

function partsFor(
  { scope, channel, line }: Exchange,
  { packStart, target, ciPaths = [], findCiFiles }: Classification,
  path: string,
): Omit<InspectionParts, "folder" | "signal"> {
  const { connection } = channel.leased.spec;
  const link = { connection, provider: channel.provider, upstream: scope.upstream };
  const client = forgeClient(link, async (rejected) => keyFor(await channel.keys(rejected?.token), [path]));
  // On a plain server, `name` and `name.git` can be two repositories.
  const url =
    packStart === undefined
      ? (channel.provider.repositories?.cloneUrl?.(path) ?? `${webUrlOf(connection)}/${encodePath(path)}.git`)
      : `https://${line.host}${(target ?? line.path).replace(/\/[^/]+\/?$/, "")}`;
  return {
    jail: offlineJail,
    origin: new Origin(client, url),
    cache: (format) => cacheFor(scope.dataFolder, scope.session.owner, connection.id, path, format),
    seed: (format) => seedOf(scope, format, connection.id, path),
    isCiPath: ciPathMatcher([...ciPathsOf(connection.provider), ...ciPaths]),
    findCiFiles,
    email: scope.source.identity.email,
  };
}

/** The objects that the workspace borrowed. The session has only ever seen them read-only. */
async function seedOf(scope: Scope, format: string, connection: string, path: string): Promise<Seed> {
  const { source, grant, dataFolder, session } = scope;
  const isWorkbench = grant.workbench?.connection === connection && grant.workbench.path === path;
  if (!isWorkbench || source.kind !== "checkout" || source.checkout.objectFormat !== format) {
    return { stores: [], tips: [] };
  }
  const { workspace } = foldersOf(dataFolder, session.id);
  const root = (await readBaseline(workspace)).repositories.find((repository) => repository.path === "");
  const fetched = Object.entries(root?.origin.refs ?? {}).filter(([ref]) => ref.startsWith("refs/remotes/"));
  return {
    stores: root ? [join(layoutOf(workspace).borrowed, `${root.id}`, "objects")] : [],
    tips: [...(root?.origin.commit ? [root.origin.commit] : []), ...fetched.map(([, id]) => id)].slice(0, SEED_TIPS),
  };
}
