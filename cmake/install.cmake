include(CMakePackageConfigHelpers)
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/antiphase)

install(DIRECTORY include/antiphase TYPE INCLUDE)
install(TARGETS antiphase_kernel EXPORT antiphase-kernel-targets)
install(EXPORT antiphase-kernel-targets NAMESPACE antiphase:: DESTINATION ${package_folder})

if(NOT ANTIPHASE_KERNEL_ONLY)
  install(TARGETS antiphase EXPORT antiphase-targets)
  install(EXPORT antiphase-targets NAMESPACE antiphase:: DESTINATION ${package_folder})
  # The program finds its libraries where it was linked to them, and its experiments beside itself.
  set_target_properties(antiphase_cli PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
  install(TARGETS antiphase_cli DESTINATION bin)
  install(DIRECTORY data/experiments DESTINATION share/antiphase)
  install(DIRECTORY docs examples DESTINATION share/doc/antiphase)
  install(FILES README.md CHANGELOG.md DESTINATION share/doc/antiphase)
endif()

configure_package_config_file(cmake/antiphase-config.cmake.in antiphase-config.cmake
  INSTALL_DESTINATION ${package_folder})
write_basic_package_version_file(antiphase-config-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES cmake/plain_libraries.cmake ${PROJECT_BINARY_DIR}/antiphase-config.cmake
  ${PROJECT_BINARY_DIR}/antiphase-config-version.cmake DESTINATION ${package_folder})
