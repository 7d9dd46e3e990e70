import type { z } from "zod";
import type { ForgeCall, ForgeClient, ForgeReply } from "../../roles/provider.ts";
import { parseJsonReply, unexpectedStatus } from "../forge-calls.ts";

/** Undefined when the forge says that there is no such thing, or will not show it. */
export function readLookup<T>(call: ForgeCall, reply: ForgeReply, schema: z.ZodType<T>): T | undefined {
  if (reply.status === 404 || reply.status === 410 || reply.status === 204) return undefined;
  if (reply.status !== 200) throw unexpectedStatus(call, reply);
  return parseJsonReply(call, reply, schema);
}

/** Follows no redirect: a transferred issue answers from another repository. */
export async function ask<T>(client: ForgeClient, call: ForgeCall, schema: z.ZodType<T>): Promise<T | undefined> {
  return readLookup(call, await client(call), schema);
}
