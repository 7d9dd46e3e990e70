import { Plus, Workflow } from "lucide-react";
import { type Output, useApi, useViewer } from "../../api/index.ts";
import {
  type Column,
  Empty,
  LinkButton,
  Loaded,
  Page,
  pathTo,
  plural,
  Section,
  Status,
  Table,
} from "../../ui/index.ts";
import { TRIGGERS } from "./kinds.ts";
import "./automations.css";

type Listed = Output<"get /automations">[number];

export function Standing({ startedBy, switches }: Pick<Listed, "startedBy" | "switches">) {
  if (startedBy === "hand") return <Status>Manual</Status>;
  if (switches.length === 0) return <Status>Off</Status>;
  if (switches.some(({ problem }) => problem)) return <Status tone="bad">Not starting</Status>;
  return <Status tone="good">{switches.length > 1 ? `On in ${plural(switches.length, "place")}` : "On"}</Status>;
}

const COLUMNS: Column<Listed>[] = [
  {
    title: "Name",
    cell: ({ name, description }) => (
      <>
        {name}
        <span className="second-line">{description}</span>
      </>
    ),
  },
  {
    title: "Trigger",
    minor: true,
    cell({ startedBy, trigger, events }) {
      const { icon: Icon, title } = TRIGGERS[startedBy];
      return (
        <span className="row quiet automation-trigger" title={trigger}>
          <Icon />
          {startedBy === "hand" ? title : <code className="truncate">{events[0] ?? trigger}</code>}
          {events.length > 1 && `+${events.length - 1}`}
        </span>
      );
    },
  },
  {
    title: "State",
    cell: (automation) => (
      <span className="automation-state">
        <Standing {...automation} />
      </span>
    ),
  },
];

export default function Automations() {
  const { isAdmin } = useViewer();
  const all = useApi("get /automations", {});
  const add = isAdmin && (
    <LinkButton to="/automations/-/new" variant="primary" icon={Plus}>
      New automation
    </LinkButton>
  );
  const table = (label: string, rows: Listed[]) => (
    <Table
      label={label}
      columns={COLUMNS}
      rows={rows}
      rowKey={({ name }) => name}
      to={({ name }) => pathTo`/automations/${name}`}
      empty={
        <Empty icon={Workflow} title="None of your own yet">
          An automation is a trigger and a few steps, written in YAML.{" "}
          {isAdmin ? "Start from one of the examples." : "An admin can write one."}
        </Empty>
      }
    />
  );
  return (
    <Page
      title="Automations"
      description="Work that an event, a schedule or a person starts, under the same rules as any other."
      actions={add}
    >
      <Loaded query={all}>
        {(automations) => (
          <>
            {table(
              "Your automations",
              automations.filter(({ builtIn }) => !builtIn),
            )}
            <Section title="Built in" description="Each is off until it is switched on for a repository or a channel.">
              {table(
                "Built-in automations",
                automations.filter(({ builtIn }) => builtIn),
              )}
            </Section>
          </>
        )}
      </Loaded>
    </Page>
  );
}
