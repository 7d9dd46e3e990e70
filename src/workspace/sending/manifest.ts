import { z } from "zod";
import { isSafePath, isSafeRef, objectId, stateSchema } from "../apply/manifest.ts";
import { LARGEST_UPLOAD, MOST_REFS, MOST_REPOSITORIES } from "./limits.ts";

const line = z
  .string()
  .max(2000)
  .regex(/^\P{Cc}*$/u);
const ref = line.refine(isSafeRef);
const size = z.int().min(0).max(LARGEST_UPLOAD);
const innerPath = line.refine((path) => path === "" || isSafePath(path), "must lie inside the checkout");

export const digestSchema = z.string().regex(/^[0-9a-f]{64}$/);

const repositorySchema = z.object({
  path: innerPath,
  /** A folder that is no checkout. It has a tree and nothing else. */
  plain: z.boolean(),
  /** Untracked in the repository around it, as opposed to a submodule. */
  nested: z.boolean(),
  /** Names the commits that a host keeps from this repository's earlier uploads. */
  store: digestSchema,
  objectFormat: z.enum(["sha1", "sha256"]),
  state: stateSchema
    .extend({ stashes: z.tuple([]) })
    .refine(({ refs }) => Object.keys(refs).length <= MOST_REFS, "has too many refs"),
  symbolic: z.record(ref.startsWith("refs/remotes/"), ref),
  shallow: z.array(objectId),
  /** A partial clone, whose history lacks some files. */
  partial: z.boolean(),
  settings: z.array(z.tuple([line, line])).max(10_000),
  /** In base64. */
  excludes: z.base64().max(2_000_000),
  /** The upload holds these in this order: two packs, each absent if it is empty, then the Git LFS objects. */
  historyBytes: size,
  snapshotBytes: size,
  lfsObjects: z.array(z.object({ id: digestSchema, bytes: size })).max(100_000),
});

/** What a client says of the work that it has uploaded. None of its paths is ever opened as written. */
export const manifestSchema = z.object({
  /** The last part of the folder's path. */
  name: line,
  /** The same for every upload from one checkout. */
  project: digestSchema,
  subfolder: innerPath,
  /** Outermost first. */
  repositories: z
    .array(repositorySchema)
    .max(MOST_REPOSITORIES)
    .refine(
      (all) => all[0]?.path === "" && all.every(({ path, plain }, index) => index === 0 || (path !== "" && !plain)),
      "must start with the checkout itself",
    ),
  /** The user's name, for a folder that is no checkout. */
  identity: z.object({ name: line.optional(), email: line.optional() }),
});

export type Manifest = z.output<typeof manifestSchema>;
export type SentRepository = Manifest["repositories"][number];
