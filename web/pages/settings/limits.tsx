import { type ReactNode, useState } from "react";
import { type Output, useAction, useApi, useViewer } from "../../api/index.ts";
import { Card, compact, Facts, Field, Form, Loaded, money, Section, Stats, useSearchParam } from "../../ui/index.ts";
import { SettingsPage } from "./frame.tsx";
import { Gauge } from "./gauge.tsx";
import { changesIn, LIMIT_NAMES, LIMITS, spelled } from "./limit-fields.ts";

type Standing = Output<"get /limits">;

const EVERYBODY = "everybody";

export default function Limits() {
  const { isAdmin } = useViewer();
  const [of, setOf] = useSearchParam("of", EVERYBODY);
  const members = useApi("get /members", {}, { enabled: isAdmin }).data?.members ?? [];
  const standing = useApi("get /limits", { of: isAdmin ? of : undefined });
  const general = useApi("get /limits", { of: EVERYBODY }, { enabled: isAdmin }).data;
  const choice = isAdmin && (
    <select aria-label="Whose limits" value={of} onChange={({ target }) => setOf(target.value)}>
      <option value={EVERYBODY}>Everybody</option>
      {members.map(({ login }) => (
        <option key={login}>{login}</option>
      ))}
      <option value="service">The service account</option>
    </select>
  );
  const description = isAdmin
    ? "A person's own limit replaces everybody's. A lowered one holds at once, also for running sessions."
    : "What this server's admins allow your sessions and runs.";
  return (
    <SettingsPage>
      <Section title="Limits" description={description} actions={choice}>
        <Loaded query={standing}>
          {(shown) => (
            <>
              <Month {...shown} />
              <Card>
                {isAdmin ? (
                  <LimitsForm
                    key={JSON.stringify([shown.of, shown.limits, shown.own])}
                    standing={shown}
                    general={general}
                  />
                ) : (
                  <Facts
                    facts={LIMIT_NAMES.map((name): [string, ReactNode] => [
                      LIMITS[name].title,
                      spelled(shown.limits[name]) ?? (
                        <span key={name} className="quiet">
                          {LIMITS[name].none}
                        </span>
                      ),
                    ])}
                  />
                )}
              </Card>
            </>
          )}
        </Loaded>
      </Section>
    </SettingsPage>
  );
}

function Month({ spentThisMonth: spent, limits }: Standing) {
  if (!spent) return null;
  const stat = (label: string, used: number, of: number | undefined, format: typeof money) => ({
    label,
    value: format(used),
    hint:
      of === undefined ? (
        "No limit"
      ) : (
        <>
          <Gauge label={label} used={used} of={of} /> of {format(of)}
        </>
      ),
  });
  return (
    <Stats
      stats={[
        stat("Spent this month", spent.usd, limits.budget_usd, money),
        stat("Tokens this month", spent.tokens, limits.budget_tokens, compact),
      ]}
    />
  );
}

function LimitsForm({ standing: { of, limits, own }, general }: { standing: Standing; general: Standing | undefined }) {
  const save = useAction("post /limits", { inline: true, done: "The limits are saved." });
  const [slip, setSlip] = useState<unknown>();
  const isGeneral = of === EVERYBODY;
  const before = Object.fromEntries(
    LIMIT_NAMES.map((name) => [name, isGeneral || own.includes(name) ? spelled(limits[name]) : undefined]),
  );
  function submit(typed: Record<string, string | undefined>) {
    try {
      save.mutate({ of, ...changesIn(typed, before) });
      setSlip(undefined);
    } catch (error) {
      setSlip(error);
    }
  }
  return (
    <Form action={{ isPending: save.isPending, error: slip ?? save.error }} submit="Save the limits" onSubmit={submit}>
      <div className="form-grid">
        {LIMIT_NAMES.map((name) => {
          const { title, hint, none, choices, isAmount } = LIMITS[name];
          const inherited = isGeneral ? undefined : spelled(general?.limits[name]);
          const otherwise = inherited ? `As for everybody: ${inherited}` : none;
          return (
            <Field key={name} label={title} hint={hint}>
              {choices ? (
                <select name={name} defaultValue={before[name]}>
                  <option value="">{otherwise}</option>
                  {choices.map((choice) => (
                    <option key={choice}>{choice}</option>
                  ))}
                </select>
              ) : (
                <input
                  name={name}
                  defaultValue={before[name]}
                  placeholder={otherwise}
                  inputMode={isAmount && "decimal"}
                  autoComplete="off"
                  spellCheck={false}
                />
              )}
            </Field>
          );
        })}
      </div>
      <p className="hint">
        Put commas between a list's values. <code>none</code> allows nothing.
      </p>
    </Form>
  );
}
