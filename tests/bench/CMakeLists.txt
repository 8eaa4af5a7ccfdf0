benchd_test_program(benchd-bench
  SOURCES contest.cpp main.cpp report.cpp
          bem.cpp ../kernels/bem/bempp.cpp
          gemm.cpp
          nbody.cpp
          roofline.cpp
          spmv.cpp
  LIBRARIES benchd_worker_client
  PRECOMPILE <benchd/v1/worker.pb.h> <fmt/core.h>)
benchd_portable_test(benchd-bench)
