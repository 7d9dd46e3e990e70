import { hash } from "node:crypto";
import type { IncomingMessage } from "node:http";
import { Failure, usageFailure } from "../../platform/failure.ts";
import { type NodeRecord, presenceOf } from "../../store/nodes.ts";
import type { Services } from "../api/context.ts";
import { callerOf } from "../team/callers.ts";
import { recordChange } from "../team/record.ts";
import { greeting as greetingSchema } from "./messages.ts";
import { GREETING_HEADER, type Greeting, seriesOf, VERSION } from "./protocol.ts";

const MOST_LAPTOPS = 20;

const UNKNOWN = {
  code: "node-unknown",
  message: "The server does not know this node. It may have been removed.",
  fix: "An admin can let it join again, with a token from purser node token.",
};

export function greetingOf({ headers }: IncomingMessage): Greeting {
  let greeting: Greeting;
  try {
    greeting = greetingSchema.parse(JSON.parse(decodeURIComponent(String(headers[GREETING_HEADER]))));
  } catch {
    throw usageFailure("That is not how a node greets its server.", "Use purser node join.");
  }
  if (seriesOf(greeting.version) === seriesOf(VERSION)) return greeting;
  throw new Failure({
    code: "other-version",
    message: `This is Purser ${greeting.version}, and the server takes only ${seriesOf(VERSION)}.`,
    fix: "Update the older of the two with purser update.",
  });
}

/** The node that is dialling, which is enrolled first if it is new and may be. */
export async function admit(services: Services, request: IncomingMessage, greeting: Greeting): Promise<NodeRecord> {
  const node = await (greeting.laptop ? laptopOf : sharedNodeOf)(services, request, greeting);
  if (!node) throw new Failure(UNKNOWN);
  // Two copies of one data folder would each take the other's sessions for its own, and end them.
  if (presenceOf(node) !== "online" || node.link?.startsWith(greeting.boot)) return node;
  throw new Failure({
    code: "node-in-use",
    message: `Another process is linked as ${node.name}.`,
    fix: "If that has just died, this passes in 15 seconds. Otherwise give each node a PURSER_HOME of its own.",
  });
}

/** Throws once a node that was let in would no longer be. */
export async function requireStillAdmitted(services: Services, request: IncomingMessage, node: NodeRecord) {
  if (!(await services.accounts.store.nodes.find({ id: node.id }))) throw new Failure(UNKNOWN);
  if (node.kind === "laptop") await callerOf(services, request);
}

async function sharedNodeOf({ accounts, team }: Services, { headers }: IncomingMessage, { name, capacity }: Greeting) {
  const { nodes } = accounts.store;
  const [, secret, token] = /^Bearer (purser_node_[\da-f]{48})(?:\.(\w+))?$/.exec(headers.authorization ?? "") ?? [];
  const known = secret === undefined ? undefined : await nodes.find({ secret });
  if (known || secret === undefined || token === undefined) return known;
  if (!(await nodes.join(token, { name, capacity, secret }))) {
    throw new Failure({
      code: "bad-join-token",
      message: "The server does not accept that join token. It may be used up, expired or revoked.",
      fix: "An admin makes another with purser node token.",
    });
  }
  const node = await nodes.find({ secret });
  const entry = { action: "join-node", target: node?.name ?? name, decision: "allow", reason: "with a token" } as const;
  await accounts.store.audit.append([{ ...entry, time: Date.now(), owner: team.serviceOwner }]);
  return node;
}

async function laptopOf(services: Services, request: IncomingMessage, { name, capacity, laptop }: Greeting) {
  const { accounts } = services;
  const { nodes } = accounts.store;
  const principal = await callerOf(services, request);
  const { owner } = principal;
  // No id that a laptop can choose is anybody else's, and one that enrols again finds its sessions.
  const id = hash("sha256", `${owner} ${laptop?.machine}`).slice(0, 32);
  const known = await nodes.find({ id });
  if (known || !laptop?.enrols) return known;
  if ((await nodes.where({ owner })).length >= MOST_LAPTOPS) {
    const fix = "purser node list shows them, and purser node remove takes one away.";
    throw new Failure({ code: "too-many-laptops", message: `You have ${MOST_LAPTOPS} machines enrolled.`, fix });
  }
  await nodes.addLaptop({ id, name, capacity, owner });
  await recordChange(accounts, principal, "join-node", name);
  return nodes.find({ id });
}
