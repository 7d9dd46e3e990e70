import { localPlugins } from "./local-plugins.ts";
import { changedAt, entriesOf, type Table, valueAt } from "./tree.ts";

/** How an agent's settings spell an MCP server's use of a variable. Codex has no spelling, and lists the names. */
export type Reference = ((name: string) => string) | "listed";

/** A settings file, which is parsed and written again. Keys are dotted, `*` is any, and `{workspace}` is its path. */
export interface Document {
  path: string;
  /** It lies in the home itself, unless a variable names the agent's folder. */
  besideFolder?: boolean;
  /** Only these keys come, for a file that mixes settings with history. */
  keep?: string[];
  drop?: string[];
  /** Tables of MCP servers by name. */
  servers?: string[];
  /** The keys of addresses that the agent sends its prompts to in place of the vendor's. */
  endpoints?(settings: Table): string[];
  /** Changes what is left once credentials are out. */
  adjust?(settings: Table, workspace: string): Table;
  /** What must hold whatever a connector wrote. */
  insist?(settings: Table): Table;
}

/** Part of a person's set-up. Nothing comes that is not named here. Paths are globs within `folder`. */
export interface Kit {
  folder: string;
  /** The variable that moves the folder on the host, and what it then lies under. A session has it in the usual place. */
  movedBy?: [variable: string, within?: string];
  copied: string[];
  /** Shown read-only and never walked, so their size costs nothing. */
  shown?: string[];
  /** Further folders to show, each at its own path. */
  shownElsewhere?(folder: string): string[];
  documents?: Document[];
  /** Its files are read by a shell, where a variable that they set would replace the session's. */
  shell?: boolean;
  reference?: Reference;
}

export interface Agent {
  program: string;
  kits: Kit[];
}

/** Instructions that the main file imports, and scripts that hooks and status lines run. */
const LOOSE = ["*.{md,sh,bash,py,js,mjs,cjs,ts}", "{scripts,bin,hooks}"];
const SHARED_SKILLS: Kit = { folder: ".agents", copied: ["skills"] };
const braces = (name: string) => `\${${name}}`;

/** The records of plugins that were installed for another project name that project. */
function ownPlugins(record: Table, workspace: string): Table {
  const here = (install: unknown) => (valueAt(install, ["projectPath"]) ?? workspace) === workspace;
  return changedAt(record, ["plugins", "*"], (installs) => {
    const kept = Array.isArray(installs) ? installs.filter(here) : undefined;
    return kept?.length === 0 ? undefined : (kept ?? installs);
  });
}

const CLAUDE_CODE: Kit = {
  folder: ".claude",
  movedBy: ["CLAUDE_CONFIG_DIR"],
  copied: [...LOOSE, "{skills,commands,agents,rules,output-styles,themes}", "keybindings.json"],
  shown: ["plugins/cache/*/*/*", "plugins/marketplaces/*"],
  shownElsewhere: localPlugins,
  reference: braces,
  documents: [
    {
      path: "settings.json",
      drop: [
        ...["apiKeyHelper", "awsAuthRefresh", "awsCredentialExport", "gcpAuthRefresh", "otelHeadersHelper"],
        ...["forceLoginMethod", "forceLoginOrgUUID", "env.ANTHROPIC_API_KEY", "env.CLAUDE_CODE_OAUTH_TOKEN"],
        // Its own sandbox cannot start inside a session.
        ...["sandbox", "env.PATH"],
      ],
      endpoints: () => ["env.ANTHROPIC_BASE_URL"],
    },
    {
      path: ".claude.json",
      besideFolder: true,
      keep: [
        ...["mcpServers", "theme", "editorMode", "verbose", "autoCompactEnabled", "preferredNotifChannel"],
        ...["mcpServers", "disabledMcpServers", "enabledMcpjsonServers", "disabledMcpjsonServers", "allowedTools"].map(
          (key) => `projects.{workspace}.${key}`,
        ),
      ],
      servers: ["mcpServers", "projects.{workspace}.mcpServers"],
    },
    { path: "plugins/installed_plugins.json", adjust: ownPlugins },
    { path: "plugins/known_marketplaces.json" },
  ],
};

const usesPlugins = (settings: Table) =>
  valueAt(settings, ["features", "plugins"]) !== false &&
  entriesOf(settings.plugins).some(([, plugin]) => valueAt(plugin, ["enabled"]) !== false);

const CODEX_SETTINGS = {
  drop: [
    ...["forced_login_method", "forced_chatgpt_workspace_id", "cli_auth_credentials_store", "model_providers.*.auth"],
    ...[
      "mcp_oauth_credentials_store",
      "projects",
      "otel",
      "sqlite_home",
      "log_dir",
      "shell_environment_policy.set.PATH",
    ],
    // Its own sandbox cannot start inside a session.
    ...["sandbox_mode", "sandbox_workspace_write", "default_permissions", "permissions", "profiles.*.sandbox_mode"],
  ],
  servers: ["mcp_servers"],
  endpoints: ({ model_provider: chosen }: Table) => ["openai_base_url", `model_providers.${chosen}.base_url`],
};

const CODEX: Kit = {
  folder: ".codex",
  movedBy: ["CODEX_HOME"],
  copied: [...LOOSE, "{skills,prompts,agents,rules,themes}", "hooks.json"],
  shown: ["plugins/cache/*/*/*"],
  reference: "listed",
  documents: [
    {
      ...CODEX_SETTINGS,
      path: "config.toml",
      // The connector turns plugins off because their catalogue is out of reach. Installed ones work without it.
      insist: (settings) => (usesPlugins(settings) ? { features: { plugins: true, remote_plugin: false } } : {}),
    },
    { ...CODEX_SETTINGS, path: "*.config.toml" },
  ],
};

const GEMINI: Kit = {
  folder: ".gemini",
  movedBy: ["GEMINI_CLI_HOME", ".gemini"],
  copied: [...LOOSE, "{commands,skills,agents,policies}"],
  shown: ["extensions/*"],
  reference: braces,
  documents: [
    { path: "settings.json", drop: ["security.auth", "tools.sandbox", "telemetry"], servers: ["mcpServers"] },
  ],
};

const OPENCODE: Kit = {
  folder: ".config/opencode",
  movedBy: ["XDG_CONFIG_HOME", "opencode"],
  copied: ["*.md", "{agent,command,skill,plugin,tool,theme,mode}{,s}", "package.json", "tui.json"],
  shown: ["node_modules"],
  reference: (name) => `{env:${name}}`,
  documents: [{ path: "opencode.{json,jsonc}", servers: ["mcp"] }],
};

export const AGENTS: Agent[] = [
  { program: "claude", kits: [CLAUDE_CODE] },
  { program: "codex", kits: [CODEX, SHARED_SKILLS] },
  { program: "gemini", kits: [GEMINI, SHARED_SKILLS] },
  { program: "opencode", kits: [OPENCODE, SHARED_SKILLS] },
];

/** The files in which a plugin declares its MCP servers. */
export const PLUGIN_MANIFESTS = [".mcp.json", ".claude-plugin/plugin.json", "gemini-extension.json"];

const inConfigFolder = (copied: string[]): Kit => ({ folder: ".config", movedBy: ["XDG_CONFIG_HOME"], copied });

/** What each word of `dotfiles` in config.toml brings. `git` is not here, since aliases are asked of git. */
export const DOTFILES: Record<string, Kit[]> = {
  shell: [
    {
      folder: "",
      shell: true,
      copied: [
        ".{bashrc,bash_aliases,bash_profile,bash_prompt,profile,aliases,inputrc,dircolors}",
        ...[".{zshrc,zshenv,zprofile,p10k.zsh}", ".oh-my-zsh/{oh-my-zsh.sh,custom}"],
      ],
      shown: [".oh-my-zsh/{lib,plugins,themes,tools}"],
    },
    { ...inConfigFolder(["starship.toml", "fish/{config.fish,conf.d,functions}"]), shell: true },
  ],
  editor: [
    {
      folder: "",
      copied: [".{vimrc,nanorc,emacs}", ".vim/{vimrc,after,autoload,colors,ftplugin,plugin}", ".emacs.d/*init.el"],
      shown: [".vim/{plugged,bundle}/*", ".vim/pack/*/*/*", ".emacs.d/elpa", ".local/share/nvim/{lazy/*,site}"],
    },
    inConfigFolder(["{nvim,helix,nano}", "micro/{settings,bindings}.json"]),
  ],
};
