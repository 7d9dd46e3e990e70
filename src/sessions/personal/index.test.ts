import { mkdtempDisposableSync, readFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, test } from "vitest";
import { writeSmallFiles } from "../../workspace/files.ts";
import { bringPersonal } from "./index.ts";

test.each([
  [".claude", ".claude"],
  ["moved/", "moved"],
])("Claude Code's set-up comes whole when CLAUDE_CONFIG_DIR is ~/%s", async (given, folder) => {
  using root = mkdtempDisposableSync(join(tmpdir(), "personal-"));
  const [home, inside] = [join(root.path, "user"), join(root.path, "session")];
  writeSmallFiles(root.path, {
    [`user/${folder}/settings.json`]: JSON.stringify({ statusLine: { command: join(home, folder, "line.sh") } }),
    [`user/${folder}/.claude.json`]: JSON.stringify({ theme: "light" }),
    "session/": "",
  });
  const personal = await bringPersonal({
    opened: { lease: { connections: [] }, personal: { agents: true, dotfiles: [] }, tools: [] },
    command: ["claude"],
    userEnv: { HOME: home, CLAUDE_CONFIG_DIR: `${home}/${given}` },
    env: {},
    workspace: join(home, "shop"),
    folders: { home: inside, run: inside },
    hidden: [],
  });
  personal.finish({ access: { channels: new Map() }, mountPoints: [] });

  const read = (path) => JSON.parse(readFileSync(join(inside, path), "utf8"));
  expect(read(".claude/settings.json")).toEqual({ statusLine: { command: join(home, ".claude/line.sh") } });
  expect(read(".claude.json")).toEqual({ theme: "light" });
});
