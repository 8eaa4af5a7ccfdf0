benchd_program(benchd-worker-opencl DESTINATION ${BENCHD_WORKER_DIR}
  SOURCES main.cpp
  LIBRARIES benchd_opencl benchd_bem_opencl benchd_gemm_opencl benchd_mixbench_opencl
            benchd_nbody_opencl benchd_spmv_opencl benchd_transfer_opencl
            benchd_burn_opencl benchd_memtest_opencl
            benchd_cache_opencl)
