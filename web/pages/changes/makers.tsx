import { SquareTerminal, Workflow } from "lucide-react";
import { shortId } from "../../../src/git/object-id.ts";
import { Card, capitalised, costOf, Link, pathTo, plural, reveal, Section, Time, useActing } from "../../ui/index.ts";
import type { Story } from "./parts.tsx";

type Maker = Story["makers"][number];

function Name({ maker }: { maker: Maker }) {
  const { query } = useActing();
  if (maker.kind === "run") return <Link to={pathTo`/runs/${maker.id}` + query}>{reveal(maker.title)}</Link>;
  const name = reveal(maker.title ?? maker.name);
  return maker.state === "removed" ? (
    <span>{name}</span>
  ) : (
    <Link to={pathTo`/sessions/${maker.name}` + query}>{name}</Link>
  );
}

/** The caller's own sessions and runs that pushed to the change. */
export function Makers({ makers, head }: { makers: Maker[]; head: string }) {
  return (
    <Section title="Made by">
      {makers.length === 0 ? (
        <p className="quiet">None of your sessions has pushed to it.</p>
      ) : (
        <Card flush>
          <ul className="rows makers">
            {makers.map((maker) => {
              const { id, kind, state, spending, pushed } = maker;
              const [last] = pushed;
              return (
                <li key={id}>
                  {kind === "run" ? <Workflow aria-label="Run" /> : <SquareTerminal aria-label="Session" />}
                  <div>
                    <Name maker={maker} />
                    <div className="hint">
                      {[capitalised(state), spending && costOf(spending)].filter(Boolean).join(" · ")}
                    </div>
                    <div className="hint">
                      {pushed.length > 1 ? `${plural(pushed.length, "push", "pushes")}, last ` : "Pushed "}
                      {last?.commit && (last.commit === head ? "the head" : <code>{shortId(last.commit)}</code>)}{" "}
                      <Time at={last?.time} />
                    </div>
                  </div>
                </li>
              );
            })}
          </ul>
        </Card>
      )}
    </Section>
  );
}
