import { FlaskConical, Radio, RefreshCw, RotateCw } from "lucide-react";
import { type Output, useAction, useApi, useViewer } from "../../api/index.ts";
import {
  Button,
  CodeBlock,
  type Column,
  capitalised,
  Dialog,
  Empty,
  Facts,
  LinkButton,
  Loaded,
  Notice,
  Page,
  pathTo,
  plural,
  Segmented,
  Status,
  Table,
  Time,
  type Tone,
  useGo,
  useSearchParam,
} from "../../ui/index.ts";

const PAGE = 50;

type Listed = Output<"get /events">["events"][number];

const STATES: Record<Listed["state"], [word: string, tone: Tone]> = {
  pending: ["Pending", "accent"],
  done: ["Handled", "good"],
  "set-aside": ["Set aside", "bad"],
  duplicate: ["Duplicate", "neutral"],
  ignored: ["Ignored", "neutral"],
  known: ["From before", "neutral"],
};

const FILTERS = [
  { value: "all", label: "All" },
  ...(["done", "pending", "set-aside", "ignored"] as const).map((value) => ({ value, label: STATES[value][0] })),
] as const;

const standingOf = ({ state }: Listed) => <Status tone={STATES[state][1]}>{STATES[state][0]}</Status>;

const COLUMNS: Column<Listed>[] = [
  {
    title: "Event",
    cell: ({ name, type, subject, reason }) => (
      <>
        <code>{name ?? type}</code>
        <span className="second-line">{reason ?? subject}</span>
      </>
    ),
  },
  { title: "From", minor: true, cell: ({ connection, repository }) => repository ?? connection },
  { title: "By", minor: true, cell: ({ via }) => <span className="quiet">{capitalised(via)}</span> },
  { title: "State", cell: standingOf },
  {
    title: "Came",
    right: true,
    minor: true,
    cell: ({ time }) => (
      <span className="quiet">
        <Time at={time} />
      </span>
    ),
  },
];

export default function Events() {
  const [{ isAdmin }, go] = [useViewer(), useGo()];
  const [state] = useSearchParam<(typeof FILTERS)[number]["value"]>("state", "all");
  const [before] = useSearchParam("before");
  const [opened, setOpened] = useSearchParam("event");
  const wanted = { limit: PAGE, state: state === "all" ? undefined : state, before: before || undefined };
  // For a member, each look asks the forge which repositories they may see.
  const page = useApi("get /events", wanted, { keep: true, live: !before && (isAdmin ? 3000 : 30_000) });
  const poll = useAction("post /polls", {
    done: (polled) => `Polled ${plural(polled.length, "repository", "repositories")}.`,
  });
  const address = (more: Record<string, string>) => `/events?${new URLSearchParams({ state, ...more })}`;
  const empty =
    wanted.state || before ? (
      <Empty icon={Radio} title="No such events here" />
    ) : (
      <Empty
        icon={Radio}
        title="No events yet"
        action={isAdmin && <LinkButton to="/settings/repositories">Watch a repository</LinkButton>}
      >
        What happens in a watched repository, a chat or a custom hook arrives here, and can start an automation.
      </Empty>
    );
  return (
    <Page
      title="Events"
      actions={
        isAdmin && (
          <Button icon={RefreshCw} busy={poll.isPending} onClick={() => poll.mutate({})}>
            Poll now
          </Button>
        )
      }
    >
      <div className="toolbar">
        <Segmented label="State" value={state} options={FILTERS} onChange={(state) => go(address({ state }))} />
      </div>
      <Loaded query={page}>
        {({ events, next }) => (
          <>
            <Table
              label="Events"
              columns={COLUMNS}
              rows={events}
              rowKey={({ id }) => id}
              to={({ id }) => address({ ...(before && { before }), event: id })}
              empty={empty}
            />
            <div className="row">
              {before && <LinkButton to={address({})}>Newest</LinkButton>}
              {next !== undefined && <LinkButton to={address({ before: `${next}` })}>Older</LinkButton>}
            </div>
          </>
        )}
      </Loaded>
      {opened && <EventDialog id={opened} onClose={() => setOpened("")} />}
    </Page>
  );
}

function EventDialog({ id, onClose }: { id: string; onClose(): void }) {
  const { isAdmin } = useViewer();
  const read = useApi("get /events/{id}", { id }, { live: (data) => data?.state === "pending" });
  const automations = useApi("get /automations", {}).data ?? [];
  const retry = useAction("post /events/{id}/retry", { done: "It is handed out again." });
  return (
    <Dialog title={read.data?.name ?? read.data?.type ?? "Event"} wide onClose={onClose}>
      <Loaded query={read}>
        {(shown) => (
          <>
            {shown.state === "set-aside" && (
              <Notice
                tone="bad"
                title={`Set aside after ${plural(shown.failures, "try", "tries")}.`}
                action={
                  isAdmin && (
                    <Button small icon={RotateCw} busy={retry.isPending} onClick={() => retry.mutate({ id })}>
                      Retry
                    </Button>
                  )
                }
              >
                {shown.reason}
              </Notice>
            )}
            <Facts
              facts={[
                ["State", standingOf(shown)],
                ["Why", shown.state !== "set-aside" && shown.reason],
                ["From", [shown.connection, shown.repository].filter(Boolean).join("/")],
                ["About", shown.subject],
                ["Came", `${new Date(shown.time).toLocaleString()}, by ${shown.via}`],
                ["Id", <code key="id">{shown.id}</code>],
              ]}
            />
            <div className="toolbar">
              {automations
                .filter(({ events }) => events.includes(shown.name ?? ""))
                .map(({ name }) => (
                  <LinkButton
                    key={name}
                    small
                    icon={FlaskConical}
                    to={pathTo`/automations/${name}?tab=try&event=${shown.id}`}
                  >
                    Try {name}
                  </LinkButton>
                ))}
            </div>
            {shown.event && <CodeBlock>{JSON.stringify(shown.event, null, 2)}</CodeBlock>}
          </>
        )}
      </Loaded>
    </Dialog>
  );
}
