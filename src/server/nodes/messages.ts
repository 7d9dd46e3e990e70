import { z } from "zod";
import { ACTIONS, type ActionName } from "../../policy/actions.ts";
import { CAPABILITIES } from "../../policy/capabilities.ts";
import { runSettingsSchema } from "../../policy/settings.ts";
import { MERGE_METHODS } from "../../roles/forge.ts";
import { LARGEST_CAPACITY, NODE_NAME } from "./protocol.ts";

// The form of each value that a node sends. A field that is not named here is dropped.

/** PostgreSQL stores no NUL. */
const upTo = (length: number) =>
  z
    .string()
    .max(length)
    .transform((given) => given.replaceAll("\0", "\uFFFD"));

export const id = z.uuid();
export const word = upTo(2000);
export const text = upTo(4 * 1024 * 1024);
export const count = z
  .int()
  .min(0)
  .max(2 ** 40);
export const amount = z.object({
  tokens: z
    .number()
    .min(0)
    .max(2 ** 50),
  usd: z.number().min(0).max(1e6),
});
const words = z.array(word).max(100_000);

export const greeting = z.object({
  name: z.string().regex(NODE_NAME),
  capacity: z.int().min(0).max(LARGEST_CAPACITY),
  version: z.string().regex(/^[\w.+-]{1,50}$/),
  boot: id,
  laptop: z.object({ machine: id, enrols: z.boolean() }).optional(),
});

export const session = z.object({ id });

const LARGEST_SOURCE = 256 * 1024;

/** Lists and pages read these fields. The rest is the node's own note to itself. */
const source = z
  .looseObject({
    root: word,
    branch: word.optional(),
    remotes: z.array(z.looseObject({ name: word })),
    workbenchRemote: word.optional(),
    ghDefaultRemote: word.optional(),
  })
  .refine((given) => JSON.stringify(given).length <= LARGEST_SOURCE, "is too large");

/** What a node adds to what it was asked to start. Only a laptop's word is taken for all of it. */
export const findings = z.object({
  nameStem: word,
  source,
  signs: z.boolean(),
  defaultBudget: z
    .object({ tokens: z.number().positive().optional(), usd: z.number().positive().optional() })
    .optional(),
  workbench: z.object({ url: word, branch: word.or(z.undefined()) }).optional(),
  repositoryFile: z.object({ path: word, base64: text }).optional(),
  flags: runSettingsSchema.pick({ env: true, carry: true }).strip(),
});

export const actions = z.array(
  z.object({
    name: z.enum(Object.keys(ACTIONS) as ActionName[]),
    resource: z.discriminatedUnion("kind", [
      z.object({ kind: z.literal("repository"), path: word }),
      z.object({ kind: z.enum(["account", "elsewhere"]) }),
    ]),
    subject: text.optional(),
    update: z
      .object({
        ref: word,
        change: z.enum(["create", "update", "delete"]),
        oldTip: word.optional(),
        newTip: word.optional(),
        findings: z.object({ ciFiles: words, dropped: words, gained: words.or(z.undefined()) }).optional(),
      })
      .optional(),
    onOwnChange: z.boolean().optional(),
    capability: z.enum(CAPABILITIES).optional(),
    labels: words.optional(),
  }),
);

export const write = z.object({
  connection: word,
  line: z.object({ host: word, path: text }),
  // With none, all of them would be allowed.
  actions: actions.min(1),
  content: z.object({ text: text.optional(), request: word.optional(), detail: text.optional() }).optional(),
});

export const merge = z.object({
  change: z.object({ path: word, number: count, sign: z.literal("!").optional() }),
  head: word.optional(),
  method: z.enum(MERGE_METHODS).optional(),
  title: text.optional(),
  message: text.optional(),
  whenReady: z.boolean(),
  deleteBranch: z.boolean(),
});

export const auditEntry = z.object({
  time: z.int(),
  session_id: id,
  actor: upTo(200).nullable(),
  action: z.string().regex(/^[\w-]{1,50}$/),
  target: word,
  decision: z.enum(["allow", "refuse", "ask"]),
  reason: word,
  flag: word.nullable(),
});

export const usage = z.object({
  connection: word,
  model: word,
  billing: z.enum(["priced", "unknown", "subscription"]),
  ...{ calls: count, estimatedCalls: count, input: count, output: count, cacheRead: count, cacheWrite: count },
  usd: z.number().min(0).max(1e6).nullable(),
});

export const events = z.array(z.looseObject({ sequence: count, type: z.string() }));
