pkg_check_modules(HIGHWAY REQUIRED IMPORTED_TARGET GLOBAL libhwy)

benchd_library(benchd_cpu LIBRARIES benchd_harness OpenMP::OpenMP_CXX PkgConfig::HIGHWAY)
benchd_unity(benchd_cpu)
# Each release of Highway adds targets above AVX3 and NEON. They add nothing to our kernels, and
# would give equal nodes different names for their `isa`. Better targets have lower bits, and Arm's
# begin at the 15th.
target_compile_definitions(benchd_cpu
  PUBLIC "HWY_DISABLED_TARGETS=((HWY_AVX3-1)|HWY_SSSE3|(HWY_NEON-32768))"
  PRIVATE BENCHD_CPU_RUNTIME="Highway ${HIGHWAY_VERSION}, ${CMAKE_CXX_COMPILER_ID} ${CMAKE_CXX_COMPILER_VERSION}")

# benchd_highway_sources(FILE...) marks files that Highway includes once for each instruction set.
function(benchd_highway_sources)
  set_property(SOURCE ${ARGN} PROPERTY SKIP_UNITY_BUILD_INCLUSION ON)
  set_property(SOURCE ${ARGN} APPEND PROPERTY COMPILE_OPTIONS -O3 -ffp-contract=fast)
  if(CMAKE_SYSTEM_PROCESSOR STREQUAL "aarch64")
    # Highway's NEON code asks for this, and GCC will not inline it into std::array's, which does
    # not. The compiler never chooses such instructions itself, so the program holds none.
    set_property(SOURCE ${ARGN} APPEND PROPERTY COMPILE_OPTIONS -march=armv8-a+crypto)
  endif()
endfunction()
