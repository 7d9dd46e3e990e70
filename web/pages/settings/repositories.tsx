import { FolderGit2, Plus, Webhook } from "lucide-react";
import { type Output, onServer, useAction, useApi, useViewer } from "../../api/index.ts";
import {
  Card,
  ConfirmButton,
  CopyButton,
  Emblem,
  Empty,
  ExternalLink,
  Field,
  Form,
  Link,
  Loaded,
  pathTo,
  Section,
  Time,
} from "../../ui/index.ts";
import { DialogButton, Item, Items, SettingsPage, ShownOnce } from "./frame.tsx";

type Listed = Output<"get /repositories">[number];

const useRemoval = () =>
  useAction("post /hooks/remove", {
    done: ({ leftBecause }) =>
      leftBecause
        ? `Its secret is dead, but the forge still has the hook: ${leftBecause}`
        : "Purser no longer hears it.",
  });

export default function Repositories() {
  const { isAdmin } = useViewer();
  const repositories = useApi("get /repositories", {});
  const add = isAdmin && (
    <DialogButton icon={Plus} label="Watch a repository" title="Watch a repository">
      {(close) => <WatchForm onClose={close} />}
    </DialogButton>
  );
  return (
    <SettingsPage>
      <Section
        title="Repositories"
        description="Those that you have worked in, and those whose events Purser hears."
        actions={add}
      >
        <Loaded query={repositories}>
          {(all) => (
            <Items
              label="Repositories"
              empty={
                <Empty icon={FolderGit2} title="No repositories yet">
                  One shows here once a session has worked in it, or once it is watched.
                </Empty>
              }
            >
              {all.map((repository) => (
                <Row key={`${repository.connection}/${repository.path}`} {...repository} />
              ))}
            </Items>
          )}
        </Loaded>
      </Section>
      {isAdmin && onServer && <OtherHooks />}
    </SettingsPage>
  );
}

function Row({ connection, path, url, events, automations }: Listed) {
  const { isAdmin } = useViewer();
  const remove = useRemoval();
  const target = url ?? `${connection}/${path}`;
  const heard = !events ? (
    "not watched"
  ) : events.via === "hook" ? (
    "heard through a hook"
  ) : (
    <>
      polled <Time at={events.polledAt} />
    </>
  );
  const consequence =
    automations.length > 0
      ? `No event will start ${automations.join(" or ")} there any more.`
      : "Its hook is removed from the forge, and polls stop.";
  return (
    <Item
      lead={<Emblem icon={FolderGit2} tone={events ? (events.problem ? "bad" : "accent") : "neutral"} />}
      name={
        <ExternalLink href={url} plain>
          {path}
        </ExternalLink>
      }
      about={
        <>
          {connection} · {heard}
          {automations.length > 0 && (
            <p className="chips spaced">
              On:{" "}
              {[...new Set(automations)].map((name) => (
                <Link key={name} to={pathTo`/automations/${name}`}>
                  {name}
                </Link>
              ))}
            </p>
          )}
        </>
      }
      problem={events?.problem}
    >
      {isAdmin && (!events || (onServer && events.via === "poll")) && (
        <DialogButton
          small
          title={`Watch ${path}`}
          label={
            <>
              {events ? "Add a hook" : "Watch"}
              <span className="unseen"> {path}</span>
            </>
          }
        >
          {(close) => <WatchForm target={target} onClose={close} />}
        </DialogButton>
      )}
      {isAdmin && events && (
        <ConfirmButton
          small
          question={`Stop watching ${path}?`}
          consequence={consequence}
          confirm="Stop watching"
          onConfirm={() => remove.mutate({ target })}
        >
          Stop<span className="unseen"> watching {path}</span>
        </ConfirmButton>
      )}
    </Item>
  );
}

function WatchForm({ target, onClose }: { target?: string; onClose(): void }) {
  // A poll goes on when whoever asked for it has left, so on a server it is the service account's.
  const watch = useAction("post /hooks", {
    asService: onServer,
    inline: true,
    done: ({ repository }) => `Watching ${repository}.`,
    onDone: onClose,
  });
  return (
    <Form
      action={watch}
      submit="Watch"
      onCancel={onClose}
      onSubmit={({ target = "", by }) => watch.mutate({ target, pollOnly: by !== "hook" })}
    >
      <Field
        label="Repository"
        hint={
          onServer
            ? "The service account reads it, and must be signed in to its forge."
            : "It is polled while Purser runs."
        }
      >
        <input
          name="target"
          required
          defaultValue={target}
          pattern=".*/.*"
          placeholder="https://host/owner/name"
          spellCheck={false}
        />
      </Field>
      {onServer && (
        <Field
          label="Hear it by"
          hint="Adding a hook takes an admin of the repository, and a server that the forge can reach."
        >
          <select name="by">
            <option value="hook">A hook, at once</option>
            <option value="poll">Polling</option>
          </select>
        </Field>
      )}
    </Form>
  );
}

function OtherHooks() {
  const hooks = useApi("get /hooks", {});
  const remove = useRemoval();
  const add = (
    <DialogButton icon={Plus} label="Add a custom hook" title="Add a custom hook">
      {(close) => <CustomHookForm onClose={close} />}
    </DialogButton>
  );
  return (
    <Section title="Other hooks" description="Signed deliveries from anything else, such as a monitor." actions={add}>
      <Loaded query={hooks}>
        {(all) => (
          <Items label="Other hooks" empty={<Card className="quiet">There are none.</Card>}>
            {all
              .filter(({ repository }) => repository === null)
              .map(({ connection, url, problem }) => (
                <Item
                  key={connection}
                  lead={<Emblem icon={Webhook} tone="accent" />}
                  name={connection}
                  about={url}
                  problem={problem}
                >
                  {url && <CopyButton text={url} label={`Copy the address of ${connection}`} />}
                  <ConfirmButton
                    small
                    question={`Remove the hook ${connection}?`}
                    consequence="Its secret stops working, and deliveries to it are refused."
                    confirm="Remove"
                    onConfirm={() => remove.mutate({ target: connection })}
                  >
                    Remove<span className="unseen"> {connection}</span>
                  </ConfirmButton>
                </Item>
              ))}
          </Items>
        )}
      </Loaded>
    </Section>
  );
}

function CustomHookForm({ onClose }: { onClose(): void }) {
  const add = useAction("post /hooks", { inline: true });
  if (add.data?.secret) {
    return (
      <ShownOnce what="secret" secret={add.data.secret} onClose={onClose}>
        <p className="hint as-typed">
          Sign each delivery as Standard Webhooks lays down, and post it to {add.data.url}
        </p>
      </ShownOnce>
    );
  }
  return (
    <Form
      action={add}
      submit="Add"
      onCancel={onClose}
      onSubmit={({ target = "" }) => add.mutate({ target, custom: true })}
    >
      <Field label="Name" hint="An automation listens with hook: NAME. A name that is in use gets a new secret.">
        <input name="target" required placeholder="alerts" spellCheck={false} />
      </Field>
    </Form>
  );
}
