import { GitBranch, GitFork } from "lucide-react";
import { shortId } from "../../../src/git/object-id.ts";
import { useViewer } from "../../api/index.ts";
import { Badge, Card, Command, commandLine, Link, reveal, Section, useActing } from "../../ui/index.ts";
import { type Change, pathToChange, type Standing, VERDICTS } from "./parts.tsx";

type Stack = NonNullable<Standing["stack"]>;

/** Top first, as it will land from the bottom up. Each layer's dot is its verdict but for the layers under it. */
export function StackPicture({ stack, change: { connection, url } }: { stack: Stack; change: Change }) {
  const { serverUrl } = useViewer();
  const { path, layers, forks, trunk, named, stranded } = stack;
  const { query } = useActing();
  const to = (number: number) => pathToChange({ connection, path, number }) + query;
  const needsRestack = layers.some((layer) => layer.needsRestack);
  return (
    <Section title="Stack" count={layers.length}>
      <Card flush>
        <ol className="layers" aria-label="The stack, from its top to its trunk">
          {forks.length > 0 && (
            <li className="end">
              <GitFork />
              <span className="quiet">
                Forks into{" "}
                {forks.map(({ number, ref }) => (
                  <Link key={number} to={to(number)} className="layer-fork">
                    {ref}
                  </Link>
                ))}
              </span>
            </li>
          )}
          {layers.toReversed().map(({ number, ref, title, inTurn, needsRestack }, at) => (
            <li key={number} className={`tone-${VERDICTS[inTurn].tone}`}>
              <span className="layer-dot" />
              <Link to={to(number)} aria-current={number === named ? "page" : undefined}>
                <span className="truncate">{reveal(title)}</span>
                <span className="hint">
                  {ref} · {VERDICTS[inTurn].word}
                  {inTurn === "ready" && at < layers.length - 1 && " in its turn"}{" "}
                  {needsRestack && <Badge tone="warn">needs a restack</Badge>}
                </span>
              </Link>
            </li>
          ))}
          <li className="end">
            <GitBranch />
            <span className="row">
              <strong className="truncate">{reveal(trunk.branch)}</strong>{" "}
              <code className="hint">{shortId(trunk.commit)}</code>
            </span>
          </li>
        </ol>
      </Card>
      {stranded && (
        <p className="hint">The bottom layer is still based on the branch of {stranded}, which has merged.</p>
      )}
      {/* A number alone would name a change of whichever checkout this is pasted in. */}
      <Command>{commandLine(["stack", needsRestack ? "restack" : "merge", url], serverUrl)}</Command>
    </Section>
  );
}
