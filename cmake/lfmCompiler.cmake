# Stops an old compiler here, with one message, instead of in the headers with hundreds.
block()
  if(NOT LFM_OLDEST_GCC)
    set(LFM_OLDEST_GCC 16)
  endif()
  set(oldest_GNU ${LFM_OLDEST_GCC})
  set(oldest_Clang 22)
  include(CheckCXXSymbolExists)
  set(CMAKE_REQUIRED_QUIET ON)
  set(CMAKE_CXX_STANDARD 23)
  set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
  if("cxx_std_23" IN_LIST CMAKE_CXX_COMPILE_FEATURES)
    check_cxx_symbol_exists(__cpp_lib_print version LFM_HAS_CXX23_LIBRARY)
  endif()
  if(CMAKE_CXX_COMPILER_VERSION VERSION_LESS "${oldest_${CMAKE_CXX_COMPILER_ID}}" OR NOT LFM_HAS_CXX23_LIBRARY)
    message(FATAL_ERROR "lfm needs C++23 and its standard library: GCC 16, or clang 22 with GCC 16's "
      "library. This is ${CMAKE_CXX_COMPILER_ID} ${CMAKE_CXX_COMPILER_VERSION}. "
      "Name another in the environment variable CXX, as in CXX=g++-16 ./run demo. "
      "If you call cmake yourself, add --fresh, since it caches the compiler.")
  endif()
endblock()
