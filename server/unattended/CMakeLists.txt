benchd_layer(benchd_unattended benchd_calls OpenSSL::SSL)
