#!/usr/bin/env bash
# usage: ./dev port hip|sycl|cuda12|arm64 [COMPILER]
# Builds one port's worker, and drives it with this machine's own conformance suites.
set -euo pipefail

port=$1
compiler=${2:-}
[[ $compiler != */* ]] || compiler=$(realpath -s "$compiler")
cd "$(dirname "$0")/../.."
release=$PWD/build/release
# The suites see only what is put here.
export BENCHD_TEST_WORKERS=$PWD/build/ports/$port
rm -rf "$BENCHD_TEST_WORKERS" && mkdir -p "$BENCHD_TEST_WORKERS"

fail() {
  echo "dev: $*" >&2
  exit 1
}

configure() {
  cmake --preset "$1" --log-level=WARNING "${@:2}" >/dev/null
}

build() {
  cmake --build "$1" --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}" --target "${@:2}"
}

# build_worker BUILD_DIR NAME sets `worker` to the copy that the suites see.
build_worker() {
  build "$1" "benchd-worker-$2"
  worker=$BENCHD_TEST_WORKERS/benchd-worker-$2
  ln -s "$1/libexec/benchd/benchd-worker-$2" "$worker"
}

# These two join the ordinary build, which keeps the compiler that it is given.
build_optional_worker() {
  local option=BENCHD_${port^^}
  configure release "-D$option=ON" ${compiler:+"-U${option}_LIBRARY" "-D${option}_COMPILER=$compiler"}
  grep -q "^build benchd-worker-$port:" "$release/build.ninja" ||
    fail "found no $1 with its run-time library; see docs/contributing/development.md"
  build_worker "$release" "$port"
}

build_with_cuda12() {
  compiler=$(command -v "${compiler:-nvcc}") ||
    fail "found no nvcc; see docs/contributing/development.md"
  [[ $("$compiler" --version) == *'release 12.'* ]] ||
    fail "$compiler is not CUDA 12's; name one that is: ./dev port cuda12 NVCC"
  configure cuda12 "-DCMAKE_CUDA_COMPILER=$compiler"
  build_worker "$PWD/build/cuda12" cuda
}

build_for_arm64() {
  local arm=$PWD/build/arm64
  [[ -d $arm/sysroot ]] || tests/ports/sysroot.sh "$arm/sysroot"
  configure arm64
  build "$arm" benchd-worker-cpu
  worker=$BENCHD_TEST_WORKERS/benchd-worker-cpu
  # A Neoverse N1, as in Graviton 2 and Ampere Altra.
  printf '#!/usr/bin/env bash\nexec qemu-aarch64 -cpu neoverse-n1 -L %q %q "$@"\n' \
    "$arm/sysroot" "$arm/libexec/benchd/benchd-worker-cpu" >"$worker"
  chmod +x "$worker"
}

# check FILTER SUITE... runs nothing if the worker has no device, and says why.
check() {
  local filter=$1 description reason suite status=0
  shift
  description=$("$worker" describe 3>&1 >&2)
  if [[ $description != *'"DEVICE_KIND_'* ]]; then
    reason=$(grep -Po '"unavailable_reason":"\K[^"]+' <<<"$description" | sed -n 1p)
    [[ -n $reason ]] || fail "the $port worker has no device, and does not say why"
    [[ $port != arm64 ]] || fail "the arm64 worker is unavailable: $reason"
    echo "$port: built; conformance skipped, since the worker is unavailable: $reason"
    return
  fi
  build "$release" "${@/%/_test}"
  for suite in "$@"; do
    "$release/libexec/benchd/tests/${suite}_test" --gtest_filter="$filter" --gtest_brief=1 || status=1
  done
  return $status
}

[[ -z $compiler ]] || compiler=$(command -v "$compiler") || fail "cannot run $2"
case $port in
  hip)
    build_optional_worker hipcc
    check '*/hip_*' mixbench nbody ;;
  sycl)
    build_optional_worker icpx
    check '*/sycl_*' mixbench nbody ;;
  cuda12)
    build_with_cuda12
    check '*/cuda_*' mixbench transfer nbody gemm spmv bem ;;
  arm64)
    build_for_arm64
    check '*Conformance.*/cpu' mixbench nbody gemm spmv bem ;;
esac
