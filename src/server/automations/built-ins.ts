import type { StoredEvent } from "../../roles/events.ts";
import type { Given } from "../../workflows/automations/inputs.ts";
import type { Setting } from "../../workflows/automations/occasion.ts";
import type { Origin } from "../../workflows/engine/workflow.ts";
import type { Call, Services } from "../api/context.ts";
import { THREAD_AGENT } from "../chat/built-in.ts";
import { GATE, MERGE_WHEN_READY, REVIEW } from "./built-in/on-forges.ts";
import type { Terms } from "./switches.ts";

/** An event, with what the switch that it met says. The channel has the event's thread. */
export interface Summons extends Setting {
  event: StoredEvent;
  inputs: Given;
  profile: string | undefined;
  origin: Origin;
}

/** An automation that comes with Purser. It is off until `purser automations on` names a repository or a channel. */
export interface BuiltIn {
  /** As a user would write it. A run keeps the text that it began with, whatever a later build has. */
  source: string;
  /**
   * For work that blocks cannot say. It is called in place of starting a run, once the file's leading filters have let
   * the event through. It may be called again for the same event, so it keys what it does by `event.key`.
   */
  start?(services: Services, summons: Summons): Promise<unknown>;
  /** Throws unless it can work as it is being switched on, beyond what its file says. */
  check?(call: Call, terms: Terms, origin: Origin): Promise<void>;
  /** For what is there already, and will raise no event. */
  switchedOn?(call: Call, terms: Terms, origin: Origin): Promise<void>;
  /** For what it leaves behind. */
  switchedOff?(services: Services, terms: Terms): Promise<void>;
  /** It is also told of what Purser itself has posted. */
  hearsItself?: boolean;
}

export const BUILT_INS: BuiltIn[] = [REVIEW, GATE, MERGE_WHEN_READY, THREAD_AGENT];
