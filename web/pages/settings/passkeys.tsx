import { Fingerprint, Plus } from "lucide-react";
import { useAction, useApi } from "../../api/index.ts";
import {
  ActingChoice,
  Button,
  Card,
  ConfirmButton,
  Emblem,
  Empty,
  Field,
  Form,
  Loaded,
  Notice,
  Section,
  Time,
  useActing,
  useGo,
} from "../../ui/index.ts";
import { DialogButton, Item, Items, SettingsPage } from "./frame.tsx";

const AUTHORITIES = {
  all: "Every write needs an approval",
  sensitive: "Sensitive writes, such as a merge, need an approval",
  off: "No write needs an approval",
};

export default function Passkeys() {
  const { mayAct, asService } = useActing();
  const passkeys = useApi("get /passkeys", {}, { asService });
  const standing = useApi("get /authority", {}, { asService });
  const remove = useAction("delete /passkeys/{name}", { asService, done: ({ removed }) => `Removed ${removed}.` });
  const lower = useAction("post /authority/lower", { asService, done: "Authority is lowered." });
  const add = (
    <DialogButton icon={Plus} label="Add a passkey" title="Add a passkey">
      {(close) => <AddForm onClose={close} />}
    </DialogButton>
  );
  return (
    <SettingsPage>
      {mayAct && (
        <div className="toolbar">
          <ActingChoice />
        </div>
      )}
      <Section
        title="Passkeys"
        description="Once there is one, only a passkey approves, and no program can do it in your name."
        actions={add}
      >
        <Loaded query={passkeys}>
          {(all) => (
            <Items
              label="Passkeys"
              empty={
                <Empty icon={Fingerprint} title="No passkey yet">
                  Touch ID, Windows Hello and security keys all serve.
                </Empty>
              }
            >
              {all.map(({ name, addedAt }) => (
                <Item
                  key={name}
                  lead={<Emblem icon={Fingerprint} tone="accent" />}
                  name={name}
                  about={
                    <>
                      Added <Time at={addedAt} />
                    </>
                  }
                >
                  <ConfirmButton
                    small
                    question={`Remove ${name}?`}
                    consequence="A passkey must approve this, which you are asked for next."
                    confirm="Continue"
                    onConfirm={() => remove.mutate({ name })}
                  >
                    Remove<span className="unseen"> {name}</span>
                  </ConfirmButton>
                </Item>
              ))}
            </Items>
          )}
        </Loaded>
      </Section>
      <Section
        title="Authority"
        description="Which writes wait for a person. The gate and the grant hold whatever it is."
      >
        <Loaded query={standing}>
          {({ authority, configured, file }) => (
            <>
              <Card>
                <p>
                  <strong>{AUTHORITIES[authority]}.</strong>
                </p>
                <p className="hint as-typed">
                  It is set by <code>authority</code> in {file}.
                </p>
              </Card>
              {configured !== authority && (
                <Notice
                  tone="warn"
                  title={`The settings now ask for less: ${AUTHORITIES[configured].toLowerCase()}.`}
                  action={
                    <Button small busy={lower.isPending} onClick={() => lower.mutate({})}>
                      Lower it
                    </Button>
                  }
                >
                  That counts once a passkey has approved it.
                </Notice>
              )}
            </>
          )}
        </Loaded>
      </Section>
    </SettingsPage>
  );
}

function AddForm({ onClose }: { onClose(): void }) {
  const [{ asService }, go] = [useActing(), useGo()];
  const begin = useAction("post /enrolments", {
    asService,
    inline: true,
    onDone: ({ link }) => go(new URL(link).pathname),
  });
  return (
    <Form action={begin} submit="Continue" onCancel={onClose} onSubmit={({ name }) => begin.mutate({ name })}>
      <Field label="Name (optional)" hint="Letters, digits, dots and dashes, to tell it from your others.">
        <input name="name" placeholder="laptop" maxLength={40} spellCheck={false} />
      </Field>
    </Form>
  );
}
