import { expect, test } from "vitest";
import { steersAgents } from "./harness-files.ts";

test.each(
  `CLAUDE.md packages/api/claude.local.md AGENTS.override.md GEMINI.md .claude .claude/settings.json web/.claude/skills/a/SKILL.md
  .mcp.json .codex/hooks.json .agents/skills/a/SKILL.md .gemini/.env opencode.jsonc .opencode/plugin/a.ts .cursor/rules/a.mdc
  .github/copilot-instructions.md .env .env.local bunfig.toml .tool-versions .ignore`.split(/\s+/),
)("%s is kept from a reviewer's harness", (path) => expect(steersAgents(path)).toBe(true));

test.each(
  "README.md src/agents/claude.ts docs/claude-setup.md .env.example .gitignore .github/workflows/ci.yml".split(" "),
)("%s is an ordinary file", (path) => expect(steersAgents(path)).toBe(false));
