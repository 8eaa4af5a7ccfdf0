#!/usr/bin/env bash
# usage: sudo portable.sh DIST [OLDER_DIST]
# Tries what `./dev package` wrote as far as one Debian machine can: the tarball on glibc 2.28, the
# RPM in a scratch root, and there an upgrade from the .deb files of an older release.
set -euo pipefail
trap 'echo "FAILED at line $LINENO: $BASH_COMMAND"' ERR

root=$(realpath "$(dirname "$0")/../..")
dist=$(realpath "$1")
older=${2:+$(realpath "$2")}
base=$root/build/container-$(sed -n 's/^VERSION_CODENAME=//p' /etc/os-release)
[[ -d $base ]] || { echo 'run container.sh first, which makes a clean Debian' >&2 && exit 2; }
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

step() { echo "== $*"; }

# within ROOT COMMAND...: every process and mount ends with the command.
within() {
  # shellcheck disable=SC2016
  unshare --mount --pid --net --fork --kill-child sh -c 'mkdir -p "$0"/dev "$0"/proc "$0"/sys "$0"/tmp &&
    mount --rbind /dev "$0/dev" && mount --rbind /sys "$0/sys" && mount -t proc proc "$0/proc" &&
    exec env -i PATH=/usr/sbin:/usr/bin HOME=/tmp chroot "$0" "$@"' "$@"
}

# with_daemon ROOT BENCHCTL_ARGUMENT...
with_daemon() {
  # shellcheck disable=SC2016
  within "$1" sh -c 'benchd --state-dir /var/lib/benchd --listen unix:/tmp/benchd.sock 2>/tmp/log &
    until benchctl --server unix:/tmp/benchd.sock devices >/dev/null 2>&1; do
      kill -0 $! || { cat /tmp/log; exit 1; }
      sleep 0.2
    done
    benchctl --server unix:/tmp/benchd.sock "$@" && kill $! && wait' - "${@:2}"
}

step "the tarball runs a job with nothing but the sysroot's glibc 2.28"
old=$scratch/glibc-2.28
mkdir -p "$old"/{lib64,opt,var/tmp}
cp -a "$root"/build/conda/x86_64-conda-linux-gnu/sysroot/lib64/{ld-*,lib{c,m,mvec,dl,rt,pthread,resolv,util}[-.]*so*} "$old/lib64"
tar -C "$old/opt" --strip-components=1 -xzf "$dist"/benchd-*.tar.gz
within "$old" /lib64/libc.so.6 | grep -F 'version 2.28'
within "$old" /opt/bin/benchctl run nbody --n 1024 --device cpu

step 'the RPM is installed, upgraded and removed'
system=$scratch/rpm
cp -a "$base" "$system"
# Debian's rpm knows nothing of what dpkg installed.
in_rpm() { rpm --root "$system" --nodeps "$@"; }
in_rpm --install "$dist"/benchd-*.rpm
grep '^benchd:' "$system/etc/passwd"
test -L "$system/etc/systemd/system/multi-user.target.wants/benchd.service"
in_rpm --verify benchd
with_daemon "$system" submit nbody --n 256 --tag made=before >/dev/null
echo 'node_name = "renamed"' >>"$system/etc/benchd/benchd.toml"
mkdir "$scratch/next"
RELEASE=2 "$root/deploy/packages/build.sh" "$old/opt" "$scratch/next" >/dev/null
in_rpm --upgrade "$scratch"/next/benchd-*.rpm
rpm --root "$system" --query benchd | grep -e '-2[.]'
grep -q renamed "$system/etc/benchd/benchd.toml"
test -L "$system/etc/systemd/system/multi-user.target.wants/benchd.service"
with_daemon "$system" results --format json | grep -qF '"made": "before"'
in_rpm --erase benchd
test ! -e "$system/usr/bin/benchd" -a ! -e "$system/usr/lib/benchd"
test ! -L "$system/etc/systemd/system/multi-user.target.wants/benchd.service"
test -s "$system/var/lib/benchd/benchd.db"

if [[ -z $older ]]; then
  step 'skipped: no older release was given'
  exit
fi
step "an upgrade from an older release's packages keeps its results and settings"
system=$scratch/deb
cp -a "$base" "$system"
mkdir "$system/older" "$system/newer"
cp "$older"/benchd*.deb "$system/older"
cp "$dist"/benchd*.deb "$system/newer"
chroot "$system" sh -c 'apt-get install -qq --no-install-recommends /older/*.deb' >/dev/null
with_daemon "$system" submit nbody --n 256 --tag made=before >/dev/null
echo 'node_name = "renamed"' >>"$system/etc/benchd/benchd.toml"
chroot "$system" sh -c 'apt-get install -qq -o Dpkg::Options::=--force-confold /newer/*.deb --no-install-recommends' >/dev/null
grep -q renamed "$system/etc/benchd/benchd.toml"
with_daemon "$system" results --format json | grep -qF '"made": "before"'
with_daemon "$system" submit nbody --n 256 >/dev/null
step 'all passed'
