# build.sh defines `version`, `release` and `staged`, the finished tree. No macro of systemd's is used,
# since the machine that packs may have none.
%global __os_install_post %{nil}
%global debug_package %{nil}
%global _build_id_links none
%global _binary_payload w9.zstdio
%global _rpmfilename %%{NAME}-%%{VERSION}-%%{RELEASE}.%%{ARCH}.rpm

Name: benchd
Version: %{version}
Release: %{release}
Summary: Benchmark daemon and client
License: MIT
# The libraries in /usr/lib/benchd are benchd's alone.
AutoReqProv: no
Requires: glibc >= 2.28, systemd
Requires(post): systemd
Suggests: openblas-threads

%description
benchd owns a node's CPU and GPUs, runs queued benchmark jobs on them,
validates every result and keeps its history.

%install
cp -aT %{staged} %{buildroot}
mv %{buildroot}/usr/share/zsh/vendor-completions %{buildroot}/usr/share/zsh/site-functions

%post
systemd-sysusers benchd.conf
if [ "$1" = 1 ]; then
  systemctl --quiet enable benchd.service || :
  echo "To use benchd: sudo usermod -aG benchd ${SUDO_USER:-USER}, then log in again."
fi
if [ -d /run/systemd/system ]; then
  systemctl daemon-reload || :
  if [ "$1" = 1 ]; then systemctl start benchd.service || :; fi
fi

# By now an upgrade has removed the old version's files.
%posttrans
if [ -d /run/systemd/system ]; then systemctl try-restart benchd.service || :; fi

# Years of results cannot be measured again, so they stay, with the user who owns them.
%preun
if [ "$1" = 0 ]; then
  if [ -d /run/systemd/system ]; then
    systemctl stop benchd-nightly.timer benchd-nightly.service benchd.service || :
  fi
  systemctl --quiet disable benchd-nightly.timer benchd.service || :
fi

%postun
if [ -d /run/systemd/system ]; then systemctl daemon-reload || :; fi

%files
%dir /etc/benchd
%dir /etc/benchd/*.d
%config(noreplace) /etc/benchd/benchd.toml
%config(noreplace) /etc/benchd/slurm.env
/usr/bin/*
/usr/lib/benchd
/usr/lib/systemd/system/*
/usr/lib/sysusers.d/*
/usr/lib/tmpfiles.d/*
/usr/libexec/benchd
/usr/share/bash-completion/completions/*
/usr/share/benchd
%doc /usr/share/doc/benchd
/usr/share/man/man*/*
/usr/share/zsh/site-functions/*
