import { hkdfSync } from "node:crypto";
import { once } from "node:events";
import { connect, createServer, type Server, type TLSSocket } from "node:tls";
import { Failure } from "../../platform/failure.ts";
import { Link, standIn } from "../../platform/link/link.ts";
import { type ListenAddress, parseListen } from "../team/serving.ts";
import { listenOn } from "../team/socket.ts";

const HANDSHAKE_MS = 5000;

/** With no certificate on either side, a handshake can succeed only by the shared key. */
const TLS = { minVersion: "TLSv1.3", ciphers: "TLS_CHACHA20_POLY1305_SHA256" } as const;

const UNREACHABLE = "node-unreachable";

export interface PeerParts<Host> {
  /** The data key. */
  key: Buffer;
  /** A host that this server has in its own process, or whose link it holds. It throws for any other. */
  hostHere(node: string): Host;
  /** Called once each time that a server stops answering. */
  unreachable(error: unknown, address: string): void;
}

/** The way from one server to a host that another holds. Only a holder of the master key can listen or call. */
export class Peers<Host extends object> {
  readonly #parts: PeerParts<Host>;
  readonly #psk: Buffer;
  readonly #dialled = new Map<string, Promise<Link>>();
  readonly #links = new Set<Link>();
  readonly #silent = new Set<string>();
  #closed = false;
  #server: Server | undefined;

  constructor(parts: PeerParts<Host>) {
    this.#parts = parts;
    this.#psk = Buffer.from(hkdfSync("sha256", parts.key, "", "purser peers", 32));
  }

  async listen(address: ListenAddress): Promise<void> {
    const { hostHere } = this.#parts;
    const relay = (node: string, [method = ""]: string[], args: unknown[]) =>
      Reflect.apply(Reflect.get(hostHere(node), method) as () => unknown, undefined, args);
    this.#server = createServer({ ...TLS, handshakeTimeout: HANDSHAKE_MS, pskCallback: () => this.#psk })
      .on("secureConnection", (socket) => this.#linkOver(socket, "another server", { relay }))
      .on("tlsClientError", (_, socket) => socket.destroy());
    await listenOn(this.#server, address, "--peer-listen");
  }

  /** Undefined while the server at that address is known not to answer, so that no session is placed behind it. */
  hostAt(address: string, node: string): Host | undefined {
    if (!this.#silent.has(address))
      return standIn<Host>(async (path, args) => (await this.#linkTo(address)).call(["relay"], [node, path, args]));
    void this.#linkTo(address);
    return undefined;
  }

  close(): void {
    this.#closed = true;
    this.#server?.close();
    for (const link of this.#links) link.close();
  }

  #linkTo(address: string): Promise<Link> {
    const held = this.#dialled.get(address);
    if (held) return held;
    const dialling = this.#dial(address);
    this.#dialled.set(address, dialling);
    const forget = () => this.#dialled.delete(address);
    // Dialling again at once finds out whether it has died, before somebody's call does.
    dialling.then(({ closed }) => closed).then(() => void (forget() && !this.#closed && this.#linkTo(address)), forget);
    return dialling;
  }

  async #dial(address: string): Promise<Link> {
    const socket = connect({
      ...{ ...parseListen(address), ...TLS },
      pskCallback: () => ({ identity: "purser", psk: this.#psk }),
      // Nothing is trusted to sign a certificate, so whoever offers one in place of the key is refused.
      ca: [],
      checkServerIdentity: (_, { raw }) => (raw ? new Error("it offered a certificate") : undefined),
    });
    try {
      await once(socket, "secureConnect", { signal: AbortSignal.timeout(HANDSHAKE_MS) });
    } catch (error) {
      socket.on("error", () => {}).destroy();
      if (!this.#silent.has(address)) this.#parts.unreachable(error, address);
      this.#silent.add(address);
      throw new Failure({
        code: UNREACHABLE,
        message: "The server that holds that session's node does not answer.",
        fix: "Try again shortly. If it goes on, the operator should check each server's --peer-address.",
      });
    }
    this.#silent.delete(address);
    return this.#linkOver(socket, "the server that holds that session's node");
  }

  #linkOver(socket: TLSSocket, peer: string, serves?: object): Link {
    const link = new Link(socket.setNoDelay(), { serves, peer, lostCode: UNREACHABLE });
    this.#links.add(link);
    void link.closed.then(() => this.#links.delete(link));
    return link;
  }
}
