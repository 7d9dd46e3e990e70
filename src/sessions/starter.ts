import { mkdirSync, realpathSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import type { Logger } from "pino";
import type { Principal } from "../identity/principal.ts";
import type { NetworkSettings } from "../platform/network-settings.ts";
import { type Environment, isWithin, type Paths } from "../platform/paths.ts";
import type { Upstreams } from "../platform/upstream.ts";
import { type Limits, limitsIn, settleLimits } from "../policy/limits.ts";
import type { RunSettings } from "../policy/settings.ts";
import type { MainProcess, Sandbox, SandboxBackend, TerminalSize } from "../sandbox/backend.ts";
import { offlineJail } from "../sandbox/offline-jail.ts";
import type { SessionRecord } from "../store/sessions.ts";
import {
  createWorkspace,
  createWorkspaceAt,
  forkWorkspace,
  removeWorkspace,
  workspaceMounts,
} from "../workspace/create.ts";
import type { Pin } from "../workspace/pinned.ts";
import { Uploads } from "../workspace/sending/uploads.ts";
import { createWorkspaceFrom, sourceOfUpload } from "../workspace/sending/workspace.ts";
import { inspectSource, refuseOwnData, type Source } from "../workspace/source.ts";
import { Access } from "./access.ts";
import type { AuditBuffer } from "./audit-buffer.ts";
import type { Control, Opened, Opening, SessionRef } from "./control.ts";
import { prepareDependencies } from "./dependencies/index.ts";
import { projectFolder } from "./dependencies/project.ts";
import { type FoundRegistry, withRegistries } from "./dependencies/registries.ts";
import { recall } from "./first-run/memory.ts";
import { foldersOf, type Launched, readLaunched, type SessionFolders, sourceOf, writeLaunched } from "./folders.ts";
import { defaultLimits } from "./limit-watch.ts";
import type { HostContext, LiveSession } from "./live-session.ts";
import type { ModelTraffic } from "./model-traffic.ts";
import { bringPersonal } from "./personal/index.ts";
import { PublishedPorts } from "./published-ports.ts";
import { remotesOf, workbenchOf } from "./remotes.ts";
import { readRepositoryFile } from "./repository-file.ts";
import { CLI_FOLDER, placeSealedValues, trustVariables, writeGrantFiles, writePrograms } from "./run-files.ts";
import type { Steering } from "./steering.ts";
import { namedVariables, screenVariables } from "./variables.ts";

export interface StartRequest {
  cwd: string;
  /** The caller's environment. Of a session's, only the variables that `--env` names are used. */
  env: Environment;
  command: string[];
  settings: RunSettings;
  name?: string;
  profile?: string;
  accept: string | boolean;
  terminal?: TerminalSize;
  separateErrors: boolean;
  detach: boolean;
  /** The caller can put a first run's offer to a person. */
  canAsk?: boolean;
  /**
   * The ended session to start again, in its own workspace, home and /tmp. It has written all three, so the host may
   * touch them only through `placeHomeFile` or `makeWay`, which follow no link.
   */
  resumes?: SessionRecord;
  steering?: Steering;
  staged?: Staged;
  sent?: Sent;
}

/** The work comes from another machine, in an upload that this one holds. */
export interface Sent {
  id: string;
  repositoryFile?: Opening["repositoryFile"];
  /** As its owner told the server, which does not take a node's word for it. */
  workbench?: Opening["workbench"];
}

/** How a workflow starts a session. `settings` are then all that there is: no purser.toml is read, and nothing recalled. */
export interface Staged {
  source: Extract<Source, { kind: "checkout" }>;
  pin: Pin;
  identity: SessionRecord["identity"];
  /** Whether the user's own agent set-up and dotfiles come in. */
  personal: boolean;
}

export interface NodeParts {
  node: string;
  paths: Paths;
  /** A copy of the CLI, which an upgrade of the package does not take from under running sessions. */
  cliFolder: string;
  control: Control;
  backend: SandboxBackend;
  upstreams: Upstreams;
  audit: AuditBuffer;
  models: ModelTraffic;
  log: Logger;
  /** Serves the API to a session on a socket in `folder`. Returns what closes it. */
  serveApi(folder: string, principal: Principal): Promise<() => void>;
}

export interface Caller {
  principal: Principal;
  network: NetworkSettings;
  parent: LiveSession | undefined;
}

export interface Started {
  opened: Opened;
  host: HostContext;
  access: Access;
  process: MainProcess;
  limits: Limits;
  ports: PublishedPorts;
  /** The folders of the host that it can write to. None lies in another. */
  writesTo: [string, ...string[]];
  /** Releases all that the session holds on this node, its files aside. */
  release(): void;
}

/** Takes a request as far as a running command. On a failure a new session leaves nothing, and an old one is kept. */
export async function startSession(
  parts: NodeParts,
  caller: Caller,
  request: StartRequest,
  revoked: (id: string) => void,
): Promise<Started> {
  const { parent } = caller;
  const { resumes, staged, sent } = request;
  const origin = resumes ?? parent?.record;
  const uploads = new Uploads(parts.paths.data, offlineJail);
  const upload = sent && !origin ? await uploads.read({ owner: caller.principal.owner, id: sent.id }) : undefined;
  const fromElsewhere = staged?.source ?? (upload && sourceOfUpload(upload.id, upload.manifest));
  const source = origin ? sourceOf(origin) : (fromElsewhere ?? (await inspectSource(request.cwd, request.env)));
  refuseOwnData(source, parts.paths);
  const host = parent?.host ?? {
    env: request.env,
    network: caller.network,
    remotes: await remotesOf(source, request.env),
  };
  const upstream = parts.upstreams.for(host.network);
  const earlier = resumes && readLaunched(foldersOf(parts.paths.data, resumes.id));
  const reopened =
    resumes && earlier && (await reopen(parts.control, { id: resumes.id, network: host.network }, earlier, request));
  const firstRun =
    origin || fromElsewhere
      ? undefined
      : recall(projectFolder(parts.paths.data, caller.principal.owner, source), source.root, request);
  const open = async (registries?: FoundRegistry[]) =>
    parts.control.open(caller.principal, {
      node: parts.node,
      network: host.network,
      name: request.name,
      nameStem: parent?.record.name ?? basename(source.root),
      command: request.command,
      source,
      workbench: workbenchOf(source, host.remotes),
      signs: source.signing !== undefined,
      flags: request.settings,
      routed: request.steering?.routed,
      defaultBudget: request.steering?.defaultBudget,
      profile: request.profile,
      identity: staged?.identity,
      repositoryFile: parent || fromElsewhere ? upload && sent?.repositoryFile : await readRepositoryFile(source.root),
      sent: upload !== undefined,
      accept: request.accept,
      remembered: firstRun?.remembered,
      registries,
    });
  const opened: Opened = reopened ?? (await withRegistries(host.env, source.root, open));
  opened.notes.push(...(firstRun?.notes ?? []));
  if (staged?.personal === false) opened.personal = { agents: false, dotfiles: [] };

  const { id, name, owner, identity } = opened.record;
  const folders = foldersOf(parts.paths.data, id);
  const held: (() => void)[] = [];
  const release = () => {
    for (const close of held.splice(0).reverse()) close();
  };
  const prepareSandbox = async (): Promise<{ sandbox: Sandbox; access: Access; env: Record<string, string> }> => {
    const sandbox = await parts.backend.take();
    held.push(() => sandbox.dispose());
    const access = new Access(
      {
        ...{ control: parts.control, audit: parts.audit, upstream, sandbox, source, dataFolder: parts.paths.data },
        models: parts.models,
        session: { id, name, owner, identity, network: host.network },
        changed: (current) => writeGrantFiles(folders.run, current, host.remotes, host.env),
        revoked: () => revoked(id),
        bug: (err) => parts.log.error({ err, session: name }, "a request failed"),
      },
      opened.lease,
    );
    held.push(() => access.close());
    await access.adopt(opened.lease);
    held.push(await parts.serveApi(folders.run, { kind: "session", owner, session: id }));
    writePrograms(folders.run);
    return { sandbox, access, env: await placeSealedValues(access, folders.home) };
  };

  try {
    const variables = namedVariables(opened.variables, request.env);
    // A child's values come from inside its parent.
    if (!parent || resumes) opened.notes.push(...(await screenVariables(parts.control, id, variables)));
    if (resumes) await removeWorkspace(folders.run);
    for (const folder of [folders.workspace, folders.home, folders.tmp, folders.run])
      mkdirSync(folder, { recursive: true });
    const placeDependencies = prepareDependencies(parts.paths.data, opened, host.env, resumes !== undefined);
    const filling = upload
      ? createWorkspaceFrom(folders.workspace, upload, request.env, offlineJail)
      : fillWorkspace(parts, folders, source, request, parent);
    const steps = [filling, prepareSandbox()] as const;
    // Both must have stopped before a failure of either is cleaned up after.
    await Promise.allSettled(steps);
    const [, { sandbox, access, env }] = await Promise.all(steps);
    const dependencies = await placeDependencies(sandbox, access);
    const ports = new PublishedPorts(sandbox, parent?.ports);
    held.push(() => ports.close());
    const published = opened.record.grant.published ?? [];
    if (resumes) opened.notes.push(...(await ports.addThoseFree(published)));
    else await ports.add(published);
    const limits = settleLimits(opened.limits, parent?.limits ?? defaultLimits(), parent !== undefined);
    const cwd = origin && isWithin(source.root, request.cwd) ? request.cwd : join(source.root, source.subfolder);
    const steered = await request.steering?.prepare({ record: opened.record, access, folders, cwd });
    const given = {
      ...trustVariables(),
      ...dependencies.env,
      ...variables,
      ...env,
      ...steered?.env,
      PURSER_SESSION: name,
    };
    const hidden = ownFolders(parts.paths);
    const personal = await bringPersonal({
      ...{ opened, folders, hidden, workspace: source.root, userEnv: host.env, env: given },
      command: request.steering?.program ? [request.steering.program] : request.command,
      onTerminal: request.terminal !== undefined,
      driven: steered?.drive !== undefined,
    });
    const process = await sandbox.start({
      limits,
      folders,
      userEnv: host.env,
      extraTools: opened.tools,
      hidden,
      mounts: [
        ...workspaceMounts(folders.workspace, source),
        ...dependencies.mounts,
        ...personal.mounts,
        { source: parts.cliFolder, target: CLI_FOLDER, writable: false },
      ],
      cwd,
      command: request.command,
      prelude: dependencies.prelude,
      env: { ...personal.env, ...given },
      terminal: request.terminal,
      separateErrors: request.separateErrors,
      beforeStart: ({ home, mountPoints }) => {
        const told = personal.finish({ access, mountPoints });
        // A child's notes are printed inside its parent, which need not learn what was kept from it.
        if (!parent) opened.notes.push(...told);
        const { record: _record, lease: _lease, notes: _notes, ...terms } = opened;
        writeLaunched(folders, {
          home,
          mountPoints: [...new Set([...(earlier?.mountPoints ?? []), ...mountPoints])],
          terms,
        });
      },
    });
    // One that cannot be removed now goes with the next sweep.
    if (upload) uploads.remove({ owner, id: upload.id }).catch(() => {});
    const { caches } = dependencies;
    const writesTo: Started["writesTo"] = isWithin(folders.root, caches) ? [folders.root] : [folders.root, caches];
    return { opened, host, access, process: steered?.drive?.(process) ?? process, limits, ports, writesTo, release };
  } catch (error) {
    release();
    const tidying = resumes
      ? parts.control.end(id, resumes.state === "interrupted" ? "interrupted" : "ended", resumes.exitCode)
      : removeWorkspace(folders.root).then(() => parts.control.forget(id));
    await tidying.catch((err: unknown) => parts.log.error({ err, session: name }, "a failed start was not tidied"));
    throw error;
  }
}

async function reopen(
  control: Control,
  session: SessionRef,
  { terms }: Launched,
  request: StartRequest,
): Promise<Opened> {
  const { set, lowered } = terms.limits;
  const { processes = set.processes, memory = set.memory, disk = set.disk } = limitsIn(request.settings);
  const limits = { set: { processes, memory, disk }, lowered };
  return { ...terms, limits, ...(await control.reopen(session, request.command)) };
}

function fillWorkspace(
  parts: NodeParts,
  folders: SessionFolders,
  source: Source,
  request: StartRequest,
  parent: LiveSession | undefined,
) {
  if (request.resumes) return undefined;
  const { staged } = request;
  if (staged) return createWorkspaceAt(folders.workspace, staged.source.checkout, staged.pin, request.env, offlineJail);
  if (!parent) return createWorkspace(folders.workspace, source, request.env);
  return forkWorkspace(foldersOf(parts.paths.data, parent.record.id).workspace, folders.workspace, source, offlineJail);
}

function ownFolders(paths: Paths): string[] {
  const data = paths.outer ?? paths.data;
  return [...new Set([data, realpathSync(data), dirname(paths.configFile), dirname(paths.logFile)])];
}
