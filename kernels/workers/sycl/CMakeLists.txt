find_program(BENCHD_SYCL_COMPILER icpx PATHS /opt/intel/oneapi/compiler/latest/bin)
if(BENCHD_SYCL_COMPILER)
  cmake_path(GET BENCHD_SYCL_COMPILER PARENT_PATH bin)
  find_library(BENCHD_SYCL_LIBRARY sycl HINTS ${bin}/../lib)
endif()
if(NOT (BENCHD_SYCL_COMPILER AND BENCHD_SYCL_LIBRARY))
  message(STATUS "The SYCL worker is left out")
  return()
endif()
set(backend ${PROJECT_SOURCE_DIR}/kernels/backends/sycl)

# The objects join those of the project's compiler, so they must use the system's C++ library and
# none of Intel's. Left to itself, icpx reorders arithmetic.
set(icpx ${CMAKE_COMMAND} -E env --unset=ICPXCFG ${BENCHD_SYCL_COMPILER} --gcc-toolchain=/usr
         -no-intel-lib -fp-model=precise -fsycl -fsycl-device-code-split=per_kernel)
benchd_compile_with(objects
  COMMAND ${icpx} -std=c++20
  SOURCES ${backend}/backend.cpp ${backend}/device.cpp ../../workloads/mixbench/sycl.cpp
          ../../workloads/nbody/sycl.cpp)
# The kernels as SPIR-V, which a device's driver compiles.
add_custom_command(OUTPUT kernels.o
  COMMAND ${icpx} -fPIC -fsycl-link ${objects} -o kernels.o
  DEPENDS ${objects}
  COMMENT "Linking the SYCL kernels"
  VERBATIM)

benchd_program(benchd-worker-sycl DESTINATION ${BENCHD_WORKER_DIR}
  SOURCES main.cpp ${objects} kernels.o
  LIBRARIES benchd_mixbench benchd_nbody -Wl,${BENCHD_SYCL_LIBRARY})
# The toolchain's drivers need its own newer copies of some system libraries, so its folder goes
# first. CMake would warn of just that if it knew of the library.
cmake_path(GET BENCHD_SYCL_LIBRARY PARENT_PATH runtime)
cmake_path(NORMAL_PATH runtime)
set_target_properties(benchd-worker-sycl PROPERTIES BUILD_RPATH ${runtime})
get_target_property(bundled benchd-worker-sycl INSTALL_RPATH)
set_property(TARGET benchd-worker-sycl PROPERTY INSTALL_RPATH ${runtime} ${bundled})
