import { randomUUID } from "node:crypto";
import { LRUCache } from "lru-cache";
import type { Host } from "../../hosts/host.ts";
import { Failure } from "../../platform/failure.ts";
import type { NetworkSettings } from "../../platform/network-settings.ts";
import type { Environment } from "../../platform/paths.ts";
import { printable } from "../../platform/text.ts";
import type { RunSettings } from "../../policy/settings.ts";
import type { Control } from "../../sessions/control.ts";
import { settingsIn } from "../control/settings-layers.ts";
import type { UserConfigFile } from "../user-config.ts";

/** The shell in which the user typed a command. None of it is sent to the server. */
export interface Asker {
  env: Environment;
  network: NetworkSettings;
}

/** What only the person at this machine may say of a session. */
export interface Prepared {
  cwd: string;
  settings: Pick<RunSettings, "env" | "carry">;
}

type Config = Pick<UserConfigFile, "read">;

const TICKET_LASTS_MS = 5 * 60 * 1000;

/** Starts that the user has asked for here, each good once. A server names one by its ticket, and never a folder. */
export class Preparations {
  readonly #waiting = new LRUCache<string, Asker & Prepared>({ max: 100, ttl: TICKET_LASTS_MS });

  add(prepared: Asker & Prepared): string {
    const ticket = randomUUID();
    this.#waiting.set(ticket, prepared);
    return ticket;
  }

  take(ticket = ""): Asker & Prepared {
    const prepared = this.#waiting.get(ticket);
    this.#waiting.delete(ticket);
    if (prepared) return prepared;
    throw new Failure({
      code: "not-asked-here",
      message: "That machine starts only the sessions that are asked for on it.",
      fix: "Run purser run --server URL --here there.",
    });
  }
}

/** What a server may ask of a laptop. `latest` is the shell from which its user last called on that server. */
export function laptopHost(host: Host, preparations: Preparations, latest: () => Asker, config: Config): Host {
  const withTools = <T extends { tools: string[] }>(setup: T): T => ({ ...setup, tools: config.read().tools });
  return {
    ...host,
    requireAgent: (agent, wanted) => host.requireAgent(agent, { ...withTools(wanted), env: latest().env }),
    async start({ principal }, { here, staging: _staging, ...request }) {
      // A child's folder and variables are those inside its parent.
      if (principal.kind === "session") return host.start({ principal, network: latest().network }, request);
      const { cwd, env, network, settings } = preparations.take(here);
      return host.start(
        { principal, network },
        { ...request, cwd, env, settings: { ...request.settings, ...settings } },
      );
    },
    resume: ({ principal }, id, request) =>
      host.resume({ principal, network: latest().network }, id, {
        ...request,
        env: latest().env,
        agent: request.agent && withTools(request.agent),
      }),
  };
}

/**
 * A team's profiles are written by others. So a session gets this machine's variables, ignored files and folders of
 * programs only where the user, their own configuration or the purser.toml that they accepted names them.
 */
export function laptopControl(far: Control, config: Config): Control {
  return {
    ...far,
    async open(principal, opening) {
      const { tools } = config.read();
      const { profiles = {}, ...general } = settingsIn(opening.repositoryFile);
      const layers: RunSettings[] = [opening.flags, general, ...Object.values(profiles)];
      const opened = await far.open(principal, opening);
      const notes = [...opened.notes];
      const asked = (flag: "env" | "carry") => (value: string) => {
        if (layers.some((layer) => layer[flag]?.includes(value))) return true;
        notes.push(
          printable(`The server's profile asks for ${value} from this machine. To allow it, add --${flag} ${value}.`),
        );
        return false;
      };
      const isChild = principal.kind === "session";
      const variables = opened.variables.filter((each) => isChild || each.includes("=") || asked("env")(each));
      return { ...opened, variables, carry: opened.carry?.filter(asked("carry")), tools, notes };
    },
  };
}
