import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { expect } from "vitest";
import { newDevice } from "./approving.ts";
import type { Developer } from "./developer.ts";
import { outputOf } from "./processes.ts";
import type { Member } from "./serving.ts";

const AXE = readFileSync(createRequire(import.meta.url).resolve("axe-core/axe.min.js"), "utf8");

const DESK = { width: 1360, height: 860 };
const PHONE = { width: 390, height: 800 };

export type Tab = Awaited<ReturnType<typeof newTab>>;

/** A browser tab on the dashboard at `origin`, with a passkey device of its own. Nobody is signed in yet. */
export async function newTab(browser, origin: string) {
  const device = await newDevice(browser);
  const { page } = device;
  await page.setViewportSize(DESK);
  await page.emulateMedia({ reducedMotion: "reduce" });

  const complaints: string[] = [];
  const complain = (text: string) => page.url().startsWith(origin) && complaints.push(text);
  page.on("pageerror", (error) => complain(String(error)));
  page.on("console", (message) => /Content Security|Trusted/.test(message.text()) && complain(message.text()));

  async function settled() {
    await page.locator("h1").first().waitFor();
    await page.locator("[aria-busy=true]").first().waitFor({ state: "detached" });
    await page.evaluate("document.fonts.ready.then(() => {})");
  }

  async function violations(options = {}) {
    if (!(await page.evaluate("'axe' in window"))) await page.evaluate(AXE);
    const { violations } = await page.evaluate((given) => axe.run({ ...given, resultTypes: ["violations"] }), options);
    return violations.flatMap(({ id, nodes }) => nodes.map((node) => `${id}: ${node.html}\n${node.failureSummary}`));
  }

  /** Whether the page as a whole scrolls sideways. A table or a graph may, by itself. */
  const overflows = () =>
    page.evaluate(() =>
      [document.documentElement, document.querySelector("main")].some((box) => box.scrollWidth > box.clientWidth),
    );

  const { PURSER_TEST_SHOTS: folder } = process.env;
  const shoot = (name: string) => folder && page.screenshot({ path: `${folder}/${name}.png` });

  /** Holds the page as it stands to axe's rules. No script may have failed, or been refused by the policy. */
  async function audit(name: string) {
    await settled();
    await shoot(`${name}-light`);
    expect([...(await violations()), ...complaints.splice(0)], name).toEqual([]);
  }

  return {
    ...device,
    origin,
    async open(path: string) {
      await page.goto(new URL(path, origin).href);
      await settled();
    },
    sees: (text: string | RegExp) => page.getByText(text).filter({ visible: true }).first().waitFor(),
    follow: (name: string | RegExp) => page.getByRole("link", { name }).first().click(),
    audit,
    /** As `audit`, and also in the dark and at a phone's width. */
    async check(name: string) {
      await audit(name);
      await page.emulateMedia({ colorScheme: "dark" });
      await shoot(`${name}-dark`);
      expect(await violations({ runOnly: ["color-contrast"] }), `${name}, in the dark`).toEqual([]);
      await page.emulateMedia({ colorScheme: "light" });
      await page.setViewportSize(PHONE);
      await shoot(`${name}-phone`);
      await expect.poll(overflows, { message: `${name} is too wide for a phone` }).toBe(false);
      await page.setViewportSize(DESK);
    },
  };
}

/** As `purser ui` opens it. */
export async function ownDashboard(browser, user: Developer) {
  const link = (await outputOf(user.purser(["ui"]))).trim();
  const tab = await newTab(browser, new URL(link).origin);
  await tab.open(link);
  return tab;
}

/** A member of `startServer`'s server, signed in. */
export async function dashboardOf(browser, { url }: { url: string }, { cookies, browse }: Member) {
  const tab = await newTab(browser, url);
  await tab.page.context().addCookies([...cookies].map(([name, value]) => ({ name, value, url })));
  await tab.open(`/#${new URLSearchParams(browse.storage)}`);
  return tab;
}

/** The bytes that a new browser is sent, compressed as it asked, until the page at `path` has been drawn. */
export async function firstLoadOf({ page, open }: Tab, path: string): Promise<number> {
  await open(path);
  return page.evaluate(() =>
    [...performance.getEntriesByType("navigation"), ...performance.getEntriesByType("resource")]
      .map(({ transferSize }) => transferSize)
      .reduce((sum, size) => sum + size),
  );
}
