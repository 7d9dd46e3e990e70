import { z } from "zod";
import { isAdmin } from "../../identity/principal.ts";
import { Failure, usageFailure } from "../../platform/failure.ts";
import { printable } from "../../platform/text.ts";
import { type NodeRecord, presenceOf } from "../../store/nodes.ts";
import { VERSION } from "../nodes/protocol.ts";
import { ownerNames } from "../team/names.ts";
import { recordChange } from "../team/record.ts";
import type { Call } from "./context.ts";
import { requireAdmin } from "./remote-calls.ts";
import { route } from "./route.ts";

const HOUR_MS = 60 * 60 * 1000;
const SHORT_ID = 8;

const between = (most: number) => {
  const rule = `must be a whole number from 1 to ${most}`;
  return z.int(rule).min(1, rule).max(most, rule).default(1);
};

const named = z.object({ name: z.string().trim() });

/** A laptop is seen only by its owner and by admins, to whom another's is LOGIN/NAME. */
async function visibleNodes({ accounts: { store }, principal, team }: Call): Promise<NodeRecord[]> {
  team.requireServer();
  const [nodes, logins] = await Promise.all([store.nodes.where({}), ownerNames(store)]);
  const seen = nodes.flatMap((node) => {
    if (node.owner === null || node.owner === principal.owner) return [node];
    return isAdmin(principal) ? [{ ...node, name: `${logins.get(node.owner)}/${node.name}` }] : [];
  });
  // Two servers or laptops can have one name, and each must be named apart.
  const byName = Map.groupBy(seen, ({ name }) => name);
  return seen.map((node) =>
    byName.get(node.name)?.length === 1 ? node : { ...node, name: `${node.name}@${node.id.slice(0, SHORT_ID)}` },
  );
}

/** An admin changes any node, and a member their own laptops. */
async function nodeToChange(call: Call, name: string): Promise<NodeRecord> {
  const node = (await visibleNodes(call)).find((each) => each.name === name || each.id === name);
  if (!node) {
    const message = `There is no node called ${printable(name)}.`;
    throw new Failure({ code: "no-such-node", message, fix: "purser node list shows them." });
  }
  if (node.owner !== call.principal.owner) requireAdmin(call.principal);
  return node;
}

export const nodeRoutes = {
  listNodes: route({
    method: "get",
    path: "/nodes",
    summary:
      "List the machines that run sessions: servers, nodes and the caller's laptops. An admin sees every laptop.",
    forSessions: false,
    remote: "member",
    input: z.object({}),
    async handle(_, call) {
      const [nodes, running] = await Promise.all([visibleNodes(call), call.accounts.store.sessions.runningByNode()]);
      // Servers go by the id of their build, which says less to a person.
      const ownBuild = nodes.find(({ id }) => id === call.hosts.own.node)?.build;
      return nodes.map((node) => {
        const { id, name, kind, capacity, drained, build, seenAt, joinedAt } = node;
        return {
          ...{ id, name, kind, capacity, drained, presence: presenceOf(node), sessions: running.get(id) ?? 0 },
          version: build === ownBuild ? VERSION : build,
          seenAt: seenAt === null ? null : new Date(seenAt).toISOString(),
          joinedAt: new Date(joinedAt).toISOString(),
        };
      });
    },
  }),

  addNodeToken: route({
    method: "post",
    path: "/nodes/tokens",
    summary: "Make a token with which a machine joins as a node. It is shown only this once.",
    forSessions: false,
    remote: "admin",
    input: z.object({ uses: between(1000), hours: between(24 * 365) }),
    async handle({ uses, hours }, { accounts, principal, team }) {
      const server = team.requireServer();
      const expiresAt = Date.now() + hours * HOUR_MS;
      const token = await accounts.store.nodes.addToken(uses, expiresAt);
      await recordChange(accounts, principal, "add-node-token", `uses: ${uses}, hours: ${hours}`);
      return { token, server, uses, expiresAt: new Date(expiresAt).toISOString() };
    },
  }),

  revokeNodeTokens: route({
    method: "post",
    path: "/nodes/tokens/revoke",
    summary: "Revoke every join token. The nodes that have joined stay.",
    forSessions: false,
    remote: "admin",
    input: z.object({}),
    async handle(_, { accounts, principal, team }) {
      team.requireServer();
      await accounts.store.nodes.voidTokens();
      await recordChange(accounts, principal, "revoke-node-tokens", "all");
      return { revoked: true };
    },
  }),

  drainNode: route({
    method: "post",
    path: "/nodes/{name}/drain",
    summary: "Have a node take no new sessions, or take them again. Those that it runs go on.",
    forSessions: false,
    remote: "member",
    input: named.extend({ drained: z.boolean().default(true) }),
    async handle({ name, drained }, call) {
      const { accounts, principal } = call;
      const node = await nodeToChange(call, name);
      await accounts.store.nodes.change(node.id, { drained });
      await recordChange(accounts, principal, drained ? "drain-node" : "undrain-node", node.name);
      return { name: node.name, drained, sessions: (await accounts.store.sessions.runningByNode()).get(node.id) ?? 0 };
    },
  }),

  removeNode: route({
    method: "delete",
    path: "/nodes/{name}",
    summary: "Remove a node, and end its sessions' access. One that holds sessions is removed only by force.",
    forSessions: false,
    remote: "member",
    input: named.extend({ force: z.stringbool().default(false) }),
    async handle({ name, force }, call) {
      const { accounts, principal, team } = call;
      const { nodes, sessions, events } = accounts.store;
      const node = await nodeToChange(call, name);
      if (node.kind === "server" && presenceOf(node) === "online")
        throw usageFailure(`${node.name} is a server that is running.`, "Stop it first, or drain it.");
      const held = force ? [] : await sessions.where({ node: node.id });
      if (held.length > 0) {
        throw new Failure({
          code: "node-holds-sessions",
          message: `${node.name} holds ${held.length === 1 ? "a session" : `${held.length} sessions`}, whose work would be out of reach.`,
          fix: "Drain it and have their owners apply and remove them, or add --force.",
        });
      }
      await nodes.remove(node.id);
      for (const { id, owner } of await sessions.where({ node: node.id, state: "running" })) {
        await sessions.end(id, "interrupted", null);
        await events.announce(owner, id);
      }
      team.emit("changed");
      await recordChange(accounts, principal, "remove-node", node.name);
      return { removed: node.name };
    },
  }),
};
