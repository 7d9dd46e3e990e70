import { type ReactNode, useState } from "react";
import type { RunEvent } from "../../../src/store/runs.ts";
import type { RunView } from "../../../src/workflows/engine/view.ts";
import {
  Button,
  Card,
  capitalised,
  classes,
  Link,
  pathTo,
  plural,
  Section,
  type Tone,
  useActing,
} from "../../ui/index.ts";
import { timeTaken } from "./standing.tsx";

const SHOWN_AT_FIRST = 60;

/** A milestone has a dot on the line, and the rest stand under the one before. */
type Entry = { words: ReactNode; milestone?: Tone };

export function SessionLink({ name }: { name: string }) {
  const { asService } = useActing();
  return <Link to={pathTo`/sessions/${asService ? `service/${name}` : name}`}>{name}</Link>;
}

function Note({ text }: { text: string }) {
  const { query } = useActing();
  const [, run] = /^Started run ([0-9a-f]+)\./.exec(text) ?? [];
  return run ? (
    <>
      Started run <Link to={`/runs/${run}${query}`}>{run}</Link>
    </>
  ) : (
    text
  );
}

function entryFor(event: RunEvent): Entry | undefined {
  switch (event.type) {
    case "phase":
      return { words: event.text, milestone: "neutral" };
    case "passage":
      return event.outcome === "stopped" ? { words: event.detail } : undefined;
    case "note":
      return { words: <Note text={event.text} /> };
    case "session":
      return {
        words: (
          <>
            Started the session <SessionLink name={event.name} />
          </>
        ),
      };
    case "approval":
      return { words: `Asked for an approval to ${event.summary}` };
    case "question":
      return { words: `Asked: ${event.text}` };
    case "answer":
      return { words: `Answered: ${event.text}` };
    case "setback":
      return { words: `Trying “${event.step}” again: ${event.problem.message}` };
    case "resumed":
      return { words: "Taken up again after a restart", milestone: "warn" };
    case "retried":
      return { words: "Retried", milestone: "warn" };
    case "ended":
      return {
        words: capitalised(event.state),
        milestone: event.state === "done" ? "good" : event.state === "failed" ? "bad" : "warn",
      };
  }
}

export function Timeline({ run, events }: { run: RunView; events: RunEvent[] }) {
  const [isWhole, setWhole] = useState(false);
  const entries = [
    { key: 0, time: run.startedAt, words: "Started", milestone: "neutral" as const },
    ...events.flatMap((event) => {
      const entry = entryFor(event);
      return entry ? [{ ...entry, key: event.sequence, time: event.time }] : [];
    }),
  ];
  const hidden = isWhole ? 0 : Math.max(0, entries.length - SHOWN_AT_FIRST);
  const current = run.endedAt === null && entries.findLast(({ milestone }) => milestone);
  return (
    <Section title="Timeline">
      <Card className="stack">
        {hidden > 0 && <Button onClick={() => setWhole(true)}>Show {plural(hidden, "earlier event")}</Button>}
        <ol className="run-timeline">
          {entries.slice(hidden).map((entry) => {
            const tone = entry === current ? (run.state === "waiting" ? "warn" : "accent") : entry.milestone;
            return (
              <li key={entry.key} className={classes(tone && `milestone tone-${tone}`, entry === current && "current")}>
                <p>{entry.words}</p>
                <time dateTime={entry.time} title={new Date(entry.time).toLocaleString()} className="hint figures">
                  {entry.key === 0
                    ? new Date(entry.time).toLocaleTimeString()
                    : `+${timeTaken({ startedAt: run.startedAt, endedAt: entry.time })}`}
                </time>
              </li>
            );
          })}
        </ol>
      </Card>
    </Section>
  );
}
