import { MessageSquare, Plus } from "lucide-react";
import { useState } from "react";
import { type Output, useAction, useApi, useViewer } from "../../api/index.ts";
import { Badge, Card, ConfirmButton, capitalised, Emblem, Field, Form, Loaded, Section } from "../../ui/index.ts";
import { DialogButton, Item, Items, SECRET_INPUT } from "./frame.tsx";

type Props = { kinds: Output<"get /connections">["chatKinds"] };

export function Chats({ kinds }: Props) {
  const { isAdmin } = useViewer();
  const chats = useApi("get /chats", {});
  const disconnect = useAction("delete /chats", { done: ({ connection }) => `Disconnected ${connection}.` });
  const add = isAdmin && (
    <DialogButton icon={Plus} label="Connect a chat" title="Connect a chat service">
      {(close) => <ConnectForm kinds={kinds} onClose={close} />}
    </DialogButton>
  );
  return (
    <Section title="Chat" description="Where people mention Purser's bot, and where it asks and answers." actions={add}>
      <Loaded query={chats}>
        {(connected) => (
          <Items label="Chat services" empty={<Card className="quiet">None is connected.</Card>}>
            {connected.map(({ connection, provider, bot, via, trouble }) => (
              <Item
                key={connection}
                lead={<Emblem icon={MessageSquare} tone={trouble ? "bad" : "accent"} />}
                name={
                  <>
                    {connection}
                    <Badge>{kinds.find(({ id }) => id === provider)?.title}</Badge>
                  </>
                }
                about={bot && `As ${bot}, heard through ${via === "socket" ? "a socket" : "deliveries"}`}
                problem={trouble}
              >
                {isAdmin && (
                  <ConfirmButton
                    small
                    question={`Disconnect ${connection}?`}
                    consequence="Purser forgets the bot's tokens, and stops hearing it."
                    confirm="Disconnect"
                    onConfirm={() => disconnect.mutate({ host: connection })}
                  >
                    Disconnect<span className="unseen"> {connection}</span>
                  </ConfirmButton>
                )}
              </Item>
            ))}
          </Items>
        )}
      </Loaded>
    </Section>
  );
}

function ConnectForm({ kinds, onClose }: Props & { onClose(): void }) {
  const [kind, setKind] = useState(kinds[0]);
  const connect = useAction("post /chats", { inline: true, done: "The bot is connected.", onDone: onClose });
  return (
    <Form
      action={connect}
      submit="Connect"
      onCancel={onClose}
      onSubmit={({ host = "", ...secrets }) =>
        connect.mutate({ host, provider: kind?.id, secrets: Object.values(secrets).join(" ") })
      }
    >
      <Field label="Kind">
        <select value={kind?.id} onChange={({ target }) => setKind(kinds.find(({ id }) => id === target.value))}>
          {kinds.map(({ id, title }) => (
            <option key={id} value={id}>
              {title}
            </option>
          ))}
        </select>
      </Field>
      <Field label="Host" hint="The address of your workspace or server.">
        <input name="host" required spellCheck={false} />
      </Field>
      {kind?.asks.map((ask) => (
        <Field key={ask} label={capitalised(ask)}>
          <input name={ask} {...SECRET_INPUT} />
        </Field>
      ))}
    </Form>
  );
}
