import { mkdirSync, mkdtempDisposableSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { commandToResume, conversationIn } from "./conversation.ts";

test.each([
  [".claude/projects/-shop/1.jsonl", ["claude", "--continue"]],
  [".codex/sessions/2027/01/04/rollout.jsonl", ["codex", "resume", "--last"]],
  [".gemini/tmp/shop/chats/session-1.json", ["gemini", "--resume"]],
  [".local/share/opencode/opencode.db", ["opencode", "--continue"]],
])("a home with %s is resumed with %j", (file, resume) => {
  using home = mkdtempDisposableSync(join(tmpdir(), "home-"));
  const [agent] = resume;
  mkdirSync(dirname(join(home.path, file)), { recursive: true });
  expect(commandToResume(home.path, [agent])).toEqual([agent]);
  writeFileSync(join(home.path, file), "");
  expect(commandToResume(home.path, [agent])).toEqual(resume);
  expect(commandToResume(home.path, [agent, "--version"])).toEqual([agent, "--version"]);
});

test("a home that cannot be searched holds no conversation", () => {
  using folder = mkdtempDisposableSync(join(tmpdir(), "home-"));
  // Unlike a folder's mode, a link to itself stops root too.
  symlinkSync("home", join(folder.path, "home"));
  expect(conversationIn(join(folder.path, "home"))).toBeUndefined();
});
