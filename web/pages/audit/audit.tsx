import { useMutation } from "@tanstack/react-query";
import { Download, ScrollText, SearchX, X } from "lucide-react";
import { useState } from "react";
import { download, type Input, type Output, onServer, useApi, usePages, useViewer } from "../../api/index.ts";
import {
  Badge,
  Button,
  type Column,
  Dialog,
  Empty,
  Facts,
  Field,
  Form,
  Link,
  Loaded,
  More,
  Page,
  pathTo,
  reveal,
  SearchBox,
  Segmented,
  Status,
  Table,
  useSearchParam,
} from "../../ui/index.ts";
import "./audit.css";

type Entry = Output<"get /audit">["items"][number];

type Filters = Omit<Input<"get /audit/export">, "format">;

const DECISIONS = { allow: ["Allowed", "good"], refuse: ["Refused", "bad"], ask: ["Asked", "warn"] } as const;

const CHOICES = [
  { value: "any", label: "All" },
  ...(["allow", "refuse", "ask"] as const).map((value) => ({ value, label: DECISIONS[value][0] })),
] as const;

const LIVE_MS = 5000;

const EVERYBODY = "*";

const TIME = new Intl.DateTimeFormat(undefined, {
  month: "short",
  day: "2-digit",
  hour: "2-digit",
  minute: "2-digit",
  second: "2-digit",
  hourCycle: "h23",
});

const decisionOf = ({ decision }: Entry) => <Status tone={DECISIONS[decision][1]}>{DECISIONS[decision][0]}</Status>;

/** The start of a day where the viewer is, or of the day after. */
function midnight(day: string, later = 0): string | undefined {
  const date = new Date(`${day}T00:00`);
  date.setDate(date.getDate() + later);
  return Number.isNaN(date.getTime()) ? undefined : date.toISOString();
}

export default function Audit() {
  const seesTeam = useViewer().isAdmin && onServer;
  const members = useApi("get /members", {}, { enabled: seesTeam }).data?.members ?? [];
  const [search, setSearch] = useSearchParam("search");
  const [decision, setDecision] = useSearchParam<(typeof CHOICES)[number]["value"]>("decision", "any");
  const [member, setMember] = useSearchParam("member", EVERYBODY);
  const [session, setSession] = useSearchParam("session");
  const [action, setAction] = useSearchParam("action");
  const [from, setFrom] = useSearchParam("from");
  const [to, setTo] = useSearchParam("to");
  const [opened, open] = useState<Entry>();
  const [exporting, setExporting] = useState(false);

  const narrowing = {
    ...{ search: search || undefined, session: session || undefined, action: action || undefined },
    ...{ decision: decision === "any" ? undefined : decision, since: midnight(from), until: midnight(to, 1) },
  };
  const filters: Filters = { ...narrowing, ...(seesTeam && (member === EVERYBODY ? { all: "true" } : { member })) };
  const pages = usePages("get /audit", filters, { live: !search && LIVE_MS });

  const columns: Column<Entry>[] = [
    {
      title: "Time",
      minor: true,
      cell: ({ time }) => (
        <time className="quiet figures" dateTime={time}>
          {TIME.format(new Date(time))}
        </time>
      ),
    },
    { title: "Decision", cell: decisionOf },
    {
      title: "Request",
      grow: true,
      cell: (entry) => (
        <button type="button" className="audit-request truncate" data-row onClick={() => open(entry)}>
          <strong>{entry.action}</strong> {entry.flag && <Badge tone="warn">{entry.flag}</Badge>}{" "}
          <code>{reveal(entry.target)}</code>{" "}
          <span className={entry.decision === "allow" ? "audit-reason" : "second-line"}>{reveal(entry.reason)}</span>
        </button>
      ),
    },
    { title: "Session", minor: true, cell: ({ session }) => <span className="quiet">{session}</span> },
    ...(seesTeam ? [{ title: "Member", minor: true, cell: ({ member }: Entry) => member }] : []),
  ];
  const empty = Object.values(narrowing).some(Boolean) ? (
    <Empty icon={SearchX} title={pages.hasNextPage ? "Nothing so far" : "Nothing matches"}>
      {pages.hasNextPage
        ? "There is more to look through. A date or a session makes it quicker."
        : "Try fewer words, or a longer time."}
    </Empty>
  ) : (
    <Empty icon={ScrollText} title="Nothing has been decided yet">
      Each request that Purser allows or refuses is recorded here.
    </Empty>
  );
  const narrow = (set: (value: string) => void, value: string) => () => {
    open(undefined);
    set(value);
  };

  return (
    <Page
      title="Audit"
      actions={
        <Button icon={Download} onClick={() => setExporting(true)}>
          Export
        </Button>
      }
    >
      <div className="toolbar">
        <SearchBox label="Search the audit" value={search} onChange={setSearch} />
        <Segmented label="Decision" value={decision} options={CHOICES} onChange={setDecision} />
        {seesTeam && (
          <select aria-label="Whose" value={member} onChange={({ target }) => setMember(target.value)}>
            <option value={EVERYBODY}>Everybody</option>
            {[...new Set([...members.map(({ login }) => login), "service", member])]
              .filter((name) => name !== EVERYBODY)
              .map((name) => (
                <option key={name}>{name}</option>
              ))}
          </select>
        )}
        <span className="row">
          <input
            type="date"
            aria-label="From"
            defaultValue={from}
            max={to}
            onChange={({ target }) => setFrom(target.value)}
          />
          <span className="quiet">to</span>
          <input
            type="date"
            aria-label="To"
            defaultValue={to}
            min={from}
            onChange={({ target }) => setTo(target.value)}
          />
        </span>
        {session && (
          <Button icon={X} title="Show every session" onClick={() => setSession("")}>
            Session {session}
          </Button>
        )}
        {action && (
          <Button icon={X} title="Show every action" onClick={() => setAction("")}>
            Action {action}
          </Button>
        )}
      </div>
      <Loaded query={pages}>
        {(items) => <Table label="Decisions" columns={columns} rows={items} rowKey={({ id }) => id} empty={empty} />}
      </Loaded>
      <More pages={pages} />
      {exporting && <ExportDialog filters={filters} onClose={() => setExporting(false)} />}
      {opened && (
        <Dialog title={opened.action} wide onClose={() => open(undefined)}>
          <EntryFacts entry={opened} />
          <div className="actions">
            {opened.session && <Button onClick={narrow(setSession, opened.session)}>Only this session</Button>}
            <Button onClick={narrow(setAction, opened.action)}>Only this action</Button>
          </div>
        </Dialog>
      )}
    </Page>
  );
}

function EntryFacts({ entry }: { entry: Entry }) {
  const { login } = useViewer();
  const { time, target, reason, session, member, actor, flag } = entry;
  const named = member && member !== login ? `${member}/${session}` : `${session}`;
  return (
    <Facts
      facts={[
        ["Decision", decisionOf(entry)],
        ["Target", target && <code key="target">{reveal(target)}</code>],
        ["Reason", reveal(reason)],
        ["Flagged", flag],
        ["Time", new Date(time).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "long" })],
        [
          "Session",
          session && (
            <Link key="session" to={pathTo`/sessions/${named}`}>
              {session}
            </Link>
          ),
        ],
        ["Member", member],
        ["Acting as", actor],
      ]}
    />
  );
}

function ExportDialog({ filters, onClose }: { filters: Filters; onClose(): void }) {
  const saving = useMutation({
    mutationFn: (format: "csv" | "jsonl") =>
      download(
        "get /audit/export",
        { ...filters, format },
        `purser-audit-${new Date().toISOString().slice(0, 10)}.${format}`,
      ),
    onSuccess: onClose,
  });
  return (
    <Dialog title="Export the audit" onClose={onClose}>
      <Form
        action={saving}
        submit="Download"
        onCancel={onClose}
        onSubmit={({ format }) => saving.mutate(format === "csv" ? "csv" : "jsonl")}
      >
        <p className="quiet">
          The file has every entry that the search and the filters match, not only those that are shown.
        </p>
        <Field label="Format">
          <select name="format">
            <option value="csv">CSV, for a spreadsheet</option>
            <option value="jsonl">JSON Lines, for a program</option>
          </select>
        </Field>
      </Form>
    </Dialog>
  );
}
