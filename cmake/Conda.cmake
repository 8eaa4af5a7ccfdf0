# A toolchain: the compilers and libraries of packages/conda.txt, which ./dev puts into build/conda.
# Nothing is taken from the system, whose glibc may be newer than the sysroot's.
cmake_path(GET CMAKE_CURRENT_LIST_DIR PARENT_PATH root)
set(BENCHD_CONDA ${root}/build/conda)

set(CMAKE_C_COMPILER ${BENCHD_CONDA}/bin/x86_64-conda-linux-gnu-gcc)
set(CMAKE_CXX_COMPILER ${BENCHD_CONDA}/bin/x86_64-conda-linux-gnu-g++)
set(CMAKE_CUDA_HOST_COMPILER ${CMAKE_CXX_COMPILER})
# The libraries need a later C++ runtime than the compiler's own.
set(CMAKE_EXE_LINKER_FLAGS_INIT -L${BENCHD_CONDA}/lib)
set(CMAKE_PREFIX_PATH ${BENCHD_CONDA} ${BENCHD_CONDA}/x86_64-conda-linux-gnu/sysroot/usr)
set(CMAKE_IGNORE_PREFIX_PATH / /usr /usr/local)
set(ENV{PKG_CONFIG_LIBDIR} ${BENCHD_CONDA}/lib/pkgconfig:${BENCHD_CONDA}/share/pkgconfig)
set(ENV{PKG_CONFIG_PATH} "")
set(BENCHD_CHART_JS ${BENCHD_CONDA}/share/chart.js/dist/chart.min.js CACHE FILEPATH "")
