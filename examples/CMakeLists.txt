if(POSSIBILITY_BUILD_TESTS)
  # Each example checks what it shows, and so is a test as well.
  file(GLOB sources CONFIGURE_DEPENDS *.cpp)
  foreach(source IN LISTS sources)
    cmake_path(GET source STEM name)
    add_executable(example_${name} ${source})
    target_link_libraries(example_${name} PRIVATE possibility_all)
    add_test(NAME example_${name} COMMAND example_${name})
  endforeach()
endif()

if(POSSIBILITY_BUILD_PROGRAM)
  add_subdirectory(cli)
endif()
