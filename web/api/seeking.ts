import { Failure } from "../../src/platform/failure.ts";
import { createSignal } from "../ui/signal.ts";
import { call, problemOf } from "./client.ts";

/** The approval that a write of this page is waiting for. The frame shows it. */
export const sought = createSignal<{ path: string; settle(approved: boolean): void } | undefined>(undefined);

/** Shows the approval at this link, and says whether it was given. */
export async function seekApproval(link: string): Promise<boolean> {
  const approved = await new Promise<boolean>((settle) => sought.set({ path: new URL(link).pathname, settle }));
  sought.set(undefined);
  return approved;
}

export async function onceApproved<T>(attempt: () => Promise<T>, asService?: boolean): Promise<T> {
  try {
    return await attempt();
  } catch (error) {
    const { approval } = problemOf(error);
    const { link } = approval ? await call("post /approvals/show", { ids: [approval] }, { asService }) : {};
    if (!link) throw error;
    if (await seekApproval(link)) return attempt();
    throw new Failure({ code: "not-approved", message: "It was not approved.", fix: "Nothing has changed." });
  }
}
