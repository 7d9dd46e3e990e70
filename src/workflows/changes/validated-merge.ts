import type { Numbered } from "../../roles/forge.ts";
import { blocked, type Delivery, type Ending, nameOf, type OrderedMerge } from "../delivery/task.ts";
import { validationOf } from "../steps/deliver.ts";
import { mergeChange } from "../steps/merge.ts";
import { describeValidation } from "../steps/validation-result.ts";
import { openChange } from "./open.ts";

/** "Run the tests and merge": only the head that passed is merged, and no tests to run is no pass. */
export async function validateAndMerge(run: Delivery, terms: OrderedMerge, change: Numbered): Promise<Ending> {
  const passed = await validatedHead(run, change, terms.heads?.[change.number]);
  return typeof passed === "string" ? mergeChange(run, terms, change, passed) : passed;
}

/** The change's head, if it is the `expected` one and passes. Otherwise why it is not to be merged. */
export async function validatedHead(run: Delivery, change: Numbered, expected?: string): Promise<string | Ending> {
  const opened = await openChange(run, change);
  if ("outcome" in opened) return opened;
  const head = opened.site.start;
  if (expected && expected !== head)
    return blocked(`${nameOf(change)} was not merged: it has new commits since that was asked for.`);
  const validation = await validationOf(run, opened.site, { head, validations: [] });
  if (validation.outcome !== "passed")
    return blocked(`${nameOf(change)} was not merged. ${describeValidation(validation)}`);
  return head;
}
