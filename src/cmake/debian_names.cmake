# CPack runs this on the files of each package. Debian's calendar `plan` owns that name, so the .deb calls the program
# meshplan, and its scripts lend it the other name only where that is free.
if(CPACK_GENERATOR STREQUAL DEB)
  set(usr ${CPACK_TEMPORARY_DIRECTORY}/usr)
  file(RENAME ${usr}/bin/plan ${usr}/bin/meshplan)
  file(RENAME ${usr}/share/man/man1/plan.1 ${usr}/share/man/man1/meshplan.1)
  file(CREATE_LINK plan ${usr}/share/bash-completion/completions/meshplan SYMBOLIC)
endif()
