find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(CURL REQUIRED)
find_package(OpenSSL REQUIRED COMPONENTS Crypto)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(program ${sources})
# One unit, so that Eigen, CLI11 and the trainer are compiled once.
set_target_properties(program PROPERTIES OUTPUT_NAME possibility
  RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}" UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
target_compile_definitions(program PRIVATE POSSIBILITY_VERSION="${PROJECT_VERSION}")
target_link_libraries(program PRIVATE
  possibility_all CLI11::CLI11 nlohmann_json::nlohmann_json CURL::libcurl OpenSSL::Crypto)
