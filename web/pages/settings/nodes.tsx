import { HardDrive, Laptop, Plus, Server } from "lucide-react";
import { type Output, problemOf, useAction, useApi, useViewer } from "../../api/index.ts";
import {
  Badge,
  Button,
  Command,
  ConfirmButton,
  capitalised,
  Emblem,
  Empty,
  Field,
  Form,
  Loaded,
  plural,
  Section,
  Status,
  Time,
} from "../../ui/index.ts";
import { DialogButton, Item, Items, SettingsPage, ShownOnce } from "./frame.tsx";
import { Gauge } from "./gauge.tsx";

const LIVE_MS = 5000;

const ICONS = { server: Server, node: HardDrive, laptop: Laptop };

const TONES = { online: "good", away: "warn", lost: "bad" } as const;

export default function Nodes() {
  const { isAdmin } = useViewer();
  const nodes = useApi("get /nodes", {}, { live: LIVE_MS });
  const revoke = useAction("post /nodes/tokens/revoke", { done: "No join token works any more." });
  const actions = isAdmin && (
    <>
      <ConfirmButton
        variant="quiet"
        question="Revoke every join token?"
        consequence="No machine can join with one that has been made so far. The nodes that have joined stay."
        confirm="Revoke"
        onConfirm={() => revoke.mutate({})}
      >
        Revoke tokens
      </ConfirmButton>
      <DialogButton icon={Plus} label="Add a node" title="Add a node">
        {(close) => <AddForm onClose={close} />}
      </DialogButton>
    </>
  );
  return (
    <SettingsPage>
      <Section
        title="Nodes"
        description="The machines that run sessions. A new one goes where there is room."
        actions={actions}
      >
        <Loaded query={nodes}>
          {(all) => (
            <Items
              label="Nodes"
              empty={
                <Empty icon={HardDrive} title="No nodes yet">
                  A node dials out to this server, so it needs no open port.
                </Empty>
              }
            >
              {all.map((node) => (
                <Row key={node.id} {...node} />
              ))}
            </Items>
          )}
        </Loaded>
      </Section>
    </SettingsPage>
  );
}

function Row({
  id,
  name,
  kind,
  capacity,
  sessions,
  drained,
  presence,
  seenAt,
  joinedAt,
}: Output<"get /nodes">[number]) {
  // A member is shown no laptop but their own.
  const mayChange = useViewer().isAdmin || kind === "laptop";
  const drain = useAction("post /nodes/{name}/drain", {
    done: ({ drained, sessions }) =>
      drained
        ? `${name} takes no new sessions, and has ${plural(sessions, "running one")}.`
        : `${name} takes sessions again.`,
  });
  return (
    <Item
      lead={<Emblem icon={ICONS[kind]} tone={presence === "online" ? "accent" : "neutral"} />}
      name={
        <>
          {name}
          <Badge>{capitalised(kind)}</Badge>
          {drained && <Badge tone="warn">{sessions > 0 ? "Draining" : "Drained"}</Badge>}
        </>
      }
      about={
        <>
          <Status tone={TONES[presence]}>{capitalised(presence)}</Status> ·{" "}
          {presence !== "online" && seenAt ? (
            <>
              last seen <Time at={seenAt} />
            </>
          ) : (
            <>
              joined <Time at={joinedAt} />
            </>
          )}
        </>
      }
    >
      <span className="node-load hint figures">
        {capacity === 0 ? (
          "Runs no sessions"
        ) : (
          <>
            {sessions} of {plural(capacity, "session")}
            <Gauge label={`The load of ${name}`} used={sessions} of={capacity} />
          </>
        )}
      </span>
      {mayChange && (
        <span className="actions node-actions">
          {capacity > 0 && (
            <Button small busy={drain.isPending} onClick={() => drain.mutate({ name: id, drained: !drained })}>
              {drained ? "Resume" : "Drain"}
              <span className="unseen"> {name}</span>
            </Button>
          )}
          {(kind !== "server" || presence !== "online") && (
            <DialogButton
              small
              title={`Remove ${name}?`}
              label={
                <>
                  Remove<span className="unseen"> {name}</span>
                </>
              }
            >
              {(close) => <RemoveForm id={id} onClose={close} />}
            </DialogButton>
          )}
        </span>
      )}
    </Item>
  );
}

/** Only once the server has said what would be lost does it offer to go on all the same. */
function RemoveForm({ id, onClose }: { id: string; onClose(): void }) {
  const remove = useAction("delete /nodes/{name}", {
    inline: true,
    done: ({ removed }) => `Removed ${removed}.`,
    onDone: onClose,
  });
  const holdsWork = remove.error !== null && problemOf(remove.error).code === "node-holds-sessions";
  return (
    <Form
      action={remove}
      danger
      submit="Remove"
      onCancel={onClose}
      onSubmit={({ force }) => remove.mutate({ name: id, force })}
    >
      <p className="quiet">Its link is cut and its sessions lose their access. To come back, it must join again.</p>
      {holdsWork && (
        <label className="row">
          <input type="checkbox" name="force" value="true" /> Remove it although its sessions' work is then out of reach
        </label>
      )}
    </Form>
  );
}

function AddForm({ onClose }: { onClose(): void }) {
  const add = useAction("post /nodes/tokens", { inline: true });
  if (add.data) {
    return (
      <ShownOnce what="token" secret={add.data.token} onClose={onClose}>
        <p>
          On the machine, put it in <code>PURSER_NODE_TOKEN</code> and run:
        </p>
        <Command>{`purser node join ${add.data.server}`}</Command>
      </ShownOnce>
    );
  }
  return (
    <Form
      action={add}
      submit="Make a token"
      onCancel={onClose}
      onSubmit={({ uses, hours }) => add.mutate({ uses: Number(uses), hours: Number(hours) })}
    >
      <p className="quiet">
        A node runs every member's sessions, and holds their credentials while it does. Add only a machine that you
        trust with those.
      </p>
      <Field label="Machines that may join with it">
        <input name="uses" type="number" required min={1} max={1000} defaultValue={1} />
      </Field>
      <Field label="Hours until it ends">
        <input name="hours" type="number" required min={1} max={8760} defaultValue={1} />
      </Field>
    </Form>
  );
}
