# lfm-analyze, the program for CSV files.
lfm_require(CLI11 CLI11::CLI11 https://github.com/CLIUtils/CLI11.git v2.7.2)
find_library(CSV_LIBRARY csv)
find_path(CSV_INCLUDE_DIR csv.h)
find_package(ZLIB)
find_package(ICU COMPONENTS uc)
if(NOT (CSV_LIBRARY AND CSV_INCLUDE_DIR AND ZLIB_FOUND AND ICU_FOUND))
  message(WARNING "analyze is not built, because libcsv, zlib or ICU was not found")
  return()
endif()

# The code that does not instantiate a fit is optimised, and is one unit so that its files share
# their template instances.
file(GLOB sources CONFIGURE_DEPENDS input/*.cpp evaluation/*.cpp report/*.cpp)
add_library(analyze_core STATIC text.cpp ${sources})
set_target_properties(analyze_core PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
target_include_directories(analyze_core PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_include_directories(analyze_core SYSTEM PRIVATE ${CSV_INCLUDE_DIR})
target_link_libraries(analyze_core PUBLIC lfm_development ZLIB::ZLIB PRIVATE ${CSV_LIBRARY} ICU::uc)

add_executable(analyze main.cpp analysis.cpp)
set_target_properties(analyze PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/examples)
target_link_libraries(analyze PRIVATE analyze_core lfm_unoptimised CLI11::CLI11 nlohmann_json::nlohmann_json)
# The optimised objects go first, so that the linker keeps their copy of each inline function.
target_link_options(analyze PRIVATE $<TARGET_OBJECTS:analyze_core>)
target_compile_definitions(analyze PRIVATE LFM_VERSION="${PROJECT_VERSION}")
if(LFM_INSTALL)
  install(PROGRAMS $<TARGET_FILE:analyze> TYPE BIN RENAME lfm-analyze)
endif()
