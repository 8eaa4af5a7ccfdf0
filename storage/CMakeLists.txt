find_package(SQLite3 3.35 REQUIRED)
find_package(SQLiteCpp CONFIG REQUIRED)
find_package(OpenSSL REQUIRED)

benchd_library(benchd_storage
  SOURCES identity.cpp reserve.cpp
          database.cpp digest.cpp file_store.cpp import_store.cpp job_store.cpp migrations.cpp
          result_store.cpp roofline_store.cpp sql.cpp state_directory.cpp token_store.cpp
          known_nodes.cpp result_index.cpp upgrade.cpp series_store.cpp backup.cpp
          baseline_store.cpp retention.cpp copy_store.cpp fleet_store.cpp
          log_store.cpp hold_store.cpp transient_state.cpp
  LIBRARIES benchd_common benchd_service SQLiteCpp SQLite::SQLite3 OpenSSL::Crypto)
benchd_unity(benchd_storage)
benchd_embed(benchd_storage
  migrations/001_initial.sql
  migrations/002_ceiling_probes.sql
  migrations/003_series.sql
  migrations/004_tokens.sql
  migrations/005_baselines.sql
  migrations/006_fleet.sql
  migrations/007_label_set_use.sql
  migrations/008_holds.sql
  migrations/009_probes_by_node.sql
  migrations/010_index.sql
  migrations/010_upkeep.sql
  migrations/010_verdicts.sql)
