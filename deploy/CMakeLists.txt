# Only the packages put the units where systemd reads them: once one is there, benchctl starts no
# per-user daemon.
install(DIRECTORY grafana prometheus systemd DESTINATION share/benchd)
install(FILES benchd.toml apptainer.def DESTINATION share/benchd)
install(DIRECTORY ../docs/ DESTINATION share/doc/benchd)
install(FILES ../LICENSE ../CHANGELOG.md DESTINATION share/doc/benchd)

foreach(program benchctl benchd)
  install(FILES completion/${program}.bash
    DESTINATION share/bash-completion/completions RENAME ${program})
  install(FILES completion/${program}.zsh DESTINATION share/zsh/vendor-completions RENAME _${program})
endforeach()

# The hooks find benchctl from where they lie, so the build tree has them in the same place.
foreach(file prolog epilog health-check common.sh slurm.env)
  configure_file(slurm/${file} ${PROJECT_BINARY_DIR}/share/benchd/slurm/${file} COPYONLY)
endforeach()
install(PROGRAMS slurm/prolog slurm/epilog slurm/health-check DESTINATION share/benchd/slurm)
install(FILES slurm/common.sh slurm/slurm.env DESTINATION share/benchd/slurm)
