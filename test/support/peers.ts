import { existsSync, globSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";

const { env } = process;

/** Where `scripts/test` puts the peers that are not system packages. */
export const PEER_CACHE =
  env.PURSER_TEST_PEERS ??
  join(process.getuid?.() === 0 ? "/var/cache" : (env.XDG_CACHE_HOME ?? join(homedir(), ".cache")), "purser-tests");

/** The cached peers that a developer would have on the PATH. */
export const PEER_PATH = ["gh/bin", "glab/bin", "claude/bin", "codex/bin"].map((folder) => join(PEER_CACHE, folder));
export const SYSTEM_PATH = ["/usr/local/bin", "/usr/bin", "/bin", "/usr/sbin", "/sbin"];

export function findOnPath(program: string): string | undefined {
  const folders = (env.PATH ?? "").split(":");
  return folders.map((folder) => join(folder, program)).find(existsSync);
}

function cached(path: string): string | undefined {
  return [join(PEER_CACHE, path)].find(existsSync);
}

const PEERS = {
  gitea: () => cached("gitea/bin/gitea") ?? findOnPath("gitea"),
  gh: () => cached("gh/bin/gh") ?? findOnPath("gh"),
  glab: () => cached("glab/bin/glab") ?? findOnPath("glab"),
  "old-gh": () => cached("old-gh/usr/bin/gh"),
  "old-node": () => cached("old-node/node_modules/node/bin/node"),
  "npm-cache": () => cached("npm-cache/cache"),
  claude: () => cached("claude/bin/claude"),
  codex: () => cached("codex/bin/codex"),
  "claude-acp": () => cached("claude-acp/bin/claude-agent-acp"),
  "codex-acp": () => cached("codex-acp/bin/codex-acp"),
  postgres: () => globSync("/usr/lib/postgresql/*/bin/postgres").sort().at(-1) ?? findOnPath("postgres"),
  "git-lfs": () => findOnPath("git-lfs"),
  tmux: () => findOnPath("tmux"),
  gpg: () => findOnPath("gpg"),
  "ssh-keygen": () => findOnPath("ssh-keygen"),
  chromium: () => findOnPath("chromium"),
  zsh: () => findOnPath("zsh"),
  fish: () => findOnPath("fish"),
  "systemd-analyze": () => findOnPath("systemd-analyze"),
  helm: () => cached("helm/bin/helm") ?? findOnPath("helm"),
  actionlint: () => cached("actionlint/bin/actionlint") ?? findOnPath("actionlint"),
  npm: () => cached("npm/bin/npm"),
  pnpm: () => cached("pnpm/bin/pnpm"),
  go: () => cached("go/bin/go"),
  cargo: () => cached("rust/bin/cargo"),
  pip: () => findOnPath("pip3"),
  maven: () => findOnPath("mvn"),
  curl: () => findOnPath("curl"),
  python3: () => findOnPath("python3"),
  java: () => findOnPath("javac") && findOnPath("java"),
};

export type PeerName = keyof typeof PEERS;

const missing = (name: PeerName) => `The test peer "${name}" is missing; scripts/test installs it.`;

/** A peer's path, for `describe.skipIf(!peer("gitea"))`. A missing one is announced, and under CI fails the file. */
export function peer(name: PeerName): string | undefined {
  const path = PEERS[name]();
  if (path) return path;
  if (env.CI === "true") throw new Error(missing(name));
  process.stderr.write(`SKIPPING TESTS: ${missing(name)}\n`);
}

/** A peer's path, for code that cannot go on without it. */
export function requirePeer(name: PeerName): string {
  const path = PEERS[name]();
  if (!path) throw new Error(missing(name));
  return path;
}
