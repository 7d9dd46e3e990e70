import type { UseQueryResult } from "@tanstack/react-query";
import {
  ChevronRight,
  CircleCheck,
  CircleDashed,
  CircleHelp,
  CircleMinus,
  CircleX,
  Clock,
  Info,
  type LucideIcon,
  RotateCw,
  ShieldAlert,
  ShieldCheck,
  ShieldQuestion,
} from "lucide-react";
import type { ReactNode } from "react";
import type { JudgedCheck, Reason, Verdict } from "../../../src/gate/verdict.ts";
import { shortId } from "../../../src/git/object-id.ts";
import {
  Badge,
  Button,
  Card,
  Emblem,
  ExternalLink,
  Loaded,
  plural,
  reveal,
  Section,
  Time,
  type Tone,
} from "../../ui/index.ts";
import { type Standing, VERDICTS } from "./parts.tsx";

type Mark = { icon: LucideIcon; tone: Tone; word: string };

const MARKS = {
  blocks: { icon: CircleX, tone: "bad", word: "Blocks" },
  waits: { icon: Clock, tone: "warn", word: "Waiting" },
  doubts: { icon: CircleHelp, tone: "warn", word: "In doubt" },
  met: { icon: CircleCheck, tone: "good", word: "Met" },
  note: { icon: Info, tone: "neutral", word: "Note" },
} satisfies Record<string, Mark>;

const CHECK_MARKS: Partial<Record<JudgedCheck["state"], Omit<Mark, "word">>> = {
  passed: MARKS.met,
  failed: MARKS.blocks,
  pending: { icon: CircleDashed, tone: "warn" },
};

const HEADLINES = {
  ready: { icon: ShieldCheck, text: "Ready to merge" },
  blocked: { icon: ShieldAlert, text: "Not ready to merge" },
  unknown: { icon: ShieldQuestion, text: "Purser cannot tell, so it will not merge" },
};

const WAITS_FOR = { forge: "the forge", people: "a person", "new-commits": "new commits" };

const ORIGINS = {
  "fix-in-change": "passes on the base",
  "fails-on-base": "fails on the base too",
  "origin-unknown": "",
};

function markOf({ effect, waitsFor }: Reason): Mark {
  if (effect === "doubts") return MARKS.doubts;
  return waitsFor === "forge" ? MARKS.waits : MARKS.blocks;
}

function Item({
  mark: { icon: Icon, tone, word },
  children,
  end,
}: {
  mark: Mark;
  children: ReactNode;
  end?: ReactNode;
}) {
  return (
    <li>
      <Icon className={`tone-${tone} toned`} aria-label={word} />
      <div>{children}</div>
      {end}
    </li>
  );
}

const details = (url: string | undefined) =>
  url && (
    <ExternalLink href={url} className="hint">
      Details
    </ExternalLink>
  );

export function Gate({ standing }: { standing: UseQueryResult<Standing> }) {
  const again = (
    <Button
      variant="quiet"
      small
      icon={RotateCw}
      label="Judge it again"
      busy={standing.isFetching}
      onClick={() => standing.refetch()}
    />
  );
  return (
    <Section title="Gate">
      <Loaded query={standing}>
        {({ verdict }) => (
          <Card flush>
            <div className="verdict">
              <Emblem tone={VERDICTS[verdict.verdict].tone} icon={HEADLINES[verdict.verdict].icon} />
              <div role="status">
                <h3>{HEADLINES[verdict.verdict].text}</h3>
                <span className="hint">
                  {verdict.reasons.length > 0 && `${plural(verdict.reasons.length, "reason")}. `}
                  Judged on <code>{shortId(verdict.head)}</code> <Time at={standing.dataUpdatedAt} />.
                </span>
              </div>
              {again}
            </div>
            <Checklist verdict={verdict} />
            {verdict.checks.length > 0 && <Checks checks={verdict.checks} />}
          </Card>
        )}
      </Loaded>
    </Section>
  );
}

function Checklist({ verdict: { reasons, satisfied, notes } }: { verdict: Verdict }) {
  return (
    <ul className="checklist" aria-label="What the gate asks for">
      {reasons.map((reason) => (
        <Item key={`${reason.message} ${reason.url}`} mark={markOf(reason)} end={details(reason.url)}>
          <div className="reason">{reveal(reason.message)}</div>
          <div className="hint">
            {reveal(reason.fix)} <span className="unseen">It waits for {WAITS_FOR[reason.waitsFor]}.</span>
          </div>
        </Item>
      ))}
      {satisfied.map((phrase) => (
        <Item key={phrase} mark={MARKS.met}>
          {reveal(phrase)}
        </Item>
      ))}
      {notes.map(({ message, url }) => (
        <Item key={`${message} ${url}`} mark={MARKS.note} end={details(url)}>
          <span className="quiet">{reveal(message)}</span>
        </Item>
      ))}
    </ul>
  );
}

const rank = ({ state }: JudgedCheck) => (state === "failed" ? 0 : state === "passed" ? 2 : 1);

function Checks({ checks }: { checks: JudgedCheck[] }) {
  const tally = [
    ...Map.groupBy(
      checks.toSorted((a, b) => rank(a) - rank(b)),
      ({ state }) => state,
    ),
  ];
  return (
    <details className="checks">
      <summary>
        <ChevronRight className="twist" />
        All checks
        <span className="hint">{tally.map(([state, own]) => `${own.length} ${state}`).join(", ")}</span>
      </summary>
      <ul className="checklist">
        {tally
          .flatMap(([, own]) => own)
          .map(({ name, state, required, ignored, origin, url }, at) => (
            <Item
              key={at}
              mark={{ icon: CircleMinus, tone: "neutral", ...CHECK_MARKS[state], word: state }}
              end={details(url)}
            >
              {reveal(name)} {required && <Badge>required</Badge>} {ignored && <Badge>ignored</Badge>}{" "}
              <span className="hint">{origin ? ORIGINS[origin] : !CHECK_MARKS[state] && state}</span>
            </Item>
          ))}
      </ul>
    </details>
  );
}
