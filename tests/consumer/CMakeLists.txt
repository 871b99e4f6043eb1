# A user's project: it takes an installed copy, or with POSSIBILITY_SOURCE the source tree.
cmake_minimum_required(VERSION 3.21)
project(consumer CXX)

if(POSSIBILITY_SOURCE)
  add_subdirectory("${POSSIBILITY_SOURCE}" possibility)
else()
  find_package(possibility 0.1 REQUIRED COMPONENTS io)
endif()
add_executable(consumer ../../examples/readme.cpp)
target_link_libraries(consumer PRIVATE possibility::possibility)
