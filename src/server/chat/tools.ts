import { z } from "zod";
import { Failure } from "../../platform/failure.ts";
import type { ChatTurnRow } from "../../store/chat-turns.ts";
import type { ThreadTools } from "../../workflows/chat/turn.ts";
import type { RunIdentity } from "../../workflows/engine/workflow.ts";
import type { ReviewTools } from "../../workflows/review-input.ts";
import type { Call, Services } from "../api/context.ts";
import { Models } from "../control/models.ts";
import { profileIn } from "../control/settings-layers.ts";
import { deliveryToolsFor } from "../delivery/tools.ts";
import { assign } from "./assignment.ts";
import { notesOf, recollect } from "./recollection.ts";

const CHOOSING = `A person has asked a coding agent for something in a chat. Choose the profile that the request is for.
Give null unless the chat makes it plain which one that is. The profiles:`;

const MOST_NAMES = 50;

export function threadToolsFor(services: Services, run: RunIdentity, review: ReviewTools): ThreadTools {
  const { accounts, chats, threads, log } = services;
  const { chatTurns, runs } = accounts.store;
  const { owner, origin } = run;
  const call: Call = { ...services, principal: { kind: "person", owner }, network: origin.network };

  /** By the key in the run's input, since the run can begin before its id has been noted. */
  async function turn(): Promise<ChatTurnRow> {
    const { key } = JSON.parse((await runs.find(run.id))?.input ?? "").value;
    const [row] = await chatTurns.where({ key });
    if (!row) throw new Error("a chat run has no turn");
    return row;
  }

  async function earlierTurns(): Promise<ChatTurnRow[]> {
    const { connection, channel, thread, sequence } = await turn();
    return (await chatTurns.where({ connection, channel, thread })).filter((each) => each.sequence < sequence);
  }

  async function terms() {
    const settled = notesOf(await turn()).terms;
    if (!settled) throw new Error("a chat run acted before its request was settled");
    return settled;
  }

  return {
    ...{ ...review, ...deliveryToolsFor(services, run, terms) },
    onTurn(events) {
      threads.follow(run.id, events).catch((err) => log.warn({ err }, "an agent's progress was not shown"));
    },
    thread: {
      async isBusy() {
        const [first] = await runs.firstIn((await runs.find(run.id))?.lane ?? "");
        return first !== run.id;
      },
      recall: async () => recollect(await earlierTurns(), owner),
      async note(notes) {
        const row = await turn();
        await chatTurns.change(row.key, { notes: JSON.stringify({ ...notesOf(row), ...notes }) });
      },
      async read() {
        const row = await turn();
        const chat = await chats.open(row.connection);
        const messages = await chat.messages(row);
        const names = new Map<string, string | undefined>();
        for (const user of [...new Set(messages.map((each) => each.user))].filter(Boolean).slice(0, MOST_NAMES))
          names.set(user, (await chat.user(user))?.name);
        const progress = new Set((await earlierTurns()).concat(row).map(({ shown }) => JSON.parse(shown).progress?.id));
        return messages
          .filter(({ id }) => !progress.has(id))
          .map(({ id, user, own, byBot, text }) => ({
            ...{ id, text },
            author: own ? "Purser" : byBot ? "a program" : (names.get(user) ?? "someone"),
          }));
      },
      async guessProfile(names, material) {
        const { profiles } = accounts.config.read();
        const described = names.map((name) => {
          const { description, repo = [] } = profileIn(profiles, name) ?? {};
          return `- ${name}: ${[description, ...repo].filter(Boolean).join(" ")}`;
        });
        try {
          const model = await new Models(accounts, owner, origin.network).clientFor("decision");
          const question = { instructions: [CHOOSING, ...described].join("\n"), material };
          return (await model.decide(question, z.object({ profile: z.enum(names).nullable() }))).profile ?? undefined;
        } catch (error) {
          if (error instanceof Failure) return undefined;
          throw error;
        }
      },
      assign: (...wanted) => assign(call, origin, ...wanted),
      keep: (home) => accounts.store.workstreams.keep(home, owner),
    },
  };
}
