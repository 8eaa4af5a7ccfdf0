# The runtime is linked statically, so that a node needs only the driver.
benchd_library(benchd_cuda
  SOURCES api.cpp backend.cpp buffer.cpp comparison.cu device.cpp eviction.cu
          matrix_units.cpp mig.cpp
  LIBRARIES benchd_harness CUDA::cudart_static)
