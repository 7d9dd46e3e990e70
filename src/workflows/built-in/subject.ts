import { z } from "zod";
import type { Actor } from "../../broker/actor.ts";
import type { Intents } from "../../broker/intents.ts";
import type { Topic } from "../../roles/forge.ts";
import type { RunEvent } from "../../store/runs.ts";
import type { RunView } from "../engine/view.ts";
import type { RunContext } from "../engine/workflow.ts";

// What the runs of the built-in automations on a forge are written against. Each belongs to the service account.

export const subjectSchema = z.object({
  /** The name of the automation that started it. */
  automation: z.string(),
  connection: z.string(),
  topic: z.custom<Topic>(),
});

export type Subject = z.output<typeof subjectSchema>;

/** Somebody's words, to be carried out on the subject. */
export interface Order {
  words: string;
  /** Who gave it. They have write access. Undefined where the forge did not say who. */
  by: string | undefined;
  /** The only head that it may merge. */
  head?: string;
  /** When Purser learnt of the comment that gave it. */
  heardAt?: number;
  /** A label gave it, so no comment says when. */
  byLabel?: true;
  profile?: string;
}

export interface Started {
  id: string;
  owner: string;
  /** What it does, in a word. */
  work: string;
  /** It starts an agent, so its answer will be a while. */
  isLong: boolean;
  /** What it found may be posted, since its sessions were lent nothing that they could give away. */
  isOpenBook: boolean;
}

export interface BuiltInTools {
  intents: Intents;
  actor(): Promise<Actor>;
  /** `to` tells it from every other answer. */
  sign(to: string, text: string): string;
  /** Whether the automation is still switched on for this repository. */
  isOn(): Promise<boolean>;
  /** There is one run for a key. */
  start(key: string, order: Order): Promise<Started>;
  read(run: Started, after: number): Promise<{ run: RunView; events: RunEvent[] }>;
  /** Where a server shows this approval. */
  linkTo(approval: string): Promise<string | undefined>;
  /** Cancels whatever is under way on the subject, and gives those runs' titles. */
  stopAll(): Promise<string[]>;
}

export type BuiltInRun = RunContext<BuiltInTools>;

/** Woken by whatever may have changed the verdict on a commit. */
export const commitTopic = (connection: string, path: string, commit: string) =>
  `commit ${connection}/${path} ${commit}`;
