import { readdir, stat } from "node:fs/promises";
import { join } from "node:path";
import { Failure } from "../../platform/failure.ts";
import { spellSize } from "../../platform/text.ts";
import { Turns } from "../../platform/turns.ts";
import { diskUse } from "../disk-use.ts";
import { ifPresent } from "../files.ts";

/** What was touched this recently may be about to start a session. */
const IN_USE_MS = 60 * 60_000;

/** Holds what each owner has sent to a node to a share of its disk, so that one cannot leave the others none. */
export class Quota {
  readonly #share: number;
  readonly #remove: (folder: string) => Promise<void>;
  readonly #turns = new Turns();
  /** By the owner's folder. It errs high, and the disk is measured before anything is refused. */
  readonly #held = new Map<string, number>();

  constructor(share: number, remove: (folder: string) => Promise<void>) {
    this.#share = share;
    this.#remove = remove;
  }

  /** Makes room from the owner's own idle uploads and stores, oldest first. Each is a copy of what they have. */
  charge(folder: string, bytes: number): Promise<void> {
    return this.#turns.take(folder, async () => {
      let held = this.#held.get(folder) ?? Infinity;
      if (held + bytes > this.#share) {
        held = await diskUse(folder);
        for (const idle of await idleIn(folder)) {
          if (held + bytes <= this.#share) break;
          await this.#remove(idle);
          held = await diskUse(folder);
        }
      }
      if (held + bytes > this.#share) throw overShare(this.#share);
      this.#held.set(folder, held + bytes);
    });
  }
}

async function idleIn(folder: string): Promise<string[]> {
  const found: { path: string; usedAt: number }[] = [];
  for (const kind of (await ifPresent(readdir(folder))) ?? [])
    for (const name of await readdir(join(folder, kind))) {
      const path = join(folder, kind, name);
      const usedAt = (await ifPresent(stat(path)))?.mtimeMs ?? Infinity;
      if (Date.now() - usedAt > IN_USE_MS) found.push({ path, usedAt });
    }
  return found.sort((a, b) => a.usedAt - b.usedAt).map(({ path }) => path);
}

function overShare(share: number): Failure {
  return new Failure({
    code: "upload-quota",
    message: `What you have sent to this node in the last hour would take more than ${spellSize(share)}, a member's share.`,
    fix: "Try again in an hour, ignore large untracked files, or start from git clone --filter=blob:none.",
  });
}
