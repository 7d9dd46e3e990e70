import { ChevronRight, FlaskConical } from "lucide-react";
import type { ReactNode } from "react";
import { shortId } from "../../../src/git/object-id.ts";
import type { Reproduction } from "../../../src/review/finding.ts";
import type { Located } from "../../../src/review/ledger/entries.ts";
import { Badge, CodeBlock, ExternalLink, Markdown, reveal } from "../../ui/index.ts";
import { PatchLines } from "../../ui/patch.tsx";
import type { PatchLine } from "../../ui/patch-reading.ts";

const SEVERITIES = { critical: "bad", high: "bad", medium: "warn", low: "neutral" } as const;

function Part({ title, remark, children }: { title: string; remark?: ReactNode; children: ReactNode }) {
  return (
    <div className="finding-part">
      <div className="toolbar">
        <h4>{title}</h4>
        {remark}
      </div>
      {children}
    </div>
  );
}

/** Its lines, marked, among those around them. A suggestion follows them, as the patch that it would be. */
function linesOf({ excerpt, startLine, endLine, suggestion }: Located): PatchLine[] {
  const suggested = suggestion ? suggestion.replace(/\r?\n$/, "").split(/\r?\n/) : [];
  const faulty = excerpt?.lines.slice(startLine - excerpt.firstLine, endLine - excerpt.firstLine + 1) ?? [];
  const twin = (others: string[], at: number) => (faulty.length === suggested.length ? others[at] : undefined);
  const fix = suggested.map((text, at): PatchLine => ({ kind: "added", text, twin: twin(faulty, at) }));
  if (!excerpt) return fix;
  const lines = excerpt.lines.map((text, at): PatchLine => {
    const newLine = excerpt.firstLine + at;
    if (newLine < startLine || newLine > endLine) return { kind: "context", text, newLine };
    return {
      kind: suggestion === undefined ? "marked" : "removed",
      text,
      newLine,
      twin: twin(suggested, newLine - startLine),
    };
  });
  return lines.toSpliced(endLine - excerpt.firstLine + 1, 0, ...fix);
}

function Proof({ reproduction: { command, files = {}, commit, exitCode, output } }: { reproduction: Reproduction }) {
  const ending = exitCode === null ? "did not finish" : `exited with ${exitCode}`;
  return (
    <Part
      title="Proof"
      remark={
        <span className="hint">
          Purser ran this on <code>{shortId(commit)}</code>, and it {ending}.
        </span>
      }
    >
      {Object.entries(files).map(([path, content]) => (
        <figure key={path}>
          <figcaption className="mono">{reveal(path)}</figcaption>
          <CodeBlock>{content}</CodeBlock>
        </figure>
      ))}
      <figure>
        <figcaption className="mono as-typed">$ {reveal(command)}</figcaption>
        {/* biome-ignore lint/a11y/noNoninteractiveTabindex: what scrolls must be reachable by keyboard */}
        <div className="proof-output" tabIndex={0}>
          <CodeBlock>{output.trim() || "It printed nothing."}</CodeBlock>
        </div>
      </figure>
    </Part>
  );
}

export function FindingView(props: {
  finding: Located & { dismissedBy?: string };
  link: string | undefined;
  startsOpen: boolean;
}) {
  const { finding, link } = props;
  const { id, title, path, startLine, endLine, side, severity, kind, advisory } = finding;
  const { explanation, exploit, suggestion, reproduction, challenge, dismissedBy } = finding;
  const lines = linesOf(finding);
  return (
    <details className="card flush finding" open={props.startsOpen}>
      <summary data-row>
        <ChevronRight className="twist" />
        <span className="two-lines">
          <strong>{reveal(title)}</strong>
          <code className="hint">
            {reveal(path)}:{startLine}
            {endLine > startLine && `-${endLine}`}
            {side === "old" && " (removed)"}
          </code>
        </span>
        <span className="toolbar">
          <Badge tone={advisory ? "neutral" : SEVERITIES[severity]}>
            {advisory ? "advisory" : severity} {kind}
          </Badge>
          {reproduction && (
            <Badge tone="accent" icon={FlaskConical}>
              reproduced
            </Badge>
          )}
          {challenge?.conclusion === "unsettled" && <Badge tone="warn">unsettled</Badge>}
        </span>
      </summary>
      <div className="finding-body">
        <Markdown>{explanation}</Markdown>
        {lines.length > 0 && (
          <figure>
            {suggestion !== undefined && <figcaption>Suggested fix</figcaption>}
            <PatchLines lines={lines} />
          </figure>
        )}
        {reproduction && <Proof reproduction={reproduction} />}
        {exploit && (
          <Part title="Exploit" remark={<span className="hint">Only you see this. It is never posted.</span>}>
            <Markdown>{exploit}</Markdown>
          </Part>
        )}
        {challenge && (
          <Part
            title={challenge.conclusion === "confirmed" ? "Confirmed when challenged" : "Neither confirmed nor refuted"}
          >
            <Markdown>{challenge.reason}</Markdown>
          </Part>
        )}
        <div className="meta hint">
          <code>{id}</code>
          {dismissedBy && <span>Dismissed by {reveal(dismissedBy)}</span>}
          {link ? <ExternalLink href={link}>On the forge</ExternalLink> : <span>Not posted</span>}
        </div>
      </div>
    </details>
  );
}
