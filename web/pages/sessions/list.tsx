import { CornerDownRight, SearchX, SquareTerminal } from "lucide-react";
import { onServer, useViewer } from "../../api/index.ts";
import { type Item, usePages } from "../../api/paged.ts";
import {
  type Column,
  commandLine,
  costOf,
  Empty,
  Loaded,
  More,
  Page,
  pathTo,
  reveal,
  SearchBox,
  Segmented,
  Table,
  Time,
  useSearchParam,
} from "../../ui/index.ts";
import { commandOf, lengthOf, SessionStatus } from "./parts.tsx";
import "./sessions.css";

type Listed = Item<"get /sessions">;

const LIVE_MS = 3000;

const STATES = [
  { value: "", label: "All" },
  { value: "running", label: "Running" },
  { value: "ended", label: "Ended" },
  { value: "interrupted", label: "Interrupted" },
] as const;

const WHOSE = [
  { value: "", label: "Mine" },
  { value: "team", label: "Everyone's" },
] as const;

const COLUMNS: Column<Listed>[] = [
  {
    title: "Session",
    cell: (session) => (
      <span className="two-lines">
        <span className="truncate">{reveal(session.title ?? session.name)}</span>
        <span className="hint truncate">
          {session.parent && (
            <>
              <CornerDownRight className="inline-icon" aria-label="Child of" /> {session.parent} ·{" "}
            </>
          )}
          {session.title ? session.name : <code>{reveal(commandOf(session).slice(0, 200))}</code>}
        </span>
      </span>
    ),
  },
  { title: "State", cell: (session) => <SessionStatus session={session} /> },
  {
    title: "Repository",
    minor: true,
    cell: ({ grant }) => <span className="quiet">{(grant.workbench ?? grant.repositories[0])?.path}</span>,
  },
  { title: "Mode", minor: true, cell: ({ grant }) => <span className="quiet">{grant.mode}</span> },
  { title: "Cost", right: true, minor: true, cell: ({ spending }) => spending && costOf(spending) },
  { title: "Length", right: true, minor: true, cell: (session) => <span className="quiet">{lengthOf(session)}</span> },
  {
    title: "Started",
    right: true,
    minor: true,
    cell: ({ startedAt }) => (
      <span className="quiet">
        <Time at={startedAt} />
      </span>
    ),
  },
];

export default function Sessions() {
  const { isAdmin, serverUrl } = useViewer();
  const [search, setSearch] = useSearchParam("search");
  const [state, setState] = useSearchParam<(typeof STATES)[number]["value"]>("state");
  const [whose, setWhose] = useSearchParam<(typeof WHOSE)[number]["value"]>("whose");
  const filter = { search: search || undefined, state: state || undefined, all: whose ? "true" : undefined };
  const sessions = usePages("get /sessions", filter, { live: LIVE_MS });
  const empty =
    search || state ? (
      <Empty icon={SearchX} title="No session matches">
        Try fewer words, or another state.
      </Empty>
    ) : (
      <Empty icon={SquareTerminal} title="No sessions yet" command={`${commandLine(["run"], serverUrl)} -- claude`}>
        A session is an agent or a command in a sandbox, with no credential of its own. Start one from a checkout.
      </Empty>
    );
  return (
    <Page title="Sessions">
      <div className="toolbar">
        <SearchBox label="Search sessions" value={search} onChange={setSearch} />
        <Segmented label="State" value={state} options={STATES} onChange={setState} />
        {onServer && isAdmin && (
          <div className="push">
            <Segmented label="Whose sessions" value={whose} options={WHOSE} onChange={setWhose} />
          </div>
        )}
      </div>
      <Loaded query={sessions}>
        {(rows) => (
          <Table
            label="Sessions"
            columns={COLUMNS}
            rows={rows}
            rowKey={({ name }) => name}
            to={({ name }) => pathTo`/sessions/${name}`}
            empty={empty}
          />
        )}
      </Loaded>
      <More pages={sessions} />
    </Page>
  );
}
