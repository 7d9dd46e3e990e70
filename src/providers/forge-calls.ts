import type { z } from "zod";
import { Failure, type Problem } from "../platform/failure.ts";
import type { ForgeCall, ForgeClient, ForgeReply } from "../roles/provider.ts";
import { isRateLimited, whenToTryAgain } from "./rate-limits.ts";

export function credentialRejected(connection: string): Problem {
  return {
    code: "credential-rejected",
    message: `${connection} rejected the credential. It may be mistyped, expired or revoked.`,
    fix: `Sign in with a valid one: purser login ${connection}`,
  };
}

export function repositoryNotFound(connection: string, path: string): Failure {
  return new Failure({
    code: "repository-not-found",
    message: `${connection} has no repository ${path} that the signed-in account can see.`,
    fix: "Check its name, and that the token or App has access to it. purser status shows who is signed in.",
  });
}

export function unclearAnswer(call: ForgeCall, what: string): Failure {
  const { host, pathname } = new URL(call.url);
  return new Failure({
    code: "forge-unclear",
    message: `${host} answered ${call.method ?? "GET"} ${pathname} with ${what}.`,
    fix: "Try again. If it goes on, check the forge's status, its rate limit, and the --provider that you signed in with.",
  });
}

export function unexpectedStatus(call: ForgeCall, reply: ForgeReply): Failure {
  const failure = unclearAnswer(call, `status ${reply.status}`);
  if (!isRateLimited(reply)) return failure;
  const message = `${new URL(call.url).host} is limiting requests.`;
  return new Failure({ ...failure.problem, message, fix: whenToTryAgain(reply) });
}

/** Some servers put a byte order mark first. */
export function parseJson(body: Buffer): unknown {
  return JSON.parse(body.toString().replace(/^\uFEFF/, ""));
}

export function parseJsonReply<T>(call: ForgeCall, reply: ForgeReply, schema: z.ZodType<T>): T {
  try {
    return schema.parse(parseJson(reply.body));
  } catch {
    throw unclearAnswer(call, "something that Purser cannot read");
  }
}

/** Undefined when the forge says that there is no such thing. */
export async function readJson<T>(client: ForgeClient, call: ForgeCall, schema: z.ZodType<T>): Promise<T | undefined> {
  const reply = await readFollowingMoves(client, call);
  if (reply.status === 404) return undefined;
  if (reply.status < 200 || reply.status > 299) throw unexpectedStatus(call, reply);
  return parseJsonReply(call, reply, schema);
}

/** A renamed repository answers from its new address, on the same host. */
export async function readFollowingMoves(client: ForgeClient, call: ForgeCall): Promise<ForgeReply> {
  const reply = await client(call);
  const { location } = reply.headers;
  const moved =
    [301, 302, 307, 308].includes(reply.status) && typeof location === "string" && URL.parse(location, call.url);
  return moved && moved.origin === new URL(call.url).origin ? client({ ...call, url: moved.href }) : reply;
}

export function basicAuthorization(username: string, password: string): string {
  return `Basic ${Buffer.from(`${username}:${password}`).toString("base64")}`;
}

export function encodePath(path: string): string {
  return path.split("/").map(encodeURIComponent).join("/");
}
