import { randomUUID } from "node:crypto";
import type { IncomingMessage } from "node:http";
import type { Socket } from "node:net";
import type { Duplex } from "node:stream";
import { ZodError } from "zod";
import type { Host } from "../../hosts/host.ts";
import { accessEnded } from "../../hosts/problems.ts";
import { Failure, usageFailure } from "../../platform/failure.ts";
import { Link } from "../../platform/link/link.ts";
import type { Environment } from "../../platform/paths.ts";
import { type NodeRecord, SEEN_EVERY_MS } from "../../store/nodes.ts";
import { type Api, errorReply } from "../api/app.ts";
import type { Services } from "../api/context.ts";
import { createApiServer } from "../api/listen.ts";
import { DAEMON_LEAVING, rawReply } from "../api/protocol.ts";
import { LEASE_MS } from "../control/leases.ts";
import { admit, greetingOf, requireStillAdmitted } from "./admission.ts";
import { OwnSessions } from "./own-sessions.ts";
import { Permits } from "./permits.ts";
import { type Desk, GREETING_HEADER, type Greeting, LINK_PATH, LINK_PROTOCOL, type Welcome } from "./protocol.ts";
import { type ControlHalf, questionsOf } from "./questions.ts";
import { bookInto, recordsOf } from "./records.ts";

const LEAVING = { code: DAEMON_LEAVING, message: "The server is stopping.", fix: "Try again." };

const LEASE_SECONDS = { least: 6, most: LEASE_MS / 1000 };

function leaseMsIn(env: Environment): number {
  const { least, most } = LEASE_SECONDS;
  const seconds = Number(env.PURSER_LEASE_SECONDS?.trim() || most);
  if (seconds >= least && seconds <= most) return 1000 * seconds;
  throw usageFailure(`PURSER_LEASE_SECONDS is not a number from ${least} to ${most}.`, "Correct it, or unset it.");
}

interface Held {
  link: Link;
  /** Closes the link if the node would no longer be let in. */
  check(): Promise<void>;
  released: Promise<void>;
}

/** The links that nodes have dialled to this server. */
export class NodeLinks {
  readonly #services: Services;
  readonly #api: Api;
  readonly #half: ControlHalf;
  readonly #held = new Map<string, Held>();
  #closed = false;

  constructor(services: Services, api: Api) {
    const { forNodes, team } = services;
    this.#services = services;
    this.#api = api;
    this.#half = { ...forNodes, network: team.network, place: team.place, leaseMs: leaseMsIn(team.parts.env) };
    team.on("changed", () => {
      for (const { check } of this.#held.values()) void check();
    });
  }

  /** Takes an upgrade, if it is a node's. */
  claims(request: IncomingMessage): boolean {
    if (request.url !== LINK_PATH) return false;
    void this.#accept(request, request.socket);
    return true;
  }

  async #accept(request: IncomingMessage, socket: Socket): Promise<void> {
    socket.on("error", () => socket.destroy());
    try {
      const greeting = greetingOf(request);
      const node = await admit(this.#services, request, greeting);
      // Its records come again on this link, so the last link must have finished with them.
      for (let earlier = this.#held.get(node.id); earlier; earlier = this.#held.get(node.id)) {
        earlier.link.close();
        await earlier.released;
      }
      if (this.#closed) throw new Failure(LEAVING);
      const welcome = encodeURIComponent(JSON.stringify({ id: node.id, name: node.name } satisfies Welcome));
      const headers = [`upgrade: ${LINK_PROTOCOL}`, "connection: upgrade", `${GREETING_HEADER}: ${welcome}`];
      socket.setNoDelay().write(`HTTP/1.1 101 Switching Protocols\r\n${headers.join("\r\n")}\r\n\r\n`);
      this.#hold(node, greeting, request, socket);
    } catch (error) {
      const { status, body } = errorReply(error, { log: this.#services.log });
      socket.end(rawReply(status, body, [`${GREETING_HEADER}: refused`]), () => socket.destroy());
    }
  }

  /** The nodes dial again, and reach another server if there is one. Their sessions run on meanwhile. */
  async close(): Promise<void> {
    this.#closed = true;
    const held = [...this.#held.values()];
    for (const { link } of held) link.close();
    await Promise.all(held.map(({ released }) => released));
  }

  #hold(node: NodeRecord, { boot, capacity, version }: Greeting, request: IncomingMessage, socket: Duplex): void {
    const { accounts, hosts } = this.#services;
    const { nodes } = accounts.store;
    const log = this.#services.log.child({ node: node.name });
    const complain = (err: unknown) => log.error({ err }, "a node's link could not be recorded");
    const id = `${boot} ${randomUUID()}`;
    const permits = new Permits(node);
    let detach: (() => void) | undefined;
    let holding: Promise<boolean> | undefined;

    const ready = async () => {
      if (detach) return;
      detach = hosts.attach(node.id, permits.issuedBy(link.remote<{ host: Host }>().host));
      holding = nodes.hold(node.id, { server: hosts.own.node, link: id, build: version, capacity });
      if (await holding.catch(complain)) log.info("a node is linked");
      else link.close();
    };
    const desk = this.#deskOf(node, boot, permits);
    let booking: Promise<unknown> | undefined;
    const book: Desk["book"] = (entries) => {
      const booked = Promise.allSettled([booking]).then(() => desk.book(entries));
      booking = booked;
      return booked;
    };
    const serves: Desk = { ...desk, book, ready };
    const link: Link = new Link(socket, { serves, peer: `the node ${node.name}` });

    const check = () =>
      requireStillAdmitted(this.#services, request, node).catch((error: unknown) =>
        error instanceof Failure && ["node-unknown", "no-key"].includes(error.problem.code)
          ? link.close()
          : complain(error),
      );
    // Often enough that a laptop's key, revoked where no hint tells of it, is dead within five seconds.
    const beating = setInterval(async () => {
      await check();
      if ((await holding?.catch(() => false)) && (await nodes.seen(node.id, id).catch(complain)) === false)
        link.close();
    }, SEEN_EVERY_MS * 0.8).unref();

    const released = link.closed.then(async ({ message }) => {
      clearInterval(beating);
      detach?.();
      log.info({ why: message }, "a node's link ended");
      await Promise.allSettled([booking, holding?.then(() => nodes.release(node.id, id)).catch(complain)]);
      this.#held.delete(node.id);
    });
    this.#held.set(node.id, { link, check, released });
  }

  #deskOf(node: NodeRecord, boot: string, permits: Permits): Omit<Desk, "ready"> {
    const { accounts, log } = this.#services;
    const own = new OwnSessions(node, this.#half.control);
    // A node learns no more of what went wrong on a server than a member does.
    const explain = (error: unknown): Failure => {
      if (error instanceof ZodError) {
        const [issue] = error.issues;
        return usageFailure(
          `The node sent a bad ${issue?.path.join(".") || "value"}: ${issue?.message}.`,
          "Update it.",
        );
      }
      const { body } = errorReply(error, { log });
      return new Failure(body.error, body.kind);
    };
    const explained = <T extends object>(methods: T) =>
      Object.fromEntries(
        Object.entries(methods).map(([name, method]) => [
          name,
          (...args: unknown[]) => method(...args).catch((error: unknown) => Promise.reject(explain(error))),
        ]),
      ) as T;

    const converse: Desk["converse"] = async (session, socket) => {
      const { id, owner } = await own.require(session);
      const principal = { kind: "session", owner, session: id } as const;
      // A node could keep a connection open after the session has ended, so each request is checked.
      const admit = async () => {
        if ((await this.#half.control.session(id))?.state !== "running") throw accessEnded();
      };
      createApiServer(this.#api, this.#services, { principal, admit }).emit("connection", socket);
    };
    const book = bookInto(recordsOf(this.#half, own, accounts.store), {
      store: accounts.store,
      node: node.id,
      boot,
      explain,
    });
    return { ask: explained(questionsOf(this.#half, node, own, permits)), ...explained({ book, converse }) };
  }
}
