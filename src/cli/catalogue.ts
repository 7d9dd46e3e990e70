import { type Command, SERVER_OPTION } from "./command.ts";

interface Entry {
  summary: string;
  /** It works on this machine alone, and so takes no --server. */
  here?: true;
  load(): Promise<{ default: Command }>;
}

export async function loadCommand({ here, load }: Entry): Promise<Command> {
  const { default: loaded } = await load();
  return here ? loaded : { ...loaded, options: { ...loaded.options, ...SERVER_OPTION } };
}

/** Each command is loaded only when it is run, which is most of why the CLI starts quickly. */
export const GROUPS: Record<string, Record<string, Entry>> = {
  "Get started": {
    demo: {
      summary: "See a session at work, with no account or network",
      here: true,
      load: () => import("./commands/demo.ts"),
    },
    doctor: {
      summary: "Check that this machine can run sessions",
      here: true,
      load: () => import("./commands/doctor.ts"),
    },
    login: { summary: "Sign in to a forge, a connector or a server", load: () => import("./commands/login.ts") },
    logout: { summary: "Forget a credential, and end sessions' use of it", load: () => import("./commands/logout.ts") },
    status: { summary: "Show who is signed in; in a session, its grant", load: () => import("./commands/status.ts") },
    init: {
      summary: "Write what this project needs as purser.toml",
      here: true,
      load: () => import("./commands/init.ts"),
    },
    ui: { summary: "Open the dashboard in a browser", load: () => import("./commands/ui.ts") },
  },
  Sessions: {
    run: { summary: "Run a command, or a shell, in a new session", load: () => import("./commands/run.ts") },
    sessions: { summary: "List sessions", load: () => import("./commands/sessions.ts") },
    attach: { summary: "Return to a running session", load: () => import("./commands/attach.ts") },
    logs: { summary: "Print a session's output", load: () => import("./commands/logs.ts") },
    shell: { summary: "Open a second terminal in a running session", load: () => import("./commands/shell.ts") },
    allow: { summary: "Widen a running session's grant", load: () => import("./commands/allow.ts") },
    stop: { summary: "End a session, and keep its work", load: () => import("./commands/stop.ts") },
    resume: { summary: "Start an ended session again, where it left off", load: () => import("./commands/resume.ts") },
    diff: { summary: "Show what a session changed", load: () => import("./commands/diff.ts") },
    apply: { summary: "Bring a session's work into your checkout", load: () => import("./commands/apply.ts") },
    cp: { summary: "Copy files into a session, or out of it", here: true, load: () => import("./commands/cp.ts") },
    path: {
      summary: "Print a folder in which to edit a session's files",
      here: true,
      load: () => import("./commands/path.ts"),
    },
    rm: { summary: "Remove sessions", load: () => import("./commands/rm.ts") },
    prune: {
      summary: "Remove the sessions whose work is safe elsewhere",
      here: true,
      load: () => import("./commands/prune.ts"),
    },
    audit: { summary: "List what was allowed and refused", load: () => import("./commands/audit.ts") },
  },
  Agents: {
    prompt: { summary: "Give a session's agent a further prompt", load: () => import("./commands/prompt.ts") },
    cancel: { summary: "Cancel what a session's agent is doing", load: () => import("./commands/cancel.ts") },
    transcript: { summary: "Replay what a session's agent did", load: () => import("./commands/transcript.ts") },
    models: {
      summary: "List models and their prices, and choose among them",
      load: () => import("./commands/models.ts"),
    },
    setup: {
      summary: "Give your own agent Purser's skill, tools and hooks",
      here: true,
      load: () => import("./commands/setup.ts"),
    },
    mcp: {
      summary: "Serve the gate, feedback and forge actions as MCP tools",
      load: () => import("./commands/mcp.ts"),
    },
  },
  Changes: {
    do: { summary: "Say what you want done, from an issue to a merged change", load: () => import("./commands/do.ts") },
    review: { summary: "Review a change or your own work", load: () => import("./commands/review.ts") },
    gate: { summary: "Say whether a change is ready to merge, and why not", load: () => import("./commands/gate.ts") },
    merge: { summary: "Merge exactly the commit that the gate judged", load: () => import("./commands/merge.ts") },
    stack: {
      summary: "Show, restack or merge changes that build on each other",
      load: () => import("./commands/stack.ts"),
    },
    runs: { summary: "List, show, follow, cancel or retry runs", load: () => import("./commands/runs.ts") },
    "review-key": {
      summary: "Print the public key of the reviews posted from here",
      load: () => import("./commands/review-key.ts"),
    },
  },
  Approvals: {
    approvals: { summary: "List, show or wait for approvals", load: () => import("./commands/approvals.ts") },
    approve: { summary: "Say yes to exactly what was asked", load: () => import("./commands/approve.ts") },
    deny: { summary: "Say no, or take back a yes", load: () => import("./commands/deny.ts") },
    lease: { summary: "Allow pushes to one branch for a few minutes", load: () => import("./commands/lease.ts") },
    passkey: { summary: "Add, list or remove the passkeys that approve", load: () => import("./commands/passkey.ts") },
    authority: { summary: "Show which writes need an approval", load: () => import("./commands/authority.ts") },
  },
  Automations: {
    automations: {
      summary: "Save, try, switch on and run automations",
      load: () => import("./commands/automations.ts"),
    },
    webhook: { summary: "Add, list or remove the sources of events", load: () => import("./commands/webhook.ts") },
    events: { summary: "List, show, retry or poll for events", load: () => import("./commands/events.ts") },
    chat: { summary: "Connect Slack or Mattermost", load: () => import("./commands/chat.ts") },
  },
  Teams: {
    serve: { summary: "Run a server for a team", here: true, load: () => import("./commands/serve.ts") },
    members: { summary: "List, admit or remove a server's members", load: () => import("./commands/members.ts") },
    keys: { summary: "List, make or revoke API keys for a server", load: () => import("./commands/keys.ts") },
    limits: {
      summary: "Show or set what a server's members may grant and spend",
      load: () => import("./commands/limits.ts"),
    },
    service: { summary: "Run a command as a server's service account", load: () => import("./commands/service.ts") },
    node: {
      summary: "List, add, drain or remove the machines that run sessions",
      load: () => import("./commands/node.ts"),
    },
  },
  Upkeep: {
    update: {
      summary: "Install the latest release, or go back",
      here: true,
      load: () => import("./commands/update.ts"),
    },
    autostart: {
      summary: "Start the daemon when you log in",
      here: true,
      load: () => import("./commands/autostart.ts"),
    },
    completion: {
      summary: "Print completions for a shell",
      here: true,
      load: () => import("./commands/completion.ts"),
    },
    daemon: { summary: "Start or stop the background process", here: true, load: () => import("./commands/daemon.ts") },
    backup: { summary: "Write the store to a file", here: true, load: () => import("./commands/backup.ts") },
    restore: { summary: "Replace the store with a backup", here: true, load: () => import("./commands/restore.ts") },
    retention: {
      summary: "Show how long things are kept, or remove what is older",
      load: () => import("./commands/retention.ts"),
    },
    "master-key": {
      summary: "Rotate the key that the store is under",
      here: true,
      load: () => import("./commands/master-key.ts"),
    },
  },
  "Called by other programs": {
    sign: {
      summary: "What git calls, in a session, to have a commit signed",
      here: true,
      load: () => import("./commands/sign.ts"),
    },
    hook: {
      summary: "What your own agent calls around each tool call",
      here: true,
      load: () => import("./commands/hook.ts"),
    },
  },
};

export const COMMANDS: Record<string, Entry> = Object.assign({}, ...Object.values(GROUPS));
