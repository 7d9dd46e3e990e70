import { z } from "zod";
import { badReport, reportingTool } from "../../agents/tools/reporting.ts";
import { ABBREVIATED_ID } from "../../git/object-id.ts";
import { gitText } from "../../git/run.ts";
import { counted, listed, shorten } from "../../platform/text.ts";
import { fencing, joined } from "../../review/briefs.ts";
import { outcomeOfRun } from "../../review/decide.ts";
import { refOf } from "../../roles/numbering.ts";
import type { Delivery } from "../delivery/task.ts";
import { closesOthers } from "../issues/closing.ts";
import fixing from "../prompts/fix.md" with { type: "text" };
import stacked from "../prompts/fix-in-stack.md" with { type: "text" };
import { runCommand } from "../steps/command.ts";
import { commandGrant } from "../steps/grants.ts";
import { commitsBeyond, filesChanged } from "../steps/history.ts";
import { runGitOptions } from "../steps/repository.ts";
import type { Scene } from "../steps/scene.ts";
import { allowanceAt, type Made, workUntilValid } from "../steps/work.ts";
import type { Item } from "./feedback.ts";
import type { Layer } from "./gather.ts";
import type { Opened } from "./open.ts";

const LONGEST_DESCRIPTION = 8000;
const MOST_FILES = 100;

const settling = z.object({
  item: z.int().positive().describe("Its number in your brief."),
  outcome: z.enum(["fixed", "declined", "asks-nothing", "needs-user", "lower-layer"]),
  text: z.string().trim().min(1).max(2000).describe("What you changed, why you did not, or what the user must decide."),
  commit: z.string().regex(ABBREVIATED_ID).optional().describe("For fixed: the id of your commit that fixes it."),
  layer: z.int().optional().describe("For lower-layer: the number of the change that owns the code."),
});

export type Settlement = Omit<z.output<typeof settling>, "item"> & { item: Item };

export interface Brief {
  opened: Opened;
  items: Item[];
  /** From the bottom of its stack up to the change itself. */
  layers: Layer[];
  /** What else the agent is to be told. */
  further?: string;
}

/** Has an agent settle each item on one change, and checks what it says of them. */
export async function settle(run: Delivery, brief: Brief): Promise<{ made: Made; settlements: Settlement[] }> {
  const { opened, items, layers } = brief;
  const { change, site } = opened;
  await run.phase(`Working on ${counted(items.length, "item")} in ${refOf(change)}`);
  const description = await run.step("read the description", async () =>
    shorten(await (await run.tools.actor()).forge.description(change), LONGEST_DESCRIPTION),
  );
  const { reports, ...made } = await workUntilValid(run, site, {
    session: `fix-${change.number}-${site.start.slice(0, 7)}`,
    prompt: promptFor(run.task.request, description, brief),
    tools: toolsFor(items.length, layers.slice(0, -1)),
    turns: run.task.bounds.rounds,
    async objections(scene, { head, reports }) {
      const found = items.map(async (item, index) => {
        const said = reports.settle.findLast((each) => each.item === index + 1);
        const flaw = said ? await flawIn(scene, brief, { ...said, item }, head) : "has no outcome. Call settle for it.";
        return flaw ? [`Item ${index + 1} ${flaw}`] : [];
      });
      // The forge would obey it at the merge, and the merge's approval does not show it.
      const messages = await gitText(
        ["log", "--format=%B", head, `^${site.start}`, `^${site.base.tip}`, "--"],
        runGitOptions(scene),
      );
      const closing = closesOthers(messages, change.number)
        ? ["A message of your own commits would close an issue. Reword it."]
        : [];
      return [...(await Promise.all(found)).flat(), ...closing];
    },
  });
  const settlements = items.map((item, index): Settlement => {
    const said = reports.settle.findLast((each) => each.item === index + 1);
    return said ? { ...said, item } : { item, outcome: "needs-user", text: "The agent did not get to it." };
  });
  return { made, settlements };
}

function promptFor(request: string, description: string, { opened, items, layers, further }: Brief): string {
  const fence = fencing();
  const { change, site } = opened;
  const lower = layers
    .slice(0, -1)
    .map((layer) => JSON.stringify({ ...layer, files: layer.files.slice(0, MOST_FILES) }));
  return joined([
    ...[fixing, further, `# What the user asked\n\n${request}`],
    `# The change\n\n\`git diff ${site.base.tip}...HEAD\` shows it.`,
    fence("What it is for", `${change.title}\n\n${description}`),
    ...(lower.length > 0 ? [stacked, fence("The layers below, from the bottom", lower.join("\n"))] : []),
    ...items.map(({ kind, evidence }, index) =>
      kind === "request"
        ? `## Item ${index + 1}: request\n\nWhat the user asked, above.`
        : fence(`Item ${index + 1}: ${kind}`, JSON.stringify(evidence)),
    ),
  ]);
}

function toolsFor(count: number, lower: Layer[]) {
  return {
    settle: reportingTool({
      description: "Gives one item its outcome. A later call for the same item replaces an earlier one.",
      input: settling,
      answer({ item, outcome, commit, layer }) {
        if (item > count) throw badReport(`There is no item ${item}.`, `They go from 1 to ${count}.`);
        if (outcome === "fixed" && !commit) throw badReport("A fix names its commit.", "Commit, then give the id.");
        if (outcome === "lower-layer" && !lower.some(({ number, isOwn }) => number === layer && isOwn))
          throw badReport("That is not one of the user's own layers below this one.", "Name one, or use needs-user.");
        return "Recorded.";
      },
    }),
  };
}

/** What is wrong with an agent's word about one item, as the end of a sentence. */
async function flawIn(scene: Scene, { opened: { site }, layers }: Brief, said: Settlement, head: string) {
  const { item, outcome, commit = "" } = said;
  if (outcome === "asks-nothing" && (item.kind === "check" || item.kind === "finding"))
    return `is a ${item.kind}, which always asks for something. Settle it another way.`;
  if (outcome !== "fixed") return undefined;

  const git = runGitOptions(scene);
  const made = (await commitsBeyond(head, [site.start, site.base.tip], git)).find(({ id }) => id.startsWith(commit));
  if (!made) return `is said to be fixed in ${commit}, which is not one of your commits on this branch.`;
  const [files, lasting] = await Promise.all([
    filesChanged(`${made.id}^`, made.id, git),
    filesChanged(site.start, head, git),
  ]);
  if (!files.some((path) => lasting.includes(path)))
    return `is said to be fixed in ${commit}, which changes nothing, or was undone.`;
  const owner = layers.findLast((layer) => files.some((path) => layer.files.includes(path)));
  if (owner && owner !== layers.at(-1) && files.every((path) => owner.files.includes(path)))
    return `is fixed only in ${listed(files)}, which ${refOf(owner)} owns. Take your commit off, and use lower-layer.`;

  if (!item.reproduction) return undefined;
  const grant = commandGrant(await allowanceAt(scene, site));
  const ran = await runCommand(scene, { ...item.reproduction, repository: site.repository, commit: head, grant });
  return outcomeOfRun(ran) === "fails" ? "is said to be fixed, and its reproduction still fails." : undefined;
}
