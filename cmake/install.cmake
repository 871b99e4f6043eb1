include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

set(package_dir "${CMAKE_INSTALL_DATADIR}/cmake/possibility")
configure_package_config_file(cmake/possibility-config.cmake.in possibility-config.cmake
  INSTALL_DESTINATION "${package_dir}" PATH_VARS CMAKE_INSTALL_INCLUDEDIR)
# Before version 1, a minor release may break the one before it.
write_basic_package_version_file(possibility-config-version.cmake
  COMPATIBILITY SameMinorVersion ARCH_INDEPENDENT)

install(DIRECTORY include/possibility TYPE INCLUDE COMPONENT library)
install(FILES cmake/possibility-targets.cmake cmake/compiled.cmake cmake/compiled.cpp
  "${PROJECT_BINARY_DIR}/possibility-config.cmake"
  "${PROJECT_BINARY_DIR}/possibility-config-version.cmake"
  DESTINATION "${package_dir}" COMPONENT library)
install(FILES LICENSE TYPE DOC COMPONENT library)
if(POSSIBILITY_BUILD_PROGRAM)
  install(TARGETS program COMPONENT program)
endif()

# Packages leave out the program, which may be built for this machine's CPU alone.
if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_INSTALL_CMAKE_PROJECTS "${PROJECT_BINARY_DIR};possibility;library;/")
  set(CPACK_GENERATOR TGZ)
  set(CPACK_PACKAGE_FILE_NAME "possibility-${PROJECT_VERSION}")
  set(CPACK_PACKAGE_CONTACT "The possibility developers")
  set(CPACK_PACKAGE_DESCRIPTION "A header-only C++20 library with DAPPr and evidential regression.")
  set(CPACK_DEBIAN_PACKAGE_NAME libpossibility-dev)
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_ARCHITECTURE all)
  set(CPACK_DEBIAN_PACKAGE_SECTION libdevel)
  set(CPACK_DEBIAN_PACKAGE_DEPENDS "libeigen3-dev (>= 3.4), libxsimd-dev (>= 8.1)")
  set(CPACK_DEBIAN_PACKAGE_RECOMMENDS
    "libboost-dev, libhowardhinnant-date-dev, libutf8proc-dev, nlohmann-json3-dev, zlib1g-dev")
  set(CPACK_SOURCE_IGNORE_FILES "/\\.git/" "${PROJECT_SOURCE_DIR}/(build|data|results)/")
  set(CPACK_VERBATIM_VARIABLES ON)
  include(CPack)
endif()
