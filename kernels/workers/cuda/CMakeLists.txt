benchd_program(benchd-worker-cuda DESTINATION ${BENCHD_WORKER_DIR}
  SOURCES main.cpp
  LIBRARIES benchd_cuda benchd_bem_cuda benchd_gemm_cuda benchd_mixbench_cuda benchd_nbody_cuda
            benchd_spmv_cuda benchd_transfer_cuda
            benchd_burn_cuda benchd_memtest_cuda
            benchd_cache_cuda benchd_tensor_cuda)
