#!/bin/bash
# Usage: enter.sh FOLDER UID [--in-memory | --address CIDR | --keep PATH | --cover PATH]... -- COMMAND...
# Runs as process 1 of new network, mount and process namespaces. Furnishes them, then runs COMMAND without privileges.
set -euo pipefail
folder=$1 uid=$2
shift 2

# Of what the caller had open, only standard input and output and Node's IPC channel go in. 255 is this script.
for fd in /proc/self/fd/*; do
  fd=${fd##*/}
  if ((fd > 3 && fd != 255)); then exec {fd}<&-; fi
done

ip link set lo up
echo 0 >/proc/sys/net/ipv4/ip_unprivileged_port_start
for file in "$folder"/etc/*; do mount --bind "$file" "/etc/${file##*/}"; done

# A kept path is held open while the folder above it is covered, and then mounted where it was.
declare -A kept=()
covers=()
if [[ $1 == --in-memory ]]; then
  for part in home tmp; do
    exec {fd}<"$folder/$part"
    mount -t tmpfs tmpfs "$folder/$part"
    cp -a "/proc/self/fd/$fd/." "$folder/$part"
    exec {fd}<&-
  done
  shift
fi
while [[ $1 != -- ]]; do
  case $1 in
    --address) ip address add "$2" dev lo ;;
    --keep) exec {fd}<"$2" && kept[$2]=$fd ;;
    --cover) covers+=("$2") ;;
  esac
  shift 2
done
shift
mount --bind "$folder/home" /home
mount --bind "$folder/tmp" /tmp
for cover in "${covers[@]}"; do mount -t tmpfs -o mode=755 tmpfs "$cover"; done
umask 022
for path in "${!kept[@]}"; do
  fd=${kept[$path]}
  if [[ -d /proc/self/fd/$fd ]]; then mkdir -p "$path"; else install -D /dev/null "$path"; fi
  mount --no-canonicalize --rbind "/proc/self/fd/$fd" "$path"
  exec {fd}<&-
done
cd "$PWD"

read -r _ _ mapped_users </proc/self/uid_map
if ((mapped_users > 1)); then
  setpriv --reuid="$uid" --regid="$uid" --clear-groups -- "$@"
else
  unshare --map-user="$uid" --map-group="$uid" -- "$@"
fi
# Not an exec: process 1 stays to reap orphans such as the daemon, and its exit ends whatever a test left running.
exit
