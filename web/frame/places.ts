import { ArrowRight } from "lucide-react";
import { onServer, useViewer } from "../api/index.ts";
import { PAGES } from "../pages.ts";

/** The pages that this viewer can be led to by name. */
export function usePlaces() {
  const { isAdmin } = useViewer();
  const allowed = { admins: isAdmin, servers: onServer, all: true };
  return PAGES.flatMap(({ path, nav, find }) => {
    const named = nav ?? find;
    if (!named || !allowed[named.for ?? "all"]) return [];
    return [{ to: path, icon: ArrowRight, ...nav, label: named.label, inSidebar: nav !== undefined }];
  });
}
