# lfm::compiled holds the float and double instantiations. It is installed as source, and built
# only in a project that links it, so that it has that project's compiler, flags and Eigen.
function(lfm_add_compiled folder)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  add_library(lfm_compiled STATIC EXCLUDE_FROM_ALL ${sources})
  add_library(lfm::compiled ALIAS lfm_compiled)
  target_link_libraries(lfm_compiled PUBLIC lfm::lfm)
  target_compile_definitions(lfm_compiled PUBLIC LFM_COMPILED)
  set_target_properties(lfm_compiled PROPERTIES POSITION_INDEPENDENT_CODE ON CXX_SCAN_FOR_MODULES OFF)
  # Without this, position-independent code inlines less than the headers do in a program.
  target_compile_options(lfm_compiled PRIVATE $<$<CXX_COMPILER_ID:GNU>:-fno-semantic-interposition>)
endfunction()
