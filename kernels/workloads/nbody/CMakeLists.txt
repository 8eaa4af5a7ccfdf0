benchd_library(benchd_nbody
  SOURCES body_file.cpp plummer.cpp reference.cpp validation.cpp workload.cpp
  LIBRARIES benchd_harness)
benchd_unity(benchd_nbody)
# Fused multiply-adds would make the generated bodies differ between processors.
target_compile_options(benchd_nbody PRIVATE -ffp-contract=off)

benchd_library(benchd_nbody_cpu
  SOURCES cpu.cpp cpu_classic.cpp cpu_tuned.cpp
  LIBRARIES benchd_nbody benchd_cpu)
benchd_highway_sources(cpu_classic.cpp cpu_tuned.cpp)
set_property(SOURCE cpu_classic.cpp APPEND PROPERTY COMPILE_OPTIONS -ffast-math)
if(CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
  # As -march=native would choose. With 512 bits GCC takes a square root and then a reciprocal,
  # which is slower, and would flatter `tuned`.
  set_property(SOURCE cpu_classic.cpp APPEND PROPERTY COMPILE_OPTIONS -mprefer-vector-width=256)
endif()

benchd_library(benchd_nbody_opencl SOURCES opencl.cpp LIBRARIES benchd_nbody benchd_opencl)
benchd_embed(benchd_nbody_opencl opencl.cl opencl_pairs.cl)

if(BENCHD_HAS_CUDA)
  benchd_library(benchd_nbody_cuda
    SOURCES cuda.cpp cuda_kernels.cu
    LIBRARIES benchd_nbody benchd_cuda)
endif()
