import { Failure } from "../../platform/failure.ts";
import { type ApplyReport, type ApplyRequest, applyWork, undoApply } from "../../workspace/apply.ts";
import { api } from "../client.ts";
import { command, JSON_OPTION } from "../command.ts";
import { EXIT } from "../exit-codes.ts";
import { note, report } from "../output.ts";
import { canAsk, confirm } from "../prompts.ts";
import { chosen } from "../remote/choice.ts";

export default command({
  usage: "apply NAME [--undo] [--yes] [--json]",
  operands: [1, 1],
  options: {
    undo: { help: "Take back the last apply of this session" },
    yes: { help: "Accept files that your machine runs without asking, such as hooks", short: "y" },
    ...JSON_OPTION,
  },
  async run({ undo, yes = false, json }, [name = ""]) {
    const remote = chosen.server ? await import("../remote/apply.ts") : undefined;
    const result = undo
      ? await (remote?.takeBackFromServer ?? takeBack)(name).catch(explainIfRemoved)
      : await (remote?.bringFromServer ?? bring)(name, (request) => applyWithConsent(request, yes));
    report(json, result, ({ lines }) => lines);
    return result.outcome === "aside" ? EXIT.failed : EXIT.done;
  },
});

async function bring(name: string, apply: (request: ApplyRequest) => Promise<ApplyReport>): Promise<ApplyReport> {
  const { source, exported } = await api("post /sessions/{name}/export", { name });
  const result = await apply({ name, source, exported, env: process.env });
  await api("post /sessions/{name}/applied", { name, exported: { ...exported } });
  return result;
}

function applyWithConsent(request: ApplyRequest, allowRunnable: boolean): Promise<ApplyReport> {
  return applyWork({ ...request, allowRunnable }).catch(async (error: unknown) => {
    if (!(error instanceof Failure) || error.problem.code !== "runnable-files" || !canAsk()) throw error;
    note(error.problem.message);
    if (!(await confirm("Apply them too?"))) throw error;
    return applyWork({ ...request, allowRunnable: true });
  });
}

/** The work is marked unsaved first, so that at no moment can it be in neither place and still removable. */
async function takeBack(name: string): Promise<ApplyReport> {
  const { source } = await api("post /sessions/{name}/applied", { name });
  return undoApply({ name, source, env: process.env });
}

function explainIfRemoved(error: unknown): never {
  if (!(error instanceof Failure) || error.problem.code !== "no-such-session") throw error;
  throw new Failure({
    ...error.problem,
    fix: "An apply can be undone only while its session is kept, since the work would otherwise be lost.",
  });
}
