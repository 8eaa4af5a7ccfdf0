find_package(OpenCL REQUIRED)

benchd_library(benchd_opencl LIBRARIES benchd_harness OpenCL::OpenCL)
benchd_unity(benchd_opencl)
benchd_embed(benchd_opencl comparison.cl)
target_compile_definitions(benchd_opencl
  PUBLIC CL_HPP_MINIMUM_OPENCL_VERSION=120 CL_HPP_TARGET_OPENCL_VERSION=120)
