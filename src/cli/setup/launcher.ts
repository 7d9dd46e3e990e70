import { existsSync, realpathSync } from "node:fs";
import { resolve } from "node:path";
import type { Environment } from "../../platform/paths.ts";
import { shellQuote } from "../../platform/text.ts";

/** An agent that was started from the desktop, or that clears the environment, must still find the same daemon. */
const PINNED = ["PURSER_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME"];

export function pinnedFolders(env: Environment): Record<string, string> {
  return Object.fromEntries(PINNED.flatMap((name) => (env[name] ? [[name, resolve(env[name])]] : [])));
}

/**
 * Agents' settings name this script and never Node or the package, which move. They then stay the same through an
 * upgrade, and Codex, which trusts a hook by its exact text, goes on trusting it.
 */
export function launcherScript(env: Environment, node = process.execPath, started = process.argv[1] ?? ""): string {
  const pinned = Object.entries(pinnedFolders(env)).map(([name, folder]) => `export ${name}=${shellQuote(folder)}\n`);
  // The link that was typed outlives an upgrade that moves what it points to.
  const installs = new Set([started, existsSync(started) ? realpathSync(started) : started]);
  return `#!/bin/sh
# Written by purser setup, for the hooks and the MCP server of your own agents.
${pinned.join("")}
# A repository must not choose what runs here, so relative folders and node_modules/.bin are passed over.
on_path() (
  set -f
  IFS=:
  for folder in $PATH; do
    case $folder in */node_modules/.bin*) ;; /*) [ -x "$folder/$1" ] && echo "$folder/$1" && return ;; esac
  done
  return 1
)

node=${shellQuote(node)}
[ -x "$node" ] || node=$(on_path node)
for purser in ${[...installs].map(shellQuote).join(" ")}; do
  [ -n "$node" ] && [ -f "$purser" ] && exec "$node" "$purser" "$@"
done
purser=$(on_path purser) && PATH=\${node%/*}:$PATH && exec "$purser" "$@"

# To an agent, 1 is a hook that failed and lets the call run. 2 would refuse it.
echo "purser: Purser has moved or is gone, so this did nothing. Install it, then run purser setup or purser setup --remove." >&2
exit 1
`;
}
