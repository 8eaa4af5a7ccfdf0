find_package(Eigen3 3.4 CONFIG REQUIRED)

# Every back end packs its matrix into the CPU's buffers, on all threads.
benchd_library(benchd_spmv
  SOURCES assembly.cpp bicgstab_workload.cpp bridge.cpp generators.cpp layouts.cpp matrix.cpp
          matrix_file.cpp matrix_source.cpp packed.cpp problem.cpp reference.cpp solver.cpp
          sparse_workload.cpp validation.cpp variant.cpp workload.cpp writers.cpp
  LIBRARIES benchd_harness)
target_link_libraries(benchd_spmv PRIVATE benchd_cpu OpenMP::OpenMP_CXX)
# Fused multiply-adds would make the generated matrices differ between processors.
target_compile_options(benchd_spmv PRIVATE -ffp-contract=off)
benchd_unity(benchd_spmv)

benchd_library(benchd_spmv_cpu
  SOURCES cpu.cpp cpu_blocks.cpp cpu_eigen.cpp cpu_loops.cpp
  LIBRARIES benchd_spmv benchd_cpu)
target_link_libraries(benchd_spmv_cpu PRIVATE Eigen3::Eigen)
benchd_highway_sources(cpu_blocks.cpp)
set_property(SOURCE cpu_eigen.cpp cpu_loops.cpp APPEND PROPERTY COMPILE_OPTIONS -O3)

benchd_library(benchd_spmv_opencl SOURCES opencl.cpp LIBRARIES benchd_spmv benchd_opencl)
benchd_embed(benchd_spmv_opencl opencl_products.cl opencl_scalar.cl opencl_solver.cl)

if(BENCHD_HAS_CUDA)
  benchd_library(benchd_spmv_cuda
    SOURCES cuda.cpp cuda_cusparse.cpp cuda_irregular.cu cuda_jit.cpp cuda_layouts.cpp
            cuda_solver.cu cuda_study.cu cuda_tuned.cu
    LIBRARIES benchd_spmv benchd_cuda)
  benchd_embed(benchd_spmv_cuda cuda_study.cuh)
  benchd_unity(benchd_spmv_cuda)
  set_property(SOURCE cuda_irregular.cu cuda_solver.cu cuda_study.cu cuda_tuned.cu
    PROPERTY SKIP_UNITY_BUILD_INCLUSION ON)
endif()
