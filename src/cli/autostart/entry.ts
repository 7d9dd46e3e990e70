import { homedir } from "node:os";
import { isAbsolute, join } from "node:path";
import { Failure } from "../../platform/failure.ts";
import type { Environment } from "../../platform/paths.ts";

/** How to run Purser where there is no shell to find it. */
export interface Launch {
  /** Node and the script. */
  words: string[];
  variables: Record<string, string>;
}

/** The file that has a system start the daemon when its user logs in. */
export interface Entry {
  manager: string;
  file: string;
  /** A link to the file, without which it is ignored. */
  link?: string;
  text(launch: Launch): string;
}

const NOTICE = "Written by purser autostart on. purser autostart off removes it.";

export function entryFor(platform: NodeJS.Platform, env: Environment, home = homedir()): Entry {
  if (platform === "darwin")
    return { manager: "launchd", file: join(home, "Library/LaunchAgents/purser.daemon.plist"), text: launchAgent };
  if (platform === "win32") {
    const roaming = env.APPDATA ?? join(home, "AppData/Roaming");
    const file = join(roaming, "Microsoft/Windows/Start Menu/Programs/Startup/purser.cmd");
    return { manager: "the Startup folder", file, text: batchFile };
  }
  const { XDG_CONFIG_HOME = "" } = env;
  const units = join(isAbsolute(XDG_CONFIG_HOME) ? XDG_CONFIG_HOME : join(home, ".config"), "systemd/user");
  const [file, link] = [join(units, "purser.service"), join(units, "default.target.wants/purser.service")];
  return { manager: "systemd", file, link, text: systemdUnit };
}

export const isOurs = (text: string) => text.includes(NOTICE);

function systemdUnit({ words, variables }: Launch): string {
  const quote = (text: string) => `"${oneLine(text).replace(/["\\]/g, "\\$&").replaceAll("%", "%%")}"`;
  // The colon keeps a $ in a path from being read as a variable.
  const command = [...words, "daemon", "start", "--foreground"].map((word, at) => quote(at === 0 ? `:${word}` : word));
  return `# ${NOTICE}
[Unit]
Description=Purser's daemon

[Service]
ExecStart=${command.join(" ")}
${Object.entries(variables)
  .map(([name, value]) => `Environment=${quote(`${name}=${value}`)}\n`)
  .join("")}# It ends by itself when it has nothing to wait for.
Restart=on-failure
RestartSec=5
# It ends its own sessions, and keeps their work.
KillMode=mixed

[Install]
WantedBy=default.target
`;
}

function launchAgent({ words, variables }: Launch): string {
  const string = (text: string) =>
    `<string>${oneLine(text).replace(/[&<>]/g, (c) => `&#${c.charCodeAt(0)};`)}</string>`;
  const settings = Object.entries(variables).map(([name, value]) => `<key>${name}</key>${string(value)}`);
  return `<?xml version="1.0" encoding="UTF-8"?>
<!-- ${NOTICE} -->
<plist version="1.0">
<dict>
  <key>Label</key><string>purser.daemon</string>
  <key>ProgramArguments</key>
  <array>${[...words, "daemon", "start", "--foreground"].map(string).join("")}</array>
  <key>EnvironmentVariables</key>
  <dict>${settings.join("")}</dict>
  <key>RunAtLoad</key><true/>
  <key>KeepAlive</key><dict><key>SuccessfulExit</key><false/></dict>
</dict>
</plist>
`;
}

function batchFile({ words, variables }: Launch): string {
  // No path on Windows holds a quotation mark, though PATH may have them around one.
  const quote = (text: string) => `"${oneLine(text).replaceAll('"', "").replaceAll("%", "%%")}"`;
  return [
    `@rem ${NOTICE}`,
    "@chcp 65001 >nul",
    ...Object.entries(variables).map(([name, value]) => `@set ${quote(`${name}=${value}`)}`),
    `@${words.map(quote).join(" ")} daemon start`,
    "",
  ].join("\r\n");
}

function oneLine(text: string): string {
  if (!/\p{Cc}/u.test(text)) return text;
  throw new Failure({
    code: "bad-autostart-value",
    message: `${JSON.stringify(text)} holds a control character, which would change the meaning of the file.`,
    fix: "Correct the path or the variable, then run this again.",
  });
}
