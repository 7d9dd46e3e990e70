import { CirclePlay, GitMerge, SquareTerminal } from "lucide-react";
import { nameOf } from "../../../src/roles/numbering.ts";
import { useApi } from "../../api/index.ts";
import { pathTo, Section, Status } from "../../ui/index.ts";
import { activityOf } from "../runs/standing.tsx";
import { pathOfChange } from "./concerns.tsx";
import { Row, Rows } from "./row.tsx";

const SHOWN = { limit: 5 };
const LIVE = { live: 5000 };

/** The newest few of each. Their own pages have them all. */
export function UnderWay() {
  const merges = useApi("get /merges", {}, LIVE).data ?? [];
  const runs = useApi("get /runs", { ...SHOWN, state: "unfinished" }, LIVE).data?.items ?? [];
  const sessions = useApi("get /sessions", { ...SHOWN, state: "running" }, LIVE).data?.items ?? [];
  if (merges.length + runs.length + sessions.length === 0) return null;
  const status = (word: string, live: boolean) => (
    <span className="hint inbox-state">
      <Status tone={live ? "good" : "neutral"} live={live}>
        {word}
      </Status>
    </span>
  );
  return (
    <Section title="Under way">
      <Rows>
        {merges.map(({ key, change, outcome, progress }) => (
          <Row
            key={key}
            to={pathOfChange(key)}
            icon={GitMerge}
            tone="neutral"
            title={change.title}
            detail={[nameOf(change), progress]}
          >
            {status(outcome === "queued" ? "Queued" : "Merging", outcome === "merging")}
          </Row>
        ))}
        {runs.map((run) => (
          <Row
            key={run.id}
            to={pathTo`/runs/${run.id}`}
            icon={CirclePlay}
            tone="neutral"
            title={run.title}
            time={run.startedAt}
            detail={[`Run ${run.id}`, activityOf(run)]}
          >
            {status(run.state === "waiting" ? "Waiting" : "Running", run.state === "running")}
          </Row>
        ))}
        {sessions.map(({ name, title, command, startedAt }) => (
          <Row
            key={name}
            to={pathTo`/sessions/${name}`}
            icon={SquareTerminal}
            tone="neutral"
            title={title ?? `Session ${name}`}
            time={startedAt}
            detail={[title && name, command.join(" ") || "a shell"]}
          >
            {status("Running", true)}
          </Row>
        ))}
      </Rows>
    </Section>
  );
}
