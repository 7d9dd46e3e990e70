import { diskSpace } from "../../platform/disk.ts";
import { Failure } from "../../platform/failure.ts";

/** By writes that are under way, of which the disk may show nothing yet. */
let claimedBytes = 0;

/** What a client sends, or a commit holds, is written outside any session, where no limit watches it. So it has to fit beforehand. */
export async function withRoom<T>(folder: string, bytes: number, write: () => Promise<T>): Promise<T> {
  const { free, reserve } = await diskSpace(folder);
  if (claimedBytes + bytes > free - reserve) {
    throw new Failure({
      code: "disk-full",
      message: "The disk of the machine that runs the session has no room for its files.",
      fix: "Remove the sessions that you are done with, ignore large untracked files, or ask an admin for more space.",
    });
  }
  claimedBytes += bytes;
  try {
    return await write();
  } finally {
    claimedBytes -= bytes;
  }
}
