find_package(nlohmann_json CONFIG REQUIRED)
find_package(ZLIB REQUIRED)

benchd_library(benchd_client
  SOURCES
    benchctl.cpp catalogue.cpp context.cpp download.cpp follow.cpp interrupt.cpp queries.cpp
    speedup.cpp upload.cpp workload_flags.cpp
    check/confirm.cpp check/report.cpp check/scope.cpp commands/baseline.cpp commands/check.cpp
    command_line/arguments.cpp command_line/moment.cpp command_line/split_words.cpp
    commands/artifacts.cpp commands/cancel.cpp commands/command.cpp commands/devices.cpp
    commands/jobs.cpp commands/results.cpp commands/show.cpp commands/submit.cpp commands/wait.cpp
    commands/nodes.cpp commands/watch.cpp commands/workloads.cpp
    commands/backup.cpp commands/doctor.cpp
    commands/invite.cpp commands/login.cpp commands/token.cpp
    connection/credentials.cpp connection/logins.cpp
    connection/client.cpp connection/server.cpp connection/unix_socket.cpp
    connection/surroundings.cpp connection/user_daemon.cpp connection/user_paths.cpp
    output/console.cpp output/csv.cpp output/csv_printer.cpp output/details.cpp
    output/grid.cpp output/json_printer.cpp output/labels.cpp output/progress.cpp output/summary.cpp
    output/table.cpp output/table_printer.cpp output/telemetry.cpp output/text.cpp
    commands/compare.cpp compare/csv.cpp compare/sides.cpp compare/tables.cpp result_filter.cpp
    commands/dashboard.cpp commands/roofline.cpp output/device_spec.cpp
    roofline/chart.cpp roofline/svg.cpp roofline/tables.cpp roofline/terminal_curve.cpp
    submission.cpp suites/suite_summary.cpp
    commands/export.cpp commands/import.cpp
    import/mixbench_output.cpp import/readers.cpp export/writers.cpp
    commands/drain.cpp commands/run.cpp commands/slurm.cpp check/drain_reason.cpp
    connection/spawn_daemon.cpp connection/transient_daemon.cpp import/send_files.cpp
    run/result_file.cpp slurm/batch_job.cpp slurm/job_folder.cpp
  LIBRARIES PkgConfig::TOML benchd_common benchd_doctor benchd_import benchd_remote benchd_suites
            CLI11::CLI11)
target_link_libraries(benchd_client PRIVATE nlohmann_json::nlohmann_json ZLIB::ZLIB)
benchd_unity(benchd_client)
# benchctl spends its time waiting, so more optimisation would only lengthen the build.
target_compile_options(benchd_client PRIVATE $<$<CONFIG:Release>:-O1>)
set_source_files_properties(command_line/split_words.cpp PROPERTIES
  COMPILE_OPTIONS -O0 SKIP_UNITY_BUILD_INCLUSION ON)

benchd_program(benchctl DESTINATION bin SOURCES main.cpp LIBRARIES benchd_client)
