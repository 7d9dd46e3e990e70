import { Inbox } from "lucide-react";
import { useApi } from "../../api/index.ts";
import { Empty, Loaded, Page } from "../../ui/index.ts";
import { Concerns } from "./concerns.tsx";
import { FirstSteps } from "./first-steps.tsx";
import { UnderWay } from "./under-way.tsx";
import { Waiting } from "./waiting.tsx";

export default function InboxPage() {
  const inbox = useApi("get /inbox", {}, { live: true });
  const attention = useApi("get /attention", {}, { live: 5000 });
  return (
    <Page title="Inbox" width="narrow">
      <Loaded query={inbox}>
        {(waiting) =>
          waiting.approvals.length + waiting.questions.length > 0 ? (
            <Waiting {...waiting} />
          ) : (
            <Empty icon={Inbox} title="Nothing is waiting for you">
              Before an agent merges, tags or does anything else sensitive, it asks here.
            </Empty>
          )
        }
      </Loaded>
      {inbox.data && (
        <Loaded query={attention}>
          {({ concerns, firstSteps }) => (
            <>
              {concerns.length > 0 && <Concerns concerns={concerns} />}
              <UnderWay />
              {firstSteps.length > 0 && <FirstSteps steps={firstSteps} />}
            </>
          )}
        </Loaded>
      )}
    </Page>
  );
}
