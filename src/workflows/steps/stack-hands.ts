import { hashEffect } from "../../broker/effects.ts";
import { isUnderWay } from "../../broker/merge/report.ts";
import { readStack } from "../../broker/stack/judge.ts";
import { outlineOf, planMerge } from "../../broker/stack/plan.ts";
import { Failure } from "../../platform/failure.ts";
import { identityOf } from "../../roles/numbering.ts";
import type { Hands, LayerName, Reach } from "../../stacks/hands.ts";
import { unlocated } from "../../workspace/checkout.ts";
import { type Delivery, targetOf } from "../delivery/task.ts";
import { awaitApproval, isFreshlyConfirmed } from "./ask.ts";
import { awaitChecks } from "./gate.ts";
import { followMerge } from "./merge.ts";
import { inScene, type Scene } from "./scene.ts";
import { callerOf, discardSession, fullName, seeThrough } from "./sessions.ts";

const SESSION = "restack";

export const NOT_APPROVED = "not-approved";

const notApproved = (id: string) =>
  new Failure({
    code: NOT_APPROVED,
    message: `Approval ${id} was not given.`,
    fix: "Ask again when you want it done.",
  });

const changeOf = (run: Delivery, layer: LayerName) => identityOf(layer ?? targetOf(run));

/** Works on the task's stack in steps, and waits without holding anything. */
export function stackHands(run: Delivery): Hands {
  return {
    step: (name, work) => inScene(run, name, (scene) => work(reachOf(run, scene))),
    note: (text) => run.note(text),
    // The plan said that layers would be force-pushed.
    confirmRestack: async () => {},
    async obtainApproval(id) {
      if (!(await awaitApproval(run, id))) throw notApproved(id);
    },
    approvesUnseen: false,
    awaitChecks: (layer, stale) => awaitChecks(run, changeOf(run, layer), stale),
    followMerge: (started) => followMerge(run, started, (report) => isUnderWay(report) || report.outcome === "queued"),
  };
}

function reachOf(run: Delivery, scene: Scene): Reach {
  const { actor, approvals, merges, person, stacks } = run.tools;
  const { merge, confirmedAt } = run.task;

  /** The merges that the user's yes to the plan still covers. One for merges that wait lasts until their heads move. */
  async function confirmed(): Promise<string[]> {
    const lasts = merge?.when === "green" ? confirmedAt !== undefined : isFreshlyConfirmed(run);
    return lasts && !(await person.hasRetried()) ? (merge?.shown ?? []) : [];
  }

  return {
    place: run.origin,
    judge: async (layer) => (await readStack(await actor(), changeOf(run, layer))).stack,
    locate: (layer, remotes) => stacks.locate(changeOf(run, layer), remotes),
    retarget: (layer) => stacks.retarget(changeOf(run, layer)),
    async planMerge(ask, dryRun) {
      const { stack, captured } = await readStack(await actor(), changeOf(run, undefined));
      const plan = planMerge(stack, captured, ask);
      const outline = outlineOf(run.task.repository.connection, stack, plan);
      const shown = await confirmed();
      const needsNone =
        dryRun || stack.stranded || outline.effects.every((effect) => shown.includes(hashEffect(effect)));
      return { ...outline, approval: needsNone ? undefined : await stacks.askForBatch(stack, plan) };
    },
    requestMerge: async (layer, ask) =>
      merges.request(
        await actor(),
        { ...ask, change: changeOf(run, layer) },
        { run: run.id, confirmed: await confirmed() },
      ),
    startScript: (...script) => startScript(scene, ...script),
    // The approval is for the session that waits in this step, so the step waits too.
    async obtainApproval(id) {
      await person.await(id);
      const { state } = await approvals.wait(run.owner, id, scene.step.signal);
      scene.step.signal.throwIfAborted();
      if (state !== "approved") throw notApproved(id);
    },
  };
}

async function startScript(scene: Scene, ...[script, cwd, settings, on]: Parameters<Reach["startScript"]>) {
  await discardSession(scene, SESSION);
  // A stack is worked on in the user's own clone, which is on this machine.
  const { host } = scene.tools.hosts.own;
  const { record } = await host.start(callerOf(scene), {
    ...{ name: fullName(scene, SESSION), cwd, env: unlocated(scene.origin.env), settings },
    ...{ command: ["sh", "-c", script], accept: false, separateErrors: true, detach: true },
    piped: { takesInput: true },
  });
  const { output, errors } = await host.readPipes(record.id);
  output.on("data", on.output);
  errors.on("data", on.errors);
  const finish = seeThrough(scene, host, record).finally(() => discardSession(scene, SESSION));
  return {
    answer: (line: string) => void host.writePipe(record.id, `${line}\n`),
    exitCode: finish.then(({ ending }) => ending.exitCode),
  };
}
