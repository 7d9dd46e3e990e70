import { Failure, type Problem } from "../../../platform/failure.ts";
import type { View } from "../../dashboard/documents.ts";
import type { Visit } from "./visitors.ts";

export async function formIn(c: Visit): Promise<Record<string, string | undefined>> {
  return Object.fromEntries(
    [...new URLSearchParams(await c.req.text())].map(([name, value]) => [name, value.trim() || undefined]),
  );
}

/** Shows the form again, with what was wrong, where that is something that the person can put right. */
export async function orAgain(
  c: Visit,
  attempt: () => Promise<Response>,
  again: (problem: Problem) => View | Promise<View>,
) {
  try {
    return await attempt();
  } catch (error) {
    if (!(error instanceof Failure)) throw error;
    return c.html(await again(error.problem), error.problem.code === "not-a-member" ? 403 : 400);
  }
}
