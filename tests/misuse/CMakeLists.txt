# A mistake must get a message that names it, and no list of candidates.
add_library(misuse OBJECT misuse.cpp dangling.cpp)
target_link_libraries(misuse PRIVATE possibility::possibility)

set(compile ${CMAKE_CXX_COMPILER} -std=c++20 "-I$<JOIN:$<TARGET_PROPERTY:misuse,INCLUDE_DIRECTORIES>,$<SEMICOLON>-I>")

function(possibility_misuse name message source)
  add_test(NAME misuse_${name} COMMAND ${compile} ${ARGN} ${CMAKE_CURRENT_SOURCE_DIR}/${source}
    COMMAND_EXPAND_LISTS)
  set_tests_properties(misuse_${name} PROPERTIES
    PASS_REGULAR_EXPRESSION "error[^\n]*${message}" FAIL_REGULAR_EXPRESSION "candidate")
endfunction()

possibility_misuse(no_mode "a possibility function needs" misuse.cpp -fsyntax-only -DNO_MODE)
possibility_misuse(no_closed_form "have no closed form" misuse.cpp -fsyntax-only -DNO_CLOSED_FORM)

# Each of these stores a view of a temporary.
foreach(mistake LABELS WEIGHTS MASK MATRIX ROWS)
  possibility_misuse(dangling_${mistake} "borrows? (its|their)" dangling.cpp -fsyntax-only -D${mistake})
endforeach()

# Each of these changes what arithmetic gives.
set(flag_sets -Ofast -funsafe-math-optimizations "-ffast-math -fno-finite-math-only" -ffinite-math-only
  "-fassociative-math -fno-signed-zeros -fno-trapping-math" -freciprocal-math -fno-signed-zeros)
if(CMAKE_CXX_COMPILER_ID MATCHES Clang)
  list(APPEND flag_sets -fno-honor-nans -fno-honor-infinities)
endif()
foreach(flag_set IN LISTS flag_sets)
  separate_arguments(flags UNIX_COMMAND ${flag_set})
  string(MAKE_C_IDENTIFIER "flags${flag_set}" name)
  possibility_misuse(${name} "exact rounding" flags.cpp -O2 ${flags} -S -o /dev/null)
endforeach()

# Two files that were compiled for different CPUs must not start, whichever is linked first.
if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  foreach(side wide narrow)
    add_library(flags_${side} OBJECT flags.cpp)
    target_link_libraries(flags_${side} PRIVATE possibility::possibility)
  endforeach()
  target_compile_options(flags_wide PRIVATE -mavx -DWITH_MAIN)
  target_compile_options(flags_narrow PRIVATE -mno-avx)
  add_executable(wide_first $<TARGET_OBJECTS:flags_wide> $<TARGET_OBJECTS:flags_narrow>)
  add_executable(narrow_first $<TARGET_OBJECTS:flags_narrow> $<TARGET_OBJECTS:flags_wide>)
  foreach(program wide_first narrow_first)
    target_link_libraries(${program} PRIVATE possibility::possibility)
    add_dependencies(tests ${program})
    add_test(NAME misuse_${program} COMMAND sh -c "\"$0\" 2>&1 || true" $<TARGET_FILE:${program}>)
    set_tests_properties(misuse_${program} PROPERTIES PASS_REGULAR_EXPRESSION "expected the same CPU flags")
  endforeach()
endif()
