benchd_layer(benchd_formats benchd_import benchd_output nlohmann_json::nlohmann_json ZLIB::ZLIB)
