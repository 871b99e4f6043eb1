# Adds possibility::compiled, a static library with the float kernels of every layer. A file that
# links it does not compile them again. It is built with the flags of the directory that calls this.
function(possibility_add_compiled)
  if(TARGET possibility_compiled)
    return()
  endif()
  add_library(possibility_compiled STATIC EXCLUDE_FROM_ALL "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/compiled.cpp")
  add_library(possibility::compiled ALIAS possibility_compiled)
  set_target_properties(possibility_compiled PROPERTIES POSITION_INDEPENDENT_CODE ON)
  target_compile_definitions(possibility_compiled PUBLIC POSSIBILITY_COMPILED)
  target_link_libraries(possibility_compiled PUBLIC possibility::possibility)
endfunction()
