import { once } from "node:events";
import { createInterface } from "node:readline";
import { setTimeout as pause } from "node:timers/promises";
import type { Outcome, StoredEvent } from "../../agents/acp/driven.ts";
import { Renderer } from "../../agents/acp/render.ts";
import { PATIENCE_MS } from "../../platform/lasting-stream.ts";
import { attachTo } from "../attachment.ts";
import { api, daemonLost } from "../client.ts";
import { chosen } from "../remote/choice.ts";
import { persist } from "../remote/persist.ts";

const RETRY_MS = 250;

interface Wanted {
  after: number | string;
  follow?: boolean;
  json?: boolean;
}

/** Prints a driven agent's events, as text or as a JSON object to a line. Resolves to how it last ended, if it has. */
export async function printTranscript(name: string, { after, follow = false, json }: Wanted) {
  const renderer = new Renderer();
  let outcome: Outcome | undefined;
  let seen = after;
  const ask = () => api("get /sessions/{name}/events", { name, after: seen, follow: String(follow) });
  for (let input = await ask(); ; input = await persist(ask, { patienceMs: PATIENCE_MS })) {
    try {
      for await (const line of createInterface({ input })) {
        const event: StoredEvent = JSON.parse(line);
        outcome = event.type === "ended" ? event.outcome : undefined;
        seen = event.sequence;
        if (!process.stdout.write(json ? `${line}\n` : renderer.render(event))) await once(process.stdout, "drain");
      }
      return outcome;
    } catch {
      // A daemon takes its sessions with it, and a connection does not.
      if (!chosen.server) throw daemonLost(name);
      await pause(RETRY_MS);
    }
  }
}

/** Stays with an agent that this command started, and prints its events in place of its transcript. */
export async function attachAsJson(name: string, after: number): Promise<number> {
  const attached = attachTo(name, "first", () => Buffer.alloc(0));
  const [exitCode] = await Promise.all([attached, printTranscript(name, { after, follow: true, json: true })]);
  return exitCode;
}
