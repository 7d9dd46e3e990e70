import { type InputOf, WRITE_TOOLS, type WriteTool } from "../../agents/tools/write-inputs.ts";
import { type Receipt, WRITES } from "../../agents/tools/writes.ts";
import { digestOf, type Effect, hanging } from "../../broker/effects.ts";
import { inertText } from "../../broker/inert-text.ts";
import { Failure, sentenceOf } from "../../platform/failure.ts";
import { ACTIONS, type ActionName } from "../../policy/actions.ts";
import { modeCovers } from "../../policy/modes.ts";
import type { Topic } from "../../roles/forge.ts";
import { refOfTopic } from "../../roles/numbering.ts";
import type { Delivery } from "../delivery/task.ts";
import { PassingFailure } from "../engine/failures.ts";
import { askApproval } from "./ask.ts";
import { resendingOnRetry } from "./resending.ts";

/** One of the writes that agents have as tools, in the task's repository. */
export type Write = {
  [Tool in WriteTool]: {
    tool: Tool;
    /** Absent for a write that opens something. */
    on?: Pick<Topic, "kind" | "number">;
    input: Omit<InputOf<Tool>, "change" | "issue" | "repository">;
    /** For the approval and the report, as an order: `reply to ana on cart.js:3`. */
    what: string;
    /** Hidden in what it creates, for a later run to know it by. Letters, digits and dashes. */
    mark?: string;
    /** For `open_change`: the repository that has the branch. */
    from?: string;
  };
}[WriteTool];

export type Written = ({ outcome: "done" } & Receipt) | { outcome: "not-done"; why: string };

export interface Showing {
  /** Shows every text for one approval, with this summary, even where policy would ask for none. */
  show?: string;
  /** The plan named these very writes, so its confirmation is their approval. Never for text that a model wrote. */
  inPlan?: boolean;
  /** From `showAll`, for these very writes. */
  approval?: string;
  /** Each write builds on those before it, so none is made after one that was not. */
  chained?: boolean;
}

const showsDrafts = async (run: Delivery) => (await run.step("authority", () => run.tools.authority())) !== "off";

/** Asks about writes ahead of `writeAll`, together with what must be done before them. Undefined if that is denied. */
export async function showAll(
  run: Delivery,
  summary: string,
  writes: Write[],
  before: Effect[],
): Promise<Pick<Showing, "approval"> | undefined> {
  if (!(await showsDrafts(run))) return {};
  const approval = await askApproval(run, async () => ({
    summary,
    effects: [...before, ...(await effectsOf(run, writes))],
  }));
  return approval ? { approval } : undefined;
}

export async function write(run: Delivery, one: Write, showing?: Showing): Promise<Written> {
  const [written] = await writeAll(run, [one], showing);
  return written ?? notDone("nothing was tried.");
}

/**
 * Makes each write once and in order, within the task's mode and through the one policy, and logs what became of it.
 * The first that takes an approval asks for one that covers the rest as well.
 */
export async function writeAll(run: Delivery, writes: Write[], showing: Showing = {}): Promise<Written[]> {
  const { show, inPlan, chained } = showing;
  const results: Written[] = [];
  const mustShow = show !== undefined && (await showsDrafts(run));
  let { approval } = showing;
  let refused = false;

  async function settle(one: Write, rest: Write[]): Promise<Written> {
    if (!isWithinMode(run, one)) return notDone(`the request allows only ${run.task.mode} mode.`);
    if (refused) return notDone("it was not approved.");
    if (chained && results.some(({ outcome }) => outcome !== "done")) return notDone("an earlier write was not made.");
    const first = mustShow && !approval ? "needs-approval" : await attempt(run, one, approval);
    if (first !== "needs-approval") return first;
    const batch = [one, ...rest.filter((each) => isWithinMode(run, each))];
    approval = await askApproval(
      run,
      async () => ({
        summary: show ?? `${batch.map(({ what }) => what).join(", ")} in ${run.task.repository.path}`,
        effects: await effectsOf(run, batch),
      }),
      inPlan,
    );
    refused = approval === undefined;
    if (refused) return notDone("it was not approved.");
    const second = await attempt(run, one, approval);
    return second === "needs-approval" ? notDone("it would do more than was approved.") : second;
  }

  for (const [index, one] of writes.entries()) {
    const written = await settle(one, writes.slice(index + 1));
    if (written.outcome === "done") run.log.changed(one.what, written.url);
    else run.log.notDone([`${one.what}: ${written.why}`, ...("text" in one.input ? [textOf(one)] : [])].join("\n"));
    results.push(written);
  }
  return results;
}

const notDone = (why: string): Written => ({ outcome: "not-done", why });

const actionsOf = ({ tool }: Write): readonly [ActionName, ...ActionName[]] => WRITE_TOOLS[tool].actions;

const isWithinMode = ({ task }: Delivery, one: Write) => modeCovers(task.mode, ACTIONS[actionsOf(one)[0]].mode);

/** Every field, with the text last and as it will be posted. */
function textOf({ input }: Write): string {
  const { text, ...fields }: Record<string, unknown> = input;
  const lines = Object.entries(fields).flatMap(([name, value]) =>
    value === undefined ? [] : hanging(`${name}: ${[value].flat().join(", ")}`),
  );
  return [lines.join("\n"), typeof text === "string" && inertText(text.trim())].filter(Boolean).join("\n\n");
}

async function effectsOf({ task: { repository }, tools }: Delivery, writes: Write[]): Promise<Effect[]> {
  const { capabilities } = (await tools.actor()).forge;
  return writes.map((one) => ({
    action: actionsOf(one).join(" or "),
    repository: `${repository.connection}/${repository.path}`,
    target: one.on ? `${refOfTopic(one.on, capabilities)} (${one.what})` : one.what,
    text: textOf(one),
  }));
}

function attempt(run: Delivery, one: Write, approval: string | undefined): Promise<Written | "needs-approval"> {
  const { owner, tools, task } = run;
  return run.step(one.tool, async (step) => {
    const { key } = step;
    const input = WRITE_TOOLS[one.tool].input.partial().safeParse(one.input);
    if (!input.success) return notDone(`its ${input.error.issues[0]?.path.join(".")} is empty or too long.`);
    // A yes can lapse, or be taken back, while the daemon is down.
    const stands = approval !== undefined && (await tools.approvals.find(owner, approval)).state === "approved";
    if (approval && !stands && !(await tools.intents.wasSent(owner, key))) return "needs-approval";

    const { path } = task.repository;
    const [{ login }, forge] = await Promise.all([
      tools.actor(),
      // Having read the very text, the person has also judged whether it may be public.
      tools.judgedForge(stands ? { approval, actions: [...actionsOf(one), "write-public"] } : undefined),
    ]);
    const context = {
      ...{ forge, login, workbench: one.from ?? task.workbench ?? path },
      on: { path, number: 0, kind: "change" as const, ...one.on },
      marker: `<!-- purser:${one.mark ?? digestOf(key).slice(0, 24)} -->`,
    };
    try {
      const steps = WRITES[one.tool](context, input.data as never);
      const already = steps.creates ? undefined : await steps.readBack();
      if (already) return { outcome: "done", ...already };
      const intent = { ...steps, key, action: actionsOf(one)[0], payload: one, audit: async () => {} };
      const written = await resendingOnRetry(run, step, async (again) => {
        const tried = await tools.intents.perform(owner, { ...intent, again });
        if (tried.outcome !== "unknown") return tried;
        throw new Failure({ ...tried.problem, fix: "Look on the forge. A retry sends it again if it is not there." });
      });
      if (written.outcome === "done") return { outcome: "done", ...written.receipt };
      if (written.passing) throw new PassingFailure(written.problem);
      return written.problem.code === "needs-approval" ? "needs-approval" : notDone(sentenceOf(written.problem));
    } catch (error) {
      if (error instanceof Failure && error.problem.code === "cannot") return notDone(error.message);
      throw error;
    }
  });
}
