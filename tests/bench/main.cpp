// Measures the project's speed targets on this machine. A missed target is printed as such; only a
// wrong result or an error fails the run.

#include <algorithm>
#include <iostream>
#include <map>
#include <vector>

#include "common/text/words.h"
#include "tests/bench/groups.h"

int main(int argc, char** argv) {
  using namespace benchd::bench;
  const std::map<std::string, void (*)()> groups{
      {"bem-cpu", bench_bem_cpu},
      {"bem-gpu", bench_bem_gpu},
      {"bem-pocl", bench_bem_pocl},
      {"burn", bench_burn},
      {"cache-cpu", bench_cache_cpu},
      {"cache-gpu", bench_cache_gpu},
      {"check", bench_check},
      {"check-synthetic", bench_check_synthetic},
      {"check-unchanged", bench_check_unchanged},
      {"gemm-all", bench_gemm_all},
      {"gemm-amx", bench_gemm_amx},
      {"gemm-cpu", bench_gemm_cpu},
      {"gemm-cpu-shapes", bench_gemm_cpu_shapes},
      {"gemm-gpu", bench_gemm_gpu},
      {"gemm-narrow", bench_gemm_narrow},
      {"gemm-opencl-shapes", bench_gemm_opencl_shapes},
      {"gemm-pocl", bench_gemm_pocl},
      {"gemm-shapes", bench_gemm_shapes},
      {"daemon", bench_daemon},
      {"dashboard", bench_dashboard},
      {"hub", bench_hub},
      {"http", bench_http},
      {"export", bench_export},
      {"memtest", bench_memtest},
      {"nbody", bench_nbody},
      {"nbody-sizes", bench_nbody_sizes},
      {"roofline-cpu", bench_roofline_cpu},
      {"roofline-gpu", bench_roofline_gpu},
      {"roofline-sweep", bench_roofline_sweep},
      {"spmv-cpu", bench_spmv_cpu},
      {"spmv-gpu", bench_spmv_gpu},
      {"spmv-irregular", bench_spmv_irregular},
      {"spmv-reading", bench_spmv_reading},
      {"sycl", bench_sycl},
      {"telemetry-cpu", bench_telemetry_cpu},
      {"telemetry-gpu", bench_telemetry_gpu},
      {"tensor", bench_tensor},
      {"store", bench_store},
  };

  std::vector<std::string> known(groups.size());
  std::ranges::transform(groups, known.begin(), [](const auto& group) { return group.first; });
  const std::vector<std::string> chosen =
      argc > 1 ? std::vector<std::string>(argv + 1, argv + argc) : known;
  int status = 0;
  for (const std::string& name : chosen) {
    if (!groups.contains(name)) {
      std::cerr << "unknown group '" << name << "'; " << benchd::suggest(name, known) << '\n';
      return 2;
    }
    try {
      groups.at(name)();
    } catch (const std::exception& error) {
      std::cerr << name << " failed: " << error.what() << '\n';
      status = 1;
    }
  }
  return status;
}
