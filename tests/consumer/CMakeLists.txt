# A user's project. It takes an installed copy, a source tree, or a git repository; main.cpp is a
# copy of examples/readme.cpp.
cmake_minimum_required(VERSION 3.21)
project(consumer CXX)
enable_testing()

if(POSSIBILITY_SOURCE)
  add_subdirectory("${POSSIBILITY_SOURCE}" possibility)
elseif(POSSIBILITY_GIT)
  include(FetchContent)
  FetchContent_Declare(possibility GIT_REPOSITORY "${POSSIBILITY_GIT}" GIT_TAG main)
  FetchContent_MakeAvailable(possibility)
else()
  find_package(possibility 0.1 REQUIRED COMPONENTS io special)
endif()
add_executable(consumer main.cpp)
target_link_libraries(consumer PRIVATE possibility::possibility)
