function(lfm_add_example name)
  add_executable(${name} ${name}.cpp)
  target_link_libraries(${name} PRIVATE lfm_unoptimised)
endfunction()

set(examples spectra classes portfolio_risk macro_forecast many_tasks unequal_costs gamma_family
  paper_figures quantizers)
if(CMAKE_SYSTEM_NAME STREQUAL Linux)
  list(APPEND examples stream_file)
endif()
foreach(name IN LISTS examples)
  lfm_add_example(${name})
  add_test(NAME example_${name} COMMAND ${name})
endforeach()
file(COPY data/tecator.csv DESTINATION examples/data)  # Where the examples look for it.

# These write a gnuplot script, which draws a picture of the same name.
find_program(GNUPLOT gnuplot)
if(GNUPLOT)
  foreach(name spectra classes portfolio_risk macro_forecast paper_figures quantizers)
    set_tests_properties(example_${name} PROPERTIES FIXTURES_SETUP ${name})
    add_test(NAME picture_${name} COMMAND ${GNUPLOT} ${name}.gp)
    set_tests_properties(picture_${name} PROPERTIES FIXTURES_REQUIRED ${name})
  endforeach()
endif()

if(MPI_CXX_FOUND)
  lfm_add_example(distributed)
  target_link_libraries(distributed PRIVATE MPI::MPI_CXX)
  lfm_add_mpi_test(example_distributed 2 distributed)
endif()

lfm_require_json()
target_link_libraries(spectra PRIVATE nlohmann_json::nlohmann_json)

add_subdirectory(analyze analyze_build)  # The executable itself has the path examples/analyze.
