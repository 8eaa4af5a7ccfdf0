benchd_library(benchd_os LIBRARIES benchd_common)
benchd_unity(benchd_os)
