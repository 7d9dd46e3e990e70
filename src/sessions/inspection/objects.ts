import { createReadStream } from "node:fs";
import { Readable } from "node:stream";
import { SPOOL_PIECE } from "../../egress/request-body.ts";
import { deltaBases } from "../../git/pack-bases.ts";
import { parseTree, type Tree } from "../../git/tree.ts";
import { FetchDeclined, type Wanted } from "../../git/upload-pack.ts";
import { LIMITS, MB, uninspectable } from "./limits.ts";
import { ObjectReader } from "./object-reader.ts";
import type { Origin } from "./origin.ts";
import { gitFailed, type Quarantine } from "./quarantine.ts";

const FIRST_DEPTH = 16;
const IDS_IN_ONE_FETCH = 5000;
const TAGS_OF_TAGS = 10;

/** Not the hash in a pack's file name. */
const OBJECT_ID = /(?<![\w-])[0-9a-f]{40}(?:[0-9a-f]{24})?\b/g;

/** How much history comes with an object, and how much of what it holds. */
export type Need = "history" | "object" | "subtrees";

export interface Landmarks {
  /** Tips on the forge that the push is likely to build on. */
  tips(): Promise<string[]>;
  /** Commits in the user's checkout that the forge may have too. */
  local: string[];
}

export const linesOf = (output: Buffer) => output.toString().split("\n").filter(Boolean);

/**
 * The objects in a quarantine. Nothing is assumed to be complete: whatever git finds missing is fetched from the forge,
 * and git is asked again. Shallow and partial checkouts, and a cache that has been trimmed, need nothing more.
 */
export class Objects {
  /** The packs that came from the forge. */
  readonly fetched = new Set<string>();
  readonly #quarantine: Quarantine;
  readonly #origin: Origin;
  readonly #landmarks: Landmarks;
  readonly #reader: ObjectReader;
  readonly #deepened = new Set<string>();
  #rounds = 0;
  #downloaded = 0;
  #turn: Promise<unknown> = Promise.resolve();

  constructor(quarantine: Quarantine, origin: Origin, landmarks: Landmarks) {
    this.#quarantine = quarantine;
    this.#origin = origin;
    this.#landmarks = landmarks;
    this.#reader = new ObjectReader(quarantine.start("exec git cat-file --batch"), quarantine.signal);
  }

  /** Adds the pack that starts part of the way into a file, and gives its new path. */
  async receive(file: string, start: number): Promise<string> {
    const index = () => {
      const input = createReadStream(file, { start, highWaterMark: SPOOL_PIECE });
      return this.#quarantine.index(input).finally(() => input.destroy());
    };
    const whole = await index();
    if (whole) return whole;
    const bases = await deltaBases(file, start, this.#quarantine.idBytes, this.#quarantine.signal);
    // A base may be in the pack itself, so the forge need not have them all.
    await this.#obtain(bases, "object");
    const completed = await index();
    if (completed) return completed;
    throw uninspectable("it holds changes to objects that the forge does not have", "Push with --no-thin.");
  }

  /** What a script prints, once git has all the objects that it asks for. */
  async run(need: Need, script: string, args: string[], input?: string): Promise<Buffer> {
    const supplied = new Set<string>();
    for (;;) {
      const { ok, stdout, stderr } = await this.#quarantine.run(script, args, input);
      // Some commands report a missing object and then succeed with a wrong answer.
      const named = [...new Set(stderr.match(OBJECT_ID))].filter((id) => !supplied.has(id));
      if (named.length === 0) {
        if (ok) return stdout;
        throw gitFailed(stderr);
      }
      await this.require(named, need);
      for (const id of named) supplied.add(id);
    }
  }

  async require(ids: string[], need: Need): Promise<void> {
    const [absent] = await this.#obtain(ids, need);
    if (absent) {
      const fix = "Fetch, with --unshallow in a shallow clone, and try again.";
      throw uninspectable(`${absent} is not in it, and the forge did not send that object when asked`, fix);
    }
  }

  /** The commit that an object is, or is a tag of. */
  async commit(id: string, tags = 0): Promise<{ id: string; tree: string } | undefined> {
    const { type, content } = await this.#read(id, "history");
    const first = /^(?:tree|object) ([0-9a-f]+)\n/.exec(content.toString("latin1", 0, 80))?.[1];
    if (type === "tree" || type === "blob") return undefined;
    if (first?.length !== id.length || tags > TAGS_OF_TAGS) throw uninspectable(`the ${type} ${id} is malformed`);
    return type === "commit" ? { id, tree: first } : this.commit(first, tags + 1);
  }

  async tree(id: string, need: Need): Promise<Tree> {
    const { type, content } = await this.#read(id, need);
    if (type !== "tree") throw uninspectable(`${id} is used as a tree, and is a ${type}`);
    return parseTree(content, this.#quarantine.idBytes);
  }

  async blob(id: string): Promise<Buffer> {
    return (await this.#read(id, "object")).content;
  }

  /** Undefined when it is missing, and is not fetched. */
  peek(id: string) {
    return this.#reader.read(id);
  }

  async #read(id: string, need: Need) {
    const object = (await this.peek(id)) ?? (await this.require([id], need).then(() => this.peek(id)));
    if (!object) throw uninspectable(`${id} could not be read`, "Try again.");
    return object;
  }

  async #missing(ids: string[]): Promise<string[]> {
    if (ids.length === 0) return [];
    const { ok, stdout, stderr } = await this.#quarantine.run("git cat-file --batch-check", [], `${ids.join("\n")}\n`);
    if (!ok) throw gitFailed(stderr);
    return linesOf(stdout).flatMap((line) => /^(\w+) missing$/.exec(line)?.[1] ?? []);
  }

  /** Asks in ever more costly ways, and gives what is missing even so. One at a time, so that nothing comes twice. */
  #obtain(ids: string[], need: Need): Promise<string[]> {
    const obtained = this.#turn.then(async () => {
      let missing = await this.#missing([...new Set(ids)]);
      for (const ask of this.#waysToAsk(need)) {
        // A filter can drop a wanted object that lies within another, so a way is tried for as long as it helps.
        for (let before = Infinity; missing.length > 0 && missing.length < before; ) {
          before = missing.length;
          const wanted = await ask(missing);
          if (!wanted) break;
          for (let at = 0; at < wanted.wants.length; at += IDS_IN_ONE_FETCH) {
            await this.#fetch({ ...wanted, wants: wanted.wants.slice(at, at + IDS_IN_ONE_FETCH) });
          }
          missing = await this.#missing(missing);
        }
      }
      return missing;
    });
    this.#turn = obtained.catch(() => {});
    return obtained;
  }

  #waysToAsk(need: Need): ((wants: string[]) => Promise<Wanted | undefined>)[] {
    if (need !== "history") {
      return [
        async (wants) => ({ wants, filter: need === "object" ? "tree:0" : "blob:none" }),
        // Some servers send nothing but commits by id.
        async () => ({ wants: await this.#landmarks.tips(), depth: FIRST_DEPTH }),
      ];
    }
    return [
      // From a server that cannot filter, this brings what has changed and not every file.
      async (wants) => {
        const tips = await this.#landmarks.tips();
        if (!wants.every((id) => tips.includes(id))) return undefined;
        const shared = [...tips, ...this.#landmarks.local];
        const absent = new Set(await this.#missing(shared));
        const haves = shared.filter((id) => !absent.has(id));
        return haves.length > 0 ? { wants, haves, depth: FIRST_DEPTH, filter: "tree:0" } : undefined;
      },
      // Git names one missing parent at a time, so each round goes further back, along every line that it has met.
      async (wants) => {
        const depth = FIRST_DEPTH * 2 ** Math.min(this.#rounds++, 20);
        for (const id of wants) this.#deepened.add(id);
        return { wants: [...this.#deepened], depth, filter: "tree:0" };
      },
    ];
  }

  async #fetch(wanted: Wanted): Promise<void> {
    const take = async (pack: AsyncIterable<Buffer>) => {
      const path = await this.#quarantine.index(Readable.from(this.#metered(pack), { objectMode: false }));
      if (path) this.fetched.add(path);
    };
    await this.#origin.fetch(wanted, this.#quarantine.signal, take).catch((error: unknown) => {
      if (!(error instanceof FetchDeclined)) throw error;
    });
  }

  async *#metered(pack: AsyncIterable<Buffer>): AsyncIterable<Buffer> {
    const before = this.#downloaded;
    for await (const chunk of pack) {
      this.#downloaded += chunk.length;
      if (this.#downloaded > LIMITS.bytes) {
        const fix = "Ask the user to fetch in their checkout and start a new session, or to push it themselves.";
        throw uninspectable(`it would take over ${LIMITS.bytes / MB} MB from the forge`, fix);
      }
      yield chunk;
    }
    if (this.#downloaded === before) throw new FetchDeclined("no pack");
  }
}
