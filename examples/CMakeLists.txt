configure_file(python/run_benchmark.py
  ${PROJECT_BINARY_DIR}/share/benchd/examples/python/run_benchmark.py COPYONLY)
install(PROGRAMS python/run_benchmark.py DESTINATION share/benchd/examples/python)
