#!/usr/bin/env bash
# usage: run.sh [NAME [ARGUMENT...]]
# Runs NAME.js, or exits with 77 ("skipped") for want of what it needs. With no name it only checks.
set -euo pipefail
here=$(dirname "${BASH_SOURCE[0]}")

skip() {
  echo "$1" >&2
  exit 77
}

command -v node >/dev/null || skip "Node.js is not installed"
if [[ ${1:-} != core_test ]]; then
  BENCHD_CHROMIUM=$(command -v "${BENCHD_CHROMIUM:-chromium}") || skip "Chromium is not installed"
  export BENCHD_CHROMIUM
  [[ -d $here/node_modules/playwright-core ]] || skip "tests/web lacks its tools: run ./dev test"
fi
(($# == 0)) || exec node "$here/$1.js" "${@:2}"
