import { MessageSquare } from "lucide-react";
import { useAction, useApi } from "../../api/index.ts";
import { Button, Emblem, reveal, Section } from "../../ui/index.ts";
import { Item, Items } from "./frame.tsx";

export function ChatLinks() {
  const links = useApi("get /chat-links", {}).data ?? [];
  const unlink = useAction("post /chat-links/remove", { done: "Unlinked." });
  if (links.length === 0) return null;
  return (
    <Section title="Chat users who act as you">
      <Items label="Chat users">
        {links.map(({ connection, user, name }) => (
          <Item
            key={`${connection} ${user}`}
            lead={<Emblem icon={MessageSquare} />}
            name={reveal(name)}
            about={connection}
          >
            <Button small onClick={() => unlink.mutate({ connection, user })}>
              Unlink<span className="unseen"> {name}</span>
            </Button>
          </Item>
        ))}
      </Items>
    </Section>
  );
}
