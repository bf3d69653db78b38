# Each dependency is taken from the system if it is there, and fetched otherwise.
include(FetchContent)

macro(lfm_require package target repository tag)
  if(NOT TARGET ${target})
    find_package(${package} QUIET CONFIG GLOBAL)
  endif()
  if(NOT TARGET ${target})
    message(STATUS "lfm: ${package} was not found, so ${tag} is fetched")
    FetchContent_Declare(${package} GIT_REPOSITORY ${repository} GIT_TAG ${tag} GIT_SHALLOW TRUE SYSTEM)
    FetchContent_MakeAvailable(${package})
  endif()
endmacro()

macro(lfm_require_json)
  lfm_require(nlohmann_json nlohmann_json::nlohmann_json https://github.com/nlohmann/json.git v3.12.0)
endmacro()
