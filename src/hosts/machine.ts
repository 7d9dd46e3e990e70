import { auditEntry } from "../broker/audit-entries.ts";
import type { Published } from "../policy/ports.ts";
import { offlineJail } from "../sandbox/offline-jail.ts";
import { type FoundRegistry, findRegistries, reconfigureTools } from "../sessions/dependencies/registries.ts";
import { sourceOf } from "../sessions/folders.ts";
import { type PruneOptions, pruneSessions } from "../sessions/prune.ts";
import { copyIn, copyOut, type Transfer } from "../sessions/transfer.ts";
import type { SessionRecord } from "../store/sessions.ts";
import { exportWork, markApplied, markUnapplied, type WorkExport } from "../workspace/export.ts";
import { ASKED_FOR } from "./local-host.ts";
import { type Parts, withFilesOf } from "./parts.ts";
import { nothingToApply } from "./problems.ts";
import { workOf } from "./work.ts";

/** What a node half does only for the person at its own machine, since it names their files, ports or tokens. */
export function createMachine(parts: Parts) {
  const { paths, runner, audit } = parts;
  return {
    openView: (id: string) => withFilesOf(parts, id, (record) => runner.views.open(record)),

    copy: (id: string, direction: "in" | "out", wanted: Omit<Transfer, "folders" | "source">) =>
      withFilesOf(parts, id, async (record) => {
        await runner.views.refresh(record);
        const transfer = { ...wanted, folders: runner.folders(id), source: sourceOf(record) };
        const copied = await (direction === "in" ? copyIn(transfer, paths.data) : copyOut(transfer));
        if (direction === "in") void runner.standings.forget(id);
        audit.add(auditEntry(record, `copy-${direction}`, wanted.inside, ASKED_FOR));
        return copied;
      }),

    async exportWork(id: string) {
      const { record, workspace, source } = await workOf(parts, id);
      if (workspace) return { source, exported: await exportWork(workspace, source, offlineJail) };
      throw nothingToApply(record.name);
    },

    async markApplied(id: string, exported: WorkExport | undefined) {
      const { workspace, source } = await workOf(parts, id);
      if (workspace) await (exported ? markApplied(workspace, exported) : markUnapplied(workspace));
      await runner.standings.forget(id);
      return { source };
    },

    prune: (records: SessionRecord[], options: PruneOptions) => pruneSessions(runner, records, options),

    /** Does this machine's part of a wider grant, around `widen`, which stores it. */
    async widen<T>(
      id: string,
      { allow, published }: { allow: string[] | undefined; published: Published[] },
      widen: (found: FoundRegistry[]) => Promise<T>,
    ): Promise<T> {
      const live = runner.live(id);
      const found = live ? await findRegistries(allow, live.host.env, sourceOf(live.record).root) : [];
      // First, so that a busy port leaves the grant as it was.
      const unpublish = await live?.ports.add(published);
      const widening = widen(found);
      widening.catch(() => unpublish?.());
      const widened = await widening;
      await runner.sync();
      if (live) await reconfigureTools(live.access, runner.folders(id).home, found);
      return widened;
    },
  };
}

export type Machine = ReturnType<typeof createMachine>;
