# benchctl reads the suite that it submits, and the daemon those that it holds to be official.
benchd_layer(benchd_suites benchd_model)
set(suites quick.toml standard.toml reference.toml accept-quick.toml accept-standard.toml
           accept-long.toml)
benchd_embed(benchd_suites ${suites})
install(FILES ${suites} DESTINATION share/benchd/suites)
