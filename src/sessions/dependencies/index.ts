import type { Environment } from "../../platform/paths.ts";
import type { Grant } from "../../policy/grant.ts";
import type { Sandbox } from "../../sandbox/backend.ts";
import { settled } from "../../workspace/files.ts";
import type { Mount } from "../../workspace/jail.ts";
import { layoutOf } from "../../workspace/layout.ts";
import { listSource } from "../../workspace/list-source.ts";
import type { Access } from "../access.ts";
import type { Opened } from "../control.ts";
import { foldersOf, sourceOf } from "../folders.ts";
import { CACHE_VARIABLES, linkCaches, mountCaches } from "./caches.ts";
import { type Carrying, carryAgain, carryFromParent, carryIn } from "./carry.ts";
import { projectFolder } from "./project.ts";
import { configureTools } from "./registries.ts";
import { setupScript } from "./setup.ts";

/** What a project needs in order to build, as parts of a sandbox's launch. */
export interface Dependencies {
  mounts: Mount[];
  env: Record<string, string>;
  prelude: string[];
  /** The host's folder of package caches that the session writes to. */
  caches: string;
}

/** npm takes a refused connection for a passing fault, and would try for over a minute before it said anything. */
const GIVE_UP_AT_ONCE = { npm_config_fetch_retries: "0" };

const reachesNoRegistry = ({ hosts, registries = [] }: Grant) => hosts.length + registries.length === 0;

/**
 * Starts to look for what is to be carried in, while the workspace is being copied. The function that it returns is for
 * when that is done, and adds what the user should know to `opened.notes`.
 */
export function prepareDependencies(dataFolder: string, opened: Opened, env: Environment, resumed: boolean) {
  const { record, notes, carry = [], setup = [] } = opened;
  const source = sourceOf(record);
  const folders = foldersOf(dataFolder, record.id);
  const ignored = carry.length > 0 && !resumed && !record.parent ? listSource(source, "ignored", env) : undefined;
  ignored?.catch(() => {});

  const carried = async (carrying: Carrying) => {
    if (resumed) return carryAgain(carrying);
    if (record.parent) return carryFromParent(carrying, foldersOf(dataFolder, record.parent).workspace);
    return ignored ? carryIn(carrying, carry, await ignored, env) : [];
  };

  return async (sandbox: Sandbox, access: Access): Promise<Dependencies> => {
    configureTools(access, folders.home);
    const linking = linkCaches(
      source.sent ? layoutOf(folders.workspace).tree : source.root,
      record.grant,
      folders.home,
    );
    const heldAmong: Carrying["heldAmong"] = (texts) => access.control.heldAmong(record.id, texts);
    const [mounts, caches] = await settled([
      carried({ source, workspace: folders.workspace, sandbox, heldAmong, notes }),
      mountCaches(record, projectFolder(dataFolder, record.owner, source), folders, sandbox),
    ]);
    return {
      mounts: [...mounts, caches],
      caches: caches.source,
      env: { ...CACHE_VARIABLES, ...(reachesNoRegistry(record.grant) && GIVE_UP_AT_ONCE) },
      // A setup that has come to fail must not stand between someone and their work.
      prelude: [...linking, ...(resumed ? [] : setupScript(setup, source.root))],
    };
  };
}
