import { mkdtempSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { expect, onTestFinished, test } from "vitest";
import { dayOf } from "../src/store/daily-usage.ts";
import { openStore } from "../src/store/open.ts";
import { inTurns, report, timed } from "./support/figures.ts";

const [PEOPLE, DAYS, MODELS, REPOSITORIES] = [100, 365, 3, 2];

const daysAgo = (days: number) => dayOf(Date.now() - days * 86_400_000);

test("spending over time", async () => {
  const file = join(mkdtempSync(join(tmpdir(), "spending-")), "purser.db");
  const store = await openStore({ file });
  onTestFinished(() => store.close());
  {
    using db = new DatabaseSync(file);
    const add = db.prepare(
      `insert into daily_usage (day, owner, repository, model, connection, billing, calls, tokens, nano_usd)
       values (?, ?, ?, ?, 'router', 'priced', 20, 400000, 1000000000)`,
    );
    db.exec("begin");
    for (let day = DAYS - 1; day >= 0; day--)
      for (let each = 0; each < PEOPLE * MODELS * REPOSITORIES; each++) {
        const [person, use] = [each % PEOPLE, Math.floor(each / PEOPLE)];
        add.run(daysAgo(day), `person ${person}`, `acme/${use % REPOSITORIES}`, `model ${use % MODELS}`);
      }
    db.exec("commit");
  }

  const over = (days: number, owner?: string) => () =>
    timed(async () =>
      expect(await store.dailyUsage.since(daysAgo(days - 1), "model", owner)).toHaveLength(days * MODELS),
    );
  const ms = await inTurns({ own: over(30, "person 7"), month: over(30), year: over(DAYS) }, { rounds: 5 });
  const team = `${PEOPLE} people who each use ${MODELS} models in ${REPOSITORIES} repositories every day`;
  report("one member's last 30 days, on SQLite", "ms", ms.own, 100);
  report(`the last 30 days of ${team}`, "ms", ms.month, 100);
  report("their last year", "ms", ms.year);
});
