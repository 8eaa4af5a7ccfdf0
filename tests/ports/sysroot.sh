#!/usr/bin/env bash
# usage: sysroot.sh DIR
# Unpacks Debian's arm64 builds of the project's libraries into DIR. It needs no root, and changes
# none of this machine's packages.
set -euo pipefail

root=$(realpath "$(dirname "$0")/../..")
sysroot=$(realpath -m "$1")
work=$sysroot.partial
mkdir -p "$work"/{lists,archives}/partial "$work/tree"
: >"$work/status"

apt_for_arm() {
  apt-get -qq -o APT::Architecture=arm64 -o APT::Architectures::=arm64 -o Debug::NoLocking=true \
    -o Dir::State="$work" -o Dir::State::status="$work/status" -o Dir::Cache="$work" \
    -o APT::Sandbox::User="$(id -un)" "$@" </dev/null
}

mapfile -t libraries < <(grep -Eo '^(lib[^ ]*-dev|[^ ]*-(dev|headers|chart.js))\b' "$root/cmake/packages/build.txt")
apt_for_arm update
apt_for_arm install -y --download-only --no-install-recommends libstdc++6 libgomp1 "${libraries[@]}"
for package in "$work"/archives/*.deb; do
  dpkg-deb --extract "$package" "$work/tree"
done

# An absolute link would lead out of the tree, to this machine's own libraries.
find "$work/tree" -type l -lname '/*' -print0 | while IFS= read -r -d '' link; do
  ln -sfnr "$work/tree$(readlink "$link")" "$link"
done
mv -T "$work/tree" "$sysroot"
rm -r "$work"
