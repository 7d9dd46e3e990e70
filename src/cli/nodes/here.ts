import { usageFailure } from "../../platform/failure.ts";
import { requireLinux } from "../../sandbox/other-systems.ts";
import type { Operations } from "../../server/api/routes.ts";
import { api, ownApi } from "../client.ts";
import { chosen } from "../remote/choice.ts";
import { keyHeader } from "../remote/transport.ts";
import { wishFor } from "./laptop.ts";

type Start = Operations["post /sessions"];

/** Tells this machine's daemon where a session is to start, and then asks the server for it. */
export function starterHere(server: string) {
  requireLinux();
  if (chosen.asService)
    throw usageFailure("The service account's credentials never come to your machine.", "Leave out --here.");
  // Says what is wrong with the key, or that there is none, before a daemon is started.
  keyHeader(server);
  return async ({ cwd, env: _env, canAsk: _canAsk, ...request }: Start["input"]): Promise<Start["output"]> => {
    const { env, carry, ...settings } = request.settings;
    const start = { cwd, settings: { env, carry } };
    const { node, ticket = "", repositoryFile } = await ownApi("post /laptop", { ...wishFor(server), start });
    return api("post /nodes/{node}/sessions", { ...request, settings, node, ticket, repositoryFile });
  };
}
