import { statfs } from "node:fs/promises";

/** What is kept free on the disk, whatever a session's own limit. */
export const diskReserve = (total: number) => Math.min(1024 ** 3, total / 20);

export async function diskSpace(folder: string): Promise<{ free: number; reserve: number }> {
  const { bavail, blocks, bsize } = await statfs(folder);
  return { free: bavail * bsize, reserve: diskReserve(blocks * bsize) };
}
