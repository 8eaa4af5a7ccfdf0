#!/usr/bin/env bash
# usage: run.sh BUILD_DIR NAME
# Runs one fuzzer for ten minutes of processor time, however busy the machine is. Its corpus, its log
# and any input that made it fail stay in BUILD_DIR/runs/NAME.
set -euo pipefail

name=$2
seconds=${BENCHD_FUZZ_SECONDS:-600}
work=$1/runs/$name
mkdir -p "$work/corpus"

export UBSAN_OPTIONS=print_stacktrace=1 ASAN_OPTIONS=quarantine_size_mb=16:malloc_context_size=4
"$1/bin/fuzz-$name" -timeout=0 -report_slow_units=100000 -max_len=4096 -print_final_stats=1 \
  -artifact_prefix="$work/" "$work/corpus" "$(dirname "$0")/seeds/$name" >"$work/log" 2>&1 &
fuzzer=$!
trap 'kill $fuzzer' INT TERM

ticks=$(getconf CLK_TCK)
used=0
while read -ra stat 2>/dev/null <"/proc/$fuzzer/stat"; do
  used=$(((stat[13] + stat[14]) / ticks))
  ((used < seconds)) || { kill -USR1 $fuzzer && break; }
  sleep 2
done

verdict="no finding"
wait $fuzzer || verdict="FAILED: see $work/log"
runs=$(awk '/number_of_executed_units/ { print $2 }' "$work/log")
printf '%-14s %4d CPU seconds %10d inputs  %s\n' "$name" "$used" "${runs:-0}" "$verdict"
[[ $verdict == "no finding" ]]
