import {
  ChartColumn,
  CirclePlay,
  GitPullRequest,
  Inbox,
  type LucideIcon,
  Radio,
  ScrollText,
  Settings,
  SquareTerminal,
  Workflow,
} from "lucide-react";
import type { FunctionComponent } from "react";

export interface PageEntry {
  /** With `$name` for a parameter. */
  path: string;
  load(): Promise<{ default: FunctionComponent }>;
  /** Lists it in the sidebar, in this order. `key` leads there after g. */
  nav?: { label: string; icon: LucideIcon; key?: string; group?: string; for?: "admins" | "servers" };
  /** The name under which the palette finds a page that is not in the sidebar. */
  find?: { label: string; for?: "admins" | "servers" };
  /** Its link is its proof, so on one's own machine it shows without a sign-in. */
  open?: true;
}

/** Each page is loaded only when it is opened. */
export const PAGES: PageEntry[] = [
  { path: "/", load: () => import("./pages/inbox/inbox.tsx"), nav: { label: "Inbox", icon: Inbox, key: "i" } },
  { path: "/approve/$batch/$proof", load: () => import("./pages/approval/approval.tsx"), open: true },
  { path: "/enrol/$token", load: () => import("./pages/approval/enrolment.tsx"), open: true },

  // Sessions and changes
  {
    path: "/sessions",
    load: () => import("./pages/sessions/list.tsx"),
    nav: { label: "Sessions", icon: SquareTerminal, key: "s" },
  },
  { path: "/sessions/$name", load: () => import("./pages/sessions/session.tsx") },
  {
    path: "/changes",
    load: () => import("./pages/changes/list.tsx"),
    nav: { label: "Changes", icon: GitPullRequest, key: "c" },
  },
  { path: "/changes/$connection/$", load: () => import("./pages/changes/change.tsx") },

  // Runs and automations
  { path: "/runs", load: () => import("./pages/runs/runs.tsx"), nav: { label: "Runs", icon: CirclePlay, key: "r" } },
  { path: "/runs/$id", load: () => import("./pages/runs/run.tsx") },
  {
    path: "/automations",
    load: () => import("./pages/automations/automations.tsx"),
    nav: { label: "Automations", icon: Workflow, key: "a" },
  },
  {
    path: "/automations/-/new",
    load: () => import("./pages/automations/edit.tsx"),
    find: { label: "New automation", for: "admins" },
  },
  { path: "/automations/$name", load: () => import("./pages/automations/automation.tsx") },
  { path: "/automations/$name/edit", load: () => import("./pages/automations/edit.tsx") },
  { path: "/events", load: () => import("./pages/events/events.tsx"), nav: { label: "Events", icon: Radio, key: "e" } },

  // Spending, the audit and settings
  {
    path: "/spending",
    load: () => import("./pages/spending/spending.tsx"),
    nav: { label: "Spending", icon: ChartColumn, key: "p", group: "Manage" },
  },
  {
    path: "/audit",
    load: () => import("./pages/audit/audit.tsx"),
    nav: { label: "Audit", icon: ScrollText, key: "u", group: "Manage" },
  },
  {
    path: "/settings",
    load: () => import("./pages/settings/connections.tsx"),
    nav: { label: "Settings", icon: Settings, key: ",", group: "Manage" },
  },
  {
    path: "/settings/connections",
    load: () => import("./pages/settings/connections.tsx"),
    find: { label: "Connections" },
  },
  { path: "/settings/models", load: () => import("./pages/settings/models.tsx"), find: { label: "Models" } },
  { path: "/settings/profiles", load: () => import("./pages/settings/profiles.tsx"), find: { label: "Profiles" } },
  {
    path: "/settings/repositories",
    load: () => import("./pages/settings/repositories.tsx"),
    find: { label: "Repositories" },
  },
  { path: "/settings/passkeys", load: () => import("./pages/settings/passkeys.tsx"), find: { label: "Passkeys" } },
  { path: "/settings/keys", load: () => import("./pages/settings/keys.tsx"), find: { label: "Keys", for: "servers" } },
  {
    path: "/settings/people",
    load: () => import("./pages/settings/people.tsx"),
    find: { label: "People", for: "servers" },
  },
  {
    path: "/settings/limits",
    load: () => import("./pages/settings/limits.tsx"),
    find: { label: "Limits", for: "servers" },
  },
  {
    path: "/settings/nodes",
    load: () => import("./pages/settings/nodes.tsx"),
    find: { label: "Nodes", for: "servers" },
  },
];
