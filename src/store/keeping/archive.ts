import { randomUUID } from "node:crypto";
import { createReadStream, createWriteStream } from "node:fs";
import { rename, rm } from "node:fs/promises";
import { dirname } from "node:path";
import { pipeline } from "node:stream/promises";
import { createGunzip, createGzip } from "node:zlib";
import { z } from "zod";
import { syncFolder } from "../../platform/durable.ts";
import { errnoOf, Failure } from "../../platform/failure.ts";

// A backup is gzipped JSON, a value to a line: a header, then rows in batches, then a count. Gzip's checksum covers it all.

const FORMAT = "purser backup 1";

const headerSchema = z.object({
  format: z.literal(FORMAT),
  /** Of Purser. */
  version: z.string(),
  madeAt: z.number(),
  engine: z.enum(["sqlite", "postgres"]),
  migration: z.string(),
  unfinishedRuns: z.number(),
  /** As the store holds it, under the master key. Null for a store that no daemon has used. */
  dataKey: z.object({ installation: z.string(), generation: z.string(), wrapped: z.string() }).nullable(),
});

export type Header = Omit<z.output<typeof headerSchema>, "format">;

export interface Batch {
  part: "store" | "engine";
  name: string;
  columns: string[];
  rows: unknown[][];
}

const packed = (value: unknown) =>
  value instanceof Uint8Array ? { bytes: Buffer.from(value).toString("base64") } : value;

const unpacked = (value: unknown) =>
  value && typeof value === "object" ? Buffer.from((value as { bytes: string }).bytes, "base64") : value;

/** The file appears whole or not at all, and only its owner can read it. Returns how many rows it holds. */
export async function writeArchive(file: string, header: Header, batches: AsyncIterable<Batch>): Promise<number> {
  let total = 0;
  async function* lines() {
    yield `${JSON.stringify({ format: FORMAT, ...header })}\n`;
    for await (const batch of batches) {
      total += batch.rows.length;
      yield `${JSON.stringify({ ...batch, rows: batch.rows.map((row) => row.map(packed)) })}\n`;
    }
    yield `${JSON.stringify({ total })}\n`;
  }
  const partial = `${file}.${randomUUID().slice(0, 8)}.partial`;
  try {
    await pipeline(
      lines,
      createGzip({ level: 3 }),
      createWriteStream(partial, { flags: "wx", mode: 0o600, flush: true }),
    );
    await rename(partial, file);
    syncFolder(dirname(file));
    return total;
  } catch (error) {
    await rm(partial, { force: true }).catch(() => {});
    if (!(error as NodeJS.ErrnoException).syscall) throw error;
    throw new Failure({
      code: "backup-failed",
      message: `The backup could not be written to ${file} (${errnoOf(error)}).`,
      fix: "Check that its folder exists, is yours and has room.",
    });
  }
}

export async function readHeader(file: string): Promise<Header> {
  for await (const value of valuesIn(file)) {
    const header = headerSchema.safeParse(value);
    if (header.success) return header.data;
    break;
  }
  throw unusable(file, "is not a backup that this version of Purser can read");
}

/** It throws at the end for a file that is damaged, so nothing may be committed before then. */
export async function* readBatches(file: string): AsyncGenerator<Batch> {
  let [seen, total] = [0, -1];
  for await (const value of valuesIn(file) as AsyncIterable<Batch | { total: number } | { format: string }>) {
    if ("total" in value) total = value.total;
    if (!("rows" in value)) continue;
    seen += value.rows.length;
    yield { ...value, rows: value.rows.map((row) => row.map(unpacked)) };
  }
  if (seen !== total) throw unusable(file, "is cut short");
}

async function* valuesIn(file: string): AsyncGenerator<unknown> {
  const unzipped = createGunzip({ chunkSize: 1 << 18 });
  // Any failure also ends the stream that is read below.
  pipeline(createReadStream(file), unzipped).catch(() => {});
  let begun = false;
  let pieces: Buffer[] = [];
  try {
    for await (let chunk of unzipped as AsyncIterable<Buffer>) {
      if (!begun && chunk[0] !== 0x7b) throw new SyntaxError();
      for (let end = chunk.indexOf(10); end >= 0; end = chunk.indexOf(10)) {
        yield JSON.parse(Buffer.concat([...pieces, chunk.subarray(0, end)]).toString());
        [begun, pieces, chunk] = [true, [], chunk.subarray(end + 1)];
      }
      pieces.push(chunk);
    }
  } catch (error) {
    const code = errnoOf(error);
    if ((error as NodeJS.ErrnoException).syscall)
      throw unusable(file, code === "ENOENT" ? "does not exist" : `cannot be read (${code})`);
    throw unusable(file, begun ? "is damaged or cut short" : "is not a backup of Purser's, or is damaged");
  }
}

function unusable(file: string, why: string): Failure {
  const fix = "Give a file just as purser backup wrote it. Nothing was changed.";
  return new Failure({ code: "backup-unusable", message: `${file} ${why}.`, fix });
}
