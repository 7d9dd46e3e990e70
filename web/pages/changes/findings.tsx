import { ChevronRight, FlaskConical, ScanSearch, SearchAlert, SearchCheck } from "lucide-react";
import type { ReactNode } from "react";
import { shortId } from "../../../src/git/object-id.ts";
import { useAction } from "../../api/index.ts";
import {
  Badge,
  Button,
  Card,
  Emblem,
  Empty,
  Notice,
  pathTo,
  reveal,
  Section,
  Time,
  useActing,
  useGo,
} from "../../ui/index.ts";
import { FindingView } from "./finding.tsx";
import type { Change, Story } from "./parts.tsx";

type Review = NonNullable<Story["review"]>;

const OUTCOMES = {
  clean: { tone: "good", icon: SearchCheck },
  findings: { tone: "bad", icon: SearchAlert },
  incomplete: { tone: "warn", icon: SearchAlert },
} as const;

const PROOFS = { ran: "good", traced: "accent", assumed: "warn" } as const;
const PROBES = { clean: "good", findings: "bad", missing: "warn" } as const;

function ReviewButton({ change, children }: { change: Change; children: string }) {
  const go = useGo();
  const { asService, query } = useActing();
  const start = useAction("post /reviews", { asService, onDone: ({ run }) => go(pathTo`/runs/${run.id}` + query) });
  if (change.state !== "open") return null;
  return (
    <Button
      small
      icon={ScanSearch}
      title="Nothing is posted to the forge"
      busy={start.isPending}
      onClick={() => start.mutate({ ref: change.url })}
    >
      {children}
    </Button>
  );
}

export function Findings({ review, change }: { review: Review | null; change: Change }) {
  if (!review)
    return (
      <Section title="Findings">
        <Empty
          icon={FlaskConical}
          title="You have not had it reviewed"
          action={<ReviewButton change={change}>Review it</ReviewButton>}
        >
          A review challenges each of its findings, and proves what it can by running it in a sandbox.
        </Empty>
      </Section>
    );
  const { findings, fixed, dismissed, subject, links, reasons, notes } = review;
  const isStale = subject.head !== change.head.commit;
  const list = (some: Review["dismissed"], open: boolean) =>
    some.map((finding) => (
      <FindingView key={finding.id} finding={finding} link={links[finding.id]} startsOpen={open && !finding.advisory} />
    ));
  return (
    <Section
      title="Findings"
      count={findings.length}
      actions={(isStale || reasons.length > 0) && <ReviewButton change={change}>Review it again</ReviewButton>}
    >
      <Card flush>
        <div className="verdict">
          <Emblem {...OUTCOMES[review.outcome]} />
          <div>
            <h3>{review.verdict}</h3>
            <span className="hint">
              On <code>{shortId(subject.head)}</code>, <Time at={review.startedAt} />. {review.effort}
            </span>
          </div>
          {isStale && <Badge tone="warn">not the head</Badge>}
        </div>
        <Coverage review={review} />
      </Card>
      {[...reasons, ...notes].map((sentence) => (
        <Notice key={sentence} tone="warn">
          {reveal(sentence)}
        </Notice>
      ))}
      {list(findings, true)}
      {fixed.length > 0 && <h3 className="settled">Fixed</h3>}
      {list(fixed, false)}
      {dismissed.length > 0 && <h3 className="settled">Dismissed</h3>}
      {list(dismissed, false)}
    </Section>
  );
}

/** What a verdict rests on besides its findings. */
function Coverage({ review: { coverage, invariants } }: { review: Review }) {
  const row = (key: string, badge: ReactNode, title: string, evidence: string) => (
    <li key={key}>
      <span className="coverage-mark">{badge}</span>
      <div>
        {reveal(title)}
        <div className="hint as-typed">{evidence}</div>
      </div>
    </li>
  );
  const rows = [
    ...invariants.map(({ statement, proof, evidence }) =>
      row(`invariant ${statement}`, <Badge tone={PROOFS[proof]}>{proof}</Badge>, statement, evidence),
    ),
    ...coverage.probes.map(({ probe, result, evidence }) =>
      row(`probe ${probe}`, <Badge tone={PROBES[result]}>{result}</Badge>, `Probe: ${probe}`, evidence),
    ),
    ...coverage.leftOut.map(({ path, reason }) => row(`file ${path}`, <Badge>left out</Badge>, path, reason)),
  ];
  if (rows.length === 0) return null;
  return (
    <details className="checks">
      <summary>
        <ChevronRight className="twist" />
        What was looked at
      </summary>
      <ul className="checklist">{rows}</ul>
    </details>
  );
}
