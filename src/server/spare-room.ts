import { randomBytes } from "node:crypto";
import { rm, stat, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { diskSpace } from "../platform/disk.ts";
import { isDiskFull } from "../platform/full-disk.ts";
import { ifPresent } from "../workspace/files.ts";

/** Several times what a daemon writes as it starts. */
const SPARE_BYTES = 4 * 1024 * 1024;

/**
 * The commands that make room need a daemon, and a daemon needs a little room to start. So some is set aside while there
 * is plenty, and given back to a daemon that starts on a full disk.
 */
export async function tendSpareRoom(dataFolder: string): Promise<void> {
  const file = join(dataFolder, "spare-room");
  const { free } = await diskSpace(dataFolder);
  if (free < SPARE_BYTES) return rm(file, { force: true });
  if (free < 4 * SPARE_BYTES || (await ifPresent(stat(file)))?.size === SPARE_BYTES) return;
  // Random, since a file system that compresses would set nothing aside for zeros.
  await writeFile(file, randomBytes(SPARE_BYTES)).catch((error: unknown) =>
    // A user's quota does not show in what is free, and half a file would take the last of it.
    isDiskFull(error) ? rm(file, { force: true }) : Promise.reject(error),
  );
}
