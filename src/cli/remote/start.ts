import { existsSync } from "node:fs";
import { join } from "node:path";
import { Failure, usageFailure } from "../../platform/failure.ts";
import type { Operations } from "../../server/api/routes.ts";
import { readRepositoryFile } from "../../sessions/repository-file.ts";
import { namedVariables } from "../../sessions/variables.ts";
import { inspectSource, type Source } from "../../workspace/source.ts";
import { note } from "../output.ts";
import { keepReceipt } from "./receipts.ts";
import { sendWork } from "./send-work.ts";

type Start = Operations["post /sessions"]["input"];

const BETWEEN_MACHINES = {
  carry: "Let the session install it, with --allow npm and --setup 'npm ci' or the like.",
  publish: "Leave it out, or run the session on this machine.",
  host_port: "Leave it out, or run the session on this machine.",
} as const;

/** The node that took an upload can fill up, be drained or go away before the session starts. */
const NODE_WILL_NOT = ["no-room", "no-such-node", "no-such-upload"];
const MOST_TRIES = 4;

/** Sends the checkout to the server, and has `start` start a session from it. `named` is what `--env` was given. */
export async function startOnServer<T>(request: Start, named: string[], start: (request: Start) => Promise<T>) {
  const { cwd, env } = request;
  for (const [key, fix] of Object.entries(BETWEEN_MACHINES))
    if (request.settings[key as keyof typeof BETWEEN_MACHINES] !== undefined)
      throw usageFailure(`--${key.replace("_", "-")} cannot reach from this machine to a server's session.`, fix);
  // The server would look a bare name up among its own variables.
  const variables = Object.entries(namedVariables(named, env)).map((pair) => pair.join("="));
  const settings = { ...request.settings, env: variables.length > 0 ? variables : undefined };

  const source = await inspectSource(cwd, env);
  const repositoryFile = await readRepositoryFile(source.root);
  // It could be a link to any file of the user's, so it is sent only if it holds settings and nothing else.
  if (repositoryFile) (await import("../../server/control/settings-layers.ts")).settingsIn(repositoryFile);

  for (let tries = 1; ; tries++) {
    const { upload, repositories } = await sendWork(source);
    const origins = repositories.map(({ path, plain, state }) => ({ path, plain, origin: state }));
    await keepReceipt(upload.id, { source, repositories: origins });
    if (tries === 1) remarksOn(source).forEach(note);
    try {
      return await start({ ...request, settings, sent: { ...upload, repositoryFile } });
    } catch (error) {
      if (tries === MOST_TRIES || !(error instanceof Failure && NODE_WILL_NOT.includes(error.problem.code)))
        throw error;
    }
  }
}

function remarksOn(source: Source): string[] {
  const usesLfs = source.kind === "checkout" && existsSync(join(source.checkout.lfsStore, "objects"));
  return [
    ...(usesLfs
      ? ["Git LFS files that are pushed arrive as pointers. git lfs pull in the session fills them in."]
      : []),
    ...(source.signing ? ["your signing key stays on this machine, so the session's commits are not signed."] : []),
  ];
}
