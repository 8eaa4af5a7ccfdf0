# Makes a relocatable tree and its tarball from a finished build of the preset `portable`:
#   cmake -DBUILD_DIR=... -DLIBRARIES=CONDA_PREFIX -DOUTPUT_DIR=... -DWITH_TESTS=ON|OFF -P Tarball.cmake
cmake_minimum_required(VERSION 3.25)

# Left to the target machine, with whatever is loaded at run time: drivers, BLAS and LLVM.
set(host_libraries
  "^ld-linux" "^lib(c|m|mvec|dl|rt|pthread|resolv|util)\\.so" "^libamdhip")
# Enterprise Linux 8 has this one.
set(oldest_glibc 2.28)

cmake_host_system_information(RESULT architecture QUERY OS_PLATFORM)
load_cache(${BUILD_DIR} READ_WITH_PREFIX ""
  CMAKE_PROJECT_VERSION CMAKE_OBJDUMP CMAKE_STRIP BENCHD_CHART_JS)
cmake_path(GET CMAKE_CURRENT_LIST_DIR PARENT_PATH root)
set(name benchd-${CMAKE_PROJECT_VERSION}-linux-${architecture})
set(tree ${OUTPUT_DIR}/${name})
set(bundled ${tree}/lib/benchd)
set(licences ${tree}/share/benchd/licences)

function(run)
  execute_process(COMMAND ${ARGN} OUTPUT_QUIET COMMAND_ERROR_IS_FATAL ANY)
endfunction()

function(check_symbol_versions file)
  execute_process(COMMAND ${CMAKE_OBJDUMP} -p ${file} OUTPUT_VARIABLE headers
    COMMAND_ERROR_IS_FATAL ANY)
  string(REGEX REPLACE ".*Version References:" "" needs "${headers}")
  string(REGEX MATCHALL " GLIBC_[0-9.]+" versions "${needs}")
  foreach(version IN LISTS versions)
    string(REPLACE " GLIBC_" "" version ${version})
    if(version VERSION_GREATER oldest_glibc)
      message(FATAL_ERROR "${file} needs glibc ${version}, but must run on ${oldest_glibc}")
    endif()
  endforeach()
endfunction()

# Of each package whose record has a match.
function(copy_licences pattern)
  file(GLOB records ${LIBRARIES}/conda-meta/*.json)
  foreach(record IN LISTS records)
    file(READ ${record} text)
    if(text MATCHES "${pattern}")
      string(JSON package GET "${text}" name)
      string(JSON licence GET "${text}" license)
      string(JSON version GET "${text}" version)
      string(JSON folder GET "${text}" extracted_package_dir)
      file(APPEND ${licences}/index.txt "${package} ${version}, from conda-forge: ${licence}\n")
      if(EXISTS ${folder}/info/licenses)
        file(COPY ${folder}/info/licenses/ DESTINATION ${licences}/${package} NO_SOURCE_PERMISSIONS)
      endif()
    endif()
  endforeach()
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
  endforeach()
endif()

# An RPATH, unlike a RUNPATH, comes before a module system's LD_LIBRARY_PATH.
file(GLOB_RECURSE programs ${tree}/bin/* ${tree}/libexec/*)
foreach(program IN LISTS programs)
  cmake_path(GET program PARENT_PATH directory)
  file(RELATIVE_PATH relative ${directory} ${bundled})
  run(patchelf --force-rpath --set-rpath $ORIGIN/${relative} ${program})
  check_symbol_versions(${program})
endforeach()

# The loader of the machine that packs must not be asked: it would find the system's libraries.
file(MAKE_DIRECTORY ${bundled})
list(JOIN host_libraries "|" host_libraries)
set(unread ${programs})
set(shipped)
while(unread)
  list(POP_FRONT unread file)
  execute_process(COMMAND patchelf --print-needed ${file} OUTPUT_VARIABLE needed)
  string(REGEX MATCHALL "[^\n]+" needed "${needed}")
  list(FILTER needed EXCLUDE REGEX "${host_libraries}")
  foreach(wanted IN LISTS needed)
    # SQLiteCpp names SQLite by its whole path.
    cmake_path(GET wanted FILENAME soname)
    if(NOT soname STREQUAL wanted)
      execute_process(COMMAND patchelf --print-soname ${LIBRARIES}/lib/${soname}
        OUTPUT_VARIABLE soname OUTPUT_STRIP_TRAILING_WHITESPACE)
      run(patchelf --replace-needed ${wanted} ${soname} ${file})
    endif()
    if(EXISTS ${bundled}/${soname})
      continue()
    endif()
    # A worker reads the C++ runtime's version from the name behind the link.
    file(REAL_PATH ${LIBRARIES}/lib/${soname} real)
    cmake_path(GET real FILENAME versioned)
    run(${CMAKE_STRIP} --strip-unneeded -o ${bundled}/${versioned} ${real})
    if(NOT versioned STREQUAL soname)
      file(CREATE_LINK ${versioned} ${bundled}/${soname} SYMBOLIC)
    endif()
    check_symbol_versions(${bundled}/${versioned})
    list(APPEND unread ${bundled}/${versioned})
    string(REPLACE "+" "[+]" versioned ${versioned})
    list(APPEND shipped "\"lib/${versioned}\"")
  endforeach()
endwhile()

list(JOIN shipped "|" shipped)
set(compiled_in "clhpp|cli11|eigen|libboost-headers|libxsmm|nlohmann_json|tomlplusplus")
copy_licences("${shipped}|\"name\": \"(${compiled_in})\"")
cmake_path(GET BENCHD_CHART_JS PARENT_PATH chart_js)
file(COPY ${chart_js}/../LICENSE.md DESTINATION ${licences}/chart.js NO_SOURCE_PERMISSIONS)

foreach(page benchctl.1 benchd.8)
  string(REGEX MATCH "(.*)\\.(.)" _ ${page})
  set(folder ${tree}/share/man/man${CMAKE_MATCH_2})
  file(MAKE_DIRECTORY ${folder})
  execute_process(COMMAND ${root}/deploy/man/generate.sh ${tree}/bin/${CMAKE_MATCH_1}
    COMMAND gzip -9n OUTPUT_FILE ${folder}/${page}.gz COMMAND_ERROR_IS_FATAL ANY)
endforeach()

run(tar -C ${OUTPUT_DIR} --owner=0 --group=0 -czf ${tree}.tar.gz ${name})
message("${tree}.tar.gz")
