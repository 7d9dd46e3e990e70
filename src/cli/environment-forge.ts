import { existsSync } from "node:fs";
import { patientClient } from "../broker/patient-client.ts";
import { parseRemoteUrl } from "../git/remote-url.ts";
import { forgeClient } from "../identity/forge-client.ts";
import { Failure } from "../platform/failure.ts";
import { networkSettingsFrom } from "../platform/network-settings.ts";
import { nodeIdFile, pathsFor } from "../platform/paths.ts";
import { Upstreams } from "../platform/upstream.ts";
import { canonicalRemote, DEFAULT_FORGE_HOST } from "../providers/manifests.ts";
import { createProvider } from "../providers/registry.ts";
import { signInHostOf } from "../roles/remote-match.ts";
import { defaultRemote, locateChange, parseRef } from "../server/control/change-refs.ts";
import type { ResolvedChange } from "../server/control/forges.ts";
import { standpointAt } from "../server/control/standpoint.ts";
import { place } from "./client.ts";
import { tokenFor } from "./environment-token.ts";

export async function resolveWithToken(typed: string | undefined): Promise<ResolvedChange | undefined> {
  const { cwd, env } = place();
  const ref = parseRef(typed);
  const standpoint = await standpointAt(ref, cwd, env);
  const written = parseRemoteUrl(ref.repository ?? "");
  const remote = written ? canonicalRemote(written) : defaultRemote(standpoint);
  const id = remote ? signInHostOf(remote) : DEFAULT_FORGE_HOST;
  const found = tokenFor(id, env, existsSync(nodeIdFile(pathsFor(env))));
  if (!found) return undefined;

  const connection = { id, provider: found.provider, basePath: found.basePath };
  const provider = createProvider({ connection });
  const upstream = new Upstreams().for(networkSettingsFrom(env, cwd));
  const asking = forgeClient({ connection, provider, upstream }, () => ({ token: found.token }));
  const client = patientClient((call) =>
    asking(call).catch((error: unknown) => {
      if (!(error instanceof Failure) || error.problem.code !== "credential-rejected") throw error;
      throw new Failure({
        ...error.problem,
        fix: `Put a valid one in ${found.variable}, or unset it to use your sign-in.`,
      });
    }),
  );
  const [host, forge] = [provider.repositories, provider.forge?.(client)];
  if (!host || !forge) return undefined;
  const directory = [{ connection, spec: { connection }, provider, signIn: undefined, problem: undefined }];
  const { change } = await locateChange(ref, standpoint, directory, async () => ({
    host,
    client,
    forge,
    login: undefined,
  }));
  return { connection: id, change, forge, login: undefined };
}
