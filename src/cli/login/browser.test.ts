import { mkdtempSync, readFileSync, rmSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import open from "open";
import { expect, onTestFinished, test, vi } from "vitest";
import { offerInBrowser } from "./browser.ts";

vi.mock("open", () => ({ default: vi.fn(async () => ({ on() {} })) }));
vi.mock("../prompts.ts", () => ({ canAsk: () => true }));

test("on a Mac, a link's secret is on no command line", async () => {
  const home = mkdtempSync(join(tmpdir(), "purser-browser-"));
  vi.stubEnv("PURSER_HOME", home);
  vi.spyOn(process, "platform", "get").mockReturnValue("darwin");
  onTestFinished(() => {
    vi.restoreAllMocks();
    vi.unstubAllEnvs();
    rmSync(home, { recursive: true });
  });
  await offerInBrowser("http://localhost:4000/#enter=secret");
  const [[page]] = vi.mocked(open).mock.calls;
  expect(page).not.toContain("secret");
  expect(readFileSync(page, "utf8")).toContain('url=http://localhost:4000/#enter=secret"');
  expect(statSync(page).mode & 0o777).toBe(0o600);
});

test.each([
  ["https://forge.test/login/device", true],
  ["file:///tmp/report.desktop", false],
  ["editor://open", false],
  ["setup.exe", false],
])("whether %s is opened", async (url, isOpened) => {
  vi.mocked(open).mockClear();
  await offerInBrowser(url);
  expect(vi.mocked(open).mock.calls).toEqual(isOpened ? [[url]] : []);
});
