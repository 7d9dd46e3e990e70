import { z } from "zod";
import { isAdmin } from "../../identity/principal.ts";
import { Failure, usageFailure } from "../../platform/failure.ts";
import { printable } from "../../platform/text.ts";
import { DEFAULT_KEY_DAYS, daysFromNow } from "../team/device-codes.ts";
import { ownerNames } from "../team/names.ts";
import { recordChange } from "../team/record.ts";
import { requireAdmin } from "./remote-calls.ts";
import { forMembers, route } from "./route.ts";

const DAYS = "must be a whole number from 1 to 3650";

const timeOf = (at: number | null) => (at === null ? null : new Date(at).toISOString());

export const keyRoutes = {
  listKeys: route({
    ...forMembers,
    method: "get",
    path: "/keys",
    summary: "The caller's API keys and signed-in browsers. With all, an admin sees everybody's.",
    input: z.object({ all: z.stringbool().default(false) }),
    async handle({ all }, { accounts: { store }, principal, team }) {
      team.requireServer();
      if (all) requireAdmin(principal);
      const [keys, names] = await Promise.all([
        store.memberKeys.where(all ? {} : { owner: principal.owner }),
        ownerNames(store),
      ]);
      return keys.map(({ id, owner, kind, name, created_at, expires_at, used_at }) => ({
        ...{ id, member: names.get(owner) ?? "", kind, name },
        ...{ createdAt: timeOf(created_at), expiresAt: timeOf(expires_at), usedAt: timeOf(used_at) },
      }));
    },
  }),

  addKey: route({
    ...forMembers,
    method: "post",
    path: "/keys",
    summary: "Make an API key, which acts as the caller. It is shown only this once.",
    input: z.object({
      name: z
        .string()
        .trim()
        .regex(/^\P{C}{1,100}$/u, "must be one line of up to 100 characters"),
      days: z.int(DAYS).min(1, DAYS).max(3650, DAYS).default(DEFAULT_KEY_DAYS),
    }),
    async handle({ name, days }, { accounts, principal, team }) {
      const url = team.requireServer();
      const { owner } = principal;
      if (principal.kind !== "person" || principal.member?.owner !== owner)
        throw usageFailure("Only a member has keys.", `Make one as yourself, after purser login --server ${url}.`);
      const expires_at = daysFromNow(days);
      const { id, secret } = await accounts.store.memberKeys.add({ owner, kind: "api", name, expires_at });
      await recordChange(accounts, principal, "add-key", `${id} ${name}`);
      return { id, name, key: secret, expiresAt: new Date(expires_at).toISOString() };
    },
  }),

  revokeKey: route({
    ...forMembers,
    method: "delete",
    path: "/keys/{id}",
    summary: "Revoke one of the caller's keys, or sign a browser out. An admin can revoke anybody's.",
    input: z.object({ id: z.string().trim().toLowerCase() }),
    async handle({ id }, { accounts, principal, team }) {
      team.requireServer();
      const keys = accounts.store.memberKeys;
      const [key] = await keys.where(isAdmin(principal) ? { id } : { id, owner: principal.owner });
      if (!key)
        throw new Failure({
          code: "no-such-key",
          message: `You have no key with the id ${printable(id.slice(0, 11))}.`,
          fix: "purser keys lists them.",
        });
      await keys.remove({ id });
      await recordChange(accounts, principal, "revoke-key", `${id} ${key.name}`);
      team.emit("changed");
      return { revoked: id, name: key.name };
    },
  }),
};
