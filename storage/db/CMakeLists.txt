find_package(SQLite3 3.35 REQUIRED)

benchd_layer(benchd_db benchd_migrations benchd_model SQLiteCpp SQLite::SQLite3)
