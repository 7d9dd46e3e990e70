import { listed } from "../../platform/text.ts";
import { modeCovers } from "../../policy/modes.ts";
import { attemptMerge, catchUp } from "../changes/catch-up.ts";
import { changeOf, openChange } from "../changes/open.ts";
import { awaitPush } from "../steps/gate.ts";
import { done, nameOf, type Work } from "./task.ts";

/** Brings a change up to date with its base. */
export const conflicts: Work = async (run) => {
  const opened = await openChange(run, changeOf(run));
  if ("outcome" in opened) return opened;
  const { change, site } = opened;
  const [name, base] = [nameOf(change), site.base.branch];
  await run.phase(`Merging ${base}`);
  const attempt = await attemptMerge(run, site);
  if (!attempt) return done(`${name} already has all of ${base}.`);
  if (!modeCovers(run.task.mode, "review")) {
    const { conflicted } = attempt;
    const standing = conflicted.length > 0 ? `conflicts with ${base} in ${listed(conflicted)}` : `merges with ${base}`;
    return done(`${name} ${standing}. The request allows no changes.`);
  }

  const ending = await catchUp(run, opened, attempt);
  if (ending) return ending;
  await awaitPush(run, change, site.start);
  return done(`${name} is up to date with ${base}.`);
};
