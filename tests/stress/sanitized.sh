#!/usr/bin/env bash
# usage: sanitized.sh BUILD_DIR TEST_PROGRAM
# Runs a test program that was built with sanitizers. It fails if any process reports anything,
# even a daemon that is already on its way out and whose status no test looks at.
set -euo pipefail

reports=$(mktemp -d)
trap 'rm -r "$reports"' EXIT
# Some tests run programs as other users.
chmod 1777 "$reports"

common=log_path=$reports/report
export UBSAN_OPTIONS=$common:print_stacktrace=1 TSAN_OPTIONS=$common RC_PARAMS=seed=1

# These bound the daemon's memory, so ASan must not hold back what the daemon has freed.
frugal='*.AWatcherThatDoesNotReadCostsLittle*:*.AStalledWatcherNeitherHoldsUp*'
program=("$1/libexec/benchd/tests/$2" --gtest_brief=1)
status=0
ASAN_OPTIONS=$common:quarantine_size_mb=8 "${program[@]}" --gtest_filter="-$frugal" || status=$?
ASAN_OPTIONS=$common:quarantine_size_mb=0 "${program[@]}" --gtest_filter="$frugal" || status=$?
for report in "$reports"/*; do
  [[ ! -f $report ]] || { cat "$report" && status=1; }
done
exit $status
