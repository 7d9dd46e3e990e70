import { hash } from "node:crypto";
import { LRUCache } from "lru-cache";
import { forward, type Outgoing, sendHeld } from "../egress/forward.ts";
import { upstreamHeaders } from "../egress/headers.ts";
import { targetWithout } from "../egress/offered-credentials.ts";
import { asksToSignIn } from "../identity/forge-client.ts";
import { type Key, keyForActions } from "../identity/keyring.ts";
import { rejectionAt } from "../identity/tenants.ts";
import { storageReach } from "../platform/dial.ts";
import { Failure } from "../platform/failure.ts";
import { hasEffect } from "../policy/actions.ts";
import { outsideGrant } from "../policy/decide.ts";
import type { ForgeReply, HeaderMap } from "../roles/provider.ts";
import type { Allowed, Exchange } from "./exchange.ts";
import { sealUrl } from "./sealed-urls.ts";

/** A body this small is sent in one piece, and can be sent again if a read meets an expired token. */
const SMALL_BODY = 256 * 1024;

const reusable = new LRUCache<string, ForgeReply>({ max: 1000, ttl: 5 * 60 * 1000 });

const succeeded = (status: number) => status >= 200 && status < 300;
const isStreamed = (body: Outgoing["body"]) => body !== undefined && !Buffer.isBuffer(body);
const redirects = (status: number, headers: HeaderMap) =>
  status >= 300 && status < 400 && typeof headers.location === "string";

/** The headers hold the credential, which must not stay in memory for as long as the reply does. */
const digestOf = ({ host, target, headers }: Outgoing, body: Buffer | undefined) =>
  hash("sha256", JSON.stringify([host, target, headers, body && hash("sha256", body)]));

/** Sends an allowed request on with its credential, and brings back a reply that holds none. */
export async function carry(exchange: Exchange, allowed: Allowed): Promise<void> {
  const { scope, channel, body, response } = exchange;
  const { meaning, ticket } = allowed;
  if (body.present && (body.length ?? Infinity) <= SMALL_BODY) await body.buffer(SMALL_BODY);

  let outgoing = outgoingFor(exchange, allowed, allowed.key);
  const reuseAs = meaning.reusable && allowed.key && digestOf(outgoing, meaning.body);
  const kept = reuseAs ? reusable.get(reuseAs) : undefined;
  if (kept) return sendHeld(response, kept, outgoing.secrets);

  const offHost = ticket && !channel.provider.hosts.includes(outgoing.host);
  const pool = scope.upstream.pool(offHost ? await storageReach(exchange.line.host) : "named");
  let reply = await forward(pool, outgoing, response);
  if (
    reply &&
    asksToSignIn(channel.provider, reply.status, reply.headers) &&
    allowed.key &&
    outgoing.secrets &&
    !ticket
  ) {
    const renewed = keyForActions(await channel.keys(allowed.key.token), meaning.actions, channel.paths);
    if (renewed.token === allowed.key.token)
      throw meaning.denied ? new Failure(meaning.denied) : rejected(exchange, outgoing);
    if (isStreamed(outgoing.body) || meaning.actions.some(hasEffect)) throw renewedMeanwhile(channel.id);
    outgoing = outgoingFor(exchange, allowed, renewed);
    reply = await forward(pool, outgoing, response);
  }
  // The host may have answered before it had read everything.
  if (!reply) return body.discard();

  const finished = await finish(exchange, allowed, outgoing, reply);
  if (reuseAs && finished.status === 200 && meaning.reusable?.(finished.body)) reusable.set(reuseAs, finished);
  sendHeld(response, finished, outgoing.secrets);
  await body.discard();
}

function outgoingFor(
  { channel, message, body, webSocket }: Exchange,
  { request, meaning, ticket, passage }: Allowed,
  key: Key | undefined,
): Outgoing {
  const url = ticket && new URL(ticket.url);
  const host = url?.host ?? request.host;
  const headers = upstreamHeaders(request.headers, channel.credentialHeaders);
  const given = Object.entries(ticket?.headers ?? {}).map(([name, value]) => [name.toLowerCase(), value] as const);
  // A signed address needs no credential. An LFS link on the forge itself that came with none needs the usual one.
  const needsOwn =
    !ticket ||
    (ticket.headers && channel.provider.hosts.includes(host) && !given.some(([name]) => name === "authorization"));
  const credential = key && channel.provider.credentialHeaders(key, { host, path: url?.pathname ?? request.path });
  for (const [name, value] of given) if (name !== "transfer-encoding") headers[name] = value;
  if (needsOwn) Object.assign(headers, credential);

  if (passage?.body) headers["content-encoding"] = undefined;
  if (meaning.contentType) headers["content-type"] = meaning.contentType;
  const content = passage?.body ?? meaning.body ?? body.outgoing();
  if (isStreamed(content) && body.length !== undefined) headers["content-length"] = String(body.length);
  // A partial reply could not be rewritten.
  if (meaning.rewriteReply) headers.range = undefined;
  const inspects = Boolean(
    meaning.rewriteReply || (key && meaning.reusable) || meaning.actions.some(({ update }) => update),
  );
  return {
    host,
    method: request.method,
    target: url ? url.pathname + url.search : targetWithout(meaning.target ?? message.url ?? "/", channel.sealed),
    headers,
    body: content,
    webSocket,
    tap: passage?.tap,
    repeatable:
      !isStreamed(content) && (request.method === "GET" || meaning.actions.every(({ name }) => name === "fetch")),
    secrets: key && credential && channel.secretsOf(key, credential),
    holds: (status, replied) =>
      asksToSignIn(channel.provider, status, replied) ||
      (succeeded(status)
        ? inspects
        : status === 403 || (status === 404 && !key) || (redirects(status, replied) && !!meaning.redirectsToStorage)),
  };
}

/** Works on a reply that was held. Throws where a refusal explains it better than the forge does. */
async function finish(
  exchange: Exchange,
  { meaning, key, ticket }: Allowed,
  outgoing: Outgoing,
  reply: ForgeReply,
): Promise<ForgeReply> {
  const { scope, channel, line } = exchange;
  const { actions } = meaning;
  const seal = (target: { url: string; method: string; headers?: Record<string, string> }) =>
    sealUrl(scope.sealer, channel.id, line.host, { ...target, actions });

  const [first] = actions;
  const unauthorized = asksToSignIn(channel.provider, reply.status, reply.headers);
  // git would answer a 401 by asking for a password.
  if (first && !key && !ticket && (unauthorized || (reply.status === 404 && first.name === "fetch"))) {
    throw new Failure(meaning.unauthorized ?? outsideGrant(scope.grant, channel.id, first));
  }
  if (unauthorized && !ticket) throw rejected(exchange, outgoing);

  if (succeeded(reply.status)) {
    const updates = actions.filter(({ update }) => update);
    if (updates.length > 0) {
      const changed = meaning.changedRefs?.(reply.body);
      const done = updates.filter(({ update }) => !changed || changed.includes(update?.ref ?? ""));
      await scope.control.refsChanged(scope.session.id, channel.id, done);
    }
    if (!meaning.rewriteReply || reply.body.length === 0) return reply;
    const body = await meaning.rewriteReply(reply.body, { sealUrl: seal });
    // A package cache outlives the session, and so would keep sealed links that no longer open.
    const fleeting = channel.provider.claim && body !== reply.body;
    return { ...reply, body, ...(fleeting && { headers: { ...reply.headers, "cache-control": "no-store" } }) };
  }
  if (redirects(reply.status, reply.headers)) {
    const to = new URL(String(reply.headers.location), `https://${outgoing.host}${outgoing.target}`);
    // A move keeps the request's own query. Any other may be a signature, whatever its parameters are called.
    const signed = to.search !== "" && !outgoing.target.endsWith(to.search);
    if (to.host === line.host && !ticket && !signed) return reply;
    return {
      status: reply.status,
      headers: { location: seal({ url: to.href, method: "GET" }) },
      body: Buffer.alloc(0),
    };
  }

  const missing = key && channel.provider.apps?.missingPermission(reply.status, reply.headers, reply.body);
  if (missing) throw new Failure(missing);
  return reply;
}

function rejected({ channel }: Exchange, { target }: Outgoing): Failure {
  return new Failure(rejectionAt(channel.leased.spec.connection, target));
}

function renewedMeanwhile(connection: string): Failure {
  return new Failure({
    code: "token-renewed",
    message: `${connection} said that the token had expired, and did nothing. Purser has renewed it.`,
    fix: "Run the command again.",
  });
}
