import type { Socket as DatagramSocket } from "node:dgram";
import type { Server, Socket } from "node:net";
import { type SecureContext, TLSSocket } from "node:tls";
import type { Endpoint } from "../platform/authority.ts";
import { Failure, messageOf, type Problem, sentenceOf } from "../platform/failure.ts";
import { AddressBook } from "./address-book.ts";
import { answerQuery } from "./dns.ts";
import { type RequestHandler, serveHttp } from "./http-front.ts";
import { ACCESS_DENIED } from "./tls-hello.ts";
import { tunnel } from "./tunnel.ts";

/** One session must not use up the daemon's descriptors. */
const MOST_CONNECTIONS = 2048;

/** What may wait for a client. With Node's 64 KB, a download stops and starts so often that it takes a quarter more CPU. */
const QUEUED_BYTES = 512 * 1024;

export type Route =
  | { kind: "intercept"; context: SecureContext; handler: RequestHandler }
  | { kind: "tunnel"; dial(): Promise<Socket> }
  | { kind: "refuse"; problem: Problem };

/** The session's side of the gateway. It decides, and the gateway carries. */
export interface Router {
  /** The exact names in the grant. */
  namedHosts(): readonly string[];
  /** Asked once for each connection and each host that it could be meant for. */
  route(to: Endpoint): Route;
  lookedUp(host: string): void;
  /** What became of a connection that was not intercepted. */
  connected(to: Endpoint, problem: Problem | undefined): void;
}

/** Everything that leaves one session arrives here, on sockets that exist only in its network namespace. */
export class Gateway {
  readonly addresses = new AddressBook();
  readonly #router: Router;
  readonly #listeners: Server[] = [];
  readonly #open = new Map<Socket, Endpoint>();

  constructor(router: Router) {
    this.#router = router;
  }

  serveNames(socket: DatagramSocket): void {
    socket.on("error", () => {});
    socket.on("message", (query, from) => {
      const answer = answerQuery(query, (host) => {
        this.#router.lookedUp(host);
        return this.addresses.addressOf(host);
      });
      if (answer && from.port > 0) socket.send(answer, from.port, from.address);
    });
  }

  serve(server: Server): void {
    this.#listeners.push(server);
    // A server that came from another process was made without options.
    Object.assign(server, { pauseOnConnect: true, noDelay: true });
    server.on("error", () => {});
    server.on("connection", (socket) => this.#accept(socket));
  }

  /** Ends the open connections to hosts that `lost` picks. */
  cut(lost: (to: Endpoint) => boolean): void {
    for (const [socket, to] of this.#open) if (lost(to)) socket.destroy();
  }

  close(): void {
    for (const listener of this.#listeners.splice(0)) listener.close();
    this.cut(() => true);
  }

  #accept(socket: Socket): void {
    const { localAddress, localPort: port } = socket;
    if (!localAddress || !port || this.#open.size >= MOST_CONNECTIONS) return void socket.destroy();
    const candidates = this.addresses.hostsAt(localAddress, this.#router.namedHosts());
    const routes = candidates.map((host) => ({ to: { host, port }, route: this.#router.route({ host, port }) }));
    const chosen = routes.find(({ route }) => route.kind !== "refuse") ?? routes[0];
    if (!chosen) return void socket.destroy();

    const { to, route } = chosen;
    this.#open.set(socket, to);
    socket.on("error", () => socket.destroy()).once("close", () => this.#open.delete(socket));
    if (route.kind === "refuse") this.#refuse(socket, to, route.problem);
    else if (route.kind === "tunnel") void this.#tunnel(socket, to, route.dial);
    else {
      const options = {
        isServer: true,
        secureContext: route.context,
        ALPNProtocols: ["http/1.1"],
        highWaterMark: QUEUED_BYTES,
      };
      serveHttp(new TLSSocket(socket, options), route.handler);
    }
  }

  async #tunnel(client: Socket, to: Endpoint, dial: () => Promise<Socket>): Promise<void> {
    try {
      const server = await dial();
      if (client.destroyed) return void server.destroy();
      this.#router.connected(to, undefined);
      tunnel(client, server, to.host, (name) =>
        this.#router.connected(to, {
          code: "server-name-mismatch",
          message: `A connection to ${to.host} asked for ${name} instead.`,
          fix: "Connect to the host that you mean, by its name.",
        }),
      );
    } catch (error) {
      this.#refuse(
        client,
        to,
        error instanceof Failure ? error.problem : { code: "unreachable", message: messageOf(error), fix: "" },
      );
    }
  }

  /** Says why, in as many words as the protocol has room for. */
  #refuse(socket: Socket, to: Endpoint, problem: Problem): void {
    this.#router.connected(to, problem);
    const text = `purser: ${sentenceOf(problem)}\n`;
    const denied = problem.code !== "unreachable";
    if (to.port === 80) {
      serveHttp(socket, (_request, response) => {
        response
          .writeHead(denied ? 403 : 502, { "content-type": "text/plain; charset=utf-8", connection: "close" })
          .end(text);
      });
    } else if (to.port === 443 && denied) socket.once("data", () => socket.end(ACCESS_DENIED));
    else if (to.port === 22) socket.end(text);
    else socket.destroy();
    socket.resume();
  }
}
