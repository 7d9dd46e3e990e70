import type { z } from "zod";
import { agentRoutes } from "./agent-routes.ts";
import { approvalRoutes } from "./approval-routes.ts";
import { auditExportRoutes } from "./audit-export.ts";
import { authorityRoutes } from "./authority-routes.ts";
import { automationRoutes } from "./automation-routes.ts";
import { changeRoutes } from "./change-routes.ts";
import { chatRoutes } from "./chat-routes.ts";
import { dashboardRoutes } from "./dashboard-routes.ts";
import { eventRoutes } from "./event-routes.ts";
import { gateRoutes } from "./gate-routes.ts";
import { generalRoutes } from "./general-routes.ts";
import { hookRoutes } from "./hook-routes.ts";
import { keyRoutes } from "./key-routes.ts";
import { laptopRoutes } from "./laptop-routes.ts";
import { leaseRoutes } from "./lease-routes.ts";
import { limitRoutes } from "./limit-routes.ts";
import { memberRoutes } from "./member-routes.ts";
import { mergeRoutes } from "./merge-routes.ts";
import { modelRoutes } from "./model-routes.ts";
import { nodeRoutes } from "./node-routes.ts";
import { projectRoutes } from "./project-routes.ts";
import { retentionRoutes } from "./retention-routes.ts";
import { returnRoutes } from "./return-routes.ts";
import { reviewRoutes } from "./review-routes.ts";
import { runRoutes } from "./run-routes.ts";
import { sessionDetailRoutes } from "./session-detail-routes.ts";
import { sessionRoutes } from "./session-routes.ts";
import { settingRoutes } from "./setting-routes.ts";
import { signInRoutes } from "./sign-in-routes.ts";
import { signingRoutes } from "./signing-routes.ts";
import { spendingRoutes } from "./spending-routes.ts";
import { stackRoutes } from "./stack-routes.ts";
import { taskRoutes } from "./task-routes.ts";
import { toolRoutes } from "./tool-routes.ts";
import { transferRoutes } from "./transfer-routes.ts";
import { workRoutes } from "./work-routes.ts";

export const ROUTES = {
  ...sessionRoutes,
  ...sessionDetailRoutes,
  ...changeRoutes,
  ...retentionRoutes,
  ...returnRoutes,
  ...agentRoutes,
  ...workRoutes,
  ...transferRoutes,
  ...signInRoutes,
  ...projectRoutes,
  ...modelRoutes,
  ...mergeRoutes,
  ...stackRoutes,
  ...runRoutes,
  ...taskRoutes,
  ...eventRoutes,
  ...chatRoutes,
  ...hookRoutes,
  ...automationRoutes,
  ...reviewRoutes,
  ...gateRoutes,
  ...approvalRoutes,
  ...authorityRoutes,
  ...leaseRoutes,
  ...signingRoutes,
  ...toolRoutes,
  ...memberRoutes,
  ...keyRoutes,
  ...limitRoutes,
  ...nodeRoutes,
  ...laptopRoutes,
  ...settingRoutes,
  ...spendingRoutes,
  ...auditExportRoutes,
  ...dashboardRoutes,
  ...generalRoutes,
};

type Routes = typeof ROUTES;

/** Each operation's input and output by its method and path, such as `post /sessions`, for typed clients. */
export type Operations = {
  [Name in keyof Routes as `${Routes[Name]["method"]} ${Routes[Name]["path"]}`]: {
    input: z.input<Routes[Name]["input"]>;
    output: Awaited<ReturnType<Routes[Name]["handle"]>>;
  };
};
