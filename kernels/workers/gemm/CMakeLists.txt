# A worker is built even without its library, so that it can say what is missing.
benchd_library(benchd_gemm_serve SOURCES serve.cpp LIBRARIES benchd_gemm_cpu)

function(benchd_gemm_worker library)
  benchd_program(benchd-worker-${library} DESTINATION ${BENCHD_WORKER_DIR}
    SOURCES ${library}.cpp ${ARGN}
    LIBRARIES benchd_gemm_serve)
  add_dependencies(benchd_gemm_workers benchd-worker-${library})
endfunction()

add_custom_target(benchd_gemm_workers)
benchd_gemm_worker(openblas)
benchd_gemm_worker(mkl)
benchd_gemm_worker(onednn)

benchd_gemm_worker(libxsmm)
find_path(LIBXSMM_INCLUDE_DIR libxsmm.h)
find_library(LIBXSMM_LIBRARY NAMES libxsmm.a xsmm)
# Stands in for the BLAS that LIBXSMM's other entry points fall back on.
find_library(LIBXSMM_NO_BLAS_LIBRARY NAMES libxsmmnoblas.a xsmmnoblas)
if(LIBXSMM_INCLUDE_DIR AND LIBXSMM_LIBRARY AND LIBXSMM_NO_BLAS_LIBRARY)
  target_compile_definitions(benchd-worker-libxsmm PRIVATE BENCHD_HAS_LIBXSMM)
  target_include_directories(benchd-worker-libxsmm SYSTEM PRIVATE ${LIBXSMM_INCLUDE_DIR})
  target_link_libraries(benchd-worker-libxsmm PRIVATE ${LIBXSMM_LIBRARY} ${LIBXSMM_NO_BLAS_LIBRARY} rt)
endif()

benchd_gemm_worker(llvm llvm_jit.cpp)
benchd_embed(benchd-worker-llvm triple_loop.ll)
find_path(LLVM_14_INCLUDE_DIR llvm-c/LLJIT.h PATHS /usr/lib/llvm-14/include NO_DEFAULT_PATH)
if(LLVM_14_INCLUDE_DIR)
  target_compile_definitions(benchd-worker-llvm PRIVATE BENCHD_HAS_LLVM)
  target_include_directories(benchd-worker-llvm SYSTEM PRIVATE ${LLVM_14_INCLUDE_DIR})
endif()
