import { readFileSync } from "node:fs";
import { pathsFor } from "../../platform/paths.ts";
import { NO_SERVER } from "./choice.ts";

/** The server that a command asks: the one of `--server`, else of PURSER_SERVER, else of config.toml. */
export async function serverFor(flag: string | undefined): Promise<string | undefined> {
  const named = flag ?? (process.env.PURSER_SERVER || (await configuredServer()));
  if (named === undefined || named.trim().toLowerCase() === NO_SERVER) return undefined;
  return (await import("../../server/team/address.ts")).parseServerUrl(named);
}

/** Most people have none, so the file is parsed only if it may name one. One that is not UTF-8 may. */
async function configuredServer(): Promise<string | undefined> {
  const { configFile } = pathsFor(process.env);
  let text = "";
  try {
    text = readFileSync(configFile, "utf8");
  } catch {
    // The daemon reports a file that cannot be read.
  }
  if (!/^[^\w#]*server\b|\0/im.test(text)) return undefined;
  const { UserConfigFile } = await import("../../server/user-config.ts");
  return new UserConfigFile(configFile).read().server;
}
