import { createServer, type Server, type Socket } from "node:net";
import { errnoOf, Failure, messageOf } from "../platform/failure.ts";
import { listenOnLocalhost } from "../platform/loopback.ts";
import type { Published } from "../policy/ports.ts";
import type { Sandbox } from "../sandbox/backend.ts";

interface Door {
  servers: Server[];
  /** The last takes each connection. A child may borrow its parent's port, which goes back when it ends. */
  takers: { ports: PublishedPorts; admit(client: Socket): void }[];
}

/** The ports of the host's loopback that lead into one session. */
export class PublishedPorts {
  readonly #sandbox: Sandbox;
  readonly #parent: PublishedPorts | undefined;
  readonly #doors = new Map<number, Door>();
  #closed = false;

  constructor(sandbox: Sandbox, parent: PublishedPorts | undefined) {
    this.#sandbox = sandbox;
    this.#parent = parent;
  }

  /** Publishes all of them or none. Returns what takes them back. */
  async add(wanted: Published[]): Promise<() => void> {
    const added: Door["takers"] = [];
    const takeBack = () => this.#withdraw((taker) => added.includes(taker));
    try {
      for (const { host, inside } of wanted) {
        const lent = this.#parent ? this.#parent.#doors.get(host) : undefined;
        const door = this.#doors.get(host) ?? lent ?? (await openDoor({ host, inside }));
        const taker = { ports: this, admit: (client: Socket) => this.#sandbox.admit(client, inside) };
        this.#doors.set(host, door);
        door.takers.push(taker);
        added.push(taker);
      }
    } catch (error) {
      takeBack();
      throw error;
    }
    if (this.#closed) takeBack();
    return takeBack;
  }

  /** A port that has been taken meanwhile must not keep someone from their work. Returns a note for each. */
  async addThoseFree(wanted: Published[]): Promise<string[]> {
    const notes: string[] = [];
    for (const each of wanted) {
      await this.add([each]).catch((error) =>
        notes.push(`${messageOf(error)} Once it runs, purser allow takes --publish HOSTPORT:${each.inside}.`),
      );
    }
    return notes;
  }

  close(): void {
    this.#closed = true;
    this.#withdraw((taker) => taker.ports === this);
  }

  #withdraw(leaves: (taker: Door["takers"][number]) => boolean): void {
    for (const [port, door] of this.#doors) {
      door.takers = door.takers.filter((taker) => !leaves(taker));
      if (!door.takers.some(({ ports }) => ports === this)) this.#doors.delete(port);
      if (door.takers.length === 0) for (const server of door.servers) server.close();
    }
  }
}

async function openDoor({ host, inside }: Published): Promise<Door> {
  const door: Door = { servers: [], takers: [] };
  const accept = (client: Socket) => {
    const taker = door.takers.at(-1);
    client.on("error", () => client.destroy());
    if (taker) taker.admit(client);
    else client.destroy();
  };
  try {
    const create = () => createServer({ pauseOnConnect: true, noDelay: true }, accept).on("error", () => {});
    door.servers = (await listenOnLocalhost(host, create)).servers;
    return door;
  } catch (error) {
    const another = `--publish ${inside === host ? (host % 65_535) + 1 : inside}:${inside}`;
    const causes: Record<string, string> = { EADDRINUSE: "it is in use", EACCES: "only root may listen on it" };
    throw new Failure({
      code: "port-busy",
      message: `Port ${host} of this machine cannot be published: ${causes[errnoOf(error) ?? ""] ?? messageOf(error)}.`,
      fix: `${errnoOf(error) === "EADDRINUSE" ? "Free it, or choose" : "Choose"} another, as in ${another}.`,
    });
  }
}
