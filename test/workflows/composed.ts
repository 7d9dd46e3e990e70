import { z } from "zod";
import { reportingTool } from "../../src/agents/tools/reporting.ts";
import { defineWorkflow } from "../../src/workflows/engine/workflow.ts";
import { review as realReview } from "../../src/workflows/review.ts";
import { agentTurn } from "../../src/workflows/steps/agent-turn.ts";
import { runCommand } from "../../src/workflows/steps/command.ts";
import { takeWork } from "../../src/workflows/steps/commits.ts";
import { agentGrant, commandGrant } from "../../src/workflows/steps/grants.ts";
import { openRepository } from "../../src/workflows/steps/repository.ts";
import { inScene } from "../../src/workflows/steps/scene.ts";

const tools = { done: reportingTool({ description: "Says what was done.", input: z.object({ summary: z.string() }) }) };

/** Built into a daemon in the review's place, so that `purser review` starts it: it works, checks, and then reviews. */
export const review = defineWorkflow({
  ...realReview,
  async run(context, { target: { base }, staffing }) {
    const repository = await inScene(context, "open", (scene) => openRepository(scene));
    const allowed = () => context.tools.allowance(staffing, repository);
    const turn = (name: string, prompt: string) =>
      inScene(context, "work", async (scene) => {
        const grant = agentGrant(await allowed(), { mode: "maintainer", setup: false });
        return agentTurn(scene, {
          session: { name, repository, commit: base.tip, branch: name, grant, role: "working" },
          prompt,
          tools,
        });
      });
    const turns = [await turn("work", "First."), await turn("work", "Second."), await turn("idle", "Nothing.")];
    const work = await inScene(context, "take", (scene) => takeWork(scene, "work"));

    const run = (command: string, setup?: string[], minutes?: number) =>
      inScene(context, "run", async (scene) =>
        runCommand(scene, {
          repository,
          commit: work.snapshot,
          grant: { ...commandGrant(await allowed()), setup },
          command,
          minutes,
        }),
      );
    const commands = [
      await run("cat first.txt second.txt; seq 100000 >&2; exit 3"),
      await run("echo never", ["echo no network; getent hosts packages.example.com >/dev/null; false"]),
      await run("echo begun; sleep 600", [], 0.05),
    ];
    const target = { kind: "commits", repository, base, head: work.snapshot, task: "Write two files." };
    const reviewed = await context.include("review", realReview, { target, staffing, focus: "security" });
    return { report: { ...reviewed.report, turns, work, commands } };
  },
});
