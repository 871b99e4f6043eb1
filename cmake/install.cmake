include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

set(package_dir "${CMAKE_INSTALL_DATADIR}/cmake/possibility")
configure_package_config_file(cmake/possibility-config.cmake.in possibility-config.cmake
  INSTALL_DESTINATION "${package_dir}" PATH_VARS CMAKE_INSTALL_INCLUDEDIR)
write_basic_package_version_file(possibility-config-version.cmake
  COMPATIBILITY SameMajorVersion ARCH_INDEPENDENT)

install(DIRECTORY include/possibility TYPE INCLUDE)
install(FILES cmake/possibility-targets.cmake
  "${PROJECT_BINARY_DIR}/possibility-config.cmake"
  "${PROJECT_BINARY_DIR}/possibility-config-version.cmake"
  DESTINATION "${package_dir}")
install(FILES LICENSE TYPE DOC)
