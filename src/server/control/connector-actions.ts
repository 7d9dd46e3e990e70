import type { Intents } from "../../broker/intents.ts";
import { patientClient } from "../../broker/patient-client.ts";
import { Failure, type Problem, usageFailure } from "../../platform/failure.ts";
import type { NetworkSettings } from "../../platform/network-settings.ts";
import type { Grant } from "../../policy/grant.ts";
import { liftedBy, modeTooNarrow } from "../../policy/refusal.ts";
import type { Accounts } from "./accounts.ts";

export interface ConnectorCall {
  /** Whose sign-in is used. */
  owner: string;
  network: NetworkSettings;
  grant: Pick<Grant, "connectors" | "mode" | "widestMode">;
  connector: string;
  action: string;
  inputs: Record<string, unknown>;
  /** The same for every attempt at one call, so that a write is sent once. */
  key: string;
  /** A person has seen that an earlier attempt's outcome is unknown, and wants another. */
  again?: boolean;
}

function refusalOf({ grant, connector, action }: ConnectorCall, writes: boolean): Problem | undefined {
  if (!grant.connectors.includes(connector))
    return liftedBy("connector-not-granted", `The connector ${connector} was not granted.`, "--use", connector);
  if (writes && grant.mode === "read-only")
    return modeTooNarrow(grant, "review", `In read-only mode, ${connector} may not be asked to ${action}.`);
  return undefined;
}

/** Performs an action that a connector declares, and gives its result. */
export async function callConnectorAction(
  { accounts, broker }: { accounts: Accounts; broker: { intents: Intents } },
  call: ConnectorCall,
): Promise<unknown> {
  const { owner, connector, action, inputs, key, again } = call;
  const link = await accounts.link(owner, connector, call.network);
  const actions = await link.provider.actions?.();
  if (!actions)
    throw usageFailure(`${connector} declares no actions.`, "docs/automations/events.md says how a connector does.");
  const { writes, send } = actions.prepare(action, inputs);
  const audit = (decision: "allow" | "refuse", reason: string) =>
    accounts.store.audit.append([
      { time: Date.now(), owner, action: "call", target: `${connector} ${action}`, decision, reason },
    ]);
  const refusal = refusalOf(call, writes);
  if (refusal) {
    await audit("refuse", refusal.message);
    throw new Failure(refusal);
  }

  const client = patientClient(accounts.personalClient(owner, link));
  const allow = () => audit("allow", "the connector is granted");
  if (!writes) return allow().then(() => send(client));
  // Data cannot say how to find a write again, so its answer is the only proof of it.
  let answer: { result: unknown } | undefined;
  const written = await broker.intents.perform(owner, {
    key: JSON.stringify(["connector", connector, action, key]),
    ...{ action: "call", payload: inputs, again, audit: allow },
    async write() {
      answer = { result: await send(client) };
    },
    readBack: async () => answer,
  });
  if (written.outcome === "done") return written.receipt.result;
  if (written.outcome === "failed") throw new Failure(written.problem);
  throw new Failure({
    code: written.problem.code,
    message: `It is not known whether ${connector} performed ${action}.`,
    fix: "Look there. Purser does not send it again by itself.",
  });
}
