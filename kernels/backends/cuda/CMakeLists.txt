# The runtime is linked statically, so that a node needs only the driver.
benchd_library(benchd_cuda
  SOURCES api.cpp backend.cpp buffer.cpp comparison.cu device.cpp eviction.cu spec.cpp
  LIBRARIES benchd_harness CUDA::cudart_static)

benchd_program(benchd-worker-cuda DESTINATION ${BENCHD_WORKER_DIR}
  SOURCES main.cpp
  LIBRARIES benchd_cuda benchd_bem_cuda benchd_gemm_cuda benchd_mixbench_cuda benchd_nbody_cuda
            benchd_spmv_cuda benchd_transfer_cuda)
