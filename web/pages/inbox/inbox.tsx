import { ChevronRight, Inbox } from "lucide-react";
import { useApi } from "../../api/index.ts";
import { Badge, Card, capitalised, Emblem, Empty, Link, Loaded, Page, reveal, Section, Time } from "../../ui/index.ts";
import { iconOfAction } from "../approval/icons.ts";
import "./inbox.css";

export default function InboxPage() {
  const inbox = useApi("get /inbox", {}, { live: true });
  return (
    <Page title="Inbox" width="narrow">
      <Loaded query={inbox}>
        {({ approvals }) =>
          approvals.length === 0 ? (
            <Empty icon={Inbox} title="Nothing is waiting for you">
              When an agent wants to merge, tag or do anything else sensitive, it asks here first.
            </Empty>
          ) : (
            <Section title="Approvals" count={approvals.length}>
              <Card flush>
                <div className="rows">
                  {approvals.map(({ id, path, action, summary, session, askedAt, ofService }) => (
                    <Link key={id} to={path} className="inbox-row" data-row>
                      <Emblem tone="warn" icon={iconOfAction(action)} />
                      <span className="inbox-text">
                        <strong>{capitalised(reveal(summary))}</strong>
                        <span className="hint">
                          {session ? `Session ${session}` : "Outside any session"} · <Time at={askedAt} />
                        </span>
                      </span>
                      {ofService && <Badge>Service account</Badge>}
                      <ChevronRight className="quiet" />
                    </Link>
                  ))}
                </div>
              </Card>
            </Section>
          )
        }
      </Loaded>
    </Page>
  );
}
