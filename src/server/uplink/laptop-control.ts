import { Failure } from "../../platform/failure.ts";
import { printable } from "../../platform/text.ts";
import type { RunSettings } from "../../policy/settings.ts";
import type { Control } from "../../sessions/control.ts";
import { settingsIn } from "../control/settings-layers.ts";
import type { UserConfigFile } from "../user-config.ts";
import type { Origins } from "./origins.ts";

/** A failure that names package tools would have this machine read their settings, and send what it finds. */
function withoutErrand(error: unknown): never {
  throw error instanceof Failure ? new Failure({ ...error.problem, findRegistries: undefined }, error.kind) : error;
}

/**
 * What a laptop believes of its server. A team's profiles are written by others. So a session gets this machine's
 * variables, ignored files and folders of programs only where the user, their own configuration or the purser.toml that
 * they accepted names them, and never their dotfiles.
 */
export function laptopControl(far: Control, origins: Origins, config: Pick<UserConfigFile, "read">): Control {
  return {
    ...far,
    async open(principal, opening) {
      const { tools } = config.read();
      const { profiles = {}, ...general } = settingsIn(opening.repositoryFile);
      const layers: RunSettings[] = [opening.flags, general, ...Object.values(profiles)];
      const opened = await far.open(principal, opening).catch(withoutErrand);
      const parent = principal.kind === "session" ? principal.session : null;
      origins.add(opened.record.id, { source: opening.source, parent });
      const notes = [...opened.notes];
      const asked = (flag: "env" | "carry") => (value: string) => {
        if (layers.some((layer) => layer[flag]?.includes(value))) return true;
        notes.push(
          printable(`The server's profile asks for ${value} from this machine. To allow it, add --${flag} ${value}.`),
        );
        return false;
      };
      return {
        ...{ ...opened, tools, notes, record: origins.restored(opened.record) },
        variables: opened.variables.filter((each) => parent || each.includes("=") || asked("env")(each)),
        carry: opened.carry?.filter(asked("carry")),
        personal: { agents: false, dotfiles: [] },
      };
    },
    async reopen(session, command) {
      // Anything more would replace the terms that the session was started with.
      const { record, lease, notes } = await far.reopen(session, command);
      return { record: origins.restored({ ...record, id: session.id }), lease, notes };
    },
    async session(id) {
      const record = origins.of(id) && (await far.session(id));
      return record && origins.restored({ ...record, id });
    },
    running: async (node) =>
      (await far.running(node)).flatMap((record) => (origins.of(record.id) ? origins.restored(record) : [])),
  };
}
