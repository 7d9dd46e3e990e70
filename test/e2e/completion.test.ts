import { existsSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, describe, expect, test } from "vitest";
import { developer } from "../support/developer.ts";
import { peer } from "../support/peers.ts";
import { outputOf } from "../support/processes.ts";
import { openTerminal } from "../support/terminal.ts";

test.each([
  ["sta", ["status", "stack"]],
  ["runs ", ["show", "follow", "answer", "cancel", "retry", "resume"]],
  ["stack ", ["restack", "merge"]],
  ["service runs ca", ["cancel"]],
  ["run --mode re", ["read-only", "review"]],
  ["merge 42 --when", ["--when-ready"]],
  ["run --name x --det", ["--detach"]],
  ["run npm --det", []],
  ["run -- --det", []],
  ["gate ", []],
  ["diff ", []],
  ["constructor ", []],
])("after `purser %s` come %j, and no daemon starts", async (typed, expected) => {
  const user = developer();
  const lines = await outputOf(user.purser(["--complete", ...typed.split(" ")]));
  expect(lines.match(/^\S+/gm) ?? []).toEqual(expected);
  expect(existsSync(join(user.purserHome, "daemon.sock"))).toBe(false);
});

describe("in a real shell", () => {
  let user: ReturnType<typeof developer>;
  beforeAll(async () => {
    user = developer();
    const cwd = await user.repository();
    await outputOf(user.purser(["run", "--name", "tidy-docs", "--no-grant", "--", "touch", "new"], { cwd }));
    user.write("evidence.json", "{}");
    user.write(".zshrc", "");
    // Fish would otherwise read every manual page in the background.
    user.write(".local/share/fish/generated_completions/.keep", "");
  });

  test.for([
    ["bash", "source <(purser completion bash)"],
    ["zsh", "autoload compinit; compinit -u; source <(purser completion zsh)"],
    ["fish", "set -g fish_autosuggestion_enabled 0; purser completion fish | source"],
  ])("%s completes a command, a session, a flag and a file", async ([shell, load], { skip }) => {
    skip(shell !== "bash" && !peer(shell));
    const terminal = await openTerminal(user);
    await terminal.type(`exec ${shell}\n`);
    await terminal.type(`${load}; printf 'load%s\\n' ed\n`);
    await terminal.waitFor("loaded");
    await terminal.type("purser dif\ttid\t--sta\tevid\t");
    await terminal.waitFor("purser diff tidy-docs --stat evidence.json");
  });
});
