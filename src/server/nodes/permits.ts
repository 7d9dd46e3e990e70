import { agentNamed } from "../../agents/catalogue.ts";
import { overriding } from "../../hosts/for-others.ts";
import type { Caller, Host, Start } from "../../hosts/host.ts";
import type { Principal } from "../../identity/principal.ts";
import { Failure } from "../../platform/failure.ts";
import type { Opening } from "../../sessions/control.ts";
import type { NodeRecord } from "../../store/nodes.ts";

/** All that the server settles about a session before a node is asked to start it. */
export type Terms = Pick<Opening, "name" | "profile" | "command" | "flags" | "identity" | "accept">;

export interface Permit {
  principal: Principal;
  terms: Terms;
  request: Start;
}

export function notAllowed(what: string): Failure {
  return new Failure({
    code: "not-for-this-node",
    message: `This node may not ${what}.`,
    fix: "It acts only for the sessions that the server has given it.",
  });
}

/**
 * Opening a session is what leads to its owner's tokens. So a node may do it only while the server is asking it to
 * start that very session, and only once.
 */
export class Permits {
  readonly #node: NodeRecord;
  readonly #starts = new Set<Permit>();
  readonly #resumes = new Set<{ id: string }>();

  constructor(node: NodeRecord) {
    this.#node = node;
  }

  /** The node's host, as the server is to call it. */
  issuedBy(host: Host): Host {
    const { owner } = this.#node;
    const isOwn = (month: string) => owner === null || month.endsWith(` ${owner}`);
    return overriding(host, {
      start: async (caller, request) => {
        const permit = { principal: caller.principal, terms: termsOf(request), request };
        const stripped = this.#admitted(caller);
        return during(this.#starts, permit, () => host.start(stripped, request));
      },
      resume: async (caller, id, request) => {
        const stripped = this.#admitted(caller);
        return during(this.#resumes, { id }, () => host.resume(stripped, id, request));
      },
      // What other people spend is nothing for a laptop to hear of.
      rebudget: async (month) => (isOwn(month.id) ? host.rebudget(month) : undefined),
      charge: async (month, line) => (isOwn(month) ? host.charge(month, line) : undefined),
    });
  }

  takeStart(principal: Principal, claimed: Terms): Permit {
    const wanted = digestOf(principal, claimed);
    const permit = this.#starts.values().find((each) => digestOf(each.principal, each.terms) === wanted);
    if (permit && this.#starts.delete(permit)) return permit;
    throw notAllowed("open a session that it is not being asked to start");
  }

  takeResume(id: string): void {
    const permit = this.#resumes.values().find((each) => each.id === id);
    if (!permit) throw notAllowed("resume a session unasked");
    this.#resumes.delete(permit);
  }

  /** The server's proxy settings can hold a password, and are of no use on another machine. */
  #admitted({ principal }: Caller): Caller {
    const { owner, name } = this.#node;
    if (owner === null || principal.owner === owner) return { principal, network: {} };
    throw new Failure({
      code: "not-your-laptop",
      message: `${name} is somebody's own machine, and only they start or resume sessions on it.`,
      fix: "Start a session of your own, which goes where there is room.",
    });
  }
}

async function during<P, T>(permits: Set<P>, permit: P, call: () => Promise<T>): Promise<T> {
  permits.add(permit);
  return call().finally(() => permits.delete(permit));
}

function termsOf({ name, profile, command, settings, staging, accept, agent }: Start): Terms {
  const driven = agent?.prompt === undefined ? undefined : agentNamed(agent.plan.agent, agent.configured);
  return { name, profile, command: driven?.command ?? command, flags: settings, identity: staging?.identity, accept };
}

/** A laptop adds its owner's `env` and `carry` by itself. */
function digestOf(principal: Principal, { name, profile, command, flags, identity, accept }: Terms): string {
  const caller = [principal.owner, principal.kind === "session" && principal.session];
  return JSON.stringify([
    caller,
    name,
    profile,
    command,
    { ...flags, env: undefined, carry: undefined },
    identity,
    accept,
  ]);
}
