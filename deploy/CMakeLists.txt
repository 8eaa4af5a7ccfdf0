# The units are left to the packages: once one is installed, benchctl starts no per-user daemon.
foreach(program benchctl benchd)
  install(FILES completion/${program}.bash
    DESTINATION share/bash-completion/completions RENAME ${program})
  install(FILES completion/${program}.zsh DESTINATION share/zsh/vendor-completions RENAME _${program})
endforeach()
