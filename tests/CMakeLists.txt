lfm_require_json()
if(CMAKE_CROSSCOMPILING)
  # The system's Catch2 library is for the host, so version 2 is built from its header.
  find_path(CATCH2_PARENT catch2/catch.hpp REQUIRED)
  find_path(JSON_PARENT nlohmann/json.hpp REQUIRED)
  file(COPY ${CATCH2_PARENT}/catch2 ${JSON_PARENT}/nlohmann DESTINATION host_headers)
  file(CONFIGURE OUTPUT catch_main.cpp CONTENT "#define CATCH_CONFIG_MAIN\n#include <catch2/catch.hpp>\n")
  add_library(lfm_test_libraries STATIC ${CMAKE_CURRENT_BINARY_DIR}/catch_main.cpp)
  target_include_directories(lfm_test_libraries SYSTEM PUBLIC ${CMAKE_CURRENT_BINARY_DIR}/host_headers)
else()
  lfm_require(Catch2 Catch2::Catch2 https://github.com/catchorg/Catch2.git v3.5.4)
  add_library(lfm_test_libraries INTERFACE)
  target_link_libraries(lfm_test_libraries INTERFACE Catch2::Catch2WithMain nlohmann_json::nlohmann_json)
endif()

# A suite is one program, compiled as one unit so that its files share their template instances.
function(lfm_add_suite name)
  add_executable(${name}_tests ${ARGN})
  set_target_properties(${name}_tests PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
  target_include_directories(${name}_tests PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
  target_link_libraries(${name}_tests PRIVATE lfm_instances lfm_test_libraries)
  target_compile_definitions(${name}_tests PRIVATE LFM_TESTS_DIR="${CMAKE_CURRENT_SOURCE_DIR}")
  if(NOT name STREQUAL mpi)
    add_test(NAME ${name} COMMAND ${name}_tests "~[data]~[.]")
  endif()
endfunction()

lfm_add_suite(reference representation/closed_forms.cpp decision/reference.cpp information/reference.cpp)
lfm_add_suite(model detail/product.cpp model/factor_model.cpp model/predictive.cpp
  representation/propositions.cpp decision/best_action.cpp)
lfm_add_suite(estimation estimation/fit_factors.cpp estimation/inputs.cpp estimation/factor_count.cpp
  estimation/awkward.cpp estimation/fit.cpp estimation/real_data.cpp)
lfm_add_suite(information information/losses.cpp information/partitions.cpp json/json.cpp)

# This one instantiates the whole library three times over, and needs no speed.
lfm_add_suite(number_types estimation/number_types.cpp)
target_compile_options(number_types_tests PRIVATE $<$<NOT:$<BOOL:${MSVC}>>:-O0>)

add_test(NAME real_data COMMAND estimation_tests "[data]")
set_tests_properties(real_data PROPERTIES
  ENVIRONMENT LFM_DATA_DIR=${LFM_DATA_DIR} SKIP_REGULAR_EXPRESSION "skipped: LFM_DATA_DIR")

if(MPI_CXX_FOUND)
  lfm_add_suite(mpi mpi/mpi.cpp)
  target_link_libraries(mpi_tests PRIVATE MPI::MPI_CXX)
  foreach(ranks RANGE 1 4)
    lfm_add_mpi_test(mpi_${ranks} ${ranks} mpi_tests)
  endforeach()
endif()

if(TARGET analyze)
  lfm_add_suite(table analyze/table.cpp)
  target_link_libraries(table_tests PRIVATE analyze_table)
  add_test(NAME analyze COMMAND bash ${CMAKE_CURRENT_SOURCE_DIR}/analyze/end_to_end.sh
    $<TARGET_FILE:analyze> ${PROJECT_SOURCE_DIR}/examples/data/tecator.csv ${LFM_DATA_DIR})
endif()
