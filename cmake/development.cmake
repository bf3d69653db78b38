# Settings for the project's own programs. None of them reaches a consumer of lfm::lfm.
option(LFM_OPENMP "Use OpenMP in the tests, examples and benchmarks, if it is found" ON)
option(LFM_MPI "Build the MPI test and example, if MPI is found" ON)
option(LFM_WERROR "Treat warnings as errors" OFF)
set(LFM_DATA_DIR "" CACHE PATH "Real data sets for the tests; those tests are skipped without it")
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)

add_library(lfm_development INTERFACE)
target_link_libraries(lfm_development INTERFACE lfm::compiled)
set(warnings -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wold-style-cast -Wnon-virtual-dtor
  $<$<CXX_COMPILER_ID:Clang>:-Wno-c2y-extensions> # The macros of Catch2 use __COUNTER__.
  $<$<BOOL:${LFM_WERROR}>:-Werror>)
target_compile_options(lfm_development INTERFACE ${warnings})
target_compile_options(lfm_compiled PRIVATE ${warnings})
if(LFM_OPENMP)
  find_package(OpenMP QUIET)
  if(OpenMP_CXX_FOUND)
    target_link_libraries(lfm_development INTERFACE OpenMP::OpenMP_CXX)
  endif()
endif()
if(LFM_MPI)
  set(MPI_CXX_SKIP_MPICXX ON)
  find_package(MPI QUIET COMPONENTS CXX)
endif()

# Tests and examples spend their time in lfm::compiled, so optimising them would only slow the
# build. Its objects go first, so that the linker keeps its copy of each inline function.
add_library(lfm_unoptimised INTERFACE)
target_link_libraries(lfm_unoptimised INTERFACE lfm_development)
if(NOT LFM_BUILD_BENCHMARKS)
  target_compile_options(lfm_unoptimised INTERFACE -O0)
  target_link_options(lfm_unoptimised INTERFACE $<TARGET_OBJECTS:lfm_compiled>)
endif()

# Ranks stay on this machine, and talk over shared memory.
function(lfm_add_mpi_test name ranks target)
  add_test(NAME ${name} COMMAND ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} ${ranks} $<TARGET_FILE:${target}>)
  set(environment OMP_NUM_THREADS=1 OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
    OMPI_MCA_rmaps_base_oversubscribe=1 PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe
    OMPI_MCA_mpi_yield_when_idle=1 OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,vader
    OMPI_MCA_btl_vader_single_copy_mechanism=none OMPI_MCA_oob_tcp_if_include=127.0.0.1/8
    OMPI_MCA_plm=isolated)
  set_tests_properties(${name} PROPERTIES ENVIRONMENT "${environment}" TIMEOUT 300 PROCESSORS ${ranks})
endfunction()
