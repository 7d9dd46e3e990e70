import { randomBytes } from "node:crypto";
import { rm, stat, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { diskSpace } from "../platform/disk.ts";
import { isDiskFull } from "../platform/full-disk.ts";
import { ifPresent } from "../workspace/files.ts";

/** More than a daemon writes as it starts. */
const STARTING_BYTES = 1024 * 1024;
const SPARE_BYTES = 4 * STARTING_BYTES;

/**
 * The commands that make room need a daemon, and a daemon needs a little room to start. So some is set aside while there
 * is plenty, and given back to a daemon that starts on a full disk or at its quota.
 */
export async function tendSpareRoom(dataFolder: string): Promise<void> {
  const file = join(dataFolder, "spare-room");
  const { free } = await diskSpace(dataFolder);
  if (free < SPARE_BYTES) return rm(file, { force: true });
  const isWanted = free >= 4 * SPARE_BYTES && (await ifPresent(stat(file)))?.size !== SPARE_BYTES;
  const trial = `${file}.trial`;
  try {
    // Random, since a file system that compresses would set nothing aside for zeros.
    if (isWanted) await writeFile(file, randomBytes(SPARE_BYTES));
    // A user's quota does not show in what is free, so only a write tells whether there is room beside the file.
    await writeFile(trial, randomBytes(STARTING_BYTES));
  } catch (error) {
    if (!isDiskFull(error)) throw error;
    await rm(file, { force: true });
  } finally {
    await rm(trial, { force: true });
  }
}
