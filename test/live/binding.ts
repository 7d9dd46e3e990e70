import { parseJson } from "../../src/providers/forge-calls.ts";
import { providerAt } from "../contracts/forge.ts";
import { DIALECTS } from "./dialects.ts";

/** On the default branch. It holds the repository's id, so a fork or a copy of a fixture is not one. */
export const MARKER = ".purser-live-fixture";

const SETTINGS = ["PROVIDER", "HOST", "REPOSITORY", "ID", "TOKEN"].map((name) => `PURSER_LIVE_${name}`);

const refusal = (cause: string) => new Error(`The live suite refuses: ${cause} See docs/contributing/live-suite.md.`);

export type Binding = Awaited<ReturnType<typeof bind>>;

/** The way to the repository that `env` names, once reads alone have shown it to be a fixture. Nothing has a default. */
export async function bind(env: Record<string, string | undefined>) {
  const missing = SETTINGS.filter((name) => !env[name]?.trim());
  if (missing.length > 0) throw refusal(`${missing.join(", ")} must be set.`);
  const [kind, address, repository, typedId, token] = SETTINGS.map((name) => env[name].trim());
  const id = typedId.toLowerCase();

  if (!Object.hasOwn(DIALECTS, kind))
    throw refusal(`PURSER_LIVE_PROVIDER must be one of ${Object.keys(DIALECTS).join(", ")}.`);
  const dialect = DIALECTS[kind];
  if (!dialect.id.test(id))
    throw refusal("PURSER_LIVE_ID must be the repository's number or, on Azure DevOps, its GUID.");
  const site = URL.parse(address.includes("://") ? address : `https://${address}`);
  if (site?.protocol !== "https:") throw refusal("PURSER_LIVE_HOST must be a host that serves HTTPS.");
  const { connection, provider, client } = providerAt(kind, site.host, token, site.pathname.replace(/\/$/, ""));
  const path = provider.repositories.repositoryKey(repository);
  if (!path) throw refusal("PURSER_LIVE_REPOSITORY must be a repository's path, without the host.");
  const url = dialect.recordUrl(connection, path);

  /** Gives the forge's record of it. A redirect is not followed, since a former name is free for anyone to take. */
  async function confirm() {
    const { status, body } = await client({ url });
    if (status !== 200) throw refusal(`${site.host} answered ${status} for ${path}. Check its name and the token.`);
    const record = parseJson(body);
    // The true id is not told, so that pasting it from here cannot be the way past this check.
    if (`${record.id}`.toLowerCase() !== id) throw refusal(`${path} is not the repository with the id ${id}.`);
    const marker = await provider.forge(client).file(path, MARKER);
    if (marker === undefined) throw refusal(`${path} has no ${MARKER} on its default branch.`);
    if (marker.trim().toLowerCase() !== id) throw refusal(`the ${MARKER} of ${path} does not hold its id.`);
    return record;
  }

  return { connection, provider, client, dialect, path, url, token, confirm, record: await confirm() };
}
