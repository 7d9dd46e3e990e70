import { execFile } from "node:child_process";
import { delimiter, isAbsolute } from "node:path";
import type { Environment } from "../platform/paths.ts";
import { printable } from "../platform/text.ts";

const TITLE = "Purser needs an approval";
const TIMEOUT_MS = 10_000;

const DESKTOP_VARIABLES = /^(DBUS_SESSION_BUS_ADDRESS|DISPLAY|WAYLAND_DISPLAY|XAUTHORITY|XDG_RUNTIME_DIR|HOME|LANG)$/;

/** notify-send reads backslash escapes, and the desktop then reads markup. */
const ESCAPES: Record<string, string> = { "\\": "\\\\", "&": "&amp;", "<": "&lt;", ">": "&gt;" };

export function notifierFor(
  platform: NodeJS.Platform,
  message: string,
  title = TITLE,
): [program: string, args: string[]] {
  const text = printable(message);
  if (platform !== "darwin")
    return ["notify-send", ["--app-name=Purser", "--", title, text.replace(/[\\&<>]/g, (each) => ESCAPES[each] ?? "")]];
  const script = [
    "on run words_given",
    "display notification (item 2 of words_given) with title (item 1 of words_given)",
    "end run",
  ];
  return ["osascript", [...script.flatMap((line) => ["-e", line]), title, text]];
}

/** `env` is that of the shell that started the session, which knows where the desktop is. Having none is no fault. */
export function notifyDesktop(env: Environment, message: string, title?: string): void {
  // npm puts a repository's own programs on the PATH.
  const folders = (env.PATH ?? "")
    .split(delimiter)
    .filter((each) => isAbsolute(each) && !each.includes("node_modules"));
  const desktop = Object.fromEntries(Object.entries(env).filter(([name]) => DESKTOP_VARIABLES.test(name)));
  const options = { cwd: "/", timeout: TIMEOUT_MS, env: { ...desktop, PATH: folders.join(delimiter) } };
  execFile(...notifierFor(process.platform, message, title), options, () => {});
}
