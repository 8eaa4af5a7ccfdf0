benchd_library(benchd_migrations)
file(GLOB scripts CONFIGURE_DEPENDS *.sql)
benchd_embed(benchd_migrations ${scripts})
