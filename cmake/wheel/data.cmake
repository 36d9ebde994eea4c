# Moves the manual page and the completions out of the Python package, to the share/ of the
# environment, where man and the shells look.
install(CODE "set(shared [[${SKBUILD_DATA_DIR}/share]])")
install(CODE [[
  file(MAKE_DIRECTORY ${shared})
  foreach(folder man bash-completion zsh fish)
    file(RENAME ${CMAKE_INSTALL_PREFIX}/share/${folder} ${shared}/${folder})
  endforeach()
]])
