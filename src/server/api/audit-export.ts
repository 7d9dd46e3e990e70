import { Readable } from "node:stream";
import { z } from "zod";
import { csvLine } from "../../platform/csv.ts";
import { recordChange } from "../team/record.ts";
import { generalRoutes } from "./general-routes.ts";
import { route } from "./route.ts";

const { listAudit } = generalRoutes;

const ENTRIES_AT_A_TIME = 1000;

const COLUMNS = ["time", "member", "session", "actor", "action", "target", "decision", "reason", "flag"] as const;

/** Without it, Excel reads the file in the system's own encoding. */
const UTF8_MARK = "\ufeff";

export const auditExportRoutes = {
  exportAudit: route({
    method: "get",
    path: "/audit/export",
    summary: "Every decision that matches, as CSV or JSON Lines. An export of other people's is itself audited.",
    forSessions: false,
    remote: "member",
    input: listAudit.input.omit({ limit: true, cursor: true }).extend({ format: z.enum(["csv", "jsonl"]) }),
    async handle({ format, ...query }, call) {
      const pageAt = (cursor?: string) => listAudit.handle({ ...query, cursor, limit: ENTRIES_AT_A_TIME }, call);
      const first = await pageAt();
      if (query.all || query.member !== undefined)
        await recordChange(call.accounts, call.principal, "export-audit", query.member ?? "everybody");
      const lineOf = (entry: (typeof first.items)[number]) =>
        format === "csv" ? csvLine(COLUMNS.map((name) => entry[name] ?? "")) : `${JSON.stringify(entry)}\n`;

      async function* pieces() {
        if (format === "csv") yield UTF8_MARK + csvLine(COLUMNS);
        for (let page = first; ; page = await pageAt(page.next ?? undefined)) {
          yield page.items.map(lineOf).join("");
          if (page.next === null) return;
        }
      }
      return Readable.from(pieces(), { highWaterMark: 1 });
    },
  }),
};
