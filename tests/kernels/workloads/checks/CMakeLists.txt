benchd_kernel_test(checks_test)

# Each worker is linked once more with spoiler.cpp, so that no shipped program has a fault switch.
set(case_run _ZN6benchd7harness7CaseRun)
set(wrapped
  MEASURE_LAUNCH=${case_run}7measureERKSt8functionIFvvEERKNS0_7OutputsE
  MEASURE_STEPS=${case_run}7measureERKNS0_5StepsERKNS0_7OutputsE
  SOAK=${case_run}4soakERKSt3mapINSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEEENS0_9ToleranceESt4lessIS8_ESaISt4pairIKS8_S9_EEE)
list(TRANSFORM wrapped REPLACE "=(.*)" "=\"\\1\"" OUTPUT_VARIABLE definitions)
list(TRANSFORM wrapped REPLACE ".*=" "LINKER:--wrap=" OUTPUT_VARIABLE link_options)
add_library(benchd_spoiler OBJECT spoiler.cpp)
target_link_libraries(benchd_spoiler PRIVATE benchd_harness)
target_compile_definitions(benchd_spoiler PRIVATE ${definitions})

set(make_memtest _ZN6benchd7memtest13make_workloadESt6vectorINS_7harness7VariantIFSt10unique_ptrINS0_6TesterESt14default_deleteIS5_EERNS2_6DeviceERKNS_2v112WorkerDeviceEENS2_8NoTraitsEEESaISH_EE)
add_library(benchd_memtest_faults OBJECT memtest_faults.cpp)
target_link_libraries(benchd_memtest_faults PRIVATE benchd_harness)
target_compile_definitions(benchd_memtest_faults PRIVATE MAKE_MEMTEST="${make_memtest}")

# These stand in for the sound kernels of burn, which the linker then leaves in their libraries.
function(benchd_burn_faults name backend)
  list(TRANSFORM ARGN PREPEND ${PROJECT_SOURCE_DIR}/kernels/workloads/burn/)
  add_library(${name} OBJECT ${ARGN})
  target_link_libraries(${name} PRIVATE benchd_${backend})
  target_include_directories(${name} SYSTEM PRIVATE ${PROJECT_BINARY_DIR}/generated)
  target_compile_options(${name} PRIVATE "SHELL:-include ${CMAKE_CURRENT_SOURCE_DIR}/burn_faults.h")
  set_target_properties(${name} PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
  target_sources(spoilt-benchd-worker-${backend} PRIVATE $<TARGET_OBJECTS:${name}>)
endfunction()

foreach(name cpu opencl cuda hip sycl openblas mkl onednn libxsmm llvm)
  set(worker benchd-worker-${name})
  if(NOT TARGET ${worker})
    continue()
  endif()
  get_target_property(libraries ${worker} LINK_LIBRARIES)
  get_target_property(folder ${worker} BINARY_DIR)
  # Those of the compilers that CMake does not drive.
  get_target_property(objects ${worker} SOURCES)
  list(FILTER objects INCLUDE REGEX "\\.o$")
  list(TRANSFORM objects PREPEND ${folder}/ REGEX "^[^/]")
  benchd_test_program(spoilt-${worker}
    SOURCES $<TARGET_OBJECTS:${worker}> $<TARGET_OBJECTS:benchd_spoiler>
    LIBRARIES ${objects} ${libraries})
  set_target_properties(spoilt-${worker} PROPERTIES
    LINKER_LANGUAGE CXX BUILD_RPATH $<TARGET_PROPERTY:${worker},BUILD_RPATH>)
  target_link_options(spoilt-${worker} PRIVATE ${link_options})
  add_dependencies(spoilt-${worker} ${worker})
  add_dependencies(checks_test spoilt-${worker})
  if(NOT name STREQUAL sycl)
    benchd_portable_test(spoilt-${worker})
  endif()
endforeach()

foreach(backend cpu opencl cuda)
  if(TARGET spoilt-benchd-worker-${backend})
    target_link_libraries(spoilt-benchd-worker-${backend} PRIVATE benchd_memtest_faults)
    target_link_options(spoilt-benchd-worker-${backend} PRIVATE LINKER:--wrap=${make_memtest})
  endif()
endforeach()
benchd_burn_faults(benchd_burn_faults_cpu cpu cpu.cpp)
benchd_burn_faults(benchd_burn_faults_opencl opencl opencl.cpp)
if(BENCHD_HAS_CUDA)
  benchd_burn_faults(benchd_burn_faults_cuda cuda cuda_kernels.cu)
  benchd_burn_faults(benchd_burn_faults_hopper cuda cuda_hopper.cu)
  set_target_properties(benchd_burn_faults_hopper PROPERTIES CUDA_ARCHITECTURES 90a-real)
endif()
