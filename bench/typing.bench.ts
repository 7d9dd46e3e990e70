import { test } from "vitest";
import { developer } from "../test/support/developer.ts";
import { outputOf } from "../test/support/processes.ts";
import { inTurns, report, written } from "./support/figures.ts";
import { ECHO, keyboardFor } from "./support/keyboard.ts";

test("typing, from a key to its echo", async () => {
  const user = developer();
  await user.repository();
  await outputOf(user.purser(["run", "--detach", "--name", "live", "--", "sleep", "600"], { cwd: "project" }));

  const keyboards = {
    outside: await keyboardFor(user, ECHO),
    run: await keyboardFor(user, `purser run -- ${ECHO}`),
    shell: await keyboardFor(user, `purser shell live -- ${ECHO}`),
  };
  // The pause lets every process go back to sleep, as it does between a person's keys.
  const { outside, ...inside } = await inTurns(keyboards, { rounds: 200, warmUps: 10, pauseMs: 10 });
  for (const [name, time] of Object.entries(inside))
    report(`added to each key by \`purser ${name}\``, "ms", time - outside, 2, `outside ${written(outside, "ms")}`);
});
