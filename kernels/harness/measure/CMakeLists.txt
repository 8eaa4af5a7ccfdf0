pkg_check_modules(HWLOC REQUIRED IMPORTED_TARGET GLOBAL hwloc)

benchd_library(benchd_measure LIBRARIES benchd_io benchd_sensors PkgConfig::HWLOC)
benchd_unity(benchd_measure)
