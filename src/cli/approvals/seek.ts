import type { Approval } from "../../broker/approvals.ts";
import { Failure } from "../../platform/failure.ts";
import { api, insideSession } from "../client.ts";
import { offerInBrowser } from "../login/browser.ts";
import { note } from "../output.ts";
import { canAsk, confirm } from "../prompts.ts";
import { awaitStored } from "../remote/persist.ts";
import { describeApproval } from "./describe.ts";

export interface How {
  link: string | undefined;
  byPasskey: boolean;
}

/** Resolves once the approval, or the whole batch, is approved. Throws if it is not, or cannot be from here. */
export async function seekApproval(
  wanted: Approval | Approval[],
  { link, byPasskey }: How,
  afterwards = "then repeat this command",
): Promise<void> {
  const approvals = [wanted].flat();
  const ids = approvals.map(({ id }) => id);
  if (insideSession || (byPasskey ? !link : !canAsk())) throw stillPending(approvals, { link, byPasskey }, afterwards);

  if (byPasskey && link) {
    note(`${named(ids)} takes your passkey. Waiting for you at ${link}`);
    await offerInBrowser(link);
    for (const id of ids) requireApproved(await waitForAnswer(id));
    return;
  }
  show(approvals);
  if (await confirm(ids.length === 1 ? "Approve this?" : `Approve all ${ids.length}?`))
    await api("post /approvals/approve", { ids });
  else (await api("post /approvals/deny", { ids })).forEach(requireApproved);
}

export function show(approvals: Approval[]): void {
  process.stderr.write(`${approvals.map((approval) => describeApproval(approval).join("\n")).join("\n\n")}\n`);
}

/** Makes a call that may turn out to need an approval. If it does, gets one and makes the call again. */
export async function onceApproved<T>(call: () => Promise<T>): Promise<T> {
  try {
    return await call();
  } catch (error) {
    const id = error instanceof Failure ? error.problem.approval : undefined;
    if (!id) throw error;
    await seekApprovalNamed(id);
    return call();
  }
}

export async function seekApprovalNamed(id: string): Promise<void> {
  const { approvals, ...how } = await api("post /approvals/show", { ids: [id] });
  await seekApproval(approvals, how);
}

export async function waitForAnswer(id: string): Promise<Approval> {
  const fix = `The approval is stored. purser approvals wait ${id} waits for it again.`;
  for (;;) {
    const approval = await awaitStored(() => api("post /approvals/{id}/wait", { id }), fix);
    if (approval.state !== "pending") return approval;
  }
}

export function requireApproved({ id, state }: Approval): void {
  if (state === "approved") return;
  throw new Failure(
    state === "denied"
      ? { code: "approval-denied", message: `Approval ${id} was denied.`, fix: "What it asked for will not be done." }
      : {
          code: "approval-lapsed",
          message: `Approval ${id} has lapsed.`,
          fix: "Repeat the command that asked for it.",
        },
  );
}

const named = (ids: string[]) => (ids.length === 1 ? `Approval ${ids[0]}` : `The batch ${ids.join(" ")}`);

function stillPending(approvals: Approval[], { link, byPasskey }: How, afterwards: string): Failure {
  const ids = approvals.map(({ id }) => id);
  const where = link ? ` See it at ${link}` : "";
  const message = `${named(ids)} is pending: ${approvals.map(({ summary }) => summary).join("; ")}.${where}`;
  const fix = insideSession
    ? `The user can give it with purser approve ${ids.join(" ")}. Wait with purser approvals wait ${ids[0]}, ${afterwards}.`
    : byPasskey
      ? "It takes your passkey, but the page for that could not be started. The daemon's log says why."
      : "There is no terminal to ask on. Add --yes to approve it.";
  return new Failure({ code: "needs-approval", message, fix });
}
