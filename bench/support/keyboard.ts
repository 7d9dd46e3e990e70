import { once } from "node:events";
import { timed } from "./figures.ts";

/** Reads keys one at a time and writes each back itself, as an editor or an agent does. */
export const ECHO = "sh -c 'stty raw -echo; echo ready; exec cat'";

/** Starts the command on a terminal. Returns what presses a key, and times its echo. */
export async function keyboardFor(user, command: string) {
  const { child, waitFor } = user.start(["script", "-qec", command, "/dev/null"], { cwd: "project" });
  await waitFor(/ready\r?\n/);
  return () => timed(() => Promise.all([once(child.stdout, "data"), child.stdin.write("x")]));
}
