/** Folders from which agents load settings, hooks, servers, skills, plugins and rules. */
const FOLDERS =
  /^\.(claude|claude-plugin|codex|agents?|gemini|opencode|cursor|windsurf|cline(rules)?|roo|kiro|qwen|goose|amp|factory|junie|continue|augment|aider.*)$/;

const FILES = [
  /^(claude|agents?|gemini|qwen|context|crush|copilot-instructions)(\.[\w-]+)?\.md$/,
  /^(\.mcp\.json|\.claude\.json|\.?(opencode|crush|tui)\.jsonc?|\.(cursor|windsurf)rules|\.goosehints)$/,
  // These keep files from an agent's searches.
  /^\.(gemini|cursor|rg|ai)?ignore$/,
  // An agent's runtime, or the version manager that starts it, reads these from the folder that it starts in.
  /^(\.env(\.(local|development|production|test))*|\.?bunfig\.toml|\.npmrc|\.tool-versions|\.?mise(\.\w+)?\.toml)$/,
];

/** Whether an agent that starts in a workspace may act on this file unasked: obey it, load it or run it. */
export function steersAgents(path: string): boolean {
  return path
    .toLowerCase()
    .split("/")
    .some(
      (name, index, all) => FOLDERS.test(name) || (index === all.length - 1 && FILES.some((file) => file.test(name))),
    );
}
