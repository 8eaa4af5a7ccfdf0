# benchctl reads the suite that it submits, and the daemon those that it holds to be official.
benchd_layer(benchd_suites benchd_model)
benchd_embed(benchd_suites quick.toml standard.toml)
install(FILES quick.toml standard.toml DESTINATION share/benchd/suites)
