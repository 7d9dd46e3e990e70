import { z } from "zod";
import { ownerNamed } from "../team/names.ts";
import type { Call } from "./context.ts";
import { requireAdmin } from "./remote-calls.ts";

/** For a value that goes into a query. PostgreSQL would refuse a NUL. */
export const word = z
  .string()
  .max(200)
  .regex(/^[^\0]*$/, "must not hold a NUL");

const moment = z
  .union([z.iso.datetime({ offset: true }), z.iso.date()], "must be a date or a time, such as 2026-05-01")
  .transform((time) => Date.parse(time));

/** What every paged list takes. */
export const pageInput = (longest: number) => ({
  limit: z.coerce.number().int().min(1).max(longest).default(50),
  cursor: word.optional(),
  order: z.enum(["newest", "oldest"]).default("newest"),
  since: moment.optional(),
  until: moment.optional(),
  search: word.refine((words) => words.trim().split(/\s+/).length <= 10, "must be ten words at most").optional(),
});

/** For a list that an admin may also see of the whole team, or of one member. */
export const whoseInput = { all: z.stringbool().default(false), member: word.optional() };

/** Undefined for everybody's. */
export async function ownerAsked(
  { accounts, principal }: Call,
  { all, member }: { all: boolean; member?: string },
): Promise<string | undefined> {
  if (!all && member === undefined) return principal.owner;
  requireAdmin(principal);
  return member === undefined ? undefined : ownerNamed(accounts.store, member);
}
