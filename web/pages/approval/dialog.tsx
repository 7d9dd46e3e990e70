import { useEffect } from "react";
import { Dialog, Loaded } from "../../ui/index.ts";
import { Answers, Request, useApprovals } from "./request.tsx";

/** For a write from the dashboard that turns out to need an approval. */
export default function ApprovalDialog({ path, settle }: { path: string; settle(approved: boolean): void }) {
  const view = useApprovals(path);
  const state = view.data?.batch[0]?.state ?? "pending";
  useEffect(() => {
    if (state !== "pending") settle(state === "approved");
  }, [state, settle]);
  return (
    <Dialog title="This takes your approval" wide onClose={() => settle(false)}>
      <Loaded query={view}>
        {(view) => (
          <>
            {view.batch.map((approval) => (
              <Request key={approval.id} approval={approval} />
            ))}
            <Answers link={path} view={view} />
          </>
        )}
      </Loaded>
    </Dialog>
  );
}
