benchd_layer(benchd_http benchd_calls benchd_web OpenSSL::SSL)
