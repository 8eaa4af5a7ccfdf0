# Makes a relocatable tree and its tarball from a finished build:
#   cmake -DBUILD_DIR=... -DOUTPUT_DIR=... -DWITH_TESTS=ON|OFF -P Tarball.cmake
cmake_minimum_required(VERSION 3.25)

# Left to the target machine: the C and C++ runtimes, which must match its own drivers and loader;
# drivers, and CUDA's and HIP's libraries; and the large optional libraries.
set(host_libraries
  "^ld-linux" "^lib(c|m|mvec|dl|rt|pthread|resolv)\\.so" "^libstdc\\+\\+" "^libgcc_s"
  "^libcu" "^libnv" "^libamdhip" "blas" "^libmkl" "^libLLVM")

cmake_host_system_information(RESULT architecture QUERY OS_PLATFORM)
load_cache(${BUILD_DIR} READ_WITH_PREFIX "" CMAKE_PROJECT_VERSION CMAKE_STRIP)
set(name benchd-${CMAKE_PROJECT_VERSION}-linux-${architecture})
set(tree ${OUTPUT_DIR}/${name})
set(bundled ${tree}/lib/benchd)

function(run)
  execute_process(COMMAND ${ARGN} OUTPUT_QUIET COMMAND_ERROR_IS_FATAL ANY)
endfunction()

file(REMOVE_RECURSE ${tree})
run(${CMAKE_COMMAND} --install ${BUILD_DIR} --prefix ${tree} --strip)

if(WITH_TESTS)
  file(GLOB records ${BUILD_DIR}/portable_tests/*)
  foreach(record IN LISTS records)
    file(READ ${record} program)
    file(RELATIVE_PATH relative ${BUILD_DIR} ${program})
    cmake_path(GET relative PARENT_PATH directory)
    file(COPY ${program} DESTINATION ${tree}/${directory})
    run(${CMAKE_STRIP} ${tree}/${relative})
    run(patchelf --set-rpath $ORIGIN/../../../lib/benchd ${tree}/${relative})
  endforeach()
endif()

file(GLOB_RECURSE programs ${tree}/bin/* ${tree}/libexec/*)
# It runs with the SYCL toolchain's own libraries, and needs no others that the CPU worker does not.
list(FILTER programs EXCLUDE REGEX "/benchd-worker-sycl$")
file(GET_RUNTIME_DEPENDENCIES EXECUTABLES ${programs}
  RESOLVED_DEPENDENCIES_VAR libraries PRE_EXCLUDE_REGEXES ${host_libraries})
file(MAKE_DIRECTORY ${bundled})
foreach(library IN LISTS libraries)
  cmake_path(GET library FILENAME soname)
  file(REAL_PATH ${library} real)
  file(COPY_FILE ${real} ${bundled}/${soname})
  # A program's search path does not extend to the libraries that its libraries need.
  run(patchelf --set-rpath $ORIGIN ${bundled}/${soname})
endforeach()

run(${CMAKE_COMMAND} -E chdir ${OUTPUT_DIR} ${CMAKE_COMMAND} -E tar czf ${name}.tar.gz ${name})
message("${tree}.tar.gz")
