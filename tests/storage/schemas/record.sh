#!/usr/bin/env bash
# usage: record.sh [BUILD_DIR]
# Writes NNN.sql here: a small database of the build's schema version, for later releases to open.
# It needs sqlite3, and a build with tests.
set -euo pipefail

here=$(realpath "$(dirname "$0")")
build=$(realpath "${1:-$here/../../../build/release}")
work=$(mktemp -d)
export BENCHD_SERVER=unix:$work/state/benchd.sock BENCHD_LOCK_DIR=$work/locks
PATH=$build/bin:$PATH

benchd --state-dir "$work/state" --node-name recorded \
  --worker-dir "$build/libexec/benchd/tests/fake-workers" 2>"$work/log" &
daemon=$!
trap 'kill $daemon 2>/dev/null || true; rm -rf "$work"' EXIT
until benchctl devices >/dev/null 2>&1; do kill -0 $daemon && sleep 0.1; done

{
  benchctl submit fake --label one,two --tag k=v --save
  benchctl token create reader
  # The first is interrupted, and the second stays queued behind it.
  benchctl submit fake --act wait --detach
  benchctl submit fake --detach
} >/dev/null
kill $daemon
wait $daemon

version=$(sqlite3 "$work/state/benchd.db" 'PRAGMA user_version')
file=$here/$(printf %03d "$version").sql
if [[ -e $file ]]; then
  echo "$file exists, and a released one never changes" >&2
  exit 1
fi
sqlite3 "$work/state/benchd.db" .dump >"$file"
echo "PRAGMA user_version = $version;" >>"$file"
echo "$file"
