import { z } from "zod";
import { dayOf } from "../../store/daily-usage.ts";
import { ownerNames } from "../team/names.ts";
import { requireAdmin } from "./remote-calls.ts";
import { route } from "./route.ts";

const DAY_MS = 86_400_000;

export const spendingRoutes = {
  showSpending: route({
    method: "get",
    path: "/spending",
    summary: "What the caller spent on models on each of the last days, in UTC. With all, an admin sees everybody's.",
    forSessions: false,
    remote: "member",
    input: z.object({
      days: z.coerce.number().int().min(1).max(366).default(30),
      by: z.enum(["model", "repository", "member"]).default("model"),
      all: z.stringbool().default(false),
    }),
    async handle({ days: count, by, all }, { accounts: { store }, principal }) {
      if (all) requireAdmin(principal);
      const now = Date.now();
      const days = Array.from({ length: count }, (_, at) => dayOf(now - (count - 1 - at) * DAY_MS));
      const [lines, names] = await Promise.all([
        store.dailyUsage.since(days[0] ?? "", by === "member" ? "owner" : by, all ? undefined : principal.owner),
        by === "member" ? ownerNames(store) : undefined,
      ]);
      return { days, lines: lines.map((line) => ({ ...line, name: names?.get(line.name) ?? line.name })) };
    },
  }),
};
