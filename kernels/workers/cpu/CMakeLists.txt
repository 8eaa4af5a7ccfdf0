benchd_program(benchd-worker-cpu DESTINATION ${BENCHD_WORKER_DIR}
  SOURCES main.cpp
  LIBRARIES benchd_cpu benchd_bem_cpu benchd_gemm_cpu benchd_mixbench_cpu benchd_nbody_cpu
            benchd_spmv_cpu
            benchd_burn_cpu benchd_memtest_cpu
            benchd_cache_cpu benchd_tensor_cpu)
