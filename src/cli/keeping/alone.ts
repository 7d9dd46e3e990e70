import { Failure } from "../../platform/failure.ts";
import { pathsFor } from "../../platform/paths.ts";
import { type Home, serverRunning } from "../../server/keeping/databases.ts";
import { insideSession } from "../client.ts";
import { canAsk, cancelled, confirm } from "../prompts.ts";
import { stopDaemon } from "../stop-daemon.ts";

export function thisHome(): Home {
  if (!insideSession) return { env: process.env, data: pathsFor(process.env).data };
  const message = "A session cannot reach the store or its key.";
  throw new Failure({ code: "not-from-a-session", message, fix: "Run this outside it." });
}

/** A daemon with no session comes back with the next command. A server is its operator's to stop. */
export async function stopIdleDaemon(): Promise<void> {
  await stopDaemon({ makeWay: true }).catch((error: unknown) => {
    throw error instanceof Failure && error.problem.code === "already-served" ? serverRunning("A server is") : error;
  });
}

export async function requireYes(yes: boolean | undefined, question: string): Promise<void> {
  if (yes || (canAsk() && (await confirm(question)))) return;
  if (canAsk()) throw cancelled();
  throw new Failure({ code: "needs-yes", message: question, fix: "Add --yes to agree. Nothing was changed." }, "usage");
}
