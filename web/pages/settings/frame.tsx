import { useLocation } from "@tanstack/react-router";
import type { LucideIcon } from "lucide-react";
import { type ReactNode, useEffect, useState } from "react";
import { onServer } from "../../api/index.ts";
import { Button, Card, CopyButton, Dialog, Page, Tabs, useActing } from "../../ui/index.ts";
import "./settings.css";

const EVERYWHERE = ["Connections", "Models", "Profiles", "Repositories", "Passkeys"];
const ON_A_SERVER = ["Keys", "People", "Limits", "Nodes"];

export function SettingsPage({ children }: { children: ReactNode }) {
  // A token that was meant for the service account must not become the admin's own through a change of tab.
  const { query } = useActing();
  const part = useLocation().pathname.split("/")[2] || "connections";
  const tabs = [...EVERYWHERE, ...(onServer ? ON_A_SERVER : [])].map((label) => ({
    ...{ label, to: `/settings/${label.toLowerCase()}${query}` },
    current: label.toLowerCase() === part,
  }));
  const label = tabs.find(({ current }) => current)?.label;
  useEffect(() => {
    if (label) document.title = `${label} · Settings · Purser`;
    document.querySelector(".tabs [aria-current]")?.scrollIntoView({ block: "nearest", inline: "center" });
  }, [label]);
  return (
    <Page title="Settings" width="narrow" tabs={<Tabs label="Settings" tabs={tabs} />}>
      {children}
    </Page>
  );
}

/** A list of things that each have a name, a line about them and their buttons. */
export function Items({ label, empty, children }: { label: string; empty?: ReactNode; children: ReactNode[] }) {
  if (children.length === 0) return empty;
  return (
    <Card flush>
      <ul className="rows items" aria-label={label}>
        {children}
      </ul>
    </Card>
  );
}

export function Item(props: {
  lead?: ReactNode;
  name: ReactNode;
  about?: ReactNode;
  problem?: string | null;
  children?: ReactNode;
}) {
  return (
    <li>
      {props.lead}
      <div className="item-text">
        <div className="item-name">{props.name}</div>
        {props.about && <div className="hint">{props.about}</div>}
        {props.problem && <div className="hint tone-bad toned">{props.problem}</div>}
      </div>
      <div className="actions">{props.children}</div>
    </li>
  );
}

/** A button that opens a dialog. What it holds starts afresh each time. */
export function DialogButton(props: {
  label: ReactNode;
  title: string;
  icon?: LucideIcon;
  small?: boolean;
  children(close: () => void): ReactNode;
}) {
  const [isOpen, setOpen] = useState(false);
  const close = () => setOpen(false);
  return (
    <>
      <Button icon={props.icon} small={props.small} onClick={() => setOpen(true)}>
        {props.label}
      </Button>
      {isOpen && (
        <Dialog title={props.title} onClose={close}>
          {props.children(close)}
        </Dialog>
      )}
    </>
  );
}

/** A value that the server does not keep, or will not show again. */
export function ShownOnce({
  what,
  secret,
  onClose,
  children,
}: {
  what: string;
  secret: string;
  onClose(): void;
  children?: ReactNode;
}) {
  return (
    <>
      <p role="status">Copy the {what} now. It is not shown again.</p>
      <div className="command secret">
        <code>{secret}</code>
        <CopyButton text={secret} label={`Copy the ${what}`} />
      </div>
      {children}
      <div className="actions">
        <Button variant="primary" autoFocus onClick={onClose}>
          Done
        </Button>
      </div>
    </>
  );
}

/** For an input that takes a token, which no browser should remember or correct. */
export const SECRET_INPUT = { type: "password", required: true, autoComplete: "off", spellCheck: false } as const;
