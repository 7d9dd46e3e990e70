import { Coins } from "lucide-react";
import { Badge, type Column, compact, Empty, money, plural, reveal, Stats, Table } from "../../ui/index.ts";
import type { Session, Spending } from "./parts.tsx";

type Line = Spending["models"][number];

const UNPRICED = { unknown: "no price", subscription: "subscription", priced: "" };

const COLUMNS: Column<Line>[] = [
  {
    title: "Model",
    cell: ({ model, connection, byChildren }) => (
      <span className="two-lines">
        <span className="row">
          <span className="truncate">{reveal(model)}</span> {byChildren && <Badge>children</Badge>}
        </span>
        <span className="hint truncate">{connection}</span>
      </span>
    ),
  },
  { title: "Calls", right: true, cell: ({ calls }) => compact(calls) },
  { title: "Input", right: true, minor: true, cell: ({ input }) => compact(input) },
  { title: "Cache read", right: true, minor: true, cell: ({ cacheRead }) => compact(cacheRead) },
  { title: "Cache write", right: true, minor: true, cell: ({ cacheWrite }) => compact(cacheWrite) },
  { title: "Output", right: true, minor: true, cell: ({ output }) => compact(output) },
  {
    title: "Cost",
    right: true,
    cell: ({ usd, billing }) => (usd === null ? <span className="quiet">{UNPRICED[billing]}</span> : money(usd)),
  },
];

function Budget({ used, most, spell }: { used: number; most: number; spell(amount: number): string }) {
  return (
    <span className="budget">
      <meter value={used} max={most} high={most * 0.8} optimum={0} aria-label="Part of the budget used" />
      of a budget of {spell(most)}
    </span>
  );
}

export function Cost({ session: { spending, grant } }: { session: Session }) {
  if (!spending)
    return (
      <Empty icon={Coins} title="No model has been called">
        Purser counts every call that the session or its children make through a connected model router.
      </Empty>
    );
  const { usd, tokens, childTokens, models } = spending;
  const sum = (of: (line: Line) => number) => models.reduce((total, line) => total + of(line), 0);
  const [priced, estimated] = [sum((line) => line.usd ?? 0), sum((line) => line.estimatedCalls)];
  const isUnknown = models.some(({ billing }) => billing === "unknown");
  const read = sum((line) => line.input + line.cacheRead + line.cacheWrite);
  const { budget } = grant;
  const whyNoPrice = isUnknown ? "A model's price is not known" : "Covered by a subscription";
  return (
    <>
      <Stats
        stats={[
          {
            label: "Cost",
            value: usd !== null ? money(usd) : priced > 0 ? `${money(priced)}+` : "–",
            hint: usd === null ? whyNoPrice : budget.usd && <Budget used={usd} most={budget.usd} spell={money} />,
          },
          {
            label: "Tokens",
            value: compact(tokens),
            hint: budget.tokens && <Budget used={tokens} most={budget.tokens} spell={compact} />,
          },
          {
            label: "Calls",
            value: compact(sum((line) => line.calls)),
            hint: estimated > 0 && `${plural(estimated, "call")} ended early, so the tokens are estimated`,
          },
          {
            label: "Input from the cache",
            value: `${Math.round((100 * sum((line) => line.cacheRead)) / (read || 1))}%`,
          },
          ...(childTokens > 0 ? [{ label: "Children's tokens", value: compact(childTokens) }] : []),
        ]}
      />
      <Table
        label="Use by model"
        columns={COLUMNS}
        rows={models}
        rowKey={({ connection, model, billing, byChildren }) => [connection, model, billing, byChildren].join()}
      />
    </>
  );
}
