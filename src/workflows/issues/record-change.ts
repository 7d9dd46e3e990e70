import { text as textOf } from "node:stream/consumers";
import { harmlessLine } from "../../agents/acp/untrusted.ts";
import { digestOf } from "../../broker/effects.ts";
import { Failure } from "../../platform/failure.ts";
import { joined } from "../../review/briefs.ts";
import { codeSpan } from "../../review/publish/markdown.ts";
import { refOf } from "../../roles/numbering.ts";
import type { Delivery, Ending } from "../delivery/task.ts";
import { takeWork } from "../steps/commits.ts";
import { deliver } from "../steps/deliver.ts";
import { inScene, type Scene } from "../steps/scene.ts";
import { runScript } from "../steps/script.ts";
import { fullName } from "../steps/sessions.ts";
import { allowanceAt, validateAt } from "../steps/work.ts";
import { showAll, type Write } from "../steps/write.ts";
import { publish, summaryOf } from "./drafts.ts";
import type { Ground } from "./ground.ts";
import { berthFor, destinationOf, opening } from "./proposal.ts";
import { RECORD_FILE, recordText } from "./rejected-scope.ts";

const SESSION = "record";

export interface RecordEdit {
  /** Of the commit and the change. */
  title: string;
  /** The whole of the file afterwards. */
  text: string;
  /** For the change's description, a paragraph each. */
  account: string[];
}

/**
 * Publishes an edit of the record, as a change, with the writes that follow from it. One approval shows them all, and
 * none is made unless the edit has been pushed.
 */
export async function publishWithRecord(
  run: Delivery,
  ground: Ground,
  what: string,
  edit: RecordEdit,
  writes: Write[],
): Promise<Ending> {
  // A record that the next run would refuse is never proposed.
  recordText(Buffer.from(edit.text));
  const berth = await berthFor(run, `scope-${digestOf(edit.text).slice(0, 8)}`);
  if (berth.earlier) {
    run.log.found(`${refOf(berth.earlier)} makes this edit to ${RECORD_FILE} already.`, berth.earlier.url);
    return publish(run, what, writes);
  }
  const text = joined([...edit.account, `Triage goes by ${codeSpan(RECORD_FILE)} on the default branch.`]);
  const all = [opening(ground, berth, { title: edit.title, text }), ...writes];
  if (run.task.mode !== "maintainer") return publish(run, what, all);

  const head = await inScene(run, "commit the record", (scene) => commitRecord(scene, ground, berth.branch, edit));
  const repository = `${run.task.repository.connection}/${berth.path}`;
  const pushing = { action: "push", repository, target: `${berth.branch} (${RECORD_FILE})`, text: edit.text };
  const validations = [await validateAt(run, ground, head)];
  const shown = validations[0]?.outcome === "failed" ? {} : await showAll(run, summaryOf(run, what), all, [pushing]);
  const made = { session: fullName(run, SESSION), names: [SESSION], head, validations };
  const withheld = shown ? undefined : "The drafts were not approved.";
  const held = await deliver(run, ground, made, { to: destinationOf(berth), withheld });
  return held ?? publish(run, what, all, shown?.approval);
}

/** In a session, so that the commit is made and signed as the user's own git would. */
async function commitRecord(scene: Scene, ground: Ground, branch: string, { title, text }: RecordEdit) {
  const { identity } = await allowanceAt(scene, ground);
  let complaint = "";
  const { exitCode } = await runScript(scene, {
    session: {
      ...{ name: SESSION, repository: ground.repository, commit: ground.start, branch, identity },
      grant: { mode: "read-only" },
    },
    command: ["sh", "-ec", 'git add -f -- "$1"; git commit -q --no-verify -m "$2"', "sh", RECORD_FILE, title],
    ...{ separateErrors: true, kept: true },
    files: { [RECORD_FILE]: text },
    async read({ output, errors }) {
      complaint = (await Promise.all([textOf(output), textOf(errors)])).join(" ");
    },
  });
  if (exitCode === 0) return (await takeWork(scene, SESSION)).head;
  const message = `${RECORD_FILE} could not be committed: ${harmlessLine(complaint, 600)}`;
  throw new Failure({ code: "commit-failed", message, fix: "Put right what git reports." });
}
