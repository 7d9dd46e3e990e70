import { CirclePlay, SearchX } from "lucide-react";
import { usePages, useViewer } from "../../api/index.ts";
import {
  ActingChoice,
  commandLine,
  Empty,
  LinkButton,
  Loaded,
  More,
  Page,
  SearchBox,
  Segmented,
  useActing,
  useSearchParam,
} from "../../ui/index.ts";
import { LIVE_MS, RunTable } from "./run-table.tsx";

const STATES = [
  { value: "all", label: "All" },
  { value: "unfinished", label: "Under way" },
  { value: "failed", label: "Failed" },
  { value: "paused", label: "Paused" },
  { value: "done", label: "Done" },
] as const;

export default function Runs() {
  const { serverUrl } = useViewer();
  const { asService, query } = useActing();
  const [search, setSearch] = useSearchParam("search");
  const [state, setState] = useSearchParam<(typeof STATES)[number]["value"]>("state", "all");
  const wanted = { search: search || undefined, state: state === "all" ? undefined : state };
  const pages = usePages("get /runs", wanted, { live: LIVE_MS, asService });
  const empty =
    wanted.search || wanted.state ? (
      <Empty icon={SearchX} title="No run matches">
        Try other words, or another state.
      </Empty>
    ) : asService ? (
      <Empty
        icon={CirclePlay}
        title="Nothing has been triggered"
        action={<LinkButton to="/automations">See the automations</LinkButton>}
      >
        What an event or a schedule starts is the service account's, and shows here.
      </Empty>
    ) : (
      <Empty icon={CirclePlay} title="No runs yet" command={commandLine(["do", "review 42"], serverUrl)}>
        A run is long work, such as a review or a fix. It outlives the terminal that started it.
      </Empty>
    );
  return (
    <Page title="Runs" actions={<ActingChoice />}>
      <div className="toolbar">
        <SearchBox label="Search runs" value={search} onChange={setSearch} />
        <Segmented label="State" value={state} options={STATES} onChange={setState} />
      </div>
      <Loaded query={pages}>{(items) => <RunTable runs={items} query={query} empty={empty} />}</Loaded>
      <More pages={pages} />
    </Page>
  );
}
