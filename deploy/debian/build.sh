#!/usr/bin/env bash
# usage: build.sh TREE OUTPUT_DIR [VERSION]
# Makes the .deb files from a tree that `cmake --install` wrote.
set -euo pipefail
umask 022

root=$(realpath "$(dirname "$0")/../..")
tree=$(realpath "$1")
mkdir -p "$2"
output=$(realpath "$2")
version=${3:-$("$tree/bin/benchd" --version | cut -d ' ' -f 2)}
stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT
cd "$stage"

# A worker that needs a large library goes apart, so that the core needs none of them.
package_of_worker() {
  case $1 in
    cuda | hip | sycl | llvm) echo "benchd-$1" ;;
    openblas | mkl | libxsmm) echo benchd-blas ;;
    *) echo benchd ;;
  esac
}

# Sets `summary`, and what dpkg-shlibdeps cannot see: libraries that are loaded at run time.
describe_package() {
  depends="benchd (= $version)" recommends='' suggests=''
  case $1 in
    benchd)
      summary='benchmark daemon and client, with the CPU and OpenCL workers'
      depends='init-system-helpers, systemd | systemd-standalone-sysusers'
      suggests='benchd-blas, benchd-cuda, benchd-llvm, libclblast1, opencl-icd, bash-completion' ;;
    benchd-blas)
      summary='OpenBLAS, MKL and LIBXSMM workers for benchd'
      recommends=libopenblas0-pthread suggests=libmkl-rt ;;
    benchd-llvm) summary='LLVM and Polly worker for benchd' recommends=libllvm14 ;;
    benchd-cuda) summary='CUDA worker for benchd; it needs only the NVIDIA driver' ;;
    *) summary="${1#benchd-} worker for benchd" ;;
  esac
}

stage_core() {
  local deploy=$root/deploy usr=benchd/usr
  mkdir -p $usr/share/man/man{1,8} benchd/etc/benchd/{suites,workloads}.d
  cp -r "$tree"/{bin,libexec,share} $usr/
  install -Dm644 "$deploy/debian/benchd.toml" benchd/etc/benchd/benchd.toml
  mv $usr/share/benchd/slurm/slurm.env benchd/etc/benchd/
  install -Dm644 -t $usr/lib/systemd/system "$deploy"/systemd/*.{service,timer}
  install -Dm644 "$deploy/systemd/sysusers.conf" $usr/lib/sysusers.d/benchd.conf
  install -Dm644 "$deploy/systemd/tmpfiles.conf" $usr/lib/tmpfiles.d/benchd.conf
  mkdir -p $usr/share/doc
  cp -rT "$root/docs" $usr/share/doc/benchd
  cp -r "$deploy"/{grafana,prometheus} $usr/share/benchd/
  "$deploy/man/generate.sh" "$tree/bin/benchctl" | gzip -9n >$usr/share/man/man1/benchctl.1.gz
  "$deploy/man/generate.sh" "$tree/bin/benchd" | gzip -9n >$usr/share/man/man8/benchd.8.gz
  install -Dm755 -t benchd/DEBIAN "$deploy"/debian/{postinst,prerm,postrm}
  chmod -R u=rwX,go=rX benchd
  (cd benchd && find etc -type f -printf '/%p\n' >DEBIAN/conffiles)
}

move_heavy_workers() {
  local worker package
  for worker in benchd/usr/libexec/benchd/benchd-worker-*; do
    package=$(package_of_worker "${worker##*/benchd-worker-}")
    if [[ $package != benchd ]]; then
      install -D -t "$package/usr/libexec/benchd" "$worker"
      rm "$worker"
    fi
  done
}

build_package() {
  local package=$1 programs libraries
  describe_package "$package"
  install -Dm644 "$root/LICENSE" "$package/usr/share/doc/$package/copyright"
  mkdir -p "$package/DEBIAN"
  mapfile -t programs < <(find "$package/usr" -type f -executable -not -path '*/share/*')
  # Vendors' runtimes come from outside Debian's packages.
  libraries=$(dpkg-shlibdeps -O --ignore-missing-info --warnings=0 "${programs[@]}")
  (cd "$package" && find usr -type f -exec md5sum {} + >DEBIAN/md5sums)
  sed '/: $/d' >"$package/DEBIAN/control" <<TEXT
Package: $package
Version: $version
Architecture: $(dpkg --print-architecture)
Maintainer: ${DEBFULLNAME:-The benchd authors} <${DEBEMAIL:-root@localhost}>
Installed-Size: $(du -sk "$package" | cut -f 1)
Depends: $depends, ${libraries#shlibs:Depends=}
Recommends: $recommends
Suggests: $suggests
Section: science
Priority: optional
Description: $summary
 benchd owns a node's CPU and GPUs, runs queued benchmark jobs on them,
 validates every result and keeps its history.
TEXT
  dpkg-deb --root-owner-group -Zzstd -z9 --build "$package" "$stage" >/dev/null
  mv "$stage/${package}_"*.deb "$output/"
  echo "$output/${package}_${version}_$(dpkg --print-architecture).deb"
}

# dpkg-shlibdeps insists on a source package.
mkdir debian && touch debian/control
stage_core
move_heavy_workers
for package in benchd*/; do build_package "${package%/}"; done
