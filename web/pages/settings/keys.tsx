import { AppWindow, KeyRound, Plus } from "lucide-react";
import { useAction, useApi, useViewer } from "../../api/index.ts";
import {
  Badge,
  ConfirmButton,
  Emblem,
  Empty,
  Field,
  Form,
  Loaded,
  Section,
  Segmented,
  Time,
  useSearchParam,
} from "../../ui/index.ts";
import { ChatLinks } from "./chat-links.tsx";
import { DialogButton, Item, Items, SettingsPage, ShownOnce } from "./frame.tsx";

const WHOSE = [
  { value: "mine", label: "Mine" },
  { value: "all", label: "Everybody's" },
] as const;

export default function Keys() {
  const { isAdmin } = useViewer();
  const [whose, setWhose] = useSearchParam<"mine" | "all">("whose", "mine");
  const all = isAdmin && whose === "all";
  const keys = useApi("get /keys", { all: `${all}` }, { keep: true });
  const revoke = useAction("delete /keys/{id}", { done: ({ name }) => `Revoked ${name}.` });
  const add = (
    <DialogButton icon={Plus} label="Make a key" title="Make an API key">
      {(close) => <AddForm onClose={close} />}
    </DialogButton>
  );

  const rows = (wanted: "api" | "browser") =>
    (keys.data ?? [])
      .filter(({ kind }) => kind === wanted)
      .map(({ id, kind, name, member, createdAt, usedAt, expiresAt }) => {
        const [verb, consequence] =
          kind === "api"
            ? ["Revoke", "It stops working at once, and the terminals that it has open are closed."]
            : ["Sign out", "If it is this browser, you will have to sign in again."];
        return (
          <Item
            key={id}
            lead={<Emblem icon={kind === "api" ? KeyRound : AppWindow} />}
            name={
              <>
                {name}
                {all && <Badge>{member}</Badge>}
              </>
            }
            about={
              <>
                Made <Time at={createdAt} /> ·{" "}
                {usedAt ? (
                  <>
                    used <Time at={usedAt} />
                  </>
                ) : (
                  "never used"
                )}
                {expiresAt && (
                  <>
                    {" "}
                    · ends <Time at={expiresAt} />
                  </>
                )}
              </>
            }
          >
            <ConfirmButton
              small
              question={`${verb} ${name}?`}
              consequence={consequence}
              confirm={verb}
              onConfirm={() => revoke.mutate({ id })}
            >
              {verb}
              <span className="unseen"> {name}</span>
            </ConfirmButton>
          </Item>
        );
      });

  return (
    <SettingsPage>
      {isAdmin && (
        <div className="toolbar">
          <Segmented label="Whose" value={whose} options={WHOSE} onChange={setWhose} />
        </div>
      )}
      <Loaded query={keys}>
        {() => (
          <>
            <Section
              title="API keys"
              description="A key acts as whoever made it. Each terminal that signs in gets one."
              actions={add}
            >
              <Items
                label="API keys"
                empty={
                  <Empty icon={KeyRound} title="No keys yet" command={`purser login --server ${location.origin}`}>
                    Sign in from a terminal, or make one for a script.
                  </Empty>
                }
              >
                {rows("api")}
              </Items>
            </Section>
            <Section title="Signed-in browsers">
              <Items label="Signed-in browsers">{rows("browser")}</Items>
            </Section>
            <ChatLinks />
          </>
        )}
      </Loaded>
    </SettingsPage>
  );
}

function AddForm({ onClose }: { onClose(): void }) {
  const add = useAction("post /keys", { inline: true });
  if (add.data) {
    return (
      <ShownOnce what="key" secret={add.data.key} onClose={onClose}>
        <p className="hint">
          Put it in <code>PURSER_API_KEY</code>, or send it as a bearer token.
        </p>
      </ShownOnce>
    );
  }
  return (
    <Form
      action={add}
      submit="Make the key"
      onCancel={onClose}
      onSubmit={({ name = "", days }) => add.mutate({ name, days: Number(days) })}
    >
      <Field label="Name">
        <input name="name" required maxLength={100} placeholder="What it is for" />
      </Field>
      <Field label="Days until it ends">
        <input name="days" type="number" required min={1} max={3650} defaultValue={90} />
      </Field>
    </Form>
  );
}
