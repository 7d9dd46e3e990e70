import { closeSync, mkdirSync, openSync, rmSync, statfsSync, writeSync } from "node:fs";
import type { CommandOptions, Developer } from "./developer.ts";
import { TEST_USER } from "./namespace/layout.ts";

/**
 * Gives a developer a small disk of its own at each of these folders. It takes a mount namespace, which their `run`,
 * `sh`, `git`, `purser` and `start` enter from now on. The test itself sees a disk only under `outside`.
 */
export async function smallDisks(user: Developer, megabytes: number, folders: string[]) {
  for (const folder of folders) mkdirSync(folder, { recursive: true });
  const mounting = `for folder; do mount -t tmpfs -o size=${megabytes}m,mode=700 tmpfs "$folder" || exit; done`;
  const keeper = user.start(["unshare", "-Urm", "sh", "-c", `${mounting}; echo mounted; exec cat`, "sh", ...folders]);
  await keeper.waitFor("mounted");

  const inside = (command: string[], { cwd = "." }: CommandOptions = {}) => [
    ...["nsenter", "--user", "--mount", "--preserve-credentials", `--target=${keeper.child.pid}`],
    ...["unshare", `--map-user=${TEST_USER.uid}`, `--map-group=${TEST_USER.uid}`, `--wd=${user.path(cwd)}`, ...command],
  ];
  const { run, start } = user;
  user.run = (command, options) => run(inside(command, options), { ...options, cwd: "/" });
  user.start = (command, options) => start(inside(command, options), { ...options, cwd: "/" });

  return folders.map((folder) => {
    const outside = `/proc/${keeper.child.pid}/root${folder}`;
    return {
      outside,
      /** Takes all the room that there is, but for `leaving` bytes. */
      fill(leaving = 0) {
        const { bavail, bsize, blocks } = statfsSync(outside);
        if (blocks * bsize !== megabytes * 1024 ** 2) throw new Error(`${folder} is not the small disk.`);
        const ballast = openSync(`${outside}/ballast`, "a");
        writeSync(ballast, Buffer.alloc(Math.max(0, bavail * bsize - leaving)));
        closeSync(ballast);
      },
      makeRoom: () => rmSync(`${outside}/ballast`, { force: true }),
    };
  });
}
