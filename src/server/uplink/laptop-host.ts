import { randomUUID } from "node:crypto";
import { LRUCache } from "lru-cache";
import type { Host, Resume, Start } from "../../hosts/host.ts";
import { Failure } from "../../platform/failure.ts";
import type { NetworkSettings } from "../../platform/network-settings.ts";
import type { Environment } from "../../platform/paths.ts";
import type { RunSettings } from "../../policy/settings.ts";
import type { UserConfigFile } from "../user-config.ts";
import type { Origins } from "./origins.ts";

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

const NOT_ASKED = {
  code: "not-asked-here",
  message: "That machine starts only the sessions that are asked for on it.",
  fix: "Run purser run --server URL --here there.",
};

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
    throw new Failure(NOT_ASKED);
  }
}

export interface LaptopHostParts {
  preparations: Preparations;
  origins: Origins;
  config: Pick<UserConfigFile, "read">;
  /** The shell from which the user last called on this server. */
  latest(): Asker;
}

/** Named one by one, because the rest of a request can say which files of this machine a session starts from. */
function commandIn({ command, settings, terminal, separateErrors, detach, capacity }: Start | Resume) {
  return { command, settings, terminal, separateErrors, detach, capacity };
}

/** What a server may ask of a laptop. */
export function laptopHost(host: Host, { preparations, origins, config, latest }: LaptopHostParts): Host {
  const withTools = <T extends { tools: string[] }>(setup: T): T => ({ ...setup, tools: config.read().tools });
  const refuse = () => Promise.reject(new Failure(NOT_ASKED));
  return {
    ...host,
    ...{ beginUpload: refuse, writeUpload: refuse, finishUpload: refuse, readUpload: refuse, stock: refuse },
    requireAgent: (agent, wanted) => host.requireAgent(agent, { ...withTools(wanted), env: latest().env }),
    async start({ principal }, given) {
      const { name, profile, accept, agent } = given;
      const request = { ...commandIn(given), name, profile, accept, agent };
      // A child's folder and variables are those inside its parent.
      if (principal.kind === "session")
        return host.start({ principal, network: latest().network }, { ...request, cwd: given.cwd, env: given.env });
      const { cwd, env, network, settings } = preparations.take(given.here);
      return host.start(
        { principal, network },
        { ...request, cwd, env, settings: { ...request.settings, ...settings } },
      );
    },
    async resume({ principal }, id, given) {
      const { env, network } = latest();
      // The variables that a child names were its parent's, and the user has never agreed to give it their own.
      const own = origins.of(id)?.parent ? { HOME: env.HOME, PATH: env.PATH } : env;
      const agent = given.agent && withTools(given.agent);
      return host.resume({ principal, network }, id, { ...commandIn(given), env: own, agent });
    },
    glance: async (records, standing) =>
      host.glance(
        records.map((record) => origins.restored(record)),
        standing,
      ),
    async live(id) {
      const live = await host.live(id);
      // A proxy's address can hold a password.
      return live && { ...live, network: {} };
    },
  };
}
