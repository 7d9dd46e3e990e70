import type { Duplex } from "node:stream";
import { Failure } from "../platform/failure.ts";
import { LastingStream, PATIENCE_MS } from "../platform/lasting-stream.ts";

/** How long a terminal's session may be held up by a client that is away. A pipeline's waits for as long as it takes. */
const HOLD_UP_MS = 30_000;

const MOST_FOR_A_HOLDER = 200;

/** A client on another machine. It picks `id`, and only the same `holder` can come back to it. */
export interface Ticket {
  id: string;
  holder: string;
}

/** The clients that may lose their connection, and carry on over another. Each can outlast its session. */
export class LastingClients {
  readonly #clients = new Map<string, { stream: LastingStream; holder: string; terminal: boolean; expect(): void }>();

  find(ticket: Ticket): { hasTerminal: boolean } | undefined {
    const client = this.#clients.get(keyOf(ticket));
    return client && { hasTerminal: client.terminal };
  }

  /** False for a client that is not known here. */
  reconnect(ticket: Ticket, wire: Duplex): boolean {
    const client = this.#clients.get(keyOf(ticket));
    client?.expect();
    client?.stream.connect(wire);
    return client !== undefined;
  }

  add(ticket: Ticket, wire: Duplex, terminal: boolean): LastingStream {
    if ([...this.#clients.values()].filter(({ holder }) => holder === ticket.holder).length >= MOST_FOR_A_HOLDER) {
      const message = `You have ${MOST_FOR_A_HOLDER} terminals open on this machine, or waiting for their connection.`;
      throw new Failure({ code: "too-many-terminals", message, fix: "Close some, or wait ten minutes." });
    }
    const stream = new LastingStream();
    const timers: NodeJS.Timeout[] = [];
    const giveUpAfter = (ms: number) => timers.push(setTimeout(() => stream.destroy(), ms).unref());
    const expect = () => timers.splice(0).forEach(clearTimeout);
    stream.on("away", () => giveUpAfter(PATIENCE_MS)).on("stalled", () => terminal && giveUpAfter(HOLD_UP_MS));
    stream.once("close", () => {
      expect();
      this.#clients.delete(keyOf(ticket));
    });
    this.#clients.set(keyOf(ticket), { stream, holder: ticket.holder, terminal, expect });
    stream.connect(wire);
    return stream;
  }
}

const keyOf = ({ id, holder }: Ticket) => JSON.stringify([holder, id]);
