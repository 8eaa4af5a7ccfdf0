benchd_library(benchd_bem
  SOURCES cases.cpp computed.cpp gmsh_file.cpp mending.cpp mesh_file.cpp packed.cpp point_file.cpp
          quadrature.cpp reference.cpp space.cpp surface.cpp validation.cpp workload.cpp
  LIBRARIES benchd_harness)
target_link_libraries(benchd_bem PRIVATE benchd_cpu)
# Fused multiply-adds would make the generated points differ between processors.
target_compile_options(benchd_bem PRIVATE -ffp-contract=off)
benchd_unity(benchd_bem)

benchd_library(benchd_bem_cpu SOURCES cpu.cpp cpu_kernels.cpp LIBRARIES benchd_bem benchd_cpu)
benchd_highway_sources(cpu_kernels.cpp)
# The loops that matter ask to be unrolled; -O3 only lengthens the build.
# GCC's expression replacement undoes the kernels' order of operations, which costs up to a third.
# Its scheduler interleaves Green's functions, which are too long for a core to overlap by itself.
set_property(SOURCE cpu_kernels.cpp APPEND PROPERTY COMPILE_OPTIONS
  -O2 "$<$<CXX_COMPILER_ID:GNU>:-fno-tree-ter;-fschedule-insns;-fsched-pressure>"
  -Wno-ignored-optimization-argument)

benchd_library(benchd_bem_opencl SOURCES opencl.cpp LIBRARIES benchd_bem benchd_opencl)
benchd_embed(benchd_bem_opencl opencl_prelude.cl portable/layout.h portable/green.h
             portable/integrals.h portable/matrix.h portable/potential.h portable/singular.h
             opencl_kernels.cl)

if(BENCHD_HAS_CUDA)
  benchd_library(benchd_bem_cuda SOURCES cuda.cpp cuda_kernels.cu LIBRARIES benchd_bem benchd_cuda)
endif()
