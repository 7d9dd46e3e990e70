import { SlidersHorizontal } from "lucide-react";
import { Fragment, type ReactNode } from "react";
import { useApi } from "../../api/index.ts";
import { Badge, Card, CodeBlock, Empty, Facts, Link, Loaded, pathTo, Section } from "../../ui/index.ts";
import { SettingsPage } from "./frame.tsx";

const EXAMPLE = `[profiles.automation]
mode = "review"
budget_usd = 5`;

function Chips({ values }: { values: readonly string[] }) {
  return (
    <span className="chips">
      {[...new Set(values)].map((value) => (
        <code key={value}>{value}</code>
      ))}
    </span>
  );
}

export default function Profiles() {
  const listing = useApi("get /profiles", {});
  const { file } = listing.data ?? {};
  const where = file ? (
    <code>{file}</code>
  ) : (
    <>
      the server's <code>config.toml</code>
    </>
  );
  return (
    <SettingsPage>
      <Section
        title="Profiles"
        description={
          <>
            A profile names what a session may reach, its agent and its budget. They are written in {where}, and count
            once that is saved.
          </>
        }
      >
        <Loaded query={listing}>
          {({ profiles }) =>
            profiles.length === 0 ? (
              <Empty
                icon={SlidersHorizontal}
                title="No profiles yet"
                action={
                  <div className="profile-example">
                    <CodeBlock>{EXAMPLE}</CodeBlock>
                  </div>
                }
              >
                One called <code>automation</code> serves every automation that names none.
              </Empty>
            ) : (
              profiles.map(({ name, description, mode, agent, model, settings, automations }) => (
                <Card key={name} className="stack">
                  <div>
                    <h3 className="row">
                      {name}
                      <Badge tone={mode === "autonomous" ? "warn" : "accent"}>{mode}</Badge>
                    </h3>
                    {description && <p className="quiet">{description}</p>}
                  </div>
                  <div className="profile-facts">
                    <Facts
                      facts={[
                        ["agent", agent && <Chips key="agent" values={[agent]} />],
                        ["model", model && <Chips key="model" values={[model]} />],
                        ...settings.map(({ key, values }): [string, ReactNode] => [
                          key,
                          <Chips key={key} values={values} />,
                        ]),
                        [
                          "Used by",
                          automations.length > 0 &&
                            automations.map((each, at) => (
                              <Fragment key={each}>
                                {at > 0 && ", "}
                                <Link to={pathTo`/automations/${each}`}>{each}</Link>
                              </Fragment>
                            )),
                        ],
                      ]}
                    />
                  </div>
                </Card>
              ))
            )
          }
        </Loaded>
      </Section>
    </SettingsPage>
  );
}
