# What an installation holds, and the .deb and the tarball made from it.
include(CMakePackageConfigHelpers)
set(package_folder lib/cmake/manypaths)

# The program reads these at run time, so the build tree has them in the same places.
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/include)
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/include/manypaths ${PROJECT_BINARY_DIR}/include/manypaths SYMBOLIC)
configure_file(cmake/plugin.map ${PROJECT_BINARY_DIR}/${package_folder}/plugin.map COPYONLY)
configure_file(cmake/gpu_binary.cpp ${PROJECT_BINARY_DIR}/${package_folder}/gpu_binary.cpp COPYONLY)
configure_file(share/new_model.cpp ${PROJECT_BINARY_DIR}/share/manypaths/new_model.cpp COPYONLY)

configure_file(python/manypaths/plotting.py ${PROJECT_BINARY_DIR}/share/manypaths/plot.py COPYONLY)

# UDUNITS' database goes with the program, since a wheel's machine has none.
file(GLOB unit_database ${UDUNITS_DATABASE_DIR}/udunits2*.xml)
file(COPY ${unit_database} DESTINATION ${PROJECT_BINARY_DIR}/share/manypaths/udunits)
install(FILES ${unit_database} DESTINATION share/manypaths/udunits)

install(TARGETS manypaths DESTINATION bin)
install(TARGETS sbml_reader DESTINATION libexec/manypaths)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/include/manypaths DESTINATION include)
install(FILES share/new_model.cpp DESTINATION share/manypaths)
install(FILES python/manypaths/plotting.py DESTINATION share/manypaths RENAME plot.py)
install(FILES share/completion.bash DESTINATION share/bash-completion/completions RENAME manypaths)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/data DESTINATION share/manypaths)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs DESTINATION share/doc/manypaths)
install(FILES ${PROJECT_SOURCE_DIR}/README.md DESTINATION share/doc/manypaths)

install(TARGETS manypaths_sdk manypaths_engine EXPORT manypaths-targets LIBRARY DESTINATION lib)
install(EXPORT manypaths-targets NAMESPACE manypaths:: DESTINATION ${package_folder})
write_basic_package_version_file(manypaths-config-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES cmake/manypaths-config.cmake cmake/ManypathsPlugin.cmake cmake/EmbedHeaders.cmake cmake/gpu_binary.cpp
              cmake/plugin.map ${CMAKE_CURRENT_BINARY_DIR}/manypaths-config-version.cmake DESTINATION ${package_folder})

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR TGZ DEB)
  set(CPACK_PACKAGE_CONTACT "The manypaths maintainers")
  set(CPACK_STRIP_FILES ON)
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_SECTION science)
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
  set(CPACK_DEBIAN_PACKAGE_DEPENDS "g++ (>= 4:12)") # compiles users' models
  set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "python3-h5py, python3-matplotlib") # for plot
  # The models are installed a second time, over the first, with their kernels.
  set(CPACK_INSTALL_COMMANDS
      "'${CMAKE_COMMAND}' --build '${PROJECT_BINARY_DIR}' --target packaged_models --parallel 2")
  set(CPACK_INSTALL_CMAKE_PROJECTS ${PROJECT_BINARY_DIR} manypaths ALL / ${PROJECT_BINARY_DIR} manypaths kernels /)
  include(CPack)
endif()
