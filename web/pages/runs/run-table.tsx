import type { ReactNode } from "react";
import type { RunView } from "../../../src/workflows/engine/view.ts";
import { type Column, costOf, pathTo, Table, Time } from "../../ui/index.ts";
import { activityOf, Elapsed, RunStatus } from "./standing.tsx";
import "./runs.css";

export const LIVE_MS = 3000;

const COLUMNS: Column<RunView>[] = [
  {
    title: "Run",
    cell: (run) => (
      <>
        {run.title}
        <span className="second-line">{activityOf(run)}</span>
      </>
    ),
  },
  { title: "State", cell: (run) => <RunStatus run={run} /> },
  { title: "Cost", right: true, minor: true, cell: ({ spending }) => spending && costOf(spending) },
  {
    title: "Took",
    right: true,
    minor: true,
    cell: (run) => (
      <span className="quiet">
        <Elapsed run={run} />
      </span>
    ),
  },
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

export function RunTable({ runs, query, empty }: { runs: RunView[]; query: string; empty: ReactNode }) {
  const to = ({ id }: RunView) => pathTo`/runs/${id}` + query;
  return <Table label="Runs" columns={COLUMNS} rows={runs} rowKey={({ id }) => id} to={to} empty={empty} />;
}
