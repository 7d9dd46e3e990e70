import { Play, Plus } from "lucide-react";
import { useState } from "react";
import { type Output, onServer, useAction, useViewer } from "../../api/index.ts";
import { Button, Card, ConfirmButton, Dialog, Form, pathTo, Section, Time, useGo } from "../../ui/index.ts";
import { InputFields, PlaceFields, ProfileField, termsIn } from "./terms.tsx";

type Props = { automation: Output<"get /automations/{name}"> };

export function Switches({ automation }: Props) {
  const { name, switches } = automation;
  const { isAdmin } = useViewer();
  const [adding, setAdding] = useState(false);
  const off = useAction("post /automations/{name}/off", { done: "It is switched off there." });
  const add = isAdmin && (
    <Button small icon={Plus} onClick={() => setAdding(true)}>
      Switch on
    </Button>
  );
  return (
    <Section title="Where it is on" actions={add}>
      <Card flush>
        <ul className="rows">
          {switches.length === 0 && <li className="quiet">Nowhere yet, so nothing starts it.</li>}
          {switches.map(({ id, repository, channel, inputs, profile, next, problem }) => {
            const place = [repository, channel].filter(Boolean).join(" and ") || "Without a repository";
            const terms = Object.entries({ ...inputs, ...(profile && { profile }) });
            return (
              <li key={id}>
                <div className="as-typed">
                  {place}
                  {terms.length > 0 && <p className="hint">{terms.map((pair) => pair.join(": ")).join(", ")}</p>}
                  {next && (
                    <p className="hint">
                      Next <Time at={next} />
                    </p>
                  )}
                  {problem && <p className="tone-bad toned">{problem}</p>}
                </div>
                {isAdmin && (
                  <span className="push">
                    <ConfirmButton
                      small
                      question={`Switch ${name} off?`}
                      consequence={`${place}: nothing more starts there. Runs that are under way go on.`}
                      confirm="Switch off"
                      onConfirm={() => off.mutate({ name, switch: id })}
                    >
                      Switch off<span className="unseen"> for {place}</span>
                    </ConfirmButton>
                  </span>
                )}
              </li>
            );
          })}
        </ul>
      </Card>
      {adding && <SwitchOn automation={automation} onClose={() => setAdding(false)} />}
    </Section>
  );
}

function SwitchOn({ automation, onClose }: Props & { onClose(): void }) {
  const { name } = automation;
  const on = useAction("post /automations/{name}/on", { inline: true, done: `${name} is on.`, onDone: onClose });
  return (
    <Dialog title={`Switch ${name} on`} onClose={onClose}>
      <Form
        action={on}
        submit="Switch on"
        onCancel={onClose}
        onSubmit={(values) => on.mutate({ name, ...termsIn(values) })}
      >
        {!automation.builtIn && (
          <p className="quiet">Its runs act only there, as {onServer ? "the service account" : "you"}.</p>
        )}
        <PlaceFields automation={automation} />
        <InputFields automation={automation} />
        <ProfileField />
      </Form>
    </Dialog>
  );
}

export function RunNow({ automation }: Props) {
  const [asking, setAsking] = useState(false);
  return (
    <>
      <Button icon={Play} onClick={() => setAsking(true)}>
        Run now
      </Button>
      {asking && <RunDialog automation={automation} onClose={() => setAsking(false)} />}
    </>
  );
}

function RunDialog({ automation, onClose }: Props & { onClose(): void }) {
  const { name } = automation;
  const go = useGo();
  const start = useAction("post /automations/{name}/runs", {
    inline: true,
    onDone: ({ id }) => go(pathTo`/runs/${id}`),
  });
  return (
    <Dialog title={`Run ${name}`} onClose={onClose}>
      <Form
        action={start}
        submit="Start the run"
        onCancel={onClose}
        onSubmit={(values) => start.mutate({ name, ...termsIn(values) })}
      >
        <p className="quiet">It acts as you, on its latest version.</p>
        <PlaceFields
          automation={automation}
          hint="Or the address of a change or an issue, for steps that act on one."
        />
        <InputFields automation={automation} />
      </Form>
    </Dialog>
  );
}
