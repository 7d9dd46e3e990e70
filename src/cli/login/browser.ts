import { mkdir, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { pathsFor } from "../../platform/paths.ts";
import { canAsk } from "../prompts.ts";

/** The address has always been printed as well, so it does not matter if no browser opens. */
export async function offerInBrowser(url: string): Promise<void> {
  // A forge or a server gave it, and the system would as readily open a file or start a program.
  if (!canAsk() || !/^https?:\/\//i.test(url)) return;
  const { default: open } = await import("open");
  const isExposed = process.platform !== "linux" && url.startsWith("http://localhost:");
  await (isExposed ? pageLeadingTo(url).then(open) : open(url)).then(
    (browser) => browser.on("error", () => {}),
    () => {},
  );
}

/**
 * A link to this machine's daemon holds a secret, and any user can read a command line. Only on Linux can the daemon tell
 * who has followed it, so elsewhere the browser is given a private file.
 */
async function pageLeadingTo(url: string): Promise<string> {
  const { data } = pathsFor(process.env);
  const page = join(data, "open.html");
  const address = new URL(url).href.replaceAll("&", "&amp;");
  await mkdir(data, { recursive: true, mode: 0o700 });
  await writeFile(page, `<!doctype html><meta http-equiv="refresh" content="0;url=${address}">`, { mode: 0o600 });
  return page;
}
