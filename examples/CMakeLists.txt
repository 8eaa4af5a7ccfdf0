set(programs python/run_benchmark.py python/zlib_worker.py)
set(workloads
  workloads/clpeak.toml workloads/clpeak-latency.toml workloads/sort.toml
  workloads/sort_benchmark.cpp)
foreach(file IN LISTS programs workloads)
  configure_file(${file} ${PROJECT_BINARY_DIR}/share/benchd/examples/${file} COPYONLY)
endforeach()
install(PROGRAMS ${programs} DESTINATION share/benchd/examples/python)
install(FILES ${workloads} DESTINATION share/benchd/examples/workloads)
