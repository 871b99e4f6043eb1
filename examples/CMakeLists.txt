if(POSSIBILITY_BUILD_TESTS)
  # Each example checks what it shows, and so is a test as well.
  file(GLOB sources CONFIGURE_DEPENDS *.cpp)
  foreach(source IN LISTS sources)
    cmake_path(GET source STEM name)
    add_executable(example_${name} ${source})
    target_link_libraries(example_${name} PRIVATE possibility_all
      $<TARGET_NAME_IF_EXISTS:possibility::compiled>)
    target_compile_options(example_${name} PRIVATE -O0)  # They run for less time than -O2 takes.
    add_test(NAME example_${name} COMMAND example_${name})
  endforeach()
  set_tests_properties(example_classifier PROPERTIES FIXTURES_SETUP saved_model)
  set_tests_properties(example_service PROPERTIES FIXTURES_REQUIRED saved_model)
endif()

if(POSSIBILITY_BUILD_PROGRAM)
  include(../cmake/program.cmake)
  add_subdirectory(cli)
  add_subdirectory(reproduce)
  set(every_unit)
  foreach(level hot warm cold)
    get_property(units GLOBAL PROPERTY possibility_${level}_units)
    list(APPEND every_unit ${units})
  endforeach()
  possibility_program(program possibility
    COMMANDS demo fit predict score verify reproduce UNITS ${every_unit})
endif()
