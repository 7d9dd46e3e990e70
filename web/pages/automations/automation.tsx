import { CirclePlay, Pencil, Trash2 } from "lucide-react";
import { lazy, Suspense } from "react";
import { type Output, onServer, useAction, useApi, usePages, useViewer } from "../../api/index.ts";
import {
  ActingChoice,
  Badge,
  Card,
  ConfirmButton,
  capitalised,
  Empty,
  Facts,
  Link,
  LinkButton,
  Loaded,
  Loading,
  More,
  Notice,
  Page,
  pathTo,
  Section,
  Tabs,
  Time,
  useActing,
  useGo,
  usePathParam,
  useSearchParam,
} from "../../ui/index.ts";
import { LIVE_MS, RunTable } from "../runs/run-table.tsx";
import { Standing } from "./automations.tsx";
import { DryRun } from "./dry-run.tsx";
import { Graph } from "./graph.tsx";
import { RunNow, Switches } from "./switches.tsx";
import "./automations.css";

const Editor = lazy(() => import("./editor.tsx"));

const VERSIONS_SHOWN = 10;

type Props = { automation: Output<"get /automations/{name}"> };

export default function Automation() {
  const name = usePathParam("name");
  const [version] = useSearchParam("version");
  const [tab] = useSearchParam("tab", "steps");
  const { mayAct } = useActing();
  const read = useApi("get /automations/{name}", { name, version: version || undefined });
  const automation = read.data;
  const here = pathTo`/automations/${name}`;
  const tabTo = (id: string, label: string, more: object = version ? { version } : {}) => ({
    ...{ label, current: tab === id },
    to: `${here}?${new URLSearchParams({ tab: id, ...more })}`,
  });
  const tabs = [
    tabTo("steps", "Steps"),
    tabTo("source", "Source"),
    tabTo("try", "Dry run", {}),
    // A built-in one hands its work to runs of other kinds.
    ...(automation?.builtIn
      ? []
      : [tabTo("runs", "Runs", mayAct && automation?.startedBy !== "hand" ? { as: "service" } : {})]),
  ];
  return (
    <Page
      title={name}
      crumbs={[{ label: "Automations", to: "/automations" }]}
      badge={automation && <Standing {...automation} />}
      description={automation?.description}
      actions={automation && <Controls automation={automation} />}
      tabs={automation && <Tabs label="This automation" tabs={tabs} />}
    >
      <Loaded query={read}>
        {(automation) => (
          <>
            {automation.version !== automation.latest && (
              <Notice
                title={`This is version ${automation.version}.`}
                action={
                  <LinkButton small to={here}>
                    See the latest
                  </LinkButton>
                }
              >
                New runs use version {automation.latest}.
              </Notice>
            )}
            <div className="with-aside">
              {tab === "source" ? (
                <Suspense fallback={<Loading />}>
                  <Editor key={automation.source} label={`The source of ${name}`} initial={automation.source} />
                </Suspense>
              ) : tab === "try" ? (
                <DryRun automation={automation} />
              ) : tab === "runs" ? (
                <OwnRuns name={name} />
              ) : (
                <Graph automation={automation.builtIn ? withOwnWork(automation) : automation} />
              )}
              <div className="stack">
                {automation.startedBy !== "hand" && <Switches automation={automation} />}
                {!automation.builtIn && <Details automation={automation} />}
                {!automation.builtIn && <Versions automation={automation} />}
              </div>
            </div>
          </>
        )}
      </Loaded>
    </Page>
  );
}

/** The file of a built-in one only filters. What it does then is not written in steps. */
function withOwnWork(automation: Props["automation"]) {
  const work = { line: 0, kind: "built_in", text: automation.description ?? "", fields: {}, branches: [] };
  return { ...automation, steps: [...automation.steps.filter(({ text }) => text !== "true"), work] };
}

function Controls({ automation }: Props) {
  const { name, builtIn, startedBy, version, latest } = automation;
  const [{ isAdmin }, go] = [useViewer(), useGo()];
  const remove = useAction("delete /automations/{name}", {
    done: `${name} is removed.`,
    onDone: () => go("/automations"),
  });
  const isOld = version !== latest;
  return (
    <>
      {(startedBy === "hand" || (startedBy === "schedule" && isAdmin)) && <RunNow automation={automation} />}
      {isAdmin && !builtIn && (
        <>
          <LinkButton to={pathTo`/automations/${name}/edit` + (isOld ? `?version=${version}` : "")} icon={Pencil}>
            {isOld ? "Edit from this version" : "Edit"}
          </LinkButton>
          <ConfirmButton
            icon={Trash2}
            label={`Remove ${name}`}
            question={`Remove ${name}?`}
            consequence="Its versions, its switches and what it has remembered go with it. Runs that are under way go on."
            confirm="Remove"
            onConfirm={() => remove.mutate({ name })}
          />
        </>
      )}
    </>
  );
}

const POLICIES = {
  queue: "waits its turn",
  supersede: "ends the older one",
  skip: "is skipped",
  join: "joins the older one",
};

function Details({ automation: { profile, concurrency, inputs, startedBy } }: Props) {
  return (
    <Section title="Details">
      <Card>
        <Facts
          facts={[
            ["Acts as", startedBy === "hand" ? "Whoever starts it" : onServer ? "The service account" : "You"],
            [
              "Profile",
              profile && (
                <Link key="profile" to="/settings/profiles">
                  {profile}
                </Link>
              ),
            ],
            ["A second run", capitalised(concurrency ? POLICIES[concurrency] : "goes side by side")],
            ["Inputs", Object.keys(inputs).join(", ")],
          ]}
        />
      </Card>
    </Section>
  );
}

function Versions({ automation: { name, versions, version: shown } }: Props) {
  const newest = versions.toSorted((a, b) => b.version - a.version);
  // Those around the one that is shown, so that every version can be reached.
  const from = Math.max(0, newest.findIndex(({ version }) => version === shown) - VERSIONS_SHOWN / 2);
  return (
    <Section title="Versions" count={versions.length}>
      <Card flush>
        <ul className="rows">
          {newest.slice(from, from + VERSIONS_SHOWN).map(({ version, by, at }) => (
            <li key={version}>
              {version === shown ? (
                <Badge tone="accent">v{version}</Badge>
              ) : (
                <Link className="version-link" to={`${pathTo`/automations/${name}`}?tab=source&version=${version}`}>
                  v{version}
                </Link>
              )}
              <span className="truncate">{by}</span>
              <span className="push hint">
                <Time at={at} />
              </span>
            </li>
          ))}
        </ul>
      </Card>
    </Section>
  );
}

function OwnRuns({ name }: { name: string }) {
  const { asService, query } = useActing();
  const pages = usePages("get /runs", { workflow: "automation", search: name }, { live: LIVE_MS, asService });
  const empty = (
    <Empty icon={CirclePlay} title="No runs to show">
      {onServer && !asService
        ? "You have started none. Those that a trigger starts are the service account's."
        : "Nothing has started it yet."}
    </Empty>
  );
  return (
    <div className="stack">
      <div className="toolbar">
        <ActingChoice />
      </div>
      <Loaded query={pages}>
        {(items) => (
          <RunTable runs={items.filter(({ title }) => title.split(" ")[0] === name)} query={query} empty={empty} />
        )}
      </Loaded>
      <More pages={pages} />
    </div>
  );
}
