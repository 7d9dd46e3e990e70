import { ChartColumn } from "lucide-react";
import { type Output, onServer, useApi, useViewer } from "../../api/index.ts";
import {
  Card,
  type Column,
  capitalised,
  compact,
  Empty,
  LinkButton,
  Loaded,
  money,
  Page,
  Segmented,
  Stats,
  Table,
  useSearchParam,
} from "../../ui/index.ts";
import { Chart } from "./chart.tsx";
import { type Measure, type Series, seriesOf, type Total, totalOf } from "./series.ts";
import "./spending.css";

type Group = "model" | "repository" | "member";

const SPANS = ["7", "30", "90", "365"].map((value) => ({ value, label: value === "365" ? "Year" : `${value} days` }));

const WHOSE = [
  { value: "team", label: "Team" },
  { value: "mine", label: "Mine" },
] as const;

const MEASURES = [
  { value: "usd", label: "Cost" },
  { value: "tokens", label: "Tokens" },
] as const;

export default function Spending() {
  const seesTeam = useViewer().isAdmin && onServer;
  const [days, setDays] = useSearchParam("days", "30");
  const [whose, setWhose] = useSearchParam<"team" | "mine">("whose", "team");
  const [asked, setGroup] = useSearchParam<Group>("by", "model");
  const all = seesTeam && whose === "team";
  const groups: Group[] = all ? ["model", "repository", "member"] : ["model", "repository"];
  const by = groups.includes(asked) ? asked : "model";
  const spending = useApi(
    "get /spending",
    { days, by, all: `${all}` },
    { keep: true, live: Number(days) <= 30 && 30_000 },
  );
  return (
    <Page
      title="Spending"
      description="What sessions and Purser's own calls have used of models. Days are in UTC."
      actions={seesTeam && <Segmented label="Whose" value={whose} options={WHOSE} onChange={setWhose} />}
    >
      <div className="toolbar">
        <Segmented label="Period" value={days} options={SPANS} onChange={setDays} />
        <Segmented
          label="Divide by"
          value={by}
          options={groups.map((value) => ({ value, label: capitalised(value) }))}
          onChange={setGroup}
        />
      </div>
      <Loaded query={spending}>
        {(data) =>
          data.lines.length > 0 ? (
            <Figures {...data} by={by} withBudget={onServer && !all} />
          ) : (
            <Empty
              icon={ChartColumn}
              title="No model was used in this time"
              action={<LinkButton to="/settings/models">See your models</LinkButton>}
            >
              Every call that a session makes is metered on its way, and adds up here.
            </Empty>
          )
        }
      </Loaded>
    </Page>
  );
}

/** What has no price is never shown as free. */
function priceOf({ usd, unpricedTokens, subscriptionTokens }: Total): string {
  if (usd > 0) return unpricedTokens > 0 ? `at least ${money(usd)}` : money(usd);
  return unpricedTokens > 0 ? "Unknown" : subscriptionTokens > 0 ? "Subscription" : money(0);
}

function Figures({ days, lines, by, withBudget }: Output<"get /spending"> & { by: Group; withBudget: boolean }) {
  const total = totalOf(lines);
  const [measure, setMeasure] = useSearchParam<Measure>("in", total.usd > 0 ? "usd" : "tokens");
  const month = useApi("get /limits", {}, { enabled: withBudget }).data;
  const series = seriesOf(
    lines.map((line) => ({ ...line, name: line.name || "No repository" })),
    measure,
  );
  const format = measure === "usd" ? money : compact;
  const budget = month?.limits.budget_usd;
  const columns: Column<Series>[] = [
    {
      title: capitalised(by),
      cell: ({ name, colour }) => (
        <span className="row">
          <i className={`swatch series-${colour}`} />
          <span className="truncate">{name}</span>
        </span>
      ),
    },
    { title: "Calls", right: true, minor: true, cell: ({ calls }) => calls.toLocaleString() },
    { title: "Tokens", right: true, cell: ({ tokens }) => compact(tokens) },
    { title: "Cost", right: true, cell: priceOf },
    {
      title: "Share",
      right: true,
      minor: true,
      cell: (row) => (
        <span className="quiet">{row[measure] > 0 && `${Math.round((100 * row[measure]) / total[measure])}%`}</span>
      ),
    },
  ];
  return (
    <>
      <Stats
        stats={[
          {
            label: "Cost",
            value: total.usd > 0 ? money(total.usd) : priceOf(total),
            hint: total.unpricedTokens > 0 && `${compact(total.unpricedTokens)} tokens have no price`,
          },
          {
            label: "Tokens",
            value: compact(total.tokens),
            hint: total.subscriptionTokens > 0 && `${compact(total.subscriptionTokens)} on a subscription`,
          },
          { label: "Calls", value: total.calls.toLocaleString() },
          withBudget && month?.spentThisMonth
            ? {
                label: "This month",
                value: money(month.spentThisMonth.usd),
                hint: budget !== undefined && `of a budget of ${money(budget)}`,
              }
            : { label: "A day, on average", value: format(total[measure] / days.length) },
        ]}
      />
      <Card className="stack">
        <div className="section-head">
          <h2>By day</h2>
          <Segmented label="Measure" value={measure} options={MEASURES} onChange={setMeasure} />
        </div>
        <Chart days={days} series={series} measure={measure} format={format} />
      </Card>
      <Table label={`Spending by ${by}`} columns={columns} rows={series} rowKey={({ name }) => name} />
    </>
  );
}
