#pragma once

#include <nlohmann/json.hpp>

#include <fstream>
#include <string>

namespace testing {

/// A file of tests/reference.
inline nlohmann::json reference(const std::string& name) {
  return nlohmann::json::parse(std::ifstream(POSSIBILITY_TEST_DIR "/reference/" + name));
}

}  // namespace testing
