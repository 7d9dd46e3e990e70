import { useQuery } from "@tanstack/react-query";
import { GitPullRequest, Plus, RotateCw, SearchX } from "lucide-react";
import { useRef, useState } from "react";
import { call, queries, useAction, useViewer } from "../../api/index.ts";
import { usePages } from "../../api/paged.ts";
import {
  ActingChoice,
  Button,
  type Column,
  commandLine,
  Dialog,
  Empty,
  Field,
  Form,
  Loaded,
  Loading,
  More,
  Notice,
  Page,
  plural,
  reveal,
  SearchBox,
  Segmented,
  Status,
  Table,
  Time,
  useActing,
  useGo,
  useSearchParam,
} from "../../ui/index.ts";
import { type Change, ChangeIcon, pathToChange, VERDICTS } from "./parts.tsx";
import "./changes.css";

const LIVE_MS = 5000;
const ASK_FORGES_MS = 60_000;
const MOST_PROBLEMS = 3;

const STATES = [
  { value: "", label: "All" },
  { value: "open", label: "Open" },
  { value: "merged", label: "Merged" },
  { value: "closed", label: "Closed" },
] as const;

function LastVerdict({ change: { state, judged } }: { change: Change }) {
  if (state !== "open") return <span className="quiet">{state === "merged" ? "Merged" : "Closed"}</span>;
  if (!judged) return <span className="quiet">Not judged</span>;
  const { word, tone } = VERDICTS[judged.verdict];
  return (
    <span className="two-lines">
      <Status tone={tone}>{word}</Status>
      <span className="hint minor">
        {judged.reasons > 0 && `${plural(judged.reasons, "reason")}, `}
        <Time at={judged.at} />
      </span>
    </span>
  );
}

const COLUMNS: Column<Change>[] = [
  {
    title: "Change",
    cell: (change) => (
      <span className="row change-cell">
        <ChangeIcon change={change} />
        <span className="two-lines">
          <span className="truncate">{reveal(change.title)}</span>
          <span className="hint truncate">
            {change.name} · {reveal(change.head.branch)} → {reveal(change.base.branch)}
          </span>
        </span>
      </span>
    ),
  },
  { title: "Gate", cell: (change) => <LastVerdict change={change} /> },
  { title: "Author", minor: true, cell: ({ author }) => <span className="quiet">{author.login}</span> },
  {
    title: "Activity",
    right: true,
    minor: true,
    cell: ({ activeAt }) => (
      <span className="quiet">
        <Time at={activeAt} />
      </span>
    ),
  },
];

/** The list shows at once as it was last seen, and again once the forges have answered. */
async function askForges(asService: boolean, evenIfRecent: boolean) {
  const answer = await call("post /changes/refresh", { evenIfRecent }, { asService });
  await queries.invalidateQueries({ queryKey: ["get /changes"] });
  return answer;
}

export default function Changes() {
  const [search, setSearch] = useSearchParam("search");
  const [state, setState] = useSearchParam<(typeof STATES)[number]["value"]>("state");
  const { asService, query } = useActing();
  const { serverUrl } = useViewer();
  const isAsked = useRef(false);
  const [finding, setFinding] = useState(false);
  const changes = usePages(
    "get /changes",
    { search: search || undefined, state: state || undefined },
    { live: LIVE_MS, asService },
  );
  const forges = useQuery({
    queryKey: ["ask the forges", asService],
    queryFn: () => askForges(asService, isAsked.current).finally(() => (isAsked.current = false)),
    refetchInterval: ASK_FORGES_MS,
  });
  const find = (
    <Button icon={Plus} onClick={() => setFinding(true)}>
      Look up a change
    </Button>
  );
  const empty =
    search || state ? (
      <Empty icon={SearchX} title="No change matches">
        Try fewer words, or another state.
      </Empty>
    ) : (
      <Empty
        icon={GitPullRequest}
        title="No changes yet"
        command={commandLine(["do", "implement issue 42"], serverUrl)}
      >
        A change is listed once one of your sessions has pushed to it, or you have judged, reviewed or merged it.
      </Empty>
    );
  return (
    <Page title="Changes" actions={find}>
      <div className="toolbar">
        <SearchBox label="Search changes" value={search} onChange={setSearch} />
        <Segmented label="State" value={state} options={STATES} onChange={setState} />
        <span className="push" />
        <ActingChoice />
        <Button
          variant="quiet"
          icon={RotateCw}
          label="Ask the forges again"
          busy={forges.isFetching}
          onClick={() => {
            isAsked.current = true;
            void forges.refetch();
          }}
        />
      </div>
      {forges.data?.problems.slice(0, MOST_PROBLEMS).map(({ message, fix }) => (
        <Notice key={message} tone="warn" title={message}>
          {fix} Until then, some of this list may be out of date.
        </Notice>
      ))}
      <Loaded query={changes}>
        {(rows) => (
          <Table
            label="Changes"
            columns={COLUMNS}
            rows={rows}
            rowKey={pathToChange}
            to={(change) => pathToChange(change) + query}
            empty={forges.isLoading ? <Loading /> : empty}
          />
        )}
      </Loaded>
      <More pages={changes} />
      {finding && <FindChange onClose={() => setFinding(false)} />}
    </Page>
  );
}

function FindChange({ onClose }: { onClose(): void }) {
  const go = useGo();
  const { asService, query } = useActing();
  const find = useAction("post /changes/find", {
    asService,
    inline: true,
    onDone: (change) => go(pathToChange(change) + query),
  });
  return (
    <Dialog title="Look up a change" onClose={onClose}>
      <Form action={find} submit="Open it" onCancel={onClose} onSubmit={({ ref = "" }) => find.mutate({ ref })}>
        <Field label="Its address or name" hint="Paste its URL, or write owner/name#42.">
          <input name="ref" required autoComplete="off" spellCheck={false} />
        </Field>
      </Form>
    </Dialog>
  );
}
