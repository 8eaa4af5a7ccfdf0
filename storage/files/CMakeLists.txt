benchd_layer(benchd_files benchd_db OpenSSL::Crypto)
