# Builds libpossibility_torch.so for the PyTorch that PYTHON imports.
cmake_minimum_required(VERSION 3.21)
project(possibility_torch LANGUAGES CXX)

set(PYTHON python3 CACHE STRING "A Python that has PyTorch")
option(POSSIBILITY_NATIVE "Build for this machine's CPU" ON)

# PyTorch's own CMake package would ask for the CUDA toolkit or for protobuf, and we need neither.
execute_process(
  COMMAND "${PYTHON}" -c
    "import sys, torch; print(torch.__path__[0], sys.prefix, int(torch.compiled_with_cxx11_abi()), sep=';', end='')"
  WORKING_DIRECTORY "${PROJECT_BINARY_DIR}"
  OUTPUT_VARIABLE answers ERROR_VARIABLE complaint RESULT_VARIABLE failure)
if(failure)
  message(FATAL_ERROR "'${PYTHON}' cannot import PyTorch (${failure}). "
    "Set PYTHON to one that can, or run: ${PYTHON} -m pip install torch\n${complaint}")
endif()
list(POP_FRONT answers package prefix cxx11_abi)

# pip keeps the headers in the package, and conda in the environment.
set(search PATHS "${package}" "${prefix}" NO_DEFAULT_PATH NO_CACHE REQUIRED)
find_path(torch_headers torch/library.h PATH_SUFFIXES include ${search})
find_library(torch_cpu torch_cpu PATH_SUFFIXES lib ${search})
find_library(c10 c10 PATH_SUFFIXES lib ${search})

cmake_path(SET root NORMALIZE "${PROJECT_SOURCE_DIR}/../..")
add_subdirectory("${root}" possibility)

add_library(possibility_torch MODULE ops.cpp)
set_target_properties(possibility_torch PROPERTIES
  CXX_EXTENSIONS OFF CXX_VISIBILITY_PRESET hidden EXPORT_COMPILE_COMMANDS ON)
target_include_directories(possibility_torch SYSTEM PRIVATE "${torch_headers}")
target_link_libraries(possibility_torch PRIVATE possibility::possibility "${torch_cpu}" "${c10}")
target_compile_definitions(possibility_torch PRIVATE
  _GLIBCXX_USE_CXX11_ABI=${cxx11_abi} AT_PER_OPERATOR_HEADERS NDEBUG)
target_compile_options(possibility_torch PRIVATE -O2 $<$<BOOL:${POSSIBILITY_NATIVE}>:-march=native>)

if("$ENV{POSSIBILITY_STRICT}")
  # Imported targets count as system headers, which would hide our own warnings from us.
  set_target_properties(possibility::possibility PROPERTIES INTERFACE_INCLUDE_DIRECTORIES "")
  target_include_directories(possibility_torch PRIVATE "${root}/include")
  target_compile_options(possibility_torch PRIVATE -Wall -Wextra -Wpedantic -Wshadow -Werror)
endif()
