import { endpointOf } from "../platform/authority.ts";
import { storageReach, unreachable } from "../platform/dial.ts";
import { Failure, messageOf } from "../platform/failure.ts";
import type { Upstream } from "../platform/upstream.ts";
import { unclearAnswer } from "../providers/forge-calls.ts";
import { isRateLimited } from "../providers/rate-limits.ts";
import type { Connection, ForgeCall, ForgeClient, ForgeReply, HeaderMap, Provider, Secret } from "../roles/provider.ts";
import { SpentQuotas } from "./spent-quotas.ts";
import { forTenant, rejectionAt, tenantOfRequest } from "./tenants.ts";

export const CALL_TIMEOUT_MS = 20_000;

const REPLY_LIMIT = 64 * 1024 * 1024;

const spentQuotas = new SpentQuotas();

/** The host was silent, or trickled its answer. */
export class TooSlow extends Failure {
  constructor(host: string) {
    super({
      code: "unreachable",
      message: `${host} did not finish answering within ${CALL_TIMEOUT_MS / 1000} s.`,
      fix: "Check its status and your network, then try again.",
    });
  }
}

/** A provider, and the way to its hosts. */
export interface Link {
  connection: Connection;
  provider: Provider;
  upstream: Upstream;
}

/** Gives the secret to use. Told of one that the forge has rejected, it gives a renewed one, or the same again. */
export type SecretSource = (rejected?: Secret) => Secret | Promise<Secret>;

export function forgeClient(link: Link, secrets?: SecretSource): ForgeClient {
  return async (call) => {
    if (call.anonymous || call.storage || !secrets) return send(link, call, undefined);
    const secret = await secrets();
    let reply = await send(link, call, secret);
    if (call.mayBeDenied) return reply;
    if (asksToSignIn(link.provider, reply.status, reply.headers)) {
      const renewed = await secrets(secret);
      if (renewed.token !== secret.token) reply = await send(link, call, renewed);
    }
    if (!asksToSignIn(link.provider, reply.status, reply.headers)) return reply;
    throw new Failure(rejectionAt(link.connection, new URL(call.url).pathname));
  };
}

export function asksToSignIn(provider: Provider, status: number, headers: HeaderMap): boolean {
  return status === 401 || !!provider.asksToSignIn?.(status, headers);
}

async function send(
  { connection, provider, upstream }: Link,
  call: ForgeCall,
  secret: Secret | undefined,
): Promise<ForgeReply> {
  const { host, origin, pathname, search } = new URL(call.url);
  const own = provider.hosts.includes(host);
  if (origin !== `https://${host}` || !(own || call.storage)) throw new Error(`${origin} is not this provider's`);
  const refusal = spentQuotas.refusalOf(call, secret);
  if (refusal) return refusal;
  try {
    const reply = await upstream.pool(own ? "named" : await storageReach(connection.id)).request({
      origin,
      path: pathname + search,
      method: call.method ?? "GET",
      headers: {
        "user-agent": "purser",
        ...call.headers,
        ...(secret &&
          provider.credentialHeaders(forTenant(secret, tenantOfRequest(connection, pathname)), {
            host,
            path: pathname,
          })),
      },
      body: call.body,
      signal: call.stream?.signal ?? AbortSignal.timeout(CALL_TIMEOUT_MS),
    });
    if (call.stream && reply.statusCode === 200) {
      await call.stream.read(reply.body).finally(() => reply.body.on("error", () => {}).destroy());
      return { status: 200, headers: reply.headers, body: Buffer.alloc(0) };
    }
    const chunks: Buffer[] = [];
    let size = 0;
    for await (const chunk of reply.body) {
      size += chunk.length;
      if (size > REPLY_LIMIT) throw unclearAnswer(call, "more than 64 MB");
      chunks.push(chunk);
    }
    const answer = { status: reply.statusCode, headers: reply.headers, body: Buffer.concat(chunks) };
    if (!isRateLimited(answer)) return answer;
    // Left as a 403, it would be taken for something that this account may not see.
    answer.status = 429;
    spentQuotas.note(call, secret, answer);
    return answer;
  } catch (error) {
    if (!call.stream && error instanceof Error && error.name === "TimeoutError") throw new TooSlow(host);
    throw error instanceof Failure ? error : unreachable(endpointOf(host), messageOf(error));
  }
}
