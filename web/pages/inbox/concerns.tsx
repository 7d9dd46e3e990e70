import {
  CalendarX,
  CircleX,
  GitPullRequestClosed,
  KeyRound,
  type LucideIcon,
  RefreshCwOff,
  Unplug,
  X,
  ZapOff,
} from "lucide-react";
import { type Output, useAction } from "../../api/index.ts";
import { Button, pathTo, Section } from "../../ui/index.ts";
import { Row, Rows } from "./row.tsx";

type Concern = Output<"get /attention">["concerns"][number];

/** From `CONNECTION/PATH#NUMBER`. */
export const pathOfChange = (key: string) => `/changes/${key.split(/[/#]/).map(encodeURIComponent).join("/")}`;

const KINDS: Record<Concern["kind"], [LucideIcon, (subject: string) => string]> = {
  run: [CircleX, (id) => pathTo`/runs/${id}`],
  merge: [GitPullRequestClosed, pathOfChange],
  session: [Unplug, (name) => pathTo`/sessions/${name}`],
  "sign-in": [KeyRound, () => "/settings/connections"],
  event: [ZapOff, () => "/events"],
  poll: [RefreshCwOff, () => "/settings/repositories"],
  schedule: [CalendarX, (name) => pathTo`/automations/${name}`],
};

export function Concerns({ concerns }: { concerns: Concern[] }) {
  const { mutate } = useAction("post /attention/dismiss");
  const actions = concerns.length > 1 && (
    <Button small variant="quiet" onClick={() => mutate({ keys: concerns.map(({ key }) => key) })}>
      Dismiss all
    </Button>
  );
  return (
    <Section title="Needs attention" count={concerns.length} actions={actions}>
      <Rows>
        {concerns.map(({ key, kind, subject, detail, ...rest }) => (
          <Row key={key} {...rest} to={KINDS[kind][1](subject)} icon={KINDS[kind][0]} tone="bad" detail={[detail]}>
            <Button small variant="quiet" icon={X} label="Dismiss" onClick={() => mutate({ keys: [key] })} />
          </Row>
        ))}
      </Rows>
    </Section>
  );
}
