import { createPrivateKey } from "node:crypto";
import { SignJWT } from "jose";
import { z } from "zod";
import { Failure } from "../../../platform/failure.ts";
import type { App, Tokens } from "../../../roles/app-host.ts";
import type { ForgeCall, ForgeClient } from "../../../roles/provider.ts";
import { basicAuthorization, parseJsonReply, readJson, unexpectedStatus } from "../../forge-calls.ts";
import type { Site } from "../site.ts";

const PAGE_SIZE = 100;

const issued = z.object({ token: z.string(), expires_at: z.string().nullish() });

const installations = z.object({
  installations: z.array(
    z.object({
      id: z.number(),
      repository_selection: z.string(),
      account: z.object({ login: z.string().optional() }).nullish(),
    }),
  ),
});

const installedOn = z.object({ repositories: z.array(z.object({ full_name: z.string() })) });

export const ownerOf = (repository: string) => repository.slice(0, repository.indexOf("/"));
const nameOf = (repository: string) => repository.slice(repository.indexOf("/") + 1);

export const loginOf = (app: App) => `${app.slug}[bot]`;

export function installUrl(site: Site, app: App): string {
  if (!app.slug) return `${site.webUrl}/settings/installations`;
  return `${site.webUrl}/${site.enterpriseServer ? "github-apps" : "apps"}/${app.slug}/installations/new`;
}

export async function isInstalled(client: ForgeClient, site: Site, repository: string): Promise<boolean> {
  const installation = await findInPages(
    async (query) =>
      (await readJson(client, { url: `${site.apiUrl}/user/installations?${query}` }, installations))?.installations,
    ({ account }) => account?.login?.toLowerCase() === ownerOf(repository),
  );
  if (!installation || installation.repository_selection === "all") return installation !== undefined;
  const url = `${site.apiUrl}/user/installations/${installation.id}/repositories`;
  const found = await findInPages(
    async (query) => (await readJson(client, { url: `${url}?${query}` }, installedOn))?.repositories,
    ({ full_name }) => full_name.toLowerCase() === repository,
  );
  return found !== undefined;
}

async function findInPages<T>(read: (query: string) => Promise<T[] | undefined>, wanted: (item: T) => boolean) {
  for (let page = 1; ; page++) {
    const items = (await read(`per_page=${PAGE_SIZE}&page=${page}`)) ?? [];
    const found = items.find(wanted);
    if (found || items.length < PAGE_SIZE) return found;
  }
}

/** Needs the client secret, and an installation that covers the whole group. */
export async function narrow(
  client: ForgeClient,
  site: Site,
  app: App,
  token: string,
  group: string[],
): Promise<Tokens | undefined> {
  if (!app.clientSecret) return undefined;
  const call = postJson(
    `${site.apiUrl}/applications/${encodeURIComponent(app.clientId)}/token/scoped`,
    basicAuthorization(app.clientId, app.clientSecret),
    { access_token: token, target: ownerOf(group[0] ?? ""), repositories: group.map(nameOf) },
  );
  const reply = await client(call);
  if (reply.status >= 500) throw unexpectedStatus(call, reply);
  return reply.status === 200 ? tokensOf(parseJsonReply(call, reply, issued)) : undefined;
}

export async function actAsApp(
  client: ForgeClient,
  site: Site,
  app: App,
  group: string[],
): Promise<Tokens & { login: string }> {
  if (!app.privateKey) {
    throw new Failure({
      code: "app-key-missing",
      message: "Acting as the App takes its private key, which Purser has only for an App that it created.",
      fix: `Run purser login ${site.host} --create-app, or remove identity = "app" from the profile.`,
    });
  }
  // Dated back, because GitHub refuses a token from a clock that runs ahead of its own.
  const jwt = await new SignJWT({ iss: app.clientId })
    .setProtectedHeader({ alg: "RS256" })
    .setIssuedAt("-1m")
    .setExpirationTime("8m")
    .sign(createPrivateKey(app.privateKey));
  const authorization = `Bearer ${jwt}`;
  const lookup = { url: `${site.apiUrl}/repos/${group[0]}/installation`, headers: { authorization }, anonymous: true };
  const installation = await readJson(client, lookup, z.object({ id: z.number() }));
  const call = postJson(`${site.apiUrl}/app/installations/${installation?.id}/access_tokens`, authorization, {
    repositories: group.map(nameOf),
  });
  const reply = installation && (await client(call));
  if (!reply || reply.status === 422) {
    throw new Failure({
      code: "app-not-installed",
      message: `The App is not installed on ${group.join(", ")}.`,
      fix: `Install it at ${installUrl(site, app)}`,
    });
  }
  if (reply.status !== 201) throw unexpectedStatus(call, reply);
  return { ...tokensOf(parseJsonReply(call, reply, issued)), login: loginOf(app) };
}

function postJson(url: string, authorization: string, body: object): ForgeCall {
  const headers = { authorization, "content-type": "application/json" };
  return { method: "POST", url, headers, body: JSON.stringify(body), anonymous: true };
}

function tokensOf({ token, expires_at }: z.output<typeof issued>): Tokens {
  return { token, expiresAt: expires_at ? Date.parse(expires_at) : undefined };
}
