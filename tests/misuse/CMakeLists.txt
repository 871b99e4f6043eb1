# A mistake must get a message that names it, and no list of candidates.
add_library(misuse OBJECT misuse.cpp)
target_link_libraries(misuse PRIVATE possibility::possibility)

function(possibility_misuse mistake message)
  add_test(NAME misuse_${mistake}
    COMMAND ${CMAKE_CXX_COMPILER} -std=c++20 -fsyntax-only -D${mistake}
      "-I$<JOIN:$<TARGET_PROPERTY:misuse,INCLUDE_DIRECTORIES>,;-I>" ${CMAKE_CURRENT_SOURCE_DIR}/misuse.cpp
    COMMAND_EXPAND_LISTS)
  set_tests_properties(misuse_${mistake} PROPERTIES
    PASS_REGULAR_EXPRESSION "error[^\n]*${message}" FAIL_REGULAR_EXPRESSION "candidate")
endfunction()

possibility_misuse(NO_MODE "a possibility function needs")
possibility_misuse(NO_CLOSED_FORM "have no closed form")
