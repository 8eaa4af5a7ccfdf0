#!/usr/bin/env bash
# usage: sudo cluster.sh [BUILD_DIR [COMMAND...]]
# Starts a real Slurm with two nodes, n1 and n2, in namespaces of its own, and runs checks.sh or the
# command there. Debian's packages are only unpacked, so the host gets no service, user or file.
set -euo pipefail

here=$(realpath "$(dirname "$0")")
tools=$(realpath -m "$here/../../build/tools/slurm")
lab=/run/lab

unpack_slurm() {
  [[ ! -d $tools ]] || return 0
  rm -rf "$tools.new"
  mkdir -p "$tools.new"
  apt-get update -qq
  (
    cd "$tools.new"
    apt-get download -qq -o APT::Sandbox::User=root \
      libmunge2 munge slurm-client slurm-wlm-basic-plugins slurmctld slurmd
    for package in *.deb; do dpkg-deb --extract "$package" . && rm "$package"; done
    for program in usr/sbin/*-wlm; do mv "$program" "${program%-wlm}"; done
  )
  mv "$tools.new" "$tools"
}

# Slurm looks for its parts in /usr, and the hooks for their settings in /etc.
prepare_host() {
  ip link set lo up
  ip address add 127.0.0.2/8 dev lo
  hostname localhost
  mount -t tmpfs -o mode=755 lab /run
  mkdir -p $lab/{build,tests,etc/changes,etc/work,state,log}
  mount --bind "$1" $lab/build
  mount --bind "$here" $lab/tests
  mount -t overlay -o "lowerdir=$tools/usr:/usr" lab /usr || skip 'overlayfs is not allowed here'
  mount -t overlay -o lowerdir=/etc,upperdir=$lab/etc/changes,workdir=$lab/etc/work lab /etc
  mount -t tmpfs lab /tmp
  cd $lab
  rm -rf /etc/{benchd,munge,slurm}
  mkdir /etc/{benchd,munge,slurm} /run/munge
  cp $lab/tests/{slurm,gres}.conf /etc/slurm/
  # Slurm wants a device file for each GPU. These are /dev/null and /dev/zero.
  mknod $lab/gpu0 c 1 3
  mknod $lab/gpu1 c 1 5
  # shellcheck disable=SC2016
  echo 'SOCKET=/run/lab/$SLURMD_NODENAME.sock' >/etc/benchd/slurm.env
}

start_slurm() {
  mungekey --create
  munged --force --foreground --seed-file=$lab/state/seed >log/munged 2>&1 &
  until munge --no-input >/dev/null 2>&1; do kill -0 $! && sleep 0.1; done
  slurmctld -D >log/slurmctld 2>&1 &
  for node in n1 n2; do slurmd -D -N $node >log/$node 2>&1 & done
  until [[ $(sinfo --noheader --states=idle --format=%D 2>/dev/null) == 2 ]]; do
    { kill -0 $! && ((SECONDS < 60)); } || { tail log/* && exit 1; }
    sleep 0.2
  done
}

skip() {
  echo "skipped: $1"
  exit 0
}

if [[ ${1:-} == --inside && $$ == 1 ]]; then
  prepare_host "$2"
  start_slurm
  "${@:3}"
  exit
fi

build=$(realpath "${1:-$here/../../build/release}")
(($# > 1)) || set -- "$build" $lab/tests/checks.sh
# Slurm's daemons listen on every address. All end with this script, which is their init.
isolate=(unshare --net --uts --ipc --pid --fork --kill-child --mount-proc)
"${isolate[@]}" true 2>/dev/null || skip 'it takes root, and namespaces'
unpack_slurm
exec env -i PATH=$lab/build/bin:/usr/sbin:/usr/bin HOME=$lab BENCHD_SENSORS=off \
  "${isolate[@]}" bash "$here/cluster.sh" --inside "$build" "${@:2}"
