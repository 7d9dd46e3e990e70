import { constants } from "node:fs";
import { statfs } from "node:fs/promises";

/** A copy that replaces nothing, and shares its blocks where the file system can. */
export const AS_NEW_FILE = constants.COPYFILE_EXCL | constants.COPYFILE_FICLONE;

/** What is kept free on the disk, whatever a session's own limit. */
export const diskReserve = (total: number) => Math.min(1024 ** 3, total / 20);

export async function diskSpace(folder: string): Promise<{ free: number; reserve: number }> {
  const { bavail, blocks, bsize } = await statfs(folder);
  return { free: bavail * bsize, reserve: diskReserve(blocks * bsize) };
}
