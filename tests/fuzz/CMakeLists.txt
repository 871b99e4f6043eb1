foreach(name files table)
  add_executable(fuzz_${name} ${name}.cpp)
  target_link_libraries(fuzz_${name} PRIVATE possibility_all)
  target_compile_options(fuzz_${name} PRIVATE -O1 -fsanitize=fuzzer)
  target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
endforeach()
# Compiled again here, since the fuzzer needs to see its branches.
target_sources(fuzz_table PRIVATE ../../examples/cli/csv/dialect.cpp ../../examples/cli/csv/reader.cpp)
target_link_libraries(fuzz_table PRIVATE possibility_csv)
