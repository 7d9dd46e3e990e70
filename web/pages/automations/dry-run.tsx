import { Radio } from "lucide-react";
import type { ReactNode } from "react";
import { type Output, useAction, useApi } from "../../api/index.ts";
import { relativeTime } from "../../ui/format.ts";
import { Card, Empty, Field, Form, LinkButton, Loaded, Notice, useSearchParam } from "../../ui/index.ts";
import { InputFields, PlaceFields, type Summary, termsIn } from "./terms.tsx";

const EVENTS_LOOKED_AT = 300;

const OUTCOMES = { done: "good", filtered: "accent", blocked: "warn", failed: "bad" } as const;

/** With `source`, it tries that text in place of the saved version. */
export function DryRun({ automation, source }: { automation: Summary; source?: string }) {
  const { name, startedBy, events: wanted } = automation;
  const [chosen] = useSearchParam("event");
  const recent = useApi("get /events", { limit: EVENTS_LOOKED_AT }, { enabled: startedBy === "event" });
  const trial = useAction("post /automations/try", { inline: true });

  const form = (fields: ReactNode) => (
    <Card>
      <Form
        action={trial}
        submit="Try it"
        onSubmit={({ event, ...values }) => trial.mutate({ name, source, event, ...termsIn(values) })}
      >
        <p className="quiet">A dry run fills in every value that is known beforehand. It reads and writes nothing.</p>
        {fields}
        <InputFields automation={automation} optional />
      </Form>
    </Card>
  );
  return (
    <div className="stack">
      {startedBy !== "event" ? (
        form(<PlaceFields automation={automation} />)
      ) : (
        <Loaded query={recent}>
          {({ events }) => {
            const fitting = events.filter((event) => event.name !== null && wanted.includes(event.name));
            if (chosen && !fitting.some(({ id }) => id === chosen))
              return form(
                <Field label="Event">
                  <input name="event" defaultValue={chosen} />
                </Field>,
              );
            if (fitting.length === 0) {
              return (
                <Empty
                  icon={Radio}
                  title="There is no event to try it with"
                  action={<LinkButton to="/events">See the events</LinkButton>}
                >
                  It is started by {wanted.join(" or ")}, and none has come lately.
                </Empty>
              );
            }
            return form(
              <Field label="Event">
                <select name="event" defaultValue={chosen || undefined}>
                  {fitting.map(({ id, name, subject, repository, time }) => (
                    <option key={id} value={id}>
                      {[name, repository, subject, relativeTime(Date.parse(time), Date.now())]
                        .filter(Boolean)
                        .join(" · ")}
                    </option>
                  ))}
                </select>
              </Field>,
            );
          }}
        </Loaded>
      )}
      <div className="stack" aria-live="polite">
        {trial.data && trial.variables.source === source && <Rehearsal {...trial.data} />}
      </div>
    </div>
  );
}

function Rehearsal({ outcome, summary, steps }: Output<"post /automations/try">) {
  return (
    <>
      <Notice tone={OUTCOMES[outcome]} title={summary} />
      {steps.length > 0 && (
        <Card flush>
          <ol className="rows rehearsal" aria-label="What it would do">
            {steps.map(({ line, depth, text, fields }, at) => (
              <li key={at}>
                <span className="hint figures">line {line}</span>
                <div className="mono as-typed" style={{ paddingLeft: depth * 16 }}>
                  {text}
                  {Object.entries(fields).map(([name, value]) => (
                    <div key={name} className="quiet">{`  ${name}: ${value}`}</div>
                  ))}
                </div>
              </li>
            ))}
          </ol>
        </Card>
      )}
    </>
  );
}
