# The `possibility` program is linked from units, each of which is compiled as one file. `./run`
# builds only the units that one command needs, and editing a command rebuilds only its own.

# possibility_unit(NAME LEVEL SOURCE...)
#
# A `hot` unit has the build's own optimisation. A `warm` one has -O1, and a `cold` one none.
#
# The linker keeps the first copy that it meets of an inline function. So every program takes its
# hot units first, and cold ones are archives, which come after all else. A cold unit must leave the
# networks and kernels to a hot one; the test `cold_units` checks that.
function(possibility_unit name level)
  if(level STREQUAL "cold")
    add_library(unit_${name} STATIC ${ARGN})
    target_compile_options(unit_${name} PRIVATE -O0)
  else()
    add_library(unit_${name} OBJECT ${ARGN})
  endif()
  if(level STREQUAL "warm")
    target_compile_options(unit_${name} PRIVATE $<$<NOT:$<CONFIG:Debug>>:-O1>)
  endif()
  set_target_properties(unit_${name} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0
    OPTIMIZE_DEPENDENCIES ON)
  target_link_libraries(unit_${name} PRIVATE possibility::table possibility_csv possibility::compiled)
  set_property(GLOBAL APPEND PROPERTY possibility_${level}_units ${name})
endfunction()

# possibility_program(TARGET PATH COMMANDS name... UNITS name...)
function(possibility_program target path)
  cmake_parse_arguments(PARSE_ARGV 2 arg "" "" "COMMANDS;UNITS")
  add_executable(${target} "${PROJECT_SOURCE_DIR}/examples/cli/main.cpp")
  cmake_path(GET path FILENAME file)
  cmake_path(GET path PARENT_PATH folder)
  set_target_properties(${target} PROPERTIES OUTPUT_NAME ${file}
    RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/${folder}")
  list(TRANSFORM arg_COMMANDS PREPEND add_)
  list(JOIN arg_COMMANDS "," commands)
  target_compile_definitions(${target} PRIVATE "POSSIBILITY_COMMANDS=${commands}")
  target_compile_options(${target} PRIVATE -O0)
  target_link_libraries(${target} PRIVATE possibility::compiled)
  foreach(level hot warm cold)
    get_property(units GLOBAL PROPERTY possibility_${level}_units)
    foreach(unit IN LISTS units)
      if(unit IN_LIST arg_UNITS)
        target_link_libraries(${target} PRIVATE unit_${unit})
      endif()
    endforeach()
  endforeach()
  # The flags come last, since the other units call them.
  target_link_libraries(${target} PRIVATE unit_flags possibility::table possibility_csv)
endfunction()
