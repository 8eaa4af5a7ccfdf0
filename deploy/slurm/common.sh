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

log() {
  logger --tag benchd-slurm -- "$*"
}

# shellcheck source=/dev/null
if [ -r /etc/benchd/slurm.env ]; then
  if (. /etc/benchd/slurm.env; true); then
    . /etc/benchd/slurm.env
  else
    log "/etc/benchd/slurm.env has an error, and is ignored"
  fi
fi
case $GRACE_S in '' | *[!0-9]* | 0?*)
  log "GRACE_S cannot be '$GRACE_S'; it takes whole seconds"
  GRACE_S=5
  ;;
esac

# Has a file for each job that Slurm runs here, named as its hold. A reboot empties it.
jobs=/run/benchd-slurm/$SLURMD_NODENAME
umask 022
mkdir -p "$jobs"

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
match_holds() (
  [ -S "$SOCKET" ] || exit
  exec 9<"$jobs" && flock --wait $((GRACE_S + 10)) 9 || exit
  holds=$(ask 10 holds --format csv) || {
    log "benchd does not answer at $SOCKET"
    exit 1
  }
  holds=$(echo "$holds" | sed -n 's/^\(slurm-job-[0-9]*\),.*/\1/p')
  for job in "$jobs"/slurm-job-*; do
    if [ -e "$job" ] && ! echo "$holds" | grep -qxF "${job##*/}"; then
      # The millisecond lets GRACE_S be 0.
      tell $((GRACE_S + 10)) drain "${job##*/}" --interrupt-after "$GRACE_S.001s"
    fi
  done
  for hold in $holds; do
    [ -e "$jobs/$hold" ] || tell 10 resume "$hold"
  done
)
