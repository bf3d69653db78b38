set(BENCHMARK_ENABLE_TESTING OFF)
lfm_require(benchmark benchmark::benchmark https://github.com/google/benchmark.git v1.9.5)

add_executable(scaling scaling.cpp)
target_link_libraries(scaling PRIVATE lfm_development benchmark::benchmark)

# race.py loads these, so that lfm and its peers read the very same arrays.
add_library(entry_points MODULE entry_points_model.cpp entry_points_fit.cpp entry_points_predict.cpp)
target_link_libraries(entry_points PRIVATE lfm_development)
add_library(native_eigen MODULE native_eigen.cpp)
target_link_libraries(native_eigen PRIVATE Eigen3::Eigen)
target_compile_features(native_eigen PRIVATE cxx_std_23)
target_compile_options(native_eigen PRIVATE -O3 -march=native)
set_target_properties(native_eigen PROPERTIES CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)

add_custom_target(benchmarks DEPENDS scaling entry_points native_eigen analyze stream_file)
if(MPI_CXX_FOUND)
  add_executable(ranks ranks.cpp)
  target_link_libraries(ranks PRIVATE lfm_development MPI::MPI_CXX)
  add_dependencies(benchmarks ranks)
endif()
