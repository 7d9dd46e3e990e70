# What the scripts share. Each step does nothing, quickly, when its result is already there.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
# bin/hand-over.cjs looks here too.
node_prefix=${XDG_DATA_HOME:-$HOME/.local/share}/purser-node

say() { echo "purser: $*" >&2; }
die() { say "$@" && exit 1; }
has() { PATH=$PATH:/usr/sbin:/sbin command -v "$1" >/dev/null; }

# Takes PROGRAM:PACKAGE pairs, and prints the package of each program that is missing.
missing_packages() {
  local pair
  for pair; do has "${pair%:*}" || echo "${pair#*:}"; done | sort -u
}

install_packages() {
  (($#)) || return 0
  if ! has apt-get; then
    say "install these with your package manager (the names are Debian's): $*"
    return 1
  fi
  local as_root=()
  if ((EUID != 0)); then
    if ! has sudo; then
      say "as root, run: apt-get update && apt-get install -y $*"
      return 1
    fi
    as_root=(sudo)
  fi
  say "installing with apt-get: $*"
  "${as_root[@]}" apt-get update -qq >&2 || say "going on with the package lists that are already here"
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends "$@" >&2
}

bubblewrap_is_recent() { has bwrap && [[ $(bwrap --help) == *--disable-userns* ]]; }

ensure_system_packages() {
  local packages
  packages=$(missing_packages git:git)
  if [[ $OSTYPE == linux* ]]; then
    packages+=" $(missing_packages unshare:util-linux nsenter:util-linux script:bsdutils ip:iproute2)"
    bubblewrap_is_recent || packages+=" bubblewrap"
  fi
  install_packages $packages || die "run this again once they are installed."
  [[ $OSTYPE != linux* ]] || bubblewrap_is_recent ||
    die "sessions need bubblewrap 0.8 or later, and this is $(bwrap --version). conda-forge has a current one."
}

is_recent_node() {
  local version
  version=$("$1" --version 2>/dev/null) && version=${version#v} && ((${version%%.*} >= 24))
}

# Installs Node of major version $2 under the folder $1, leaving the system's alone.
fetch_node() { npm install --prefix "$1" --no-audit --no-fund --loglevel=error --ignore-scripts=false "node@$2" >&2; }

# Sets $node to a Node 24 or later.
ensure_node() {
  node=$(command -v node) && is_recent_node "$node" && return
  node=$node_prefix/node_modules/node/bin/node
  is_recent_node "$node" && return
  has npm || die "Node and npm are needed to begin with, in any version. On Debian: apt-get install nodejs npm"
  say "installing Node 24 from npm into $node_prefix"
  fetch_node "$node_prefix" 24
  is_recent_node "$node" || die "the Node in $node_prefix does not run. Remove that folder, or put Node 24 on the PATH."
}

ensure_dependencies() {
  local installed=$root/node_modules/.package-lock.json
  [[ -e $installed && ! $root/package-lock.json -nt $installed ]] && return
  say "installing the dependencies from npm into $root/node_modules"
  (cd "$root" && PATH=${node%/*}:$PATH npm install --no-save --include=dev --ignore-scripts --no-audit --no-fund --loglevel=error >&2)
  touch "$installed"
}
