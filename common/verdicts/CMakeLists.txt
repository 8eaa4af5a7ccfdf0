# What benchctl and an unattended daemon both do with verdicts.
benchd_layer(benchd_verdicts benchd_model)
