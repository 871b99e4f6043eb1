# Defines the library's targets, in the source tree and in an installed copy alike:
#   possibility::possibility  Eigen, xsimd and, where it is found, OpenMP
#   possibility::io           adds zlib and nlohmann-json, for the headers in io/
#   possibility::special      adds Boost.Math's headers, for cuts, quantiles and searches
# A component exists when its dependencies are found. Sets possibility_NOT_FOUND_MESSAGE when the
# core's are missing. Eigen and xsimd are found unversioned, as each accepts only its own major.
function(possibility_define_targets include_dir)
  find_package(Eigen3 QUIET NO_MODULE)
  find_package(xsimd QUIET)
  if(NOT Eigen3_FOUND OR Eigen3_VERSION VERSION_LESS 3.4 OR NOT xsimd_FOUND OR xsimd_VERSION VERSION_LESS 8.1)
    set(possibility_NOT_FOUND_MESSAGE
      "possibility needs Eigen 3.4 and xsimd 8.1 or later (Debian: libeigen3-dev libxsimd-dev); found Eigen '${Eigen3_VERSION}' and xsimd '${xsimd_VERSION}'"
      PARENT_SCOPE)
    return()
  endif()
  if(TARGET possibility::possibility)
    return()
  endif()

  # Only xsimd's headers: Debian's xsimd target also names a library, xtl, that it does not define.
  add_library(possibility_xsimd INTERFACE IMPORTED GLOBAL)
  get_target_property(xsimd_headers xsimd INTERFACE_INCLUDE_DIRECTORIES)
  target_include_directories(possibility_xsimd INTERFACE ${xsimd_headers})

  add_library(possibility::possibility INTERFACE IMPORTED GLOBAL)
  target_include_directories(possibility::possibility INTERFACE "${include_dir}")
  target_compile_features(possibility::possibility INTERFACE cxx_std_20)
  target_link_libraries(possibility::possibility INTERFACE Eigen3::Eigen possibility_xsimd)
  if(POSSIBILITY_USE_OPENMP OR NOT DEFINED POSSIBILITY_USE_OPENMP)
    find_package(OpenMP QUIET COMPONENTS CXX)
    if(OpenMP_CXX_FOUND)
      target_link_libraries(possibility::possibility INTERFACE OpenMP::OpenMP_CXX)
    endif()
  endif()

  find_package(ZLIB QUIET)
  find_package(nlohmann_json QUIET)
  possibility_define_component(io ZLIB::ZLIB nlohmann_json::nlohmann_json)
  find_package(Boost 1.74 QUIET CONFIG)
  possibility_define_component(special Boost::headers)
endfunction()

function(possibility_define_component name)
  foreach(dependency IN LISTS ARGN)
    if(NOT TARGET ${dependency})
      return()
    endif()
  endforeach()
  add_library(possibility::${name} INTERFACE IMPORTED GLOBAL)
  target_link_libraries(possibility::${name} INTERFACE possibility::possibility ${ARGN})
endfunction()
