import { usageFailure } from "../../platform/failure.ts";
import type { Operations } from "../../server/api/routes.ts";
import { readRepositoryFile } from "../../sessions/repository-file.ts";
import { namedVariables } from "../../sessions/variables.ts";
import { inspectSource } from "../../workspace/source.ts";
import { note } from "../output.ts";
import { keepReceipt } from "./receipts.ts";
import { sendWork } from "./send-work.ts";

type Start = Operations["post /sessions"]["input"];

const BETWEEN_MACHINES = {
  carry: "Let the session install it, with --allow npm and --setup 'npm ci' or the like.",
  publish: "Leave it out, or run the session on this machine.",
  host_port: "Leave it out, or run the session on this machine.",
} as const;

/** Sends the checkout to the server, and turns the request into one that starts from what was sent. `named` is `--env`. */
export async function withWorkSent(request: Start, named: string[] = []): Promise<Start> {
  const { cwd, env, settings } = request;
  for (const [key, fix] of Object.entries(BETWEEN_MACHINES))
    if (settings[key as keyof typeof BETWEEN_MACHINES] !== undefined)
      throw usageFailure(`--${key.replace("_", "-")} cannot reach from this machine to a server's session.`, fix);

  const source = await inspectSource(cwd, env);
  const repositoryFile = await readRepositoryFile(source.root);
  // It could be a link to any file of the user's, so it is sent only if it holds settings and nothing else.
  if (repositoryFile) (await import("../../server/control/settings-layers.ts")).settingsIn(repositoryFile);
  const { upload, repositories } = await sendWork(source);
  const origins = repositories.map(({ path, plain, state }) => ({ path, plain, origin: state }));
  await keepReceipt(upload.id, { source, repositories: origins });

  if (source.signing) note("your signing key stays on this machine, so the session's commits are not signed.");
  // The server would look a bare name up among its own variables.
  const variables = Object.entries(namedVariables(named, env)).map((pair) => pair.join("="));
  return {
    ...request,
    settings: { ...settings, env: variables.length > 0 ? variables : undefined },
    sent: { ...upload, repositoryFile },
  };
}
