import { z } from "zod";
import type { Tokens } from "../roles/app-host.ts";
import type { OAuthClient } from "../roles/people-host.ts";
import type { ForgeClient } from "../roles/provider.ts";
import { parseJsonReply, unexpectedStatus } from "./forge-calls.ts";

/** The status is no guide: GitHub reports most errors with 200, and GitLab with 400 or 401. */
const oauthError = z.object({ error: z.string(), interval: z.number().optional() });

const issuedTokens = z.object({
  access_token: z.string(),
  expires_in: z.number().nullish(),
  refresh_token: z.string().optional(),
  refresh_token_expires_in: z.number().optional(),
});

export async function postForm<T>(
  client: ForgeClient,
  url: string,
  fields: Record<string, string>,
  schema: z.ZodType<T>,
) {
  const headers = { accept: "application/json", "content-type": "application/x-www-form-urlencoded" };
  const call = { method: "POST", url, headers, body: new URLSearchParams(fields).toString(), anonymous: true };
  const reply = await client(call);
  if (reply.status >= 500 || reply.status === 429) throw unexpectedStatus(call, reply);
  // A 404 during a renewal may be a proxy's, and is no reason to give up the sign-in.
  const missing = reply.status === 404 && !fields.refresh_token && Buffer.from('{"error":"Not Found"}');
  return parseJsonReply(call, { ...reply, body: missing || reply.body }, z.union([schema, oauthError]));
}

export async function requestTokens(
  client: ForgeClient,
  url: string,
  fields: Record<string, string>,
): Promise<Tokens | z.output<typeof oauthError>> {
  const issued = await postForm(client, url, fields, issuedTokens);
  if ("error" in issued) return issued;
  const at = (seconds: number | null | undefined) =>
    typeof seconds === "number" ? Date.now() + seconds * 1000 : undefined;
  return {
    token: issued.access_token,
    expiresAt: at(issued.expires_in),
    refreshToken: issued.refresh_token,
    refreshExpiresAt: at(issued.refresh_token_expires_in),
  };
}

/** Exchanges a code, or a refresh token, in the name of a server's application. */
export function exchangeGrant(client: ForgeClient, application: OAuthClient, grant: Record<string, string>) {
  const { tokenUrl, clientId, clientSecret, redirectUrl } = application;
  return requestTokens(client, tokenUrl, {
    ...{ client_id: clientId, client_secret: clientSecret, redirect_uri: redirectUrl },
    ...grant,
  });
}
