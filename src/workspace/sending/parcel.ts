import { createReadStream, createWriteStream } from "node:fs";
import { mkdir, rm, stat } from "node:fs/promises";
import { basename, join } from "node:path";
import { Readable } from "node:stream";
import { buffer } from "node:stream/consumers";
import { pipeline } from "node:stream/promises";
import { z } from "zod";
import { checkManifest, unsafeWork } from "../apply/manifest.ts";
import type { WorkExport } from "../export.ts";
import { digestSchema } from "./manifest.ts";

// A parcel is an export as one stream: four bytes of length, a JSON label, then each repository's bundle and LFS objects.

const LENGTH_BYTES = 4;
const LARGEST_LABEL = 64 * 1024 * 1024;

const bytes = z.int().min(0);
const labelSchema = z.object({
  workspace: z.string(),
  lost: z.array(z.string()),
  repositories: z.array(
    z.object({
      ...{ path: z.string(), plain: z.boolean(), origin: z.unknown(), state: z.unknown() },
      bundleBytes: bytes,
      lfsObjects: z.array(z.object({ id: digestSchema, bytes })),
    }),
  ),
});

/** The export's files are removed once the stream closes. */
export async function writeParcel({ workspace, lost, folder, repositories }: WorkExport): Promise<Readable> {
  const sizeOf = async (file: string) => (await stat(file)).size;
  const described = repositories.map(async ({ path, plain, origin, state, bundle, lfsObjects }) => ({
    ...{ path, plain, origin, state, bundleBytes: await sizeOf(bundle) },
    lfsObjects: await Promise.all(lfsObjects.map(async (file) => ({ id: basename(file), bytes: await sizeOf(file) }))),
  }));
  const label = Buffer.from(JSON.stringify({ workspace, lost, repositories: await Promise.all(described) }));
  async function* pieces() {
    const length = Buffer.alloc(LENGTH_BYTES);
    length.writeUInt32BE(label.length);
    yield Buffer.concat([length, label]);
    for (const { bundle, lfsObjects } of repositories)
      for (const file of [bundle, ...lfsObjects]) yield* createReadStream(file);
  }
  const tidy = () => void rm(folder, { recursive: true, force: true }).catch(() => {});
  return Readable.from(pieces(), { objectMode: false }).once("close", tidy);
}

/**
 * Unpacks a parcel into the empty `folder`, under names that the sender has no say in. `cutShort` is thrown if the
 * stream breaks off.
 */
export async function readParcel(stream: Readable, folder: string, cutShort: Error): Promise<WorkExport> {
  const chunks = stream[Symbol.asyncIterator]();
  let held: Buffer = Buffer.alloc(0);
  async function* next(count: number) {
    for (let left = count; left > 0; ) {
      if (held.length === 0) held = (await chunks.next().catch(() => undefined))?.value;
      if (!held) throw cutShort;
      const piece = held.subarray(0, left);
      [held, left] = [held.subarray(piece.length), left - piece.length];
      yield piece;
    }
  }
  const save = async (file: string, count: number) => {
    await pipeline(next(count), createWriteStream(file));
    return file;
  };

  try {
    const length = (await buffer(next(LENGTH_BYTES))).readUInt32BE();
    if (length > LARGEST_LABEL) throw unsafeWork("what the server says of it is too long");
    const { repositories, ...label } = parseLabel(await buffer(next(length)));
    const saved = [];
    for (const [index, { bundleBytes, lfsObjects, ...repository }] of repositories.entries()) {
      const own = join(folder, `${index}`);
      await mkdir(own, { recursive: true });
      const bundle = await save(join(own, "work.bundle"), bundleBytes);
      const files = [];
      for (const object of lfsObjects) files.push(await save(join(own, object.id), object.bytes));
      saved.push({ ...repository, bundle, lfsObjects: files });
    }
    return checkManifest({ ...label, folder, repositories: saved } as WorkExport);
  } finally {
    stream.destroy();
  }
}

function parseLabel(label: Buffer): z.output<typeof labelSchema> {
  try {
    return labelSchema.parse(JSON.parse(label.toString()));
  } catch {
    throw unsafeWork("what the server says of it cannot be read");
  }
}
