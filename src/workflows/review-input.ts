import { z } from "zod";
import type { Actor } from "../broker/actor.ts";
import type { Repository } from "../policy/grant.ts";
import type { Reproduction } from "../review/finding.ts";
import type { Report } from "../review/ledger/entries.ts";
import type { Ledger } from "../review/ledger/ledger.ts";
import type { Publication, Publisher } from "../review/publish/publisher.ts";
import { staffingSchema } from "./steps/grants.ts";
import type { SessionTools } from "./steps/scene.ts";
import type { RunRepository } from "./steps/sessions.ts";

const targetSchema = z.discriminatedUnion("kind", [
  /** An open change, at whatever head it has when the review begins. */
  z.object({
    kind: z.literal("change"),
    connection: z.string(),
    path: z.string(),
    number: z.int(),
    post: z.boolean(),
    /** Look at all of it again, whatever earlier reviews covered. */
    full: z.boolean().optional(),
    /** A person asked for this run, which is their say to send again a write whose outcome an earlier run never learned. */
    attended: z.boolean().optional(),
  }),
  /** The checkout that the run was asked for in, uncommitted work included. `tip` is that of the base branch. */
  z.object({
    kind: z.literal("checkout"),
    base: z.object({ branch: z.string(), tip: z.string() }),
    /** It was sent from another machine. `digest` is of the manifest that its owner gave. */
    upload: z.object({ node: z.string(), id: z.string(), digest: z.string() }).optional(),
  }),
  /** For a workflow that includes the review: commits that are in its repository, such as `takeWork` brought. */
  z.object({
    kind: z.literal("commits"),
    repository: z.custom<RunRepository>(),
    base: z.object({ branch: z.string(), tip: z.string() }),
    head: z.string(),
    /** What the work was meant to do. */
    task: z.string().optional(),
  }),
]);

export const reviewInput = z.object({
  target: targetSchema,
  /** From `settleStaffing`. */
  staffing: staffingSchema,
  /** Such a review can object to a change, and cannot approve one that has had no full review. */
  focus: z.literal("security").optional(),
});

export type ReviewInput = z.output<typeof reviewInput>;

export type ChangeTarget = Extract<ReviewInput["target"], { kind: "change" }>;

export interface ReviewOutput {
  report: Report;
  /** The reproductions of earlier findings, by id, as they ran on this head. */
  reruns: Record<string, Reproduction>;
  /** Absent unless it was to be posted. */
  publication?: { outcome: "superseded" } | Omit<Extract<Publication, { url: string }>, "report">;
}

export interface ReviewTools extends SessionTools {
  /** The run's owner, on that repository's forge. */
  actorOn(repository: Repository): Promise<Actor>;
  ledger: Ledger;
  publisher: Publisher;
}
