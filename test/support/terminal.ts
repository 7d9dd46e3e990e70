import { mkdtempSync } from "node:fs";
import { join } from "node:path";
import { TestRunner } from "vitest";
import { cleanUp } from "./clean-up.ts";
import type { CommandOptions, Developer } from "./developer.ts";
import { peer, requirePeer } from "./peers.ts";
import { outputOf, waitForText } from "./processes.ts";

/** The prompt of the developer's own shell, which tells it from a shell in a session. */
export const HOST_PROMPT = "host$";

export interface TerminalOptions extends Omit<CommandOptions, "input"> {
  columns?: number;
  rows?: number;
}

/** A real terminal, on a tmux server of its own, with the developer's shell waiting at its prompt. Without tmux, the test is skipped. */
export async function openTerminal(user: Developer, { columns = 120, rows = 40, ...options }: TerminalOptions = {}) {
  TestRunner.getCurrentTest()?.context.skip(!peer("tmux"));
  const command = [requirePeer("tmux"), "-f", "/dev/null", "-S", join(mkdtempSync("/tmp/terminal-"), "socket")];
  const tmux = (...args: string[]) => outputOf(user.run([...command, ...args], options));
  const size = (width: number, height: number) => ["-x", String(width), "-y", String(height)];

  const shell = [
    "env",
    "-u",
    "TMUX",
    "-u",
    "TMUX_PANE",
    "TERM=xterm-256color",
    `PS1=${HOST_PROMPT} `,
    "bash",
    "--norc",
  ];
  await tmux("new-session", "-d", ...size(columns, rows), ...shell, ";", "set-option", "status", "off");
  cleanUp(() => user.run([...command, "kill-server"]));

  const terminal = {
    /** Types the text as it is. */
    async type(text: string) {
      const bytes = [...Buffer.from(text)].map((byte) => byte.toString(16));
      await tmux("send-keys", "-H", ...bytes);
    },
    /** Types a line and presses Enter. */
    enter: (line: string) => terminal.type(`${line}\r`),
    /** Presses keys by tmux's names for them, such as "C-c", "Escape" and "Up". */
    keys: (...names: string[]) => tmux("send-keys", ...names),
    resize: (width: number, height: number) => tmux("resize-window", ...size(width, height)),
    /** What is visible now, with wrapped lines joined. */
    screen: async () => (await tmux("capture-pane", "-p", "-J")).replace(/ +$/gm, "").trimEnd(),
    /** What is visible now, row by row, with the escape sequences that colour it. */
    coloured: () => tmux("capture-pane", "-p", "-e"),
    title: () => tmux("display-message", "-p", "#{pane_title}"),
    /** Returns the screen once it shows the text. What was typed is on the screen too. */
    waitFor: (text: string | RegExp, timeout?: number) => waitForText(terminal.screen, text, timeout),
    /** Closes the window, which hangs up on whatever runs in it. */
    close: () => tmux("kill-server"),
  };
  await terminal.waitFor(HOST_PROMPT);
  return terminal;
}
