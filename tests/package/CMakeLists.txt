# A user's project. It takes lfm by the route in ROUTE, and builds two files that both include it.
cmake_minimum_required(VERSION 4.4)
project(consumer LANGUAGES CXX)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)

if(ROUTE STREQUAL subdirectory)
  add_subdirectory(${LFM_SOURCE} lfm)
elseif(ROUTE STREQUAL fetch)
  include(FetchContent)
  FetchContent_Declare(lfm GIT_REPOSITORY file://${LFM_SOURCE} GIT_TAG ${LFM_COMMIT})
  FetchContent_MakeAvailable(lfm)
else()
  find_package(lfm 0.1 REQUIRED)
endif()

if(OWN_EIGEN)  # As Eigen's own build does when it is fetched after lfm.
  add_library(eigen INTERFACE)
  add_library(Eigen3::Eigen ALIAS eigen)
  target_include_directories(eigen SYSTEM INTERFACE ${OWN_EIGEN})
endif()

foreach(property INTERFACE_COMPILE_OPTIONS INTERFACE_COMPILE_DEFINITIONS)
  get_target_property(imposed lfm::lfm ${property})
  if(imposed OR TARGET lfm_development)
    message(FATAL_ERROR "lfm brought along more than was asked for: ${imposed}")
  endif()
endforeach()

# Only one of the two files has OpenMP.
add_executable(consumer second_unit.cpp readme.cpp)
set_source_files_properties(readme.cpp PROPERTIES COMPILE_OPTIONS -fopenmp)
target_link_options(consumer PRIVATE -fopenmp)
target_link_libraries(consumer PRIVATE ${LINK})
if(ONE_COPY)
  target_compile_definitions(consumer PRIVATE LFM_COMPILED)
  target_link_libraries(consumer PRIVATE ${ONE_COPY})
endif()
