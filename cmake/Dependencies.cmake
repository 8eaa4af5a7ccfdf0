# Libraries that several parts of the project use. Each part finds its own others.

find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
find_package(Protobuf REQUIRED)
find_package(Boost 1.74 CONFIG REQUIRED)
find_package(fmt CONFIG REQUIRED)
find_package(CLI11 CONFIG REQUIRED)
pkg_check_modules(GRPC REQUIRED IMPORTED_TARGET grpc++)
pkg_check_modules(TOML REQUIRED IMPORTED_TARGET tomlplusplus)
find_program(GRPC_CPP_PLUGIN grpc_cpp_plugin REQUIRED)

if(BENCHD_CUDA)
  include(CheckLanguage)
  check_language(CUDA)
endif()
if(BENCHD_CUDA AND CMAKE_CUDA_COMPILER)
  # The driver compiles the PTX for any later GPU that has no machine code here. CUDA 13 has
  # dropped the V100.
  execute_process(COMMAND ${CMAKE_CUDA_COMPILER} --list-gpu-arch OUTPUT_VARIABLE known_gpus)
  set(oldest_gpu 75-virtual)
  if(known_gpus MATCHES compute_70)
    set(oldest_gpu 70)
    add_compile_options($<$<COMPILE_LANGUAGE:CUDA>:-Wno-deprecated-gpu-targets>)
  endif()
  set(CMAKE_CUDA_ARCHITECTURES "${oldest_gpu};90" CACHE STRING "GPU architectures to compile for")
  # Debian 12's CMake cannot ask nvcc for C++20, so .cu files hold only kernels and their launchers.
  set(CMAKE_CUDA_STANDARD 17)
  enable_language(CUDA)
  find_package(CUDAToolkit 12 REQUIRED)
  # Machine code is most of the worker's size, and is unpacked before any kernel is timed.
  add_compile_options($<$<COMPILE_LANGUAGE:CUDA>:-Xfatbin=-compress-all>)
  set(BENCHD_HAS_CUDA ON)
else()
  message(STATUS "The CUDA worker is left out")
endif()
