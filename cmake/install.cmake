include(CMakePackageConfigHelpers)
set(package_directory ${CMAKE_INSTALL_DATADIR}/cmake/lfm)
set(sources_directory ${CMAKE_INSTALL_DATADIR}/lfm/src)

install(TARGETS lfm EXPORT lfm FILE_SET HEADERS)
install(EXPORT lfm NAMESPACE lfm:: FILE lfmTargets.cmake DESTINATION ${package_directory})
install(DIRECTORY src/ DESTINATION ${sources_directory})
install(FILES LICENSE DESTINATION ${CMAKE_INSTALL_DATADIR}/doc/lfm)
configure_package_config_file(cmake/lfmConfig.cmake.in lfmConfig.cmake
  INSTALL_DESTINATION ${package_directory} PATH_VARS sources_directory)
write_basic_package_version_file(lfmConfigVersion.cmake COMPATIBILITY SameMajorVersion ARCH_INDEPENDENT)
# Programs written for 0.2 keep working, but 0.2 changed what .weights means.
file(APPEND ${PROJECT_BINARY_DIR}/lfmConfigVersion.cmake [[
if(PACKAGE_FIND_VERSION AND NOT PACKAGE_FIND_VERSION_RANGE AND PACKAGE_FIND_VERSION VERSION_LESS 0.2)
  set(PACKAGE_VERSION_COMPATIBLE FALSE)
endif()
]])
install(FILES ${PROJECT_BINARY_DIR}/lfmConfig.cmake ${PROJECT_BINARY_DIR}/lfmConfigVersion.cmake
  cmake/lfmCompiler.cmake cmake/lfmCompiled.cmake cmake/lfmEigen.cmake DESTINATION ${package_directory})

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR TGZ)
  set(CPACK_PACKAGE_FILE_NAME lfm-${PROJECT_VERSION})
  include(CPack)
endif()
