find_package(spdlog CONFIG REQUIRED)
find_library(GRPC_REFLECTION grpc++_reflection REQUIRED)
pkg_check_modules(SYSTEMD REQUIRED IMPORTED_TARGET libsystemd)

# The sources of each list share their large headers, and are compiled as one unit to read them once.
set(settings config.cpp config_file.cpp text.cpp upkeep/reload.cpp workers/sandbox.cpp
  supervisor/scratch.cpp)
set(access access/crowding.cpp access/keyring.cpp access/listeners.cpp access/tls_identity.cpp)
set(fleet
  fleet/fan_out.cpp fleet/fleet.cpp fleet/joining.cpp fleet/node_link.cpp fleet/overview.cpp
  fleet/relayed_watch.cpp fleet/streams.cpp)
set(planning
  devices/catalog.cpp devices/host_locks.cpp devices/merge.cpp devices/sharing.cpp
  planning/planner.cpp planning/platform_choice.cpp planning/selection.cpp planning/suite.cpp
  planning/sweep.cpp planning/minimums.cpp planning/rights.cpp)
set(records
  analysis/compare_differences.cpp analysis/compare_ranking.cpp analysis/compare_histories.cpp
  analysis/compare_reply.cpp analysis/compare_samples.cpp analysis/roofline.cpp import/admission.cpp
  import/authority.cpp import/spool.cpp queue/artifacts.cpp queue/event_feed.cpp queue/keys.cpp
  queue/results.cpp queue/scheduler.cpp service/caller.cpp service/result_filter.cpp
  service/watch.cpp workers/event_reader.cpp workers/spawn.cpp queue/soak_so_far.cpp)
set(health
  health/check.cpp health/circumstances.cpp health/device_verdict.cpp health/judgement.cpp
  health/peers.cpp health/robust.cpp health/roster.cpp health/steps.cpp health/survey.cpp
  health/evidence.cpp)
set(running
  activity.cpp engine.cpp event_loop.cpp devices/device_watch.cpp devices/probe.cpp
  devices/prober.cpp queue/dispatcher.cpp queue/job_run.cpp rpc/unix_listener.cpp
  service/access_calls.cpp service/admin_calls.cpp service/check_calls.cpp service/compare_calls.cpp
  service/fleet_calls.cpp service/hold_calls.cpp service/import_calls.cpp service/job_calls.cpp
  service/node_calls.cpp service/result_calls.cpp service/roofline_calls.cpp
  service/submit_calls.cpp upkeep/janitor.cpp workers/worker_process.cpp)

benchd_library(benchd_server
  SOURCES ${settings} ${access} ${fleet} ${planning} ${records} ${health} ${running}
  LIBRARIES benchd_doctor benchd_remote benchd_storage benchd_suites spdlog::spdlog PkgConfig::TOML
            Threads::Threads)
target_compile_definitions(benchd_server PRIVATE BENCHD_WORKER_DIR="${BENCHD_WORKER_DIR}")
if(NOT CMAKE_UNITY_BUILD)
  set_target_properties(benchd_server PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
  foreach(group settings access fleet planning records health running)
    set_source_files_properties(${${group}} PROPERTIES UNITY_GROUP ${group})
  endforeach()
endif()

add_subdirectory(http)
add_subdirectory(rpc/grpc)
add_subdirectory(web)

benchd_program(benchd-supervisor DESTINATION ${BENCHD_WORKER_DIR}
  SOURCES supervisor/confinement.cpp supervisor/main.cpp supervisor/scratch.cpp)

benchd_program(benchd DESTINATION bin
  SOURCES daemon.cpp main.cpp systemd.cpp rpc/access_adapter.cpp rpc/bench_adapter.cpp rpc/calls.cpp
          rpc/connections.cpp rpc/fleet_adapter.cpp rpc/grpc_server.cpp rpc/health.cpp
          rpc/renewable_tls.cpp
  LIBRARIES benchd_server benchd_http benchd_health CLI11::CLI11 ${GRPC_REFLECTION} PkgConfig::SYSTEMD)
benchd_unity(benchd)
add_dependencies(benchd benchd-supervisor)

# None of this is hot enough to repay the time that -O2 takes to compile it.
foreach(target benchd_server benchd)
  target_compile_options(${target} PRIVATE $<$<CONFIG:Release>:-O1>)
endforeach()
