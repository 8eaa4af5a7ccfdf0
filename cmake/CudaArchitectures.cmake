# Which GPUs to compile for. A driver that is older than the toolkit refuses PTX, so each GPU that
# matters gets machine code. That for X.0 also runs on X.1 and so on, and PTX on whatever comes later.
set(BENCHD_GPUS found CACHE STRING "found, all, or a list as for CMAKE_CUDA_ARCHITECTURES")

execute_process(COMMAND ${CMAKE_CUDA_COMPILER} --list-gpu-arch OUTPUT_VARIABLE known)
string(REGEX MATCHALL "[0-9]+" known "${known}")

set(wanted ${BENCHD_GPUS})
if(wanted STREQUAL all)
  # CUDA 13 has dropped 70, the V100.
  set(wanted 70-real 75-real 80 90-real 100-real 120)
elseif(wanted STREQUAL found)
  execute_process(COMMAND nvidia-smi --query-gpu=compute_cap --format=csv,noheader
    OUTPUT_VARIABLE found ERROR_QUIET TIMEOUT 60)
  string(REGEX MATCHALL "[0-9]+\\.[0-9]" wanted "${found}")
  list(TRANSFORM wanted REPLACE "\\." "")
  if(NOT wanted)
    # As on a login node. These three have code of their own in the kernels.
    set(wanted 70-real 75-virtual 80-virtual 90-real)
  endif()
endif()

set(architectures)
foreach(architecture IN LISTS wanted)
  string(REGEX MATCH "[0-9]+" number ${architecture})
  if(number IN_LIST known)
    list(APPEND architectures ${architecture})
  elseif(BENCHD_GPUS STREQUAL found AND number GREATER 80)
    list(APPEND architectures 80-virtual)
  endif()
endforeach()
list(REMOVE_DUPLICATES architectures)
if(NOT architectures)
  # The worker then says that it has no code for the GPU.
  set(architectures 75-virtual)
endif()
if(NOT DEFINED CACHE{CMAKE_CUDA_ARCHITECTURES})
  set(CMAKE_CUDA_ARCHITECTURES ${architectures})
endif()
add_compile_options($<$<COMPILE_LANGUAGE:CUDA>:-Wno-deprecated-gpu-targets>)

# For a target with kernels in fp8. Ada would otherwise run Ampere's code, which has none.
function(benchd_compile_for_ada target)
  if(CMAKE_CUDA_ARCHITECTURES MATCHES "8[06]" AND NOT CMAKE_CUDA_ARCHITECTURES MATCHES 89)
    set_property(TARGET ${target} APPEND PROPERTY CUDA_ARCHITECTURES 89-real)
  endif()
endfunction()
