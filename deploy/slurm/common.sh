# shellcheck shell=sh
# What prolog, epilog and health-check share. Slurm gives them no PATH, and takes a node out of
# service if one fails, so they log their troubles and exit with 0.

# shellcheck disable=SC2154,SC2034 # $here comes from the hook, which also uses the settings
PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin
# slurm.env explains these.
BENCHCTL=$here/../../../bin/benchctl
SOCKET=/run/benchd/benchd.sock
GRACE_S=5
CHECK_SUITE=quick
CHECK_SERVER=''
CHECK_TOKEN_FILE=''
CHECK_CA_FILE=''
if [ -r /etc/benchd/slurm.env ]; then
  # shellcheck source=/dev/null
  . /etc/benchd/slurm.env
fi

# Has a file for each job that Slurm runs here, named as its hold. A reboot empties it.
jobs=/run/benchd-slurm/$SLURMD_NODENAME
umask 022
mkdir -p "$jobs"

log() {
  logger --tag benchd-slurm -- "$*"
}

# usage: ask SECONDS ARGUMENT...
ask() {
  limit=$1
  shift
  timeout "$limit" "$BENCHCTL" --server "unix:$SOCKET" "$@"
}

tell() {
  said=$(ask "$@" 2>&1) || log "benchctl $2 $3 failed: ${said:-no answer within $1 s}"
}

# Makes the daemon's holds match the jobs, which also repairs what was missed while it was down.
# Fails if the daemon does not answer.
match_holds() (
  [ -S "$SOCKET" ] || exit
  exec 9<"$jobs" && flock --wait 10 9 || exit
  holds=$(ask 10 holds --format csv) || {
    log "benchd does not answer at $SOCKET"
    exit 1
  }
  holds=$(echo "$holds" | sed -n 's/^\(slurm-job-[0-9]*\),.*/\1/p')
  for job in "$jobs"/slurm-job-*; do
    if [ -e "$job" ] && ! echo "$holds" | grep -qxF "${job##*/}"; then
      tell 10 drain "${job##*/}"
    fi
  done
  for hold in $holds; do
    [ -e "$jobs/$hold" ] || tell 10 resume "$hold"
  done
)
