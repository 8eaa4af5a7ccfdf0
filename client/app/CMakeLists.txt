set(features accept check compare fleet jobs node plot predict results roofline run)
list(TRANSFORM features REPLACE "(.+)" "benchd_\\1_commands")
benchd_layer(benchd_client ${features})
benchd_program(benchctl DESTINATION bin SOURCES main.cpp LIBRARIES benchd_client)
