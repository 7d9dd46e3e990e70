import { z } from "zod";
import { WHOLE_ID } from "../../git/object-id.ts";
import { Failure } from "../../platform/failure.ts";
import { printable } from "../../platform/text.ts";
import type { WorkExport } from "../export.ts";

/** `.git` in every spelling that some file system takes for it. */
const GIT_FOLDER = /^(\.git|git~1)[. ]*(:.*)?$/i;

/** Whether a path stays inside a working tree and outside every git folder. */
export function isSafePath(path: string): boolean {
  const parts = path.replace(/\p{Default_Ignorable_Code_Point}/gu, "").split("/");
  const climbs = (part: string) => part === ".." || GIT_FOLDER.test(part);
  return parts.every((part) => part !== "" && part !== "." && !part.includes("\0") && !part.split("\\").some(climbs));
}

/** The rules of `git check-ref-format`, and no name that a command could take for an option or for HEAD. */
export function isSafeRef(ref: string): boolean {
  const forbidden = /[\p{Cc} ~^:?*[\\]|\.\.|@\{|\/\/|\/\.|\.lock(\/|$)|[/.]$|^refs\/[^/]+\/-|^refs\/heads\/(HEAD|@)$/u;
  return ref.startsWith("refs/") && !forbidden.test(ref);
}

export function unsafeWork(reason: string): Failure {
  return new Failure({
    code: "unsafe-work",
    message: `Nothing was applied, because the session's work is not safe to take: ${printable(reason)}.`,
    fix: "Look at it with `purser diff`, put it right with `purser resume`, and apply again.",
  });
}

export const objectId = z.string().regex(WHOLE_ID);
const ref = z.string().refine(isSafeRef);
export const stateSchema = z.object({
  branch: ref.startsWith("refs/heads/").optional(),
  commit: objectId.optional(),
  index: objectId.optional(),
  tree: objectId,
  refs: z.record(ref, objectId),
  stashes: z.array(z.object({ commit: objectId, subject: z.string().transform(printable) })),
});
const manifest = z.object({
  workspace: z.string(),
  folder: z.string(),
  lost: z.array(z.string()),
  repositories: z.array(
    z.object({
      path: z.string().refine((path) => path === "" || isSafePath(path)),
      plain: z.boolean(),
      origin: stateSchema.extend({ refs: z.record(z.string(), objectId) }),
      state: stateSchema,
      bundle: z.string(),
      borrowed: z.string().optional(),
      lfsObjects: z.array(z.string().regex(/[/\\][0-9a-f]{64}$/)),
    }),
  ),
});

export function checkManifest(exported: WorkExport): WorkExport {
  const parsed = manifest.safeParse(exported);
  if (parsed.success) return parsed.data;
  throw unsafeWork(`it has an invalid name or value at ${parsed.error.issues[0]?.path.join(" > ")}`);
}
