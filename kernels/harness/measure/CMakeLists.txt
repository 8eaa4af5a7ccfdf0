find_library(HWLOC_LIBRARY hwloc REQUIRED)

benchd_library(benchd_measure LIBRARIES benchd_io benchd_sensors ${HWLOC_LIBRARY})
benchd_unity(benchd_measure)
