import { writeFileSync } from "node:fs";
import { PassThrough, Readable } from "node:stream";
import { whenClosed } from "../platform/closed.ts";
import type { MainProcess } from "../sandbox/backend.ts";
import { makeWay } from "../sandbox/make-way.ts";
import type { Steering } from "../sessions/steering.ts";
import { layoutOf } from "../workspace/layout.ts";
import type { Start } from "./host.ts";
import { cutOff } from "./problems.ts";

/** A server may die between starting a command and asking for its output. */
const READER_WAIT_MS = 30_000;

interface Outputs {
  output: Readable;
  errors: Readable;
}

/** The streams of the commands that workflows run, which go to the workflow and not to a console. */
export class Pipes {
  readonly #unread = new Map<string, { outputs: Outputs; taken(): void }>();

  steering({ takesInput, files = {} }: NonNullable<Start["piped"]>): Steering {
    return {
      routed: true,
      prepare: async ({ record, folders }) => {
        const { tree } = layoutOf(folders.workspace);
        for (const [path, text] of Object.entries(files)) writeFileSync(makeWay(tree, path, "file"), text);
        return { env: {}, drive: (process) => this.#drive(record.id, process, takesInput) };
      },
    };
  }

  take(id: string): Outputs {
    const unread = this.#unread.get(id);
    if (!unread) throw cutOff("The command was ended before its output was asked for.");
    this.#unread.delete(id);
    unread.taken();
    return unread.outputs;
  }

  #drive(id: string, process: MainProcess, takesInput: boolean): MainProcess {
    process.input.on("error", () => {});
    if (!takesInput) process.input.end();
    const outputs = { output: relay(process.output, process), errors: relay(process.errors, process) };
    const taken = Promise.withResolvers<void>();
    this.#unread.set(id, { outputs, taken: taken.resolve });
    const giveUp = () => {
      if (this.#unread.get(id)?.outputs !== outputs) return;
      for (const stream of Object.values(this.take(id))) stream.destroy();
    };
    const overdue = setTimeout(giveUp, READER_WAIT_MS);
    void taken.promise.then(() => clearTimeout(overdue));
    // A session's end closes its pipes, which may still hold output.
    const emptied = [process.output, process.errors].map(whenClosed);
    const exited = Promise.all([taken.promise, ...emptied]).then(() => process.exited);
    return {
      ...{ ...process, exited, output: Readable.from([]), errors: Readable.from([]) },
      signal(name) {
        giveUp();
        process.signal(name);
      },
    };
  }
}

/**
 * A slow reader holds the command up, and one that goes before the end takes the command with it. None holds up the
 * session's end: once the command has exited, the little that its pipe still holds is kept for the reader.
 */
function relay(from: Readable, process: MainProcess): Readable {
  const to = new PassThrough().on("error", () => {});
  to.once("close", () => to.readableEnded || process.kill());
  from.pipe(to, { end: false });
  void process.exited.then(() => {
    from.unpipe(to);
    from.on("data", (chunk) => to.write(chunk)).resume();
  });
  void whenClosed(from).then(() => to.end());
  return to;
}
