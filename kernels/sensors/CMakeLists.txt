# Part of the harness's library: it watches each case, and loads NVML through the harness.
set(sources
  cpu_sensors.cpp cpu_usage.cpp hwmon_gpu.cpp monitor.cpp nvidia_sensors.cpp nvml.cpp pcie.cpp
  sensors.cpp system_files.cpp)
target_sources(benchd_harness PRIVATE ${sources})
target_link_libraries(benchd_harness PUBLIC Threads::Threads)
set_source_files_properties(${sources} TARGET_DIRECTORY benchd_harness
  PROPERTIES UNITY_GROUP sensors)
