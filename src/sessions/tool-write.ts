import { type Key, keyForActions } from "../identity/keyring.ts";
import type { Decision } from "../policy/refusal.ts";
import type { Classification, SessionRequest } from "../roles/provider.ts";
import { settled } from "../workspace/files.ts";
import type { Exchange } from "./exchange.ts";
import { inspectUpdates } from "./inspection/index.ts";
import { contentOf, requireNoSummons } from "./request-content.ts";

/** Has the control half decide a request that has an effect, once its commits have been inspected here. */
export async function authorizeWrite(
  exchange: Exchange,
  request: SessionRequest,
  meaning: Classification,
): Promise<{ decisions: Decision[]; key: Key | undefined }> {
  const { scope, channel, line } = exchange;
  if (meaning.packStart === undefined) await requireNoSummons(request, meaning);
  const movesRefs = meaning.actions.some(({ update }) => update);
  const confirmed = meaning.confirm?.();
  const inspecting = movesRefs ? inspectUpdates(exchange, meaning) : undefined;
  // Neither is left running, and a failed check comes first, since it may be why the inspection failed.
  const [, inspected] = await settled([confirmed, inspecting]);
  const write = { connection: channel.id, line, actions: inspected?.actions ?? meaning.actions };
  // Earlier reads are written first, so that the audit keeps the order in which things happened.
  await scope.audit.flush();

  let authorization = await scope.control.authorize(scope.session, write);
  if (authorization.wantsContent) {
    // A pack is not the same twice, and the commits that it holds are named by their ids.
    const isPush = meaning.packStart !== undefined;
    const options = meaning.pushOptions?.map((option) => `push option: ${option}`).join("\n");
    const content = {
      ...(isPush ? { text: options } : await contentOf(request, meaning)),
      detail: await inspected?.preview(),
    };
    authorization = await scope.control.authorize(scope.session, { ...write, content });
  }
  const { decisions, keyring } = authorization;
  return { decisions, key: keyring && keyForActions(keyring, meaning.actions, channel.paths) };
}
