import { Inbox, type LucideIcon } from "lucide-react";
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

  // Runs and automations

  // Spending, the audit and settings
];
