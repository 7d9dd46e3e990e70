import { z } from "zod";
import { WHOLE_ID } from "../git/object-id.ts";
import { CHECK_STATES, type Evidence, MERGE_STATES, REVIEW_DECISIONS, REVIEW_STATES } from "../roles/evidence.ts";
import { MERGE_METHODS } from "../roles/forge.ts";

const text = z.string();
const name = z.string().min(1);
const count = z.int().nonnegative();
const time = z.int().positive().max(8.64e15);
const numbered = { path: name, number: z.int().positive() };

/** JSON has no undefined, so a saved snapshot leaves these out. */
const omittable = <T>(schema: z.ZodType<T>) => schema.optional().transform((value) => value);

const listing = <T>(item: z.ZodType<T>) =>
  z.object({ items: z.array(item), total: count, unreadable: text.nullable() });

const reading = <T>(value: z.ZodType<T>) => z.union([z.strictObject({ unreadable: text }), z.strictObject({ value })]);

const change = z.object({
  ...numbered,
  sign: z.literal("!").optional(),
  url: z.url(),
  title: text,
  author: z.object({ login: omittable(text), isBot: z.boolean() }),
  state: z.enum(["open", "closed", "merged"]),
  draft: z.boolean(),
  head: z.object({ path: omittable(name), branch: text, commit: z.string().regex(WHOLE_ID) }),
  base: z.object({ branch: name }),
  labels: z.array(text),
  pendingMerge: omittable(z.enum(["queued", "auto-merge", "unknown"])),
  mergeCommit: omittable(text),
});

const checks = listing(
  z.object({
    name: text,
    workflow: text.nullable(),
    app: name.nullable(),
    identity: name,
    state: z.enum(CHECK_STATES),
    url: text.nullable(),
    changedAt: time.nullable(),
    workflowStartedAt: time.nullable(),
  }),
);

const rule = z.discriminatedUnion("type", [
  z.object({ type: z.literal("check"), name: text, app: name.nullable() }),
  z.object({ type: z.literal("approvals"), count }),
  z.object({
    type: z.enum(["up-to-date", "fresh-approvals", "code-owners", "last-push-approval", "requested-reviews"]),
  }),
  z.object({ type: z.literal("hidden") }),
  z.object({ type: z.enum(["left-to-forge", "unrecognised"]), name: text }),
]);

const remark = z.object({
  id: name,
  url: text,
  author: name.nullable(),
  byMaintainer: z.boolean(),
  text,
  changedAt: time,
});

export const evidenceSchema: z.ZodType<Evidence> = z.object({
  change,
  merging: z.object({
    methods: z.array(z.enum(MERGE_METHODS)),
    route: z.enum(["direct", "queue", "stack"]),
    below: z.array(numbered.number),
    closes: z.array(z.object(numbered)),
    defaultBranch: text,
  }),
  capturedAt: time,
  steady: z.boolean(),
  openedAt: time,
  updatedAt: time,
  lastPush: z.object({ at: time, by: name.nullable() }).nullable(),
  mergeState: z.enum(MERGE_STATES),
  obstacle: text.optional(),
  behind: reading(z.boolean()),
  policyFile: reading(text.nullable()),
  rules: listing(rule),
  checks,
  mergeChecks: checks,
  baseChecks: checks,
  reviews: listing(
    remark.extend({ state: z.enum(REVIEW_STATES), submittedAt: time, counts: z.boolean(), stale: z.boolean() }),
  ),
  reviewDecision: z.enum(REVIEW_DECISIONS),
  awaitedReviewers: listing(z.object({ name: text, codeOwner: z.boolean() })),
  threads: listing(
    z.object({
      id: name,
      url: text,
      file: text,
      resolved: z.boolean(),
      changedAt: time,
      opening: text.optional(),
      lastComment: name.optional(),
    }),
  ),
  comments: listing(remark),
  parents: listing(z.object({ number: numbered.number, url: text })),
  forkPoint: z.object({ commit: name, inBase: reading(z.boolean()) }).optional(),
  installation: z.object({ reviewKey: name, objectedAt: time.nullable() }).optional(),
});
