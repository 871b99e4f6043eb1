find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(CURL REQUIRED)
find_package(LibArchive REQUIRED)
find_package(OpenSSL REQUIRED COMPONENTS Crypto)
find_package(Iconv REQUIRED)

# What the headers in table/ need. Neither libcsv nor Debian's utf8proc has a CMake package.
add_library(possibility_table INTERFACE)
target_link_libraries(possibility_table INTERFACE
  possibility_headers Boost::headers Iconv::Iconv nlohmann_json::nlohmann_json)
foreach(name csv utf8proc)
  find_path(${name}_INCLUDE_DIR ${name}.h REQUIRED)
  find_library(${name}_LIBRARY ${name} REQUIRED)
  target_include_directories(possibility_table SYSTEM INTERFACE "${${name}_INCLUDE_DIR}")
  target_link_libraries(possibility_table INTERFACE "${${name}_LIBRARY}")
endforeach()

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(program ${sources})
# One unit, so that Eigen, CLI11 and the trainer are compiled once.
set_target_properties(program PROPERTIES OUTPUT_NAME possibility
  RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}" UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
target_compile_definitions(program PRIVATE POSSIBILITY_VERSION="${PROJECT_VERSION}")
target_link_libraries(program PRIVATE
  possibility_all possibility_table CLI11::CLI11 CURL::libcurl LibArchive::LibArchive OpenSSL::Crypto)
