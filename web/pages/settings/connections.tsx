import { GitBranch } from "lucide-react";
import { useApi } from "../../api/index.ts";
import { ActingChoice, Empty, Loaded, Section, useActing } from "../../ui/index.ts";
import { Chats } from "./chats.tsx";
import { AddHost, ConnectionList } from "./connection-list.tsx";
import { SettingsPage } from "./frame.tsx";

export function WhoseSettings() {
  const { mayAct, asService } = useActing();
  if (!mayAct) return null;
  return (
    <div className="toolbar">
      <ActingChoice />
      <p className="hint">
        {asService ? "What an event or a schedule starts uses these." : "Your own sessions and runs use these."}
      </p>
    </div>
  );
}

export default function Connections() {
  const { asService } = useActing();
  const listing = useApi("get /connections", {}, { asService });
  return (
    <SettingsPage>
      <WhoseSettings />
      <Loaded query={listing}>
        {({ connections, kinds, chatKinds }) => (
          <>
            <Section
              title="Forges"
              description="Where your repositories are. A session gets a sealed value in place of the token."
              actions={<AddHost what="forge" kinds={kinds} />}
            >
              <ConnectionList
                label="Forges"
                connections={connections.filter(({ role }) => role === "forge")}
                empty={
                  <Empty icon={GitBranch} title="No forge is connected">
                    Add one, and sessions can fetch and push without holding its token.
                  </Empty>
                }
              />
            </Section>
            <Section
              title="Connectors"
              description={
                <>
                  Other services that a session can be granted. More are defined in <code>config.toml</code>.
                </>
              }
            >
              <ConnectionList
                label="Connectors"
                connections={connections.filter(({ role }) => role === "connector" || role === "registry")}
              />
            </Section>
            <Chats kinds={chatKinds} />
          </>
        )}
      </Loaded>
    </SettingsPage>
  );
}
