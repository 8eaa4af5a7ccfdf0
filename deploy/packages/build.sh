#!/usr/bin/env bash
# usage: build.sh TREE OUTPUT_DIR
# Makes the .deb files and the RPM from the tarball's tree, each if its tool is installed.
set -euo pipefail
umask 022

here=$(realpath "$(dirname "$0")")
tree=$(realpath "$1")
output=$(realpath "$2")
version=$("$tree/bin/benchd" --version | cut -d ' ' -f 2)
maintainer="${DEBFULLNAME:-The benchd authors} <${DEBEMAIL:-root@localhost}>"
stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT
cd "$stage"

# The whole of benchd, where a system keeps such things.
stage_system() {
  local usr=benchd/usr shared=benchd/usr/share/benchd
  mkdir -p $usr benchd/etc/benchd/{suites,workloads}.d
  cp -r "$tree"/{bin,lib,libexec,share} $usr/
  rm -rf $usr/libexec/benchd/tests
  mv $shared/{benchd.toml,slurm/slurm.env} benchd/etc/benchd/
  install -Dm644 -t $usr/lib/systemd/system $shared/systemd/*.{service,timer}
  install -Dm644 $shared/systemd/sysusers.conf $usr/lib/sysusers.d/benchd.conf
  install -Dm644 $shared/systemd/tmpfiles.conf $usr/lib/tmpfiles.d/benchd.conf
  rm -r $shared/systemd
  chmod -R u=rwX,go=rX benchd
}

build_rpm() {
  rpmbuild -bb --quiet --define "_topdir $stage/rpm" --define "_rpmdir $output" \
    --define "staged $stage/benchd" --define "version $version" --define "packager $maintainer" \
    --define "release ${RELEASE:-1}" "$here/benchd.spec"
  echo "$output"/benchd-"$version"-*.rpm
}

# A worker that wants a large library goes apart, so that the core recommends none of them.
package_of_worker() {
  case $1 in
    cuda | hip | llvm) echo "benchd-$1" ;;
    openblas | mkl | onednn | libxsmm) echo benchd-blas ;;
    *) echo benchd ;;
  esac
}

describe_package() {
  depends="benchd (= $version)" recommends='' suggests=''
  case $1 in
    benchd)
      summary='benchmark daemon and client, with the CPU and OpenCL workers'
      depends='libc6 (>= 2.28), init-system-helpers, systemd | systemd-standalone-sysusers'
      suggests='benchd-blas, benchd-cuda, benchd-llvm, libclblast1, opencl-icd, bash-completion' ;;
    benchd-blas)
      summary='OpenBLAS, MKL, oneDNN and LIBXSMM workers for benchd'
      recommends=libopenblas0-pthread suggests=libmkl-rt ;;
    benchd-llvm) summary='LLVM and Polly worker for benchd' recommends=libllvm14 ;;
    benchd-cuda) summary='CUDA worker for benchd; it needs only the NVIDIA driver' ;;
    benchd-hip) summary='HIP worker for benchd; it needs the ROCm runtime' ;;
  esac
}

build_deb() {
  local package=$1 architecture
  architecture=$(dpkg --print-architecture)
  describe_package "$package"
  install -Dm644 "$tree/share/doc/benchd/LICENSE" "$package/usr/share/doc/$package/copyright"
  mkdir -p "$package/DEBIAN"
  (cd "$package" && find usr -type f -exec md5sum {} + >DEBIAN/md5sums)
  sed '/: $/d' >"$package/DEBIAN/control" <<TEXT
Package: $package
Version: $version
Architecture: $architecture
Maintainer: $maintainer
Installed-Size: $(du -sk "$package" | cut -f 1)
Depends: $depends
Recommends: $recommends
Suggests: $suggests
Section: science
Priority: optional
Description: $summary
 benchd owns a node's CPU and GPUs, runs queued benchmark jobs on them,
 validates every result and keeps its history.
TEXT
  dpkg-deb --root-owner-group -Zzstd -z9 --build "$package" "$output" >/dev/null
  echo "$output/${package}_${version}_$architecture.deb"
}

build_debs() {
  local worker package
  for worker in benchd/usr/libexec/benchd/benchd-worker-*; do
    package=$(package_of_worker "${worker##*/benchd-worker-}")
    if [[ $package != benchd ]]; then
      install -D -t "$package/usr/libexec/benchd" "$worker"
      rm "$worker"
    fi
  done
  install -Dm755 -t benchd/DEBIAN "$here"/{postinst,prerm,postrm}
  (cd benchd && find etc -type f -printf '/%p\n' >DEBIAN/conffiles)
  for package in benchd*/; do build_deb "${package%/}"; done
}

stage_system
if command -v rpmbuild >/dev/null; then build_rpm; else echo "no RPM: rpmbuild is not installed"; fi
if command -v dpkg-deb >/dev/null; then build_debs; else echo "no .deb: dpkg-deb is not installed"; fi
