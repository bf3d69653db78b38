function(lfm_check_eigen_version)
  if(Eigen3_VERSION AND Eigen3_VERSION VERSION_LESS 3.4)
    message(FATAL_ERROR "lfm needs Eigen 3.4 or 5, but found ${Eigen3_VERSION}")
  endif()
endfunction()

# Provides Eigen3::Eigen: the project's own, else the system's, else a fetched one.
function(lfm_require_eigen)
  # No version is asked for: Eigen's own check rejects 5 for "3.4", and 3.4.0 for "3.4...5".
  if(NOT TARGET Eigen3::Eigen)
    find_package(Eigen3 QUIET NO_MODULE GLOBAL)
  endif()
  if(NOT TARGET Eigen3::Eigen)
    message(STATUS "lfm: Eigen was not found, so it is fetched")
    include(FetchContent)
    # A folder that does not exist keeps Eigen's own build, and its tests, out of this one.
    FetchContent_Declare(lfm_eigen GIT_REPOSITORY https://gitlab.com/libeigen/eigen.git GIT_TAG 5.0.1
      GIT_SHALLOW TRUE SOURCE_SUBDIR headers-only)
    FetchContent_MakeAvailable(lfm_eigen)
    add_library(Eigen3::Eigen INTERFACE IMPORTED GLOBAL)
    target_include_directories(Eigen3::Eigen INTERFACE ${lfm_eigen_SOURCE_DIR})
  endif()
  lfm_check_eigen_version()
  get_target_property(imported Eigen3::Eigen IMPORTED)
  get_target_property(aliased Eigen3::Eigen ALIASED_TARGET)
  if(imported AND NOT aliased)
    set_target_properties(Eigen3::Eigen PROPERTIES IMPORTED_GLOBAL ON)
  endif()
endfunction()

# A parent may still bring its own Eigen, so the choice waits until it has been read to its end.
if(PROJECT_NAME STREQUAL lfm AND PROJECT_IS_TOP_LEVEL)
  lfm_require_eigen()
elseif(NOT TARGET Eigen3::Eigen)
  cmake_language(DEFER DIRECTORY ${CMAKE_SOURCE_DIR} CALL lfm_require_eigen)
else()
  lfm_check_eigen_version()
endif()
