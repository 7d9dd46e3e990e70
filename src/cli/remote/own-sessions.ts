import { Failure } from "../../platform/failure.ts";
import { printable } from "../../platform/text.ts";
import { serverFor } from "./default-server.ts";

/** For a command that asks only this machine. Somebody who uses a server may have named a session of that. */
export async function explainIfOnServer(error: unknown, command: string, name: string): Promise<never> {
  if (!(error instanceof Failure) || error.problem.code !== "no-such-session" || process.env.PURSER_SESSION)
    throw error;
  if (!(await serverFor(undefined)) && !(await import("./receipts.ts")).hasSentWork()) throw error;
  const session = printable(name);
  throw new Failure({
    ...error.problem,
    message: `purser ${command} works only with this machine's own sessions, not a server's, and none is called ${session}.`,
    fix: `If it is a server's, purser apply ${session} brings its work here, and purser shell ${session} opens a terminal in it.`,
  });
}
