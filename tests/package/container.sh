#!/usr/bin/env bash
# usage: sudo container.sh DIRECTORY_OF_DEBS
# Boots a clean Debian under real systemd, and runs checks.sh in it. The host gets no package.
# It needs debootstrap and systemd-container, and keeps the clean tree in build/ for the next run.
set -euo pipefail

here=$(realpath "$(dirname "$0")")
debs=$(realpath "$1")
suite=$(sed -n 's/^VERSION_CODENAME=//p' /etc/os-release)
base=$here/../../build/container-$suite
tree=$base-run

# The container has no network, so what the packages need is downloaded beforehand.
prepare_tree() {
  if [[ ! -d $base ]]; then
    mkdir -p "$(dirname "$base")"
    debootstrap --variant=minbase --include=systemd,systemd-sysv,dbus "$suite" "$base.new" >/dev/null
    mv "$base.new" "$base"
  fi
  rm -rf "$base/debs" "$tree"
  mkdir "$base/debs"
  cp "$debs"/benchd*.deb "$here/checks.sh" "$base/debs/"
  cp /etc/resolv.conf "$base/etc/"
  chroot "$base" sh -c 'apt-get update -qq && apt-get install -qq --download-only \
    --no-install-recommends /debs/*.deb clpeak pocl-opencl-icd zsh >/dev/null'
  cp -a "$base" "$tree"
}

boot() {
  systemd-nspawn --boot --directory "$tree" --private-network --register=no --keep-unit \
    --system-call-filter='landlock_create_ruleset landlock_add_rule landlock_restrict_self' \
    --console=pipe --link-journal=no </dev/null >"$tree.log" 2>&1 &
  nspawn=$!
  trap 'kill $nspawn; wait $nspawn || true; rm -rf "$tree"' EXIT
  until init=$(pgrep --parent $nspawn --exact systemd) &&
    inside systemctl --quiet is-active multi-user.target 2>/dev/null; do
    kill -0 $nspawn || { cat "$tree.log" && exit 1; }
    sleep 0.2
  done
}

inside() {
  nsenter --target "$init" --all env -i PATH=/usr/sbin:/usr/bin HOME=/root "$@"
}

prepare_tree
boot
inside bash /debs/checks.sh </dev/null || {
  inside journalctl --no-pager --lines 40 --unit 'benchd*'
  exit 1
}
