find_package(doctest REQUIRED)
find_package(nlohmann_json REQUIRED)

add_library(test_support OBJECT support/main.cpp)
target_link_libraries(test_support PUBLIC doctest::doctest nlohmann_json::nlohmann_json possibility::io)
target_include_directories(test_support PUBLIC .)
target_compile_definitions(test_support PUBLIC DOCTEST_CONFIG_SUPER_FAST_ASSERTS
  POSSIBILITY_TEST_DIR="${CMAKE_CURRENT_SOURCE_DIR}")
if(CMAKE_SYSTEM_NAME STREQUAL "Linux")
  # Sends every allocation in our code through the counter in support/main.cpp.
  target_compile_definitions(test_support PUBLIC POSSIBILITY_COUNTS_ALLOCATIONS)
  target_link_options(test_support PUBLIC
    LINKER:--wrap=malloc,--wrap=calloc,--wrap=realloc,--wrap=_Znwm,--wrap=_ZnwmSt11align_val_t)
endif()

add_custom_target(tests)

# A folder's tests compile as one unit, so that Eigen is parsed once for all of them.
function(possibility_test name folder)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  add_executable(test_${name} ${sources})
  set_target_properties(test_${name} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
  target_link_libraries(test_${name} PRIVATE test_support ${ARGN})
  add_test(NAME ${name} COMMAND test_${name})
  add_dependencies(tests test_${name})
endfunction()

# The slowest to compile come first, so that no core idles at the end. The tests of nn/ and io/ use
# the headers alone, as users do by default.
possibility_test(models models possibility::special possibility::compiled)
possibility_test(scalars scalars possibility::special)
possibility_test(core .)
possibility_test(calculus calculus possibility::special)
possibility_test(tools tools possibility::special)
# These run for less time than -O2 takes. The tests of rounding must still meet the optimiser.
target_compile_options(test_tools PRIVATE -O0)
set_source_files_properties(tools/interval_number.cpp PROPERTIES COMPILE_OPTIONS -O2 SKIP_UNITY_BUILD_INCLUSION ON)
possibility_test(batch batch)
possibility_test(contour contour possibility::special)
possibility_test(filter filter possibility::special)
add_subdirectory(misuse)
possibility_test(simd simd)
possibility_test(loss loss)
possibility_test(nn nn)
possibility_test(report report)
possibility_test(regression regression possibility::special)
possibility_test(io io)
possibility_test(metrics metrics)

# Unoptimised, the vector kernels and multiprecision filters would make these take minutes.
foreach(name loss nn models filter)
  target_compile_options(test_${name} PRIVATE $<$<CONFIG:Debug>:-O1>)
endforeach()

if(POSSIBILITY_BUILD_PROGRAM)
  find_package(Python3 REQUIRED COMPONENTS Interpreter)
  possibility_test(cli cli possibility::special possibility_download)
  # The tables' tests borrow the program's compiled networks and reader, and compare with the program.
  possibility_test(table table possibility::table possibility_csv unit_classifier unit_regressor
    unit_estimators unit_csv possibility::compiled)
  set_tests_properties(table PROPERTIES ENVIRONMENT "POSSIBILITY=$<TARGET_FILE:program>")
  foreach(name cli table)
    target_compile_options(test_${name} PRIVATE -O0)  # They run for less time than -O2 takes.
  endforeach()
  if(POSSIBILITY_BUILD_FUZZERS)
    add_subdirectory(fuzz)
  endif()
  add_dependencies(tests program)
  if(NOT CMAKE_BUILD_TYPE STREQUAL "Debug")
    get_property(archives GLOBAL PROPERTY possibility_cold_units)
    list(TRANSFORM archives REPLACE ".+" "$<TARGET_FILE:unit_\\0>")
    add_test(NAME cold_units COMMAND "${CMAKE_NM}" --demangle --defined-only ${archives})
    set_tests_properties(cold_units PROPERTIES PASS_REGULAR_EXPRESSION "experiments::add_demo"
      FAIL_REGULAR_EXPRESSION "xsimd::|possibility::simd::|gebp_kernel")
  endif()
  add_test(NAME program
    COMMAND Python3::Interpreter -B -m unittest discover -s "${CMAKE_CURRENT_SOURCE_DIR}/cli")
  set_tests_properties(program PROPERTIES
    ENVIRONMENT "POSSIBILITY=$<TARGET_FILE:program>;POSSIBILITY_CONFIG=$<CONFIG>")
endif()
