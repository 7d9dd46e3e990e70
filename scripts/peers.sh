# The real programs that the tests run against. test/support/peers.ts finds them, and skips or fails without one.

if ((EUID == 0)); then cache=/var/cache; else cache=${XDG_CACHE_HOME:-$HOME/.cache}; fi
peers=${PURSER_TEST_PEERS:-$cache/purser-tests}
conda=$(command -v micromamba || command -v mamba || command -v conda || true)

# What could not be installed, by what stood in the way.
needing_root='' needing_conda=() not_installed=()

# Usage: ensure_peer FOLDER WHAT INSTALLER [ARGS]. Calls `INSTALLER PATH ARGS` unless the folder already holds WHAT.
ensure_peer() {
  local folder=$peers/$1 what=$2 installer=$3
  shift 3
  [[ -e $folder.installed && $(<"$folder.installed") == "$what" ]] && return
  [[ $installer == from_conda_forge && ! $conda ]] && needing_conda+=("${what% from conda-forge}") && return
  say "installing $what into $folder"
  rm -rf "$folder" "$folder.installed"
  if "$installer" "$folder" "$@" >&2; then
    chmod -R a+rX "$folder"
    echo "$what" >"$folder.installed"
  else
    rm -rf "$folder"
    say "could not install $what"
    not_installed+=("$what")
  fi
}

from_conda_forge() { "$conda" create --quiet --yes --prefix "$1" --override-channels --channel conda-forge "$2"; }

from_npm() { npm install --global --prefix "$1" --no-audit --no-fund --loglevel=error "$2"; }

# Unpacked and not installed, so that it neither needs root nor replaces the user's own.
from_debian() (
  mkdir -p "$1" && cd "$1" || exit
  shift
  apt-get download -qq "$@" 2>/dev/null || { ((EUID == 0)) && apt-get update -qq && apt-get download -qq "$@"; }
  for package in ./*.deb; do dpkg-deb --extract "$package" . && rm "$package" || exit; done
)

# The packaging tests have no network, so they install from a cache that holds exactly the lock file's packages.
fill_npm_cache() {
  mkdir -p "$1" && cp "$root"/package{,-lock}.json "$1" &&
    npm ci --prefix "$1" --cache "$1/cache" --include=dev --ignore-scripts --no-audit --no-fund --loglevel=error &&
    rm -rf "$1/node_modules" "$1/cache/_logs"
}

ensure_peers() {
  install_packages $(missing_packages curl:curl openssl:openssl ps:procps) || die "run this again once they are installed."
  local packages
  packages=$(missing_packages git-lfs:git-lfs tmux:tmux python3:python3 javac:default-jdk-headless gpg:gnupg ssh-keygen:openssh-client chromium:chromium mvn:maven pip3:python3-pip zsh:zsh fish:fish systemd-analyze:systemd)
  has postgres || compgen -G "/usr/lib/postgresql/*/bin/postgres" >/dev/null || packages+=" postgresql"
  install_packages $packages || { say "going on without them" && needing_root=$(echo $packages); }

  mkdir -p "$peers"
  ensure_peer gitea "Gitea 1.25 from conda-forge" from_conda_forge gitea=1.25
  ensure_peer gh "gh 2.102 from conda-forge" from_conda_forge gh=2.102
  ensure_peer glab "glab 1.91 from conda-forge" from_conda_forge glab=1.91
  ensure_peer helm "Helm from conda-forge" from_conda_forge kubernetes-helm
  ensure_peer actionlint "actionlint from conda-forge" from_conda_forge actionlint
  ensure_peer old-gh "gh from Debian" from_debian gh
  ensure_peer old-node "Node 20 from npm" fetch_node 20
  ensure_peer claude "Claude Code 2.1.358 from npm" from_npm @anthropic-ai/claude-code@2.1.358
  ensure_peer codex "Codex 0.177.4 from npm" from_npm @openai/codex@0.177.4
  ensure_peer claude-acp "Claude Code's ACP adapter 0.117.1 from npm" from_npm @agentclientprotocol/claude-agent-acp@0.117.1
  ensure_peer codex-acp "Codex's ACP adapter 2.14.1 from npm" from_npm @agentclientprotocol/codex-acp@2.14.1
  if [[ ${PURSER_TEST_ALL_AGENTS:-} ]]; then
    ensure_peer opencode "opencode 1.19.5 from npm" from_npm opencode-ai@1.19.5
    ensure_peer gemini "Gemini CLI 0.72.0 from npm" from_npm @google/gemini-cli@0.72.0
  fi
  ensure_peer npm "npm 11.19.1 from npm" from_npm npm@11.19.1
  ensure_peer pnpm "pnpm 12.31.0 from npm" from_npm pnpm@12.31.0
  ensure_peer go "Go 1.26 from conda-forge" from_conda_forge go-nocgo=1.26
  ensure_peer rust "Rust from conda-forge" from_conda_forge rust
  ensure_peer npm-cache "the packages of lock file $(git hash-object "$root/package-lock.json")" fill_npm_cache
}

# Says what could not be installed, and how to get it.
explain_missing_peers() {
  [[ ! $needing_root ]] || echo "Missing: system packages. As root: apt-get install $needing_root"
  ((${#needing_conda[@]} == 0)) ||
    echo "Missing:$(printf ' %s,' "${needing_conda[@]}") which come from conda-forge. Put micromamba on the PATH; it needs no root."
  ((${#not_installed[@]} == 0)) || echo "Missing:$(printf ' %s,' "${not_installed[@]}") whose installation failed."
}
