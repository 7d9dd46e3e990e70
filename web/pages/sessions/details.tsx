import type { ReactNode } from "react";
import { Badge, Facts, reveal } from "../../ui/index.ts";
import { commandOf, type Session } from "./parts.tsx";

const LONGEST_COMMAND = 300;

const listOf = (items: readonly string[] = []): ReactNode =>
  items.length > 0 && [...new Set(items)].map((item) => <div key={item}>{reveal(item)}</div>);

/** What the session is, and all that it may reach. */
export function Details({ session }: { session: Session }) {
  const { grant, identity, watchdog, driven } = session;
  const command = commandOf(session);
  const repositories = grant.repositories.map(({ connection, path, access }) => (
    <div key={`${connection}/${path}`} title={connection}>
      {path} {access !== "write" && <Badge>{access}</Badge>}
    </div>
  ));
  return (
    <aside className="details" aria-label="About the session">
      <div>
        <h2>Access</h2>
        <Facts
          facts={[
            ["Mode", grant.mode],
            ["Repositories", repositories.length > 0 ? repositories : "none"],
            ["Other branches", listOf(grant.branches)],
            ["Hosts", listOf(grant.hosts) || "none"],
            ["Registries", listOf(grant.registries?.map(({ url }) => new URL(url).host))],
            ["Connectors", listOf(grant.connectors)],
            ["Permitted", listOf(grant.permitted)],
            ["Acts as", grant.repositories.length > 0 && (identity === "app" ? "the app" : "its owner")],
          ]}
        />
      </div>
      <div>
        <h2>Session</h2>
        <Facts
          facts={[
            [
              driven ? "Agent" : "Command",
              command && (
                <code key="command">
                  {reveal(command.slice(0, LONGEST_COMMAND))}
                  {command.length > LONGEST_COMMAND && "…"}
                </code>
              ),
            ],
            ["Started on", grant.workbench?.branch && reveal(grant.workbench.branch)],
            ["Node", session.node],
            [
              "Watchdog",
              watchdog && watchdog.active.length > 0 && (
                <span title={watchdog.detail}>can {watchdog.active.join(", ")}</span>
              ),
            ],
          ]}
        />
      </div>
    </aside>
  );
}
