import { z } from "zod";
import { harmlessLine } from "../../agents/acp/untrusted.ts";
import { Failure } from "../../platform/failure.ts";
import { routeOf } from "../../workflows/automations/blocks/task.ts";
import {
  connectionOf,
  earshotOf,
  earshotsReachedBy,
  isOwnDoing,
  nameOfEvent,
  sourceOf,
} from "../../workflows/automations/event-names.ts";
import { type AutomationTools, lacking, type Occasion } from "../../workflows/automations/occasion.ts";
import type { DeliveryTools } from "../../workflows/delivery/task.ts";
import type { RunIdentity } from "../../workflows/engine/workflow.ts";
import { resendingOnRetry } from "../../workflows/steps/resending.ts";
import type { Services } from "../api/context.ts";
import { callConnectorAction } from "../control/connector-actions.ts";
import { underLimits } from "../control/member-limits.ts";
import { Models } from "../control/models.ts";
import { eventOf } from "../events/dispatcher.ts";
import { ownSettings, settleStaffing } from "../session-tools.ts";
import { USUAL_PROFILE } from "./library.ts";
import { peopleFor } from "./people.ts";
import { callAs, startTask } from "./tasks.ts";
import { childrenOf } from "./tidy.ts";

const PAGE = 500;

const DECIDING = `Answer the question with one of the choices, and give your reason in one sentence. If what you are given
does not settle it, the choice is null.`;

export function automationToolsFor(
  services: Services,
  run: RunIdentity,
  shared: DeliveryTools,
  occasion: Occasion,
): AutomationTools {
  const { accounts, runs } = services;
  const { store } = accounts;
  const { workstreams } = store;
  const { id, owner, origin } = run;
  const { lane = "", repository, channel, staffing, mode } = occasion;
  const call = callAs(services, owner, origin);

  return {
    ...shared,
    people: peopleFor(services, run, occasion),
    state: workstreams,
    keep: (home) => workstreams.keep(home, owner),
    settleStaffing: (asked) => settleStaffing(call, asked, USUAL_PROFILE, origin),
    chat: (connection) => services.chats.open(connection),

    lane: {
      async claim() {
        const holder = await workstreams.holderOf(lane);
        if (holder === id) return id;
        const next = (await store.runs.firstIn(lane)).find((each) => each !== holder);
        if (next !== id) return undefined;
        const taker = await workstreams.claim(lane, id);
        if (taker === id) await runs.wakeLane(lane, id);
        return taker;
      },
      takerOf: (event) => workstreams.takerOf(lane, event),
    },

    async takeEvent({ key }, { names, shared: isShared, accepts }) {
      const [name = ""] = names;
      const places = {
        forge: { connection: repository?.connection ?? "", repository: repository?.path },
        chat: { connection: channel?.connection ?? "" },
        elsewhere: { connection: connectionOf(name) },
      };
      const [by, earshot] = [{ taker: isShared ? lane : id, step: key }, earshotOf(name, occasion)];
      for (let { after } = occasion; ; ) {
        const rows = await workstreams.untaken(by, places[sourceOf(name)], after, PAGE);
        const found = rows
          .flatMap((row) => eventOf(row) ?? [])
          .filter((event) => names.includes(nameOfEvent(event)) && earshotsReachedBy(event).includes(earshot))
          .find((event) => !isOwnDoing(event) && accepts(event));
        if (found) await workstreams.take({ ...by, event: found.key, run: id });
        if (found && isShared) await runs.wakeLane(lane, id);
        if (found || rows.length < PAGE) return found;
        after = rows.at(-1)?.sequence ?? after;
      }
    },

    tasks: {
      async start({ key }, { words, topic, about }) {
        if (!repository) throw lacking("repository");
        const order = {
          repository,
          topic,
          staffing,
          routed: routeOf(words),
          request: about ? `${words}: ${about}` : words,
        };
        const [earlier] = await store.runs.newest({ owner, held_key: JSON.stringify(["do", key]) }, 1);
        return (
          earlier ??
          (await startTask(services, { ...order, owner, origin, key, lane: childrenOf(id) }, occasion.permitted))
        ).id;
      },
      read: async (task) => (await runs.read(owner, task)).run,
      async retry(task) {
        const [{ run: ended }, events] = await Promise.all([runs.read(owner, task), store.runs.eventsAfter(id, 0)]);
        if (!ended.problem) return;
        if (!events.some(({ type, time }) => type === "retried" && time >= (ended.endedAt ?? "")))
          throw new Failure(ended.problem);
        await runs.retry(owner, task, origin);
      },
    },

    async call(step, name, inputs) {
      const connector = connectionOf(name);
      const { use: connectors = [] } = (await ownSettings(call, staffing)).settings;
      const wanted = { mode, connectors, hosts: [], repositories: [], branches: [], namedBranches: [], budget: {} };
      const { grant } = await underLimits(store, { owner, grant: wanted });
      const action = name.slice(connector.length + 1);
      const asked = { owner, network: origin.network, connector, action, inputs, key: step.key, grant };
      return resendingOnRetry({ ...run, tools: shared }, step, (again) =>
        callConnectorAction(services, { ...asked, again }),
      );
    },

    async decide(material, choices) {
      const client = await new Models(accounts, owner, origin.network).clientFor("decision");
      const answer = z.object({ choice: z.enum(choices).nullable(), reason: z.string() });
      const { choice, reason } = await client.decide({ instructions: DECIDING, material }, answer);
      return { choice, reason: harmlessLine(reason, 500) };
    },
  };
}
