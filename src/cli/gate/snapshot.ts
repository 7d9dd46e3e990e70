import { readFile, stat, writeFile } from "node:fs/promises";
import { z } from "zod";
import { judge } from "../../gate/judge.ts";
import type { Verdict } from "../../gate/verdict.ts";
import { Failure, messageOf } from "../../platform/failure.ts";
import type { Evidence } from "../../roles/evidence.ts";

const FORMAT = "purser-gate-snapshot-1";
const LARGEST_FILE = 256 * 1024 * 1024;

const Saved = z.object({
  format: z.literal(FORMAT),
  evidence: z.looseObject({ capturedAt: z.int().min(0).max(8.64e15) }),
});

/** A snapshot quotes a private repository's conversation, so only its owner may read the file. */
export async function saveSnapshot(file: string, evidence: Evidence | undefined): Promise<void> {
  await writeFile(file, `${JSON.stringify({ format: FORMAT, evidence }, null, 2)}\n`, { mode: 0o600 }).catch(
    (error) => {
      const message = `The snapshot could not be saved: ${messageOf(error)}.`;
      throw new Failure({
        code: "snapshot-unsaved",
        message,
        fix: "Give --save a file in a folder that you may write to.",
      });
    },
  );
}

async function load(file: string): Promise<z.output<typeof Saved>> {
  const refuse = (why: string) =>
    new Failure({ code: "bad-snapshot", message: `${file} ${why}.`, fix: "Make one with purser gate --save FILE." });
  const unread = (error: unknown) => {
    throw refuse(`could not be read: ${messageOf(error)}`);
  };
  const found = await stat(file).catch(unread);
  if (!found.isFile() || found.size > LARGEST_FILE) throw refuse("is not a file of at most 256 MB");
  const text = await readFile(file, "utf8").catch(unread);
  try {
    return Saved.parse(JSON.parse(text));
  } catch {
    throw refuse("is not a snapshot that this version of Purser saved");
  }
}

export async function explainSnapshot(file: string): Promise<Verdict & { snapshot: { capturedAt: string } }> {
  const { evidence } = await load(file);
  const verdict = judge(evidence, { unattended: false });
  return { ...verdict, snapshot: { capturedAt: new Date(evidence.capturedAt).toISOString() } };
}
