import { z } from "zod";
import { parseRemoteUrl } from "../../git/remote-url.ts";
import { isAdmin, type Principal, SERVICE_OWNER } from "../../identity/principal.ts";
import { Failure, usageFailure } from "../../platform/failure.ts";
import { OF_THE_MACHINE } from "../../policy/settings.ts";
import type { Standpoint } from "../control/change-refs.ts";
import { onlyOnOwnMachine } from "../control/member-limits.ts";
import { recordChange } from "../team/record.ts";
import type { Services } from "./context.ts";
import { AS_SERVICE, TERMINAL_VARIABLES } from "./protocol.ts";
import type { Route } from "./route.ts";

const name = z.string().max(1000);

/** What the CLI says of the checkout that it was run in. It only fills in what a REF leaves out. */
const checkoutSchema = z.object({
  remotes: z.array(z.object({ name, url: name })).max(100),
  workbenchRemote: name.optional(),
  ghDefaultRemote: name.optional(),
  branch: name.optional(),
});

export type Checkout = z.input<typeof checkoutSchema>;

const PLACE = ["cwd", "env"] as const;

/** They reach only the sandbox. One whose value is not a plain name is dropped. */
function terminalVariablesIn(given: unknown): Record<string, string> {
  const pairs = TERMINAL_VARIABLES.map((name) => [name, Object(given)[name]]);
  return Object.fromEntries(
    pairs.filter(
      ([, value]) => typeof value === "string" && value.length <= 200 && /^\w[\w+-]*([./]\w[\w+-]*)*$/.test(value),
    ),
  );
}

/** With a value, it names nothing of the server's. */
const namesVariable = (variables: unknown) => [variables ?? []].flat().some((each) => !String(each).includes("="));

export function requireAdmin(principal: Principal): void {
  if (isAdmin(principal)) return;
  throw new Failure({
    code: "admins-only",
    message: "Only an admin of this server can do that.",
    fix: "Ask one: purser members lists them.",
  });
}

export function requireAccess({ forSessions, remote }: Route, principal: Principal, fromOwnBrowser = false): void {
  if (principal.kind === "session" && !forSessions) {
    throw new Failure({
      code: "not-from-a-session",
      message: "A session cannot do this.",
      fix: "Ask the user to run it outside the session.",
    });
  }
  if (fromOwnBrowser && remote === "never")
    throw new Failure({ code: "not-from-a-browser", message: "A browser cannot do this.", fix: "Use a terminal." });
  if (principal.kind !== "person" || !principal.member) return;
  if (remote === "never") throw onlyOnOwnMachine("That");
  if (remote !== "member") requireAdmin(principal);
}

/** `wanted` is the header with which an admin asks to act as the service account. */
export function actingPrincipal({ team }: Services, caller: Principal, wanted: unknown): Principal {
  if (wanted === undefined) return caller;
  if (wanted !== AS_SERVICE) throw usageFailure("Nobody can act as another person.", "Leave out the header.");
  requireAdmin(caller);
  if (team.serviceOwner !== SERVICE_OWNER) team.requireServer();
  return { ...caller, owner: SERVICE_OWNER };
}

/** The service account's audit says which admin was behind each call that may change something. */
export async function recordActing(
  { accounts }: Services,
  principal: Principal,
  { method, path }: Route,
): Promise<void> {
  if (method === "get" || /\/(follow|wait|poll|pulse|show|status|options|pieces)$/.test(path)) return;
  await recordChange(accounts, principal, "act-as-service", `${method} ${path}`);
}

/** Refuses the fields that would name something on this machine, and gives the route a place that holds nothing. */
export function fromAfar(
  { team }: Services,
  route: Route,
  { checkout, terminalVariables, ...given }: Record<string, unknown>,
  env?: Record<string, string>,
): { given: object; standpoint: Standpoint } {
  const settings = Object(given.settings);
  const named = [
    ...PLACE.filter((field) => given[field] !== undefined),
    ...(namesVariable(settings.env) ? ["--env with no value"] : []),
    ...OF_THE_MACHINE.filter((key) => settings[key] !== undefined).map((key) => `--${key.replace("_", "-")}`),
  ];
  if (named.length > 0) throw onlyOnOwnMachine(named.join(" and "));
  const place = { cwd: team.place.cwd, env: env ?? { ...terminalVariablesIn(terminalVariables), ...team.place.env } };
  const filled = PLACE.filter((field) => field in route.input.shape).map((field) => [field, place[field]]);
  return { given: { ...given, ...Object.fromEntries(filled) }, standpoint: standpointIn(checkout) };
}

function standpointIn(checkout: unknown): Standpoint {
  const checked = checkoutSchema.optional().safeParse(checkout);
  if (!checked.success) throw usageFailure(`checkout: ${checked.error.issues[0]?.message}.`, "Leave it out.");
  const { remotes = [], workbenchRemote, ghDefaultRemote, branch } = checked.data ?? {};
  return {
    source: checked.data && { workbenchRemote, ghDefaultRemote },
    remotes: remotes.flatMap(({ name, url }) => {
      const parsed = parseRemoteUrl(url);
      return parsed ? [{ name, ...parsed }] : [];
    }),
    branch: async () => branch,
  };
}
