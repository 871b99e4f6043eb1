# Settings for our own programs, tests and benchmarks. None of them reaches a user's target.
option(POSSIBILITY_NATIVE "Build our programs for this machine's CPU" OFF)
option(POSSIBILITY_WARNINGS_AS_ERRORS "Fail our build on any warning" $ENV{POSSIBILITY_STRICT})

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

# Imported targets count as system headers, which would hide our own warnings from us.
set_target_properties(possibility::possibility PROPERTIES INTERFACE_INCLUDE_DIRECTORIES "")
add_library(possibility_headers INTERFACE)
target_include_directories(possibility_headers INTERFACE "${PROJECT_SOURCE_DIR}/include")
target_link_libraries(possibility::possibility INTERFACE possibility_headers)

add_compile_options(-Wall -Wextra -Wpedantic -Wshadow
  $<$<BOOL:${POSSIBILITY_WARNINGS_AS_ERRORS}>:-Werror>
  $<$<BOOL:${POSSIBILITY_NATIVE}>:-march=native>)

possibility_add_compiled()
# Unoptimised, the vector kernels would make the tests take minutes.
target_compile_options(possibility_compiled PRIVATE $<$<CONFIG:Debug>:-O1>)

# The library with every component.
add_library(possibility_all INTERFACE)
target_link_libraries(possibility_all INTERFACE possibility::io
  $<TARGET_NAME_IF_EXISTS:possibility::special> $<TARGET_NAME_IF_EXISTS:possibility::table>)
