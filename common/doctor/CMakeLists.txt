# The daemon examines its host with this, and so does benchctl when it cannot reach the daemon.
benchd_layer(benchd_doctor benchd_text)
