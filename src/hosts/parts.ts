import type { Logger } from "pino";
import type { AgentRuns } from "../agents/acp/runs.ts";
import type { Meter } from "../agents/metering/meter.ts";
import type { Paths } from "../platform/paths.ts";
import type { AuditBuffer } from "../sessions/audit-buffer.ts";
import type { Control } from "../sessions/control.ts";
import { hasWorkspace } from "../sessions/folders.ts";
import type { SessionRunner } from "../sessions/runner.ts";
import type { SessionRecord } from "../store/sessions.ts";
import { noWorkspace, sessionGone } from "./problems.ts";

/** What a node half is made of. Nothing outside this folder touches them. */
export interface Parts {
  paths: Paths;
  control: Control;
  runner: SessionRunner;
  agents: AgentRuns;
  meter: Meter;
  audit: AuditBuffer;
  log: Logger;
  /** Aborted once the node half has begun to close. */
  closing: AbortSignal;
}

export async function recordOf({ control }: Parts, id: string): Promise<SessionRecord> {
  const record = await control.session(id);
  if (record) return record;
  throw sessionGone();
}

/** Runs `task` while nothing else resumes, removes or copies to the session. */
export function withFilesOf<T>(parts: Parts, id: string, task: (record: SessionRecord) => Promise<T>): Promise<T> {
  return parts.runner.inTurn(id, async () => {
    const record = await recordOf(parts, id);
    if (hasWorkspace(parts.runner.folders(id))) return task(record);
    throw noWorkspace(record.name);
  });
}
