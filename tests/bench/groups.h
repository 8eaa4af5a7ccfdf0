#pragma once

// Each group of rows is defined in the file of its name.
namespace benchd::bench {

void bench_bem_cpu();
void bench_bem_gpu();
void bench_bem_pocl();
void bench_burn();
void bench_check();
void bench_check_synthetic();
void bench_check_unchanged();
void bench_gemm_all();
void bench_gemm_cpu();
void bench_gemm_gpu();
void bench_gemm_pocl();
void bench_gemm_shapes();
void bench_gemm_opencl_shapes();
void bench_gemm_narrow();
void bench_gemm_cpu_shapes();
void bench_gemm_amx();
void bench_daemon();
void bench_dashboard();
void bench_hub();
void bench_http();
void bench_export();
void bench_memtest();
void bench_nbody();
void bench_nbody_sizes();
void bench_roofline_cpu();
void bench_roofline_gpu();
void bench_roofline_sweep();
void bench_spmv_cpu();
void bench_spmv_gpu();
void bench_spmv_irregular();
void bench_spmv_reading();
void bench_sycl();
void bench_telemetry_cpu();
void bench_telemetry_gpu();
void bench_store();
// These three are in whole_device.cpp.
void bench_cache_cpu();
void bench_cache_gpu();
void bench_tensor();

}  // namespace benchd::bench
