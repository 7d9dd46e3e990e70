import { Ban, Play, RotateCw } from "lucide-react";
import { useEffect } from "react";
import type { Report } from "../../../src/workflows/delivery/logbook.ts";
import type { RunView } from "../../../src/workflows/engine/view.ts";
import { type Output, problemOf, useAction, useApi } from "../../api/index.ts";
import {
  Button,
  Card,
  ConfirmButton,
  compact,
  costOf,
  ExternalLink,
  Facts,
  Link,
  Loaded,
  Notice,
  Page,
  pathTo,
  Section,
  Time,
  useActing,
  usePathParam,
} from "../../ui/index.ts";
import { Graph } from "../automations/graph.tsx";
import { RunReport } from "./report.tsx";
import { RunRequests } from "./requests.tsx";
import { Elapsed, RunStatus } from "./standing.tsx";
import { Timeline } from "./timeline.tsx";
import "./runs.css";

const FOLLOW_MS = 1000;

type Pictured = Output<"get /runs/{id}/graph">["automation"];

export default function Run() {
  const id = usePathParam("id");
  const { mayAct, asService, setAs, query } = useActing();
  const read = useApi("get /runs/{id}", { id }, { asService, live: (data) => data?.run.endedAt === null && FOLLOW_MS });
  const graph = useApi(
    "get /runs/{id}/graph",
    { id },
    { asService, enabled: read.data?.run.workflow === "automation", live: (data) => !data?.ended && FOLLOW_MS },
  );
  // A link does not say whose run it is, and an admin also answers for the service account's.
  const isElsewhere = mayAct && !asService && read.error !== null && problemOf(read.error).code === "no-such-run";
  useEffect(() => void (isElsewhere && setAs("service")));

  const run = read.data?.run;
  const automation = graph.data?.automation ?? null;
  return (
    <Page
      title={run?.title ?? "Run"}
      crumbs={[{ label: asService ? "The service account's runs" : "Runs", to: `/runs${query}` }]}
      badge={run && <RunStatus run={run} />}
      actions={run && <Controls run={run} />}
    >
      {!isElsewhere && (
        <Loaded query={read}>
          {({ run, events }) => (
            <>
              {run.problem && (
                <Notice tone={run.state === "failed" ? "bad" : "warn"} title={run.problem.message}>
                  {run.state !== "cancelled" && run.problem.fix}
                </Notice>
              )}
              {run.endedAt === null && <RunRequests id={run.id} events={events} />}
              <div className="with-aside">
                <div className="stack">
                  <RunReport result={run.result} />
                  {automation ? (
                    <Section title="Steps">
                      <Graph automation={automation} started={automation.event ?? true} />
                    </Section>
                  ) : (
                    <Timeline run={run} events={events} />
                  )}
                </div>
                <div className="stack">
                  <Details run={run} automation={automation} />
                  {automation && <Timeline run={run} events={events} />}
                </div>
              </div>
            </>
          )}
        </Loaded>
      )}
    </Page>
  );
}

function Controls({ run: { id, state, endedAt } }: { run: RunView }) {
  const { asService } = useActing();
  const cancel = useAction("post /runs/{id}/cancel", { asService, done: "The run is cancelled." });
  const retry = useAction("post /runs/{id}/retry", { asService, done: "It carries on from where it stopped." });
  if (endedAt === null) {
    return (
      <ConfirmButton
        icon={Ban}
        question="Cancel this run?"
        consequence="The step under way is cut short and its sessions stop. Their work is kept, and you can retry it later."
        confirm="Cancel the run"
        busy={cancel.isPending}
        onConfirm={() => cancel.mutate({ id })}
      >
        Cancel run
      </ConfirmButton>
    );
  }
  if (state === "done" || state === "superseded") return null;
  const isRetry = state === "failed" || state === "cancelled";
  return (
    <Button
      variant="primary"
      icon={isRetry ? RotateCw : Play}
      busy={retry.isPending}
      onClick={() => retry.mutate({ id })}
    >
      {isRetry ? "Retry" : "Resume"}
    </Button>
  );
}

function Details({ run, automation }: { run: RunView; automation: Pictured }) {
  const { spending } = run;
  const { target }: Partial<Report> = Object(run.result);
  const edition = automation && (
    <Link
      to={pathTo`/automations/${automation.name}` + (automation.version > 0 ? `?version=${automation.version}` : "")}
    >
      {automation.name}
      {automation.version > 0 && `, version ${automation.version}`}
    </Link>
  );
  return (
    <Section title="Details">
      <Card>
        <Facts
          facts={[
            ["Id", <code key="id">{run.id}</code>],
            automation ? ["Automation", edition] : ["Workflow", run.workflow],
            [
              "About",
              target && (
                <ExternalLink key="target" href={target.url}>
                  {target.title}
                </ExternalLink>
              ),
            ],
            ["Started", <Time key="started" at={run.startedAt} />],
            [run.endedAt ? "Took" : "Going for", <Elapsed key="elapsed" run={run} />],
            ["Failed at", run.failedStep],
            ["Cost", spending ? costOf(spending) : "No model was used"],
            ["Tokens", spending && compact(spending.tokens)],
            ["Models", spending && [...new Set(spending.models.map(({ model }) => model))].join(", ")],
          ]}
        />
      </Card>
    </Section>
  );
}
