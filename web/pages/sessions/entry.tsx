import {
  Brain,
  ChevronRight,
  Circle,
  CircleCheck,
  CircleDot,
  FileText,
  Globe,
  LoaderCircle,
  type LucideIcon,
  Pencil,
  Search,
  SquareChevronRight,
  Trash2,
  Wrench,
} from "lucide-react";
import { memo, type ReactNode, useState } from "react";
import type { Outcome, PlanStep } from "../../../src/agents/acp/driven.ts";
import { Badge, CodeBlock, duration, Markdown, Notice, reveal, Time } from "../../ui/index.ts";
import type { Entry } from "./entries.ts";

/** By the protocol's kinds of tool. */
const TOOL_ICONS = new Map<string, LucideIcon>(
  Object.entries({
    ...{ read: FileText, edit: Pencil, move: Pencil, delete: Trash2 },
    ...{ search: Search, execute: SquareChevronRight, fetch: Globe, think: Brain },
  }),
);

const TROUBLES = {
  failed: <Badge tone="bad">failed</Badge>,
  refused: <Badge tone="bad">refused</Badge>,
  cut: <Badge tone="warn">cut short</Badge>,
  running: <LoaderCircle className="spin" aria-label="Running" />,
  done: null,
};

const STEP_ICONS = {
  pending: <Circle className="quiet" aria-label="To do" />,
  in_progress: <CircleDot className="tone-accent toned" aria-label="Under way" />,
  completed: <CircleCheck className="tone-good toned" aria-label="Done" />,
};

/** A prompt this long is a workflow's brief, and would bury what follows it. */
const LONG_PROMPT = 900;

/** A title this short is read whole, even on a phone. */
const SHORT_TITLE = 36;

export const EntryView = memo(function EntryView({ entry }: { entry: Entry }) {
  switch (entry.kind) {
    case "prompt":
      return <Prompt {...entry} />;
    case "text":
      return <Markdown>{entry.text}</Markdown>;
    case "thought":
      return (
        <Folded icon={Brain} summary={<span className="truncate">Thought</span>}>
          {() => <Markdown>{entry.text}</Markdown>}
        </Folded>
      );
    case "tool":
      return <ToolCall {...entry} />;
    case "plan":
      return <Plan steps={entry.steps} />;
    case "notice":
      return <p className="aside-note">{entry.text}</p>;
    case "outcome":
      return <Ending outcome={entry.outcome} />;
  }
});

function Prompt({ text, from, time }: Entry & { kind: "prompt" }) {
  const [whole, setWhole] = useState(text.length <= LONG_PROMPT);
  return (
    <div className={`prompt ${from}`}>
      <div className="hint row">
        <strong>{from === "nudge" ? "Purser's watchdog" : "Prompt"}</strong>
        <Time at={time} />
      </div>
      <p className="as-typed">{whole ? text : `${text.slice(0, LONG_PROMPT / 2)}…`}</p>
      {!whole && (
        <button type="button" className="button quiet small" onClick={() => setWhole(true)}>
          Show all of it
        </button>
      )}
    </div>
  );
}

/** What is inside is drawn only once it is opened. */
function Folded({ icon: Icon, summary, children }: { icon: LucideIcon; summary: ReactNode; children(): ReactNode }) {
  const [open, setOpen] = useState(false);
  return (
    <details className="folded-entry" onToggle={({ currentTarget }) => setOpen(currentTarget.open)}>
      <summary>
        <Icon />
        {summary}
        <ChevronRight className="twist" />
      </summary>
      {open && <div>{children()}</div>}
    </details>
  );
}

function indented(json: string): string {
  try {
    const input = JSON.parse(json);
    return typeof input.command === "string" && Object.keys(input).length === 1
      ? input.command
      : JSON.stringify(input, null, 2);
  } catch {
    // A long one has been cut short.
    return json;
  }
}

function ToolCall({ tool, state, output, time, endedAt = time }: Entry & { kind: "tool" }) {
  const input = indented(tool.input) || tool.title;
  const summary = (
    <>
      <span className={tool.kind === "execute" ? "truncate mono" : "truncate"}>{reveal(tool.title || tool.kind)}</span>
      {TROUBLES[state]}
      {endedAt - time >= 1000 && <span className="hint figures">{duration(endedAt - time)}</span>}
    </>
  );
  return (
    <Folded icon={TOOL_ICONS.get(tool.kind) ?? Wrench} summary={summary}>
      {() => (
        <>
          {(input !== tool.title || input.length > SHORT_TITLE || !output.trim()) && <CodeBlock>{input}</CodeBlock>}
          {output.trim() && <CodeBlock>{output.replace(/^```\w*\n([\s\S]*?)\n```\s*$/, "$1")}</CodeBlock>}
        </>
      )}
    </Folded>
  );
}

function Plan({ steps }: { steps: PlanStep[] }) {
  return (
    <ol className="plan" aria-label="Plan">
      {steps.map(({ text, status }, at) => (
        <li key={at} className={status}>
          {STEP_ICONS[status]}
          {text}
        </li>
      ))}
    </ol>
  );
}

function Ending({ outcome }: { outcome: Outcome }) {
  if (outcome.kind === "completed" || outcome.kind === "cancelled")
    return <p className="aside-note">The turn {outcome.kind === "completed" ? "is complete" : "was cancelled"}</p>;
  return (
    <Notice
      tone={outcome.kind === "failed" ? "bad" : "warn"}
      title={<span className="as-typed">{outcome.problem.message}</span>}
    >
      {outcome.problem.fix}
    </Notice>
  );
}
