import { askForBatch, rescueStranded } from "../../broker/stack/authority.ts";
import { surveyStack } from "../../broker/stack/survey.ts";
import { Failure } from "../../platform/failure.ts";
import type { RunSettings } from "../../policy/settings.ts";
import { verdictOf } from "../../review/render/words.ts";
import type { Spending } from "../../store/usage.ts";
import type { DeliveryTools, Terms } from "../../workflows/delivery/task.ts";
import type { RunIdentity } from "../../workflows/engine/workflow.ts";
import { requireOpen } from "../../workflows/review-case.ts";
import type { ReviewOutput, ReviewTools } from "../../workflows/review-input.ts";
import type { Services } from "../api/context.ts";
import { type Acting, actingInPerson } from "../control/actors.ts";
import { judgedForge } from "../control/judged-forge.ts";
import { locateStack } from "../control/stack-branches.ts";
import { sessionToolsFor } from "../session-tools.ts";
import { personFor } from "./waiting.ts";

type OwnTools = Omit<DeliveryTools, keyof ReviewTools> & Pick<ReviewTools, "allowance">;

/**
 * The grant comes from the task as it was stored, so no workflow can act above the mode that the user confirmed. That is
 * the run's input, unless `termsOf` reads it from elsewhere.
 */
export function deliveryToolsFor(services: Services, run: RunIdentity, termsOf?: () => Promise<Terms>): OwnTools {
  const { accounts, broker } = services;
  const { id, owner, origin } = run;

  async function acting(): Promise<Acting> {
    const inInput = async (): Promise<Terms> => JSON.parse((await accounts.store.runs.find(id))?.input ?? "").value;
    const { repository, workbench, mode, permitted } = await (termsOf ?? inInput)();
    const paths = [...new Set([repository.path, workbench ?? repository.path])];
    const person = actingInPerson(owner, repository.connection, paths, origin.network);
    const autonomy = permitted.length > 0 && { mode: "autonomous" as const, permitted };
    return { ...person, grant: { ...person.grant, mode, ...autonomy } };
  }

  const actor = async () => broker.actors.actor(await acting());

  return {
    ...{ approvals: broker.approvals, intents: broker.intents, merges: broker.merges, driver: broker.driver },
    person: personFor(services, run),
    authority: () => broker.authority(owner),
    actor,
    builtInReview: {
      async join(on) {
        const { connection, forge } = await actor();
        const { startReview } = await import("../automations/built-in/reviews.ts");
        return (await startReview(services, { connection, origin }, requireOpen(await forge.change(on), on))).run.id;
      },
      async read(review) {
        const { state, endedAt, result } = (await services.runs.read(services.team.serviceOwner, review)).run;
        if (endedAt === null) return undefined;
        if (state !== "done") return `The review of the new head, run ${review}, is ${state}.`;
        return `Reviewed the new head. ${verdictOf((result as ReviewOutput).report)}.`;
      },
    },
    stacks: {
      locate: async (named, remotes) => locateStack(accounts, await actor(), named, remotes),
      async retarget(named) {
        const acts = await actor();
        await rescueStranded(broker, acts, (await surveyStack(acts, named)).stack);
      },
      askForBatch: async (stack, plan) => askForBatch(broker, await actor(), stack, plan, true),
    },
    async describe(path) {
      const { host, client } = await broker.actors.inquiry(await acting());
      return host.describeRepository(client, path);
    },
    async judgedForge(given) {
      const leave = given && { ...given, approval: await broker.approvals.find(owner, given.approval) };
      return judgedForge(accounts, broker, await acting(), { leave });
    },
    async allowance(staffing, repository) {
      const allowance = await sessionToolsFor(services, run).allowance(staffing, repository);
      const spent = (await accounts.store.usage.ofRuns([id])).get(id);
      return { ...allowance, settings: spent ? lessSpending(allowance.settings, spent) : allowance.settings };
    },
  };
}

/** A budget is for the whole run, so each session gets what the earlier ones left. */
function lessSpending(settings: RunSettings, { tokens, models }: Spending): RunSettings {
  const usd = models.reduce((sum, line) => sum + (line.usd ?? 0), 0);
  const left = {
    ...(settings.budget_tokens && { budget_tokens: settings.budget_tokens - tokens }),
    ...(settings.budget_usd && { budget_usd: settings.budget_usd - usd }),
  };
  if (Object.values(left).every((amount) => amount > 0)) return { ...settings, ...left };
  throw new Failure({
    code: "budget-spent",
    message: "The run has spent its budget.",
    fix: "Raise it in the profile, or ask again with a larger --budget-tokens or --budget-usd.",
  });
}
