find_package(OpenCL REQUIRED)

benchd_library(benchd_opencl
  SOURCES api.cpp backend.cpp device.cpp
  LIBRARIES benchd_harness OpenCL::OpenCL)
benchd_embed(benchd_opencl comparison.cl)
target_compile_definitions(benchd_opencl
  PUBLIC CL_HPP_MINIMUM_OPENCL_VERSION=120 CL_HPP_TARGET_OPENCL_VERSION=120)

benchd_program(benchd-worker-opencl DESTINATION ${BENCHD_WORKER_DIR}
  SOURCES main.cpp
  LIBRARIES benchd_opencl benchd_bem_opencl benchd_gemm_opencl benchd_mixbench_opencl
            benchd_nbody_opencl benchd_spmv_opencl benchd_transfer_opencl)
