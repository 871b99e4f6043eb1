# Defines the library's targets, in the source tree and in an installed copy alike:
#   possibility::possibility  Eigen, xsimd and, where it is found, OpenMP
#   possibility::io           adds zlib and nlohmann-json, for the headers in io/
#   possibility::special      adds Boost.Math's headers, for cuts, quantiles and searches
#   possibility::table        adds both of those, utf8proc and Howard Hinnant's date, for table/
# A component exists when its dependencies are found, or the parent project has defined them. Sets
# possibility_NOT_FOUND_MESSAGE when the core's are missing.
include("${CMAKE_CURRENT_LIST_DIR}/compiled.cmake")

macro(possibility_find target)
  if(NOT TARGET ${target})
    find_package(${ARGN} QUIET)
  endif()
endmacro()

function(possibility_define_targets include_dir)
  if(TARGET possibility::possibility)
    return()
  endif()
  # Unversioned, as each accepts only its own major version. The headers check the versions.
  possibility_find(Eigen3::Eigen Eigen3 NO_MODULE)
  possibility_find(xsimd xsimd)
  foreach(dependency Eigen3::Eigen xsimd)
    if(NOT TARGET ${dependency})
      set(possibility_NOT_FOUND_MESSAGE
        "possibility needs Eigen 3.4 and xsimd 8.1 or later (Debian: libeigen3-dev libxsimd-dev), and did not find ${dependency}"
        PARENT_SCOPE)
      return()
    endif()
  endforeach()

  # Only xsimd's headers: Debian's xsimd target also names a library, xtl, that it does not define.
  add_library(possibility_xsimd INTERFACE IMPORTED GLOBAL)
  get_target_property(xsimd_headers xsimd INTERFACE_INCLUDE_DIRECTORIES)
  if(xsimd_headers)
    target_include_directories(possibility_xsimd INTERFACE ${xsimd_headers})
  else()
    target_link_libraries(possibility_xsimd INTERFACE xsimd)
  endif()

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

  possibility_find(ZLIB::ZLIB ZLIB)
  possibility_find(nlohmann_json::nlohmann_json nlohmann_json)
  possibility_define_component(io ZLIB::ZLIB nlohmann_json::nlohmann_json)
  possibility_find(Boost::headers Boost 1.74 CONFIG)
  possibility_define_component(special Boost::headers)
  possibility_find(date::date date CONFIG)
  possibility_find_utf8proc()
  possibility_define_component(table possibility::io possibility::special date::date possibility_utf8proc)
endfunction()

# Debian's utf8proc has no CMake package.
function(possibility_find_utf8proc)
  find_path(utf8proc_INCLUDE_DIR utf8proc.h)
  find_library(utf8proc_LIBRARY utf8proc)
  if(utf8proc_INCLUDE_DIR AND utf8proc_LIBRARY)
    add_library(possibility_utf8proc UNKNOWN IMPORTED GLOBAL)
    set_target_properties(possibility_utf8proc PROPERTIES IMPORTED_LOCATION "${utf8proc_LIBRARY}"
      INTERFACE_INCLUDE_DIRECTORIES "${utf8proc_INCLUDE_DIR}")
  endif()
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
