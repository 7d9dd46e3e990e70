import { type KeyboardEvent, useState } from "react";
import { classes } from "../../ui/index.ts";
import { axisTop, COLOURS, type Measure, type Series } from "./series.ts";

const DATES_SHOWN = 5;

const dateOf = (day: string) =>
  new Date(day).toLocaleDateString(undefined, { month: "short", day: "numeric", timeZone: "UTC" });

interface ChartProps {
  days: string[];
  series: Series[];
  measure: Measure;
  format(amount: number): string;
}

/** A bar for each day. The pointer or the arrow keys choose one, whose figures are then shown and read out. */
export function Chart({ days, series, measure, format }: ChartProps) {
  const [chosen, choose] = useState<number>();
  const groups = [...Map.groupBy(series, ({ colour }) => colour)].map(([colour, members]) => ({
    colour,
    name: colour === COLOURS && members.length > 1 ? "Others" : members[0]?.name,
    byDay: Map.groupBy(
      members.flatMap(({ lines }) => lines),
      ({ day }) => day,
    ),
  }));
  const bars = days.map((day) => {
    const parts = groups
      .map(({ byDay, ...group }) => ({
        ...group,
        amount: (byDay.get(day) ?? []).reduce((sum, line) => sum + line[measure], 0),
      }))
      .filter(({ amount }) => amount > 0);
    return { day, parts, total: parts.reduce((sum, { amount }) => sum + amount, 0) };
  });
  const top = axisTop(Math.max(measure === "usd" ? 0.02 : 2, ...bars.map(({ total }) => total)));
  const last = days.length - 1;
  const at = Math.min(chosen ?? last, last);
  const bar = bars[at];

  function move(event: KeyboardEvent) {
    const next = { ArrowLeft: at - 1, ArrowRight: at + 1, Home: 0, End: last }[event.key];
    if (next === undefined) return;
    event.preventDefault();
    choose(Math.min(Math.max(next, 0), last));
  }

  return (
    <div className="chart">
      <div className="chart-axis hint figures" aria-hidden>
        {[top, top / 2, 0].map((amount) => (
          <span key={amount}>{format(amount)}</span>
        ))}
      </div>
      <div
        className={classes("chart-bars", days.length > 45 && "dense")}
        role="slider"
        tabIndex={0}
        aria-label="Spending by day"
        aria-valuemin={0}
        aria-valuemax={last}
        aria-valuenow={at}
        aria-valuetext={bar && `${dateOf(bar.day)}: ${format(bar.total)}`}
        onKeyDown={move}
        onFocus={() => choose(at)}
        onBlur={() => choose(undefined)}
        onPointerLeave={({ pointerType }) => pointerType === "mouse" && choose(undefined)}
      >
        {bars.map(({ day, parts }, index) => (
          <div
            key={day}
            className={classes("chart-day", index === chosen && "chosen")}
            onPointerEnter={() => choose(index)}
          >
            {parts.map(({ colour, amount }) => (
              <span key={colour} className={`series-${colour}`} style={{ height: `${(100 * amount) / top}%` }} />
            ))}
            {(last - index) % Math.ceil(days.length / DATES_SHOWN) === 0 && <time className="hint">{dateOf(day)}</time>}
          </div>
        ))}
        {chosen !== undefined && bar && (
          <div className={classes("chart-tip", at > last / 2 && "left")}>
            <p className="row">
              <strong>{dateOf(bar.day)}</strong>
              <strong className="push figures">{format(bar.total)}</strong>
            </p>
            {bar.parts.map(({ colour, name, amount }) => (
              <p key={colour} className="row">
                <i className={`swatch series-${colour}`} />
                <span className="truncate">{name}</span>
                <span className="push figures">{format(amount)}</span>
              </p>
            ))}
          </div>
        )}
      </div>
    </div>
  );
}
