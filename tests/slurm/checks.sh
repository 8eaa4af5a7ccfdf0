#!/usr/bin/env bash
# Runs inside cluster.sh, as root. Jobs belong to the user nobody.
set -euo pipefail
trap 'echo "FAILED at line $LINENO: $BASH_COMMAND"; tail -n 15 $lab/out $lab/said $lab/log/{benchd-*,slurmctld}' ERR
set -E

lab=/run/lab
fakes=$lab/build/libexec/benchd/tests/fake-workers
hub=127.0.0.1:7447
# The odd name tests the quoting.
home="$lab/ann's 100%j home"
install -d -o nobody "$home" $lab/fake
cd "$home"

step() { echo "== $*"; }
ann() { setpriv --reuid nobody --regid nogroup --clear-groups env HOME="$home" "$@"; }
on() { benchctl --server "unix:$lab/$1.sock" "${@:2}"; }
said() { grep -qF -e "$1" $lab/said; }
not() { ! "$@"; }
is() { [[ $("${@:2}" 2>/dev/null) == "$1" ]]; }

# usage: exits STATUS COMMAND...
exits() {
  local status=0
  "${@:2}" >$lab/out 2>$lab/said || status=$?
  ((status == $1))
}

eventually() {
  local deadline=$((SECONDS + 120))
  until "$@"; do ((SECONDS < deadline)) || return 1; sleep 0.2; done
}

declare -A daemons
start_daemon() {
  BENCHD_LOCK_DIR=$lab/locks-$1 benchd --state-dir "$lab/state-$1" --node-name "$1.example.org" \
    --worker-dir $fakes --listen "unix:$lab/$1.sock" "${@:2}" 2>>"$lab/log/benchd-$1" &
  daemons[$1]=$!
  eventually exits 0 on "$1" devices
}
stop_daemon() { kill "${daemons[$1]}"; wait "${daemons[$1]}"; }

holds() { on "$1" holds --format json | jq -r '[.holds[].name] | sort | join(" ")'; }
job_state() { on "$1" show "$2" --format json | jq -r '.jobs[0].state'; }
slurm_state() { squeue --noheader --states=all --format=%T --jobs="$1"; }
drain_reason() { sinfo --noheader --nodes="$1" --format=%E; }
occupy() { ann sbatch --parsable --nodelist="$1" --output=/dev/null --wrap 'sleep 600'; }
health_check() { env -i SLURMD_NODENAME="$1" $lab/build/share/benchd/slurm/health-check; }
suite() { printf 'name = "%s"\n[[entry]]\nworkload = "%s"\nparams = { %s }\n' "${@:2}" >"$1"; }

check_run() {
  step 'run stays inside its allocation, and keeps its ids'
  local nbody=(nbody --n 512 --max-time 50ms --format json) ids='[.node, .node_id, .device.id]'
  exits 0 ann srun -w n2 -c 1 --cpu-bind=cores benchctl run "${nbody[@]}"
  is 'n2 1' jq -r '.results[0] | "\(.node) \(.params.threads)"' $lab/out
  local first
  first=$(jq -c ".results[0] | $ids" $lab/out)
  exits 0 srun -w n2 benchctl submit "${nbody[@]}"
  said "this is 'benchctl run'"
  is "$first" jq -c ".results[0] | $ids" $lab/out

  step 'two allocations share a host, each with its own GPU'
  mkdir $lab/workers
  # shellcheck disable=SC2016
  printf '#!/bin/sh\n[ "$1" != run ] || echo $CUDA_VISIBLE_DEVICES >>%s\nexec %s "$@"\n' \
    $lab/fake/visible $fakes/benchd-worker-fake >$lab/workers/benchd-worker-fake
  chmod +x $lab/workers/*
  local gpu runs=()
  for gpu in 0 1; do
    ann srun -Q -w n1 --gres=gpu:1 benchctl run fake --worker-dir $lab/workers \
      --device gpu:$gpu --act wait --dir $lab/fake >/dev/null 2>>$lab/log/shared &
    runs+=($!)
  done
  eventually is $'0\n1' sort $lab/fake/visible
  touch $lab/fake/case.go
  wait "${runs[0]}"
  wait "${runs[1]}"
  is '' ls "$home"
  is '' find /tmp -name 'benchd-run-*'
}

check_slurm_command() {
  step 'slurm runs a suite on both nodes, pushes, and ends with the comparison'
  on hub token create nodes --role submit --nodes 'n1,n2' >$lab/both.token 2>/dev/null
  suite small.toml small nbody 'n = 512, max-time = "50ms"'
  exits 0 ann benchctl slurm --suite small.toml --tag "note=it's \$HOME" --format json \
    --push --server $hub --token-file $lab/both.token -- -p gpu -N 2
  said '2 of 2 nodes succeeded'
  is 'n1 n2' jq -r '[.rankings[0] | .. | .node? // empty] | unique | join(" ")' $lab/out
  exits 0 on hub results --tag "note=it's \$HOME" --format json
  is 'n1 token:nodes 2,n2 token:nodes 2' \
    jq -r '[.results[] | "\(.node) \(.pushed_by) \(.params.threads)"] | sort | join(",")' $lab/out

  step 'the runs get all the GPUs, and a wrong result is named'
  : >$lab/fake/visible
  exits 1 ann benchctl slurm fake --worker-dir $lab/workers --act invalid -- -p gpu -N 2
  is $'0,1\n0,1' cat $lab/fake/visible
  said 'fake on gpu:0, invalid: the answer is wrong'

  step 'a node that the token does not name keeps its results for import'
  on hub token create first --role submit --nodes n1 >$lab/n1.token 2>/dev/null
  exits 3 ann benchctl slurm fake --worker-dir $fakes --device cpu --output refused \
    --push --server $hub --token-file $lab/n1.token -- -N 2 --oversubscribe
  said 'n2 exited with 3'
  said '1 of 2 nodes succeeded'
  exits 0 on hub import refused/*.jsonl
  is 'Added 1 result; 1 already known' cat $lab/out

  step "a cancelled job keeps what it measured, and Slurm's refusal is passed on"
  exits 1 ann benchctl slurm fake --worker-dir $fakes --act succeed,hang --output cut -- -N 1 &
  local waiter=$!
  eventually grep -qs 'case 1/2' cut/n1.log cut/n2.log
  scancel --name=benchd
  wait $waiter
  said 'has ended: cancelled'
  grep -q 'Fake GPU' $lab/out
  exits 2 ann benchctl slurm fake --worker-dir $fakes --output never -- -p nowhere
  said 'invalid partition'
  [[ ! -e never ]]
}

check_hooks() {
  step "the Prolog takes the node from a benchmark, and each Epilog releases its own hold"
  start_daemon n1
  local long queued first second
  long=$(on n1 submit fake --act hang --dir $lab/fake --label long --detach)
  queued=$(on n1 submit fake --detach)
  eventually grep -q ' long$' $lab/fake/journal
  # A slip in the settings must not fail the Prolog.
  echo GRACE_S=2s >>/etc/benchd/slurm.env
  exits 0 ann srun -w n1 test ! -e "/proc/$(awk '$4 == "long" { print $3 }' $lab/fake/journal)"
  is JOB_STATE_INTERRUPTED job_state n1 "$long"
  exits 0 on n1 wait "$queued"

  exits 0 srun -w n1 env BENCHD_SERVER=unix:$lab/n1.sock benchctl submit fake --worker-dir $fakes
  said "this is 'benchctl run'"
  mkdir -m 700 /run/benchd
  exits 0 ann srun -w n1 benchctl submit fake --worker-dir $fakes
  said 'not open to this Slurm job'
  rmdir /run/benchd

  exits 0 on n1 drain repair
  first=$(occupy n1) second=$(occupy n1)
  eventually is "repair slurm-job-$first slurm-job-$second" holds n1
  scancel "$first"
  eventually is "repair slurm-job-$second" holds n1

  step 'holds are put right after the daemon was down'
  stop_daemon n1
  scancel "$second"
  eventually is CANCELLED slurm_state "$second"
  first=$(occupy n1)
  eventually test -e "/run/benchd-slurm/n1/slurm-job-$first"
  start_daemon n1
  eventually is "repair slurm-job-$first" holds n1
  scancel "$first"
  eventually is repair holds n1
  exits 0 on n1 resume repair
  is none drain_reason n1
}

measure() {
  echo "$2" >$lab/fake/cpu.slowdown
  exits 0 on n1 submit --suite quick.toml --device cpu --repeat "$3"
  exits "${4:-0}" on n1 check --format json
  is "VERDICT_$1" jq -r '.devices[0].verdict' $lab/out
  health_check n1
}

check_health() {
  step "the health check lets inconclusive, faster and a user's failed job pass"
  suite quick.toml quick fake "dir = '$lab/fake'"
  measure OK 1 6
  measure INCONCLUSIVE 0.8 1
  is none drain_reason n1
  measure FASTER 0.8 3
  is none drain_reason n1
  exits 1 on n1 submit fake --device cpu --act invalid,crash --repeat 3
  suite mine.toml mine fake 'act = "invalid"'
  exits 1 on n1 submit --suite mine.toml --device cpu
  health_check n1
  is none drain_reason n1
  exits 0 on n1 baseline accept --all

  step "Slurm's own call of it drains for a confirmed slow-down, and leaves other reasons alone"
  echo 2 >$lab/fake/cpu.slowdown
  exits 0 on n1 submit --suite quick.toml --device cpu --repeat 4
  eventually not is none drain_reason n1
  [[ $(drain_reason n1) == 'benchd: cpu slower: fake: '* ]]
  scontrol update NodeName=n1 State=DRAIN Reason=fans
  health_check n1
  is fans drain_reason n1

  step 'an unreachable hub drains nothing; a wrong result that an admin pushed does'
  on hub token create judge >$lab/read.token 2>/dev/null
  stop_daemon hub
  printf 'CHECK_SERVER=%s\nCHECK_TOKEN_FILE=%s\n' $hub $lab/read.token >>/etc/benchd/slurm.env
  health_check n2
  is none drain_reason n2
  start_daemon hub --listen $hub
  suite wrong.toml quick fake 'act = "invalid"'
  exits 1 ann srun -w n2 benchctl run --suite wrong.toml --worker-dir $fakes --device cpu \
    --push --server $hub --token-file $lab/both.token
  health_check n2
  is none drain_reason n2
  on hub token create boss --role admin >$lab/admin.token 2>/dev/null
  exits 1 ann srun -w n2 benchctl run --suite wrong.toml --worker-dir $fakes --device cpu \
    --push --server $hub --token-file $lab/admin.token
  eventually not is none drain_reason n2
  [[ $(drain_reason n2) == 'benchd: cpu faulty: '* ]]
}

start_daemon hub --listen $hub
check_run
check_slurm_command
check_hooks
check_health
echo "passed in $SECONDS s"
