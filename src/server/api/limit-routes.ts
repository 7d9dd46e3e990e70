import { z } from "zod";
import { isRemote, LOCAL_PERSON } from "../../identity/principal.ts";
import { usageFailure } from "../../platform/failure.ts";
import { type MemberLimits, memberLimitsSchema } from "../../policy/member-limits.ts";
import { hostOfRegistry, partAllowed } from "../../policy/registries.ts";
import { EVERYBODY, limitsOf, monthlyStanding } from "../control/member-limits.ts";
import { requireElsewhere } from "../team/connections.ts";
import { ownerNamed, ownerNames } from "../team/names.ts";
import { recordChange } from "../team/record.ts";
import type { Call } from "./context.ts";
import { requireAdmin } from "./remote-calls.ts";
import { route } from "./route.ts";

const NAMES = Object.keys(memberLimitsSchema.shape) as (keyof MemberLimits)[];

const EVERYBODY_TYPED = /^every(body|one)$/i;

async function ownerFor({ accounts }: Call, typed: string | undefined): Promise<string> {
  if (typed === undefined || EVERYBODY_TYPED.test(typed)) return EVERYBODY;
  const owner = await ownerNamed(accounts.store, typed);
  if (owner !== LOCAL_PERSON.owner) return owner;
  throw usageFailure("The server's operator has no limits.", "Name a member, or service.");
}

async function describe({ accounts: { store } }: Call, owner: string) {
  const [names, limits, own, month] = await Promise.all([
    ownerNames(store),
    limitsOf(store, owner),
    store.members.limits(owner),
    owner === EVERYBODY ? undefined : monthlyStanding(store, owner),
  ]);
  return {
    of: names.get(owner) ?? "everybody",
    limits: limits ?? {},
    /** Those that were set for this person alone. */
    own: owner === EVERYBODY ? [] : Object.keys(own.get(owner) ?? {}),
    spentThisMonth: month?.spent ?? null,
  };
}

export const limitRoutes = {
  showLimits: route({
    method: "get",
    path: "/limits",
    summary: "The caller's limits, and what they have spent this month. An admin can ask for anybody's.",
    forSessions: false,
    remote: "member",
    input: z.object({ of: z.string().optional() }),
    async handle({ of }, call) {
      const { principal, team } = call;
      team.requireServer();
      const own = principal.owner === LOCAL_PERSON.owner ? EVERYBODY : principal.owner;
      const owner = of === undefined ? own : await ownerFor(call, of);
      if (owner !== own && owner !== EVERYBODY) requireAdmin(principal);
      return describe(call, owner);
    },
  }),

  setLimits: route({
    method: "post",
    path: "/limits",
    summary: "Set or unset limits, for everybody or for one person. Those that are not named stay as they are.",
    forSessions: false,
    remote: "admin",
    input: z.object({
      of: z.string().optional(),
      settings: memberLimitsSchema.default({}),
      unset: z.array(z.enum(NAMES, `must be one of ${NAMES.join(", ").replaceAll("_", "-")}`)).default([]),
    }),
    async handle({ of, settings, unset }, call) {
      const { accounts, hosts, principal, team } = call;
      const { store } = accounts;
      team.requireServer();
      const owner = await ownerFor(call, of);
      if (isRemote(principal)) {
        const { hosts, rules } = partAllowed(settings.allow);
        const named = [...hosts, ...rules.flatMap(({ url }) => (url ? hostOfRegistry(url) : []))];
        for (const host of named.filter((each) => !each.startsWith("*.")))
          await requireElsewhere(host, "purser limits set");
      }
      const changes = { ...Object.fromEntries(unset.map((name) => [name, null])), ...settings };
      await store.members.setLimits(owner, changes);
      const described = await describe(call, owner);
      await recordChange(accounts, principal, "set-limits", `${described.of}: ${JSON.stringify(changes)}`);
      for (const each of (await ownerNames(store)).keys()) {
        const month = await monthlyStanding(store, each);
        if (month) await hosts.everywhere(each, (host) => host.rebudget(month));
        if (owner === EVERYBODY || owner === each) await store.events.announce(each, null);
      }
      await hosts.sync();
      return described;
    },
  }),
};
