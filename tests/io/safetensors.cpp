#include <possibility/io/safetensors.hpp>

#include "support/files.hpp"
#include "support/testing.hpp"

namespace {

std::string safetensors(const std::string& header, const std::string& data) {
  const std::uint64_t size = header.size();
  return std::string(reinterpret_cast<const char*>(&size), sizeof size) + header + data;
}

std::string tensor(const std::string& type, const std::string& shape, const std::string& offsets) {
  return R"({"x":{"dtype":")" + type + R"(","shape":)" + shape + R"(,"data_offsets":)" + offsets +
         "}}";
}

}  // namespace

TEST_CASE_FIXTURE(testing::Scratch, "half-precision tensors are widened") {
  const auto read = [&](const char* type, const std::string& data) {
    return ps::io::SafetensorsReader(write("file", safetensors(tensor(type, "[1]", "[0,2]"), data)))
        .read<float>("x", {1})[0];
  };
  CHECK(read("F16", {0, '\x3e'}) == 1.5);
  CHECK(read("BF16", {'\xc0', '\x3f'}) == 1.5);
}

TEST_CASE_FIXTURE(testing::Scratch, "a damaged safetensors file is refused by name") {
  using ps::io::FileError;
  const auto read = [&](const std::string& bytes) {
    return ps::io::SafetensorsReader(write("bad", bytes)).read<float>("x", {1});
  };
  const auto with = [&](const std::string& header) { return read(safetensors(header, "abcd")); };
  const std::string good = safetensors(tensor("F32", "[1]", "[0,4]"), "abcd");
  CHECK(read(good).size() == 1);
  for (std::size_t size = 0; size < good.size(); ++size)
    CHECK_ERROR(FileError, "bad: truncated", read(good.substr(0, size)));
  CHECK_ERROR(FileError, "holds 5 bytes of tensors", read(good + "e"));
  CHECK_ERROR(FileError, "not a safetensors file", read("PK\3\4 a zip archive"));
  CHECK_ERROR(FileError, "header is damaged", with("{"));
  CHECK_ERROR(FileError, "header is damaged", with("[]"));
  CHECK_ERROR(FileError, "nests deeper", with(std::string(100000, '[')));
  CHECK_ERROR(FileError, "limit of 1048576 values", with('[' + std::string(1 << 20, ',')));
  CHECK(with(R"({"__metadata__":{"a":"\"[[[[\\"},)" + tensor("F32", "[1]", "[0,4]").substr(1))
            .size() == 1);
  CHECK_ERROR(FileError, "size or offset -1", with(tensor("F32", "[-1]", "[0,4]")));
  CHECK_ERROR(FileError, "leave a gap", with(tensor("F32", "[1]", "[1,4]")));
  CHECK_ERROR(FileError, "x takes 4 bytes", with(tensor("F64", "[1]", "[0,4]")));
  CHECK_ERROR(FileError, "x has the type I32", with(tensor("I32", "[1]", "[0,4]")));
}
