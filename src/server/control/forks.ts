import { setTimeout as pause } from "node:timers/promises";
import { Failure, sentenceOf } from "../../platform/failure.ts";
import type { NetworkSettings } from "../../platform/network-settings.ts";
import { accessTo, type Grant } from "../../policy/grant.ts";
import type { Accounts, Holder } from "./accounts.ts";

const BELIEVED_FOR_MS = 24 * 60 * 60 * 1000;

/** A session starts without knowing, sooner than wait longer than this for the forge. */
const PATIENCE_MS = 3000;

/** Adds the workbench's parent, where it is a fork. The forge is asked only the first time, and then once a day. */
export async function withForkParent(
  accounts: Accounts,
  holder: Holder,
  network: NetworkSettings,
): Promise<{ grant: Grant; notes: string[] }> {
  const { grant, owner } = holder;
  const { workbench } = grant;
  const access = workbench && accessTo(grant, workbench);
  if (!workbench || !access) return { grant, notes: [] };

  const ask = async () => {
    const link = await accounts.link(owner, workbench.connection, network);
    const facts = await link.provider.repositories?.describeRepository(
      accounts.personalClient(owner, link),
      workbench.path,
    );
    await accounts.store.repositories.save(owner, workbench, facts?.parent ?? null);
    return facts?.parent;
  };
  const known = await accounts.store.repositories.find(owner, workbench);
  if (known && Math.abs(Date.now() - known.checkedAt) > BELIEVED_FOR_MS) ask().catch(() => {});
  try {
    const path = known ? known.parent : await Promise.race([ask(), pause(PATIENCE_MS, false as const, { ref: false })]);
    if (path === false) {
      const note = `${workbench.connection} is slow to say whether ${workbench.path} is a fork. If it is, grant its parent with purser allow --repo.`;
      return { grant, notes: [note] };
    }
    const parent = path && { connection: workbench.connection, path };
    if (!parent || accessTo(grant, parent)) return { grant, notes: [] };
    const added = { ...parent, access: access === "write" ? ("contribute" as const) : access };
    return { grant: { ...grant, repositories: [...grant.repositories, added] }, notes: [] };
  } catch (error) {
    if (error instanceof Failure) return { grant, notes: [sentenceOf(error.problem)] };
    throw error;
  }
}
