# How the data model reads to people: in benchctl, and through the daemon in the dashboard.
benchd_layer(benchd_wording benchd_model)
