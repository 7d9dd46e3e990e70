import { Ban, Check, CircleAlert, Clock, FilterX, LoaderCircle, type LucideIcon, Minus, X } from "lucide-react";
import type { ReactNode } from "react";
import type { GraphStep } from "../../../src/workflows/automations/graph.ts";
import type { Progress } from "../../../src/workflows/automations/progress.ts";
import { Badge, capitalised, classes, Emblem, type Tone } from "../../ui/index.ts";
import { awaited, timeTaken } from "../runs/standing.tsx";
import { SessionLink } from "../runs/timeline.tsx";
import { IN_WORDS, lookOf, TRIGGERS } from "./kinds.ts";
import "./graph.css";

const STATES: Record<Progress["state"], { word: string; tone: Tone; icon?: LucideIcon }> = {
  pending: { word: "Not reached", tone: "neutral" },
  running: { word: "Running", tone: "accent", icon: LoaderCircle },
  waiting: { word: "Waiting", tone: "warn", icon: Clock },
  done: { word: "Done", tone: "good", icon: Check },
  filtered: { word: "Filtered out", tone: "neutral", icon: FilterX },
  tolerated: { word: "Failed, went on", tone: "warn", icon: CircleAlert },
  failed: { word: "Failed", tone: "bad", icon: X },
  cancelled: { word: "Cancelled", tone: "neutral", icon: Ban },
  skipped: { word: "Skipped", tone: "neutral", icon: Minus },
};

interface GraphProps {
  automation: { startedBy: keyof typeof TRIGGERS; trigger: string; steps: GraphStep[] };
  /** For a run: the event that started it, or true. */
  started?: string | true;
  /** Makes each step a way to its line. */
  onPick?(line: number): void;
}

/** Steps only nest, so the picture is nested lists: it reads aloud in order, and reflows on a phone. */
export function Graph({ automation: { startedBy, trigger, steps }, started, onPick }: GraphProps) {
  const { title, icon } = TRIGGERS[startedBy];
  return (
    <div className="graph">
      <Flow label="Steps, in order" steps={steps} onPick={onPick}>
        <li>
          <div className="node trigger">
            <Emblem icon={icon} tone={started ? "good" : "accent"} />
            <div>
              <p className="node-head">
                <strong>{title}</strong>
              </p>
              {startedBy !== "hand" && <p className="node-text">{typeof started === "string" ? started : trigger}</p>}
            </div>
          </div>
        </li>
      </Flow>
    </div>
  );
}

function Flow({
  label,
  steps,
  onPick,
  children,
}: Pick<GraphProps, "onPick"> & { label: string; steps: GraphStep[]; children?: ReactNode }) {
  return (
    <ol className="flow" aria-label={label}>
      {children}
      {steps.map((step, at) => (
        <li key={at}>
          <Node step={step} onPick={onPick} />
          {step.branches.length > 0 && (
            <div className={step.kind === "if" ? "fork" : "loop"}>
              {step.branches.map(({ name, steps }) => (
                <div key={name} className={classes("lane", steps.length === 0 && "bare")}>
                  <span
                    className={classes("lane-name", step.progress?.held === (name === "then") && "taken")}
                    aria-hidden
                  >
                    {name === "steps" ? "each round" : name}
                  </span>
                  {steps.length > 0 && (
                    <Flow
                      label={name === "steps" ? "In each round" : capitalised(name)}
                      steps={steps}
                      onPick={onPick}
                    />
                  )}
                </div>
              ))}
            </div>
          )}
        </li>
      ))}
    </ol>
  );
}

function Node({ step, onPick }: Pick<GraphProps, "onPick"> & { step: GraphStep }) {
  const { id, line, kind, text, fields, mayFail, progress } = step;
  const [title, icon] = lookOf(kind);
  const state = progress && STATES[progress.state];
  const { startedAt, endedAt, held, detail, sessions } = progress ?? {};
  return (
    <div className={classes("node", state && `is-${progress.state} tone-${state.tone}`)}>
      <Emblem icon={icon} tone={state?.tone} />
      <div>
        <p className="node-head">
          {onPick ? (
            <button type="button" title={`Go to line ${line}`} onClick={() => onPick(line)}>
              {title}
            </button>
          ) : (
            <strong>{title}</strong>
          )}
          {id && <code>{id}</code>}
          {mayFail && !progress && <Badge>may fail</Badge>}
          {state && (
            <span className={state.icon ? "node-state" : "unseen"}>
              {startedAt && progress.state === "done" && (
                <span className="hint figures">{timeTaken({ startedAt, endedAt })}</span>
              )}
              {state.icon && <state.icon className={progress.state === "running" ? "spin" : undefined} />}
              {kind === "if" && held !== undefined ? capitalised(`${held}`) : state.word}
            </span>
          )}
        </p>
        <p className={classes("node-text", IN_WORDS.includes(kind) && "in-words")} title={text}>
          {text}
        </p>
        {Object.entries(fields).map(([name, value]) => (
          <p key={name} className="hint truncate" title={value}>
            {name}: {value}
          </p>
        ))}
        {detail && (
          <p className="node-detail">
            {progress?.state === "waiting" ? `For ${awaited(detail)}` : capitalised(detail)}
          </p>
        )}
        {sessions?.map((name) => (
          <p key={name} className="hint truncate">
            Session <SessionLink name={name} />
          </p>
        ))}
      </div>
    </div>
  );
}
