import { useEffect } from "react";
import { shortId } from "../../../src/git/object-id.ts";
import { queries, useApi } from "../../api/index.ts";
import {
  Badge,
  ExternalLink,
  Facts,
  Loaded,
  Notice,
  Page,
  reveal,
  Section,
  useActing,
  usePathParam,
} from "../../ui/index.ts";
import { Findings } from "./findings.tsx";
import { Gate } from "./gate.tsx";
import { Makers } from "./makers.tsx";
import { isUnderWay, MergeButton, MergeNews } from "./merge.tsx";
import { ChangeBadge, type Standing, type Story } from "./parts.tsx";
import { StackPicture } from "./stack.tsx";
import "./changes.css";

const CRUMBS = [{ label: "Changes", to: "/changes" }];

const STORY_MS = 5000;

/** A verdict takes several calls to the forge, for each layer of a stack. Only checks finish by themselves. */
function paceOf(standing: Standing | undefined): number | false {
  if (standing?.verdict.change?.state !== "open") return false;
  const isMoving = standing.verdict.reasons.some(({ waitsFor }) => waitsFor === "forge");
  return (isMoving ? 20_000 : 60_000) * (standing.stack?.layers.length ?? 1);
}

export default function ChangePage() {
  const [connection, rest] = [usePathParam("connection"), usePathParam("_splat").split("/")];
  const named = { connection, path: rest.slice(0, -1).join("/"), number: Number(rest.at(-1)) };
  const { asService } = useActing();
  const story = useApi("get /changes/story", named, { asService, live: (data) => isUnderWay(data?.merge) || STORY_MS });
  if (story.data) return <ChangeView key={story.data.change.url} story={story.data} />;
  return (
    <Page title={reveal(rest.join("/")) || "Change"} crumbs={CRUMBS}>
      <Loaded query={story}>{() => null}</Loaded>
    </Page>
  );
}

function ChangeView({ story: { change, makers, review, merge } }: { story: Story }) {
  const { connection, path, number, head, base } = change;
  const { asService, query } = useActing();
  const standing = useApi("get /changes/standing", { connection, path, number }, { live: paceOf, asService });
  const { verdict, stack, stackProblem } = standing.data ?? {};
  const judged = verdict?.change && `${verdict.head} ${verdict.change.state}`;
  const isOutOfStep = judged !== undefined && judged !== `${head.commit} ${change.state}`;
  // Whichever of the two was read first is behind. A merge that has ended has changed both.
  useEffect(() => {
    if (isOutOfStep || merge?.outcome === "merged") void queries.invalidateQueries(undefined, { cancelRefetch: false });
  }, [isOutOfStep, merge?.outcome]);

  const isStack = stack && (stack.layers.length > 1 || stack.forks.length > 0 || stack.stranded !== null);
  const canMerge = verdict?.verdict === "ready" && !isOutOfStep && !isUnderWay(merge) && merge?.outcome !== "merged";
  return (
    <Page
      title={reveal(change.title)}
      crumbs={CRUMBS.map((crumb) => ({ ...crumb, to: crumb.to + query }))}
      badge={<ChangeBadge change={change} />}
      description={
        <div className="meta">
          <ExternalLink href={change.url}>{change.name}</ExternalLink>
          {change.author.login && <span>by {reveal(change.author.login)}</span>}
          <span>
            <code className="branch">{reveal(head.branch)}</code> into{" "}
            <code className="branch">{reveal(base.branch)}</code>
          </span>
        </div>
      }
      actions={canMerge && <MergeButton change={change} head={verdict.head} />}
    >
      {merge && <MergeNews merge={merge} change={change} />}
      <div className="with-aside">
        <div className="stack">
          {change.state === "open" && <Gate standing={standing} />}
          <Findings review={review} change={change} />
        </div>
        <aside className="stack" aria-label="About the change">
          {isStack && <StackPicture stack={stack} change={change} />}
          {stackProblem && (
            <Notice tone="warn" title={`Its stack cannot be drawn. ${stackProblem.message}`}>
              {stackProblem.fix}
            </Notice>
          )}
          <Makers makers={makers} head={head.commit} />
          <Section title="Details">
            <Facts
              facts={[
                ["Forge", connection],
                ["From", head.path !== path && (head.path ?? "a fork that is gone")],
                ["Head", <code key="head">{shortId(head.commit)}</code>],
                [
                  "Merged as",
                  change.state === "merged" && change.mergeCommit && (
                    <code key="as">{shortId(change.mergeCommit)}</code>
                  ),
                ],
                [
                  "On the forge",
                  change.pendingMerge &&
                    (change.pendingMerge === "queued" ? "in the merge queue" : "set to merge by itself"),
                ],
                [
                  "Labels",
                  change.labels.length > 0 && (
                    <span key="labels" className="toolbar">
                      {change.labels.map((label) => (
                        <Badge key={label}>{reveal(label)}</Badge>
                      ))}
                    </span>
                  ),
                ],
              ]}
            />
          </Section>
        </aside>
      </div>
    </Page>
  );
}
