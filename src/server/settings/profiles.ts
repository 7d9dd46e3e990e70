import { isAdmin, isRemote } from "../../identity/principal.ts";
import { DEFAULT_MODE } from "../../policy/modes.ts";
import { OF_THE_MACHINE } from "../../policy/settings.ts";
import type { Call } from "../api/context.ts";
import { editions, USUAL_PROFILE } from "../automations/library.ts";
import { termsOf } from "../automations/switches.ts";

/** A variable's value or a setup command may hold a secret, and the rest are the server's own files and ports. */
const FOR_ADMINS: string[] = ["setup", ...OF_THE_MACHINE];

function spelled(key: string, value: unknown): string[] {
  if (Array.isArray(value)) return value.map((each) => (key === "env" ? `${each}`.replace(/=.*/s, "=…") : `${each}`));
  if (typeof value !== "object" || value === null) return [`${value}`];
  return Object.entries(value).map(([name, each]) => `${name} = ${JSON.stringify(each)}`);
}

export async function profilesOf(call: Call) {
  const { accounts, principal } = call;
  const [all, switches] = await Promise.all([editions(call), accounts.store.automations.switches({})]);
  const uses = [
    // A built-in one has no profile in its file.
    ...all
      .filter(({ version }) => version > 0)
      .map(({ automation: { name, profile = USUAL_PROFILE } }) => ({ name, profile })),
    ...(isAdmin(principal) ? switches : []).map((row) => ({ name: row.automation, profile: termsOf(row).profile })),
  ];
  const profiles = Object.entries(accounts.config.read().profiles).map(([name, profile]) => {
    const { description = null, mode = DEFAULT_MODE, agent = null, model = null, ...rest } = profile;
    return {
      ...{ name, description, mode, agent, model },
      settings: Object.entries(rest)
        .filter(([key, value]) => value !== undefined && (isAdmin(principal) || !FOR_ADMINS.includes(key)))
        .map(([key, value]) => ({ key, values: spelled(key, value) })),
      automations: [...new Set(uses.filter((use) => use.profile?.toLowerCase() === name).map((use) => use.name))],
    };
  });
  return { profiles, file: isRemote(principal) ? null : accounts.config.path };
}
