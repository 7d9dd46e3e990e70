import { use } from "react";
import { ViewerContext } from "../../api/viewer.ts";
import { Loaded, Page, pathTo, usePathParam } from "../../ui/index.ts";
import { Answers, Request, useApprovals } from "./request.tsx";

export default function ApprovalPage() {
  const ids = usePathParam("batch");
  const link = pathTo`/approve/${ids}/${usePathParam("proof")}`;
  const count = ids.split("-").length;
  const view = useApprovals(link);
  return (
    <Page
      title={count === 1 ? "Approval" : `${count} approvals`}
      crumbs={use(ViewerContext) && [{ label: "Inbox", to: "/" }]}
      width="narrow"
    >
      <Loaded query={view}>
        {(view) => (
          <>
            {view.batch.map((approval) => (
              <Request key={approval.id} approval={approval} />
            ))}
            <Answers key={link} link={link} view={view} />
          </>
        )}
      </Loaded>
    </Page>
  );
}
