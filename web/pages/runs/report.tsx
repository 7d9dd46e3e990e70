import type { ReactNode } from "react";
import { shortId } from "../../../src/git/object-id.ts";
import type { Entry, Report } from "../../../src/workflows/delivery/logbook.ts";
import type { ReviewOutput } from "../../../src/workflows/review-input.ts";
import { Badge, Card, CodeBlock, capitalised, ExternalLink, Markdown, Section } from "../../ui/index.ts";
import { summaryOf } from "./standing.tsx";

/** Each workflow has a result of its own, and these are the parts that any of them has. */
type Result = Partial<Pick<Report, "request" | "found" | "changed" | "ran" | "notDone" | "verdict">> &
  Partial<ReviewOutput>;

export function RunReport({ result }: { result: unknown }) {
  const { request, found, changed, ran, notDone, verdict, report, publication }: Result = Object(result);
  const headline = summaryOf(result);
  if (!headline) return null;
  const isJudged = verdict && verdict.change?.state !== "merged";
  return (
    <Section title="Result">
      <Card flush className="run-report">
        <p className="run-summary">{headline}</p>
        <dl>
          <Part name="Asked" items={request ? [request] : []} draw={(text) => <p className="as-typed">{text}</p>} />
          <Part name="Found" items={found} draw={entry} />
          <Part name="Findings" items={report?.findings} draw={finding} />
          <Part name="Changed" items={changed} draw={entry} />
          <Part
            name="Posted"
            items={publication && "url" in publication ? [{ text: "The review", url: publication.url }] : []}
            draw={entry}
          />
          <Part name="Ran" items={ran} draw={command} />
          <Part name="Not done" items={notDone ?? report?.reasons.map((text) => ({ text }))} draw={entry} />
          <Part
            name="Gate"
            items={
              isJudged
                ? [
                    { text: capitalised(verdict.verdict), url: verdict.change?.url },
                    ...verdict.reasons.map(({ message, fix, url }) => ({ text: `${message} ${fix}`, url })),
                  ]
                : []
            }
            draw={entry}
          />
        </dl>
      </Card>
    </Section>
  );
}

function Part<Item>({ name, items = [], draw }: { name: string; items?: Item[]; draw(item: Item): ReactNode }) {
  if (items.length === 0) return null;
  return (
    <div>
      <dt>{name}</dt>
      {items.map((item, at) => (
        <dd key={at}>{draw(item)}</dd>
      ))}
    </div>
  );
}

/** The first line is Purser's own, and any others are a forge's or a model's. */
function entry({ text, url }: Entry) {
  const [first, ...rest] = text.split(/\r?\n/);
  return (
    <>
      <p>
        <ExternalLink href={url}>{first}</ExternalLink>
      </p>
      {rest.length > 0 && <Markdown>{rest.join("\n")}</Markdown>}
    </>
  );
}

function finding({
  title,
  severity,
  advisory,
  path,
  startLine,
  explanation,
}: ReviewOutput["report"]["findings"][number]) {
  return (
    <>
      <p>
        <Badge tone={advisory || severity === "low" ? "neutral" : severity === "medium" ? "warn" : "bad"}>
          {advisory ? "advisory" : severity}
        </Badge>{" "}
        <strong>{title}</strong> <code>{`${path}:${startLine}`}</code>
      </p>
      <Markdown>{explanation}</Markdown>
    </>
  );
}

function command({ command, commit, exitCode, output }: Report["ran"][number]) {
  return (
    <>
      <p>
        <code>{command}</code>{" "}
        <Badge tone={exitCode === 0 ? "good" : "bad"}>
          {exitCode === null ? "did not finish" : `exit ${exitCode}`}
        </Badge>{" "}
        <span className="hint">at {shortId(commit)}</span>
      </p>
      {output.trim() && <CodeBlock>{output.trim()}</CodeBlock>}
    </>
  );
}
