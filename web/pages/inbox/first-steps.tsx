import { Circle, CircleCheck } from "lucide-react";
import { type Output, useAction } from "../../api/index.ts";
import { Button, Command, Section } from "../../ui/index.ts";
import { Rows } from "./row.tsx";

export function FirstSteps({ steps }: { steps: Output<"get /attention">["firstSteps"] }) {
  const { mutate } = useAction("post /attention/dismiss");
  const actions = (
    <>
      <span className="hint">
        {steps.filter(({ done }) => done).length} of {steps.length} done
      </span>
      <Button small variant="quiet" onClick={() => mutate({ keys: ["first-steps"] })}>
        Hide
      </Button>
    </>
  );
  return (
    <Section title="Get started" actions={actions}>
      <Rows>
        {steps.map(({ title, why, command, done }) => (
          <li key={title} className="first-step">
            {done ? (
              <CircleCheck className="tone-good toned" aria-label="Done" role="img" />
            ) : (
              <Circle className="quiet" />
            )}
            <div className="inbox-text">
              {done ? (
                <span className="quiet">{title}</span>
              ) : (
                <>
                  <strong>{title}</strong>
                  <p className="hint">{why}</p>
                  <Command>{command}</Command>
                </>
              )}
            </div>
          </li>
        ))}
      </Rows>
    </Section>
  );
}
