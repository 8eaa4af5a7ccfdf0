#!/usr/bin/env bash
# The life of an installation. container.sh runs this as root inside its container.
set -euo pipefail
[[ $(systemd-detect-virt --container) == systemd-nspawn ]] || exit 2
export DEBIAN_FRONTEND=noninteractive
cd /

step() { echo "== $*"; }
apt_get() { apt-get -qq --no-install-recommends "$@" >/dev/null; }
as_ann() { runuser -u ann -- "$@"; }
property() { systemctl show benchd --value --property "$1"; }
result_count() { as_ann benchctl results --limit 0 --format csv | tail -n +2 | wc -l; }
trap 'echo "FAILED at line $LINENO: $BASH_COMMAND"' ERR

# says TEXT COMMAND...: whatever its status, the command prints the text.
says() {
  local output
  output=$("${@:2}" 2>&1) || true
  grep -qF -e "$1" <<<"$output" || { echo "no '$1' in: $output" && return 1; }
}

soon() {
  for _ in {1..300}; do "$@" >/dev/null 2>&1 && return; sleep 0.2; done
  "$@"
}

completions() {
  bash -c 'source /usr/share/bash-completion/completions/benchctl
    COMP_WORDS=(benchctl "$@") COMP_CWORD=$#; _benchctl; echo "${COMPREPLY[@]}"' - "$@"
}

step 'install the core alone'
apt_get install /debs/benchd_*.deb
systemctl --quiet is-active benchd
systemctl --quiet is-enabled benchd
says disabled systemctl is-enabled benchd-nightly.timer
[[ $(dpkg-query -W) != *llvm* ]]
systemd-analyze verify --man=no benchd.service benchd-nightly.timer
systemd-analyze security --threshold=40 benchd | tail -n 1
says 'benchctl doctor' zcat /usr/share/man/man1/benchctl.1.gz
says 'state\-dir' zcat /usr/share/man/man8/benchd.8.gz
test -f /usr/share/benchd/proto/benchd/v1/service.proto
says 'NVIDIA H200' benchctl predict --check
test -x /usr/share/benchd/slurm/prolog -a -f /etc/benchd/slurm.env
says nbody completions submit nb
says --steps completions submit nbody --st

step 'only the group may submit'
useradd --create-home ann
says 'sudo usermod -aG benchd ann' as_ann benchctl submit nbody --n 16384
usermod -aG benchd ann
as_ann benchctl submit nbody --n 16384
says 'Permission denied' as_ann ls /var/lib/benchd
soon says Idle property StatusText

step "Slurm's hooks drain and resume the service"
hook() { env -i SLURMD_NODENAME=n1 SLURM_JOB_ID=7 "/usr/share/benchd/slurm/$1"; }
hook prolog
says slurm-job-7 benchctl holds
hook epilog
says 'No holds' benchctl holds

step "the locks are the host's"
exec 9</tmp/benchd-locks/cpu.lock
flock 9
job=$(as_ann benchctl submit nbody --n 256 --detach --format csv | tail -n 1 | cut -d , -f 1)
soon says 'waiting for another daemon' journalctl --unit benchd
soon says '0 running, 1 queued' property StatusText

step 'a restart keeps the queue'
systemctl restart benchd
exec 9<&-
as_ann benchctl wait "$job" >/dev/null

step 'workers installed later are found, and JITs work'
apt_get install /debs/benchd-*.deb pocl-opencl-icd zsh
soon says 'Portable Computing Language' as_ann benchctl devices --format json
as_ann benchctl submit nbody --n 256 --backend opencl
as_ann benchctl doctor || (($? == 4))
# The unit must let Landlock through: system call 444 asks for its version.
if (($(perl -e 'print syscall(444, 0, 0, 1)') >= 2)); then
  says 'Landlock keeps workers' as_ann benchctl doctor
else
  echo 'skipped: this kernel has no Landlock'
fi

step 'reload'
daemon=$(property MainPID)
echo 'node_name = "renamed"' >>/etc/benchd/benchd.toml
systemctl reload benchd
soon says 'a restart is needed for node_name' property StatusText
soon says 'a restart is needed' journalctl --unit benchd --priority warning
echo 'nonsense = 1' >>/etc/benchd/benchd.toml
says failed systemctl reload benchd
kill -HUP "$daemon"
soon says "unknown key 'nonsense'" journalctl --unit benchd --priority err
sed -i /nonsense/d /etc/benchd/benchd.toml
[[ $(property MainPID) == "$daemon" ]]

step 'the watchdog restarts a stuck daemon, and only a stuck one'
mkdir -p /run/systemd/system/benchd.service.d
printf '[Service]\nWatchdogSec=3\nTimeoutAbortSec=1\n' >/run/systemd/system/benchd.service.d/short.conf
systemctl daemon-reload
systemctl restart benchd
daemon=$(property MainPID)
sleep 5
[[ $(property MainPID) == "$daemon" ]]
kill -STOP "$daemon"
soon says 1 property NRestarts
rm -r /run/systemd/system/benchd.service.d
systemctl daemon-reload
systemctl restart benchd

step 'the nightly suite'
printf 'name = "tiny"\n[[entry]]\nworkload = "nbody"\nparams = { n = 256 }\n' >/etc/benchd/tiny.toml
mkdir -p /run/systemd/system/benchd-nightly.service.d
printf '[Service]\nEnvironment=SUITE=/etc/benchd/tiny.toml\n' \
  >/run/systemd/system/benchd-nightly.service.d/tiny.conf
systemctl daemon-reload
systemctl --quiet enable --now benchd-nightly.timer
says 03:00:00 systemctl list-timers benchd-nightly.timer
systemctl start benchd-nightly
(($(result_count) == 4))

step 'an upgrade keeps the results and the settings'
daemon=$(property MainPID)
dpkg-deb --raw-extract /debs/benchd_*.deb /tmp/next
sed -i 's/^Version: .*/&+next/' /tmp/next/DEBIAN/control
dpkg-deb -Znone --build /tmp/next /tmp/next.deb >/dev/null
apt_get install /tmp/next.deb
[[ $(property MainPID) != "$daemon" ]]
says renamed as_ann benchctl nodes
(($(result_count) == 4))

step 'backup and restore'
says admin as_ann benchctl backup /home/ann/backup
benchctl backup /root/backup
systemctl stop benchd
[[ $(property Result) == success ]]
mv /var/lib/benchd /var/lib/benchd.old
benchd --config /etc/benchd/benchd.toml --restore /root/backup
chown -R benchd: /var/lib/benchd
systemctl start benchd
(($(result_count) == 4))

step 'removing and purging keep the results'
apt_get remove benchd
says inactive systemctl is-active benchd
test -f /etc/benchd/benchd.toml
apt_get purge benchd
test ! -e /etc/benchd/benchd.toml
apt_get install /debs/benchd_*.deb
(($(result_count) == 4))
as_ann benchctl submit nbody --n 256 >/dev/null

step "a lab's own benchmark runs inside the unit, and cannot read the daemon's database"
apt_get install clpeak
cp /usr/share/benchd/examples/workloads/clpeak-latency.toml /etc/benchd/workloads.d/
echo 'command = ["cp", "/var/lib/benchd/benchd.db", "copy"]' >/etc/benchd/workloads.d/pry.toml
systemctl reload benchd
soon says pry.toml as_ann benchctl workloads --format json
as_ann benchctl submit clpeak-latency --max-time 0
if (($(perl -e 'print syscall(444, 0, 0, 1)') >= 2)); then
  says 'Permission denied' as_ann benchctl submit pry
fi

step 'all passed'
