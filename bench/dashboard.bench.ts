import { test } from "vitest";
import { startBrowser } from "../test/support/approving.ts";
import { firstLoadOf, newTab } from "../test/support/dashboard.ts";
import { developer } from "../test/support/developer.ts";
import { outputOf } from "../test/support/processes.ts";
import { PAGES } from "../web/pages.ts";
import { inTurns, report, timed } from "./support/figures.ts";

const LIMIT_KB = 250;

test("the dashboard", async () => {
  const [user, browser] = [developer(), await startBrowser()];

  /** In a browser that has nothing cached. */
  async function load(path: string) {
    const { origin, hash } = new URL((await outputOf(user.purser(["ui"]))).trim());
    const tab = await newTab(browser, origin);
    let bytes = 0;
    const ms = await timed(async () => {
      bytes = await firstLoadOf(tab, path + hash);
    });
    await tab.page.close();
    return { ms, kB: bytes / 1000 };
  }

  const { inbox } = await inTurns({ inbox: () => load("/") }, { rounds: 5 });
  report("first load of the dashboard, with its fonts", "kB", inbox.kB, LIMIT_KB);
  report("from its link to the inbox, drawn, over the loopback", "ms", inbox.ms);

  const sizes = [];
  for (const { path, nav } of PAGES) if (nav) sizes.push({ path, ...(await load(path)) });
  const [largest] = sizes.toSorted((one, other) => other.kB - one.kB);
  report(`first load of the largest page in the sidebar, \`${largest.path}\``, "kB", largest.kB, LIMIT_KB);
});
