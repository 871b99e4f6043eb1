#include <possibility/io/cifar.hpp>
#include <possibility/io/npy.hpp>

#include "support/files.hpp"
#include "support/testing.hpp"

namespace {

/// Laid out as numpy.save does.
std::string npy_file(const std::string& type, const std::string& fortran, const std::string& shape,
                     const std::string& data) {
  std::string header =
      "{'descr': '" + type + "', 'fortran_order': " + fortran + ", 'shape': " + shape + ", }";
  header.resize(117, ' ');
  return std::string("\x93NUMPY\1\0v\0", 10) + header + '\n' + data;
}

std::string cifar_record(const std::string& labels) {
  return labels + 'R' + std::string(1023, 'r') + std::string(1024, 'g') + std::string(1023, 'b') +
         'B';
}

}  // namespace

TEST_CASE_FIXTURE(testing::Scratch, ".npy files read the same in either storage order") {
  for (const auto& bytes : {npy_file("|u1", "False", "(2, 3, 2)", "abcdefghijkl"),
                            npy_file("|u1", "True", "(2, 3, 2)", "agciekbhdjfl")}) {
    const auto array = ps::io::read_npy(write("array", bytes));
    CHECK(array.shape == std::vector<Index>{2, 3, 2});
    CHECK(std::string(array.values.data(), array.values.data() + 12) == "abcdefghijkl");
  }
  CHECK(ps::io::read_npy(write("vector", npy_file("|u1", "False", "(3,)", "abc"))).values.rows() ==
        3);
}

TEST_CASE_FIXTURE(testing::Scratch, "a bad .npy file is refused by name") {
  using ps::io::FileError;
  const auto read = [&](const std::string& bytes) { return ps::io::read_npy(write("bad", bytes)); };
  const auto shaped = [&](const std::string& shape) {
    return read(npy_file("|u1", "False", shape, "ab"));
  };
  const std::string good = npy_file("|u1", "False", "(2,)", "ab");
  for (std::size_t size = 0; size < good.size(); ++size)
    CHECK_ERROR(FileError, "bad: truncated", read(good.substr(0, size)));
  CHECK_ERROR(FileError, "not a .npy file", read("PK\3\4 an .npz archive"));
  CHECK_ERROR(FileError, "its type is <f4; expected uint8",
              read(npy_file("<f4", "False", "(1,)", "abcd")));
  CHECK_ERROR(FileError, "header passes the limit", read(std::string("\x93NUMPY\2\0\0\0\0\1", 12)));
  CHECK_ERROR(FileError, "claims more than the limit", shaped("(18446744073709551615,)"));
  CHECK_ERROR(FileError, "header is damaged", shaped("(-2,)"));
  CHECK_ERROR(FileError, "no dimensions", shaped("()"));
}

TEST_CASE_FIXTURE(testing::Scratch, "real .npy files read the same in any width and order") {
  using namespace std::string_literals;
  using ps::io::FileError;
  const auto read = [&](const char* type, const char* fortran, const std::string& shape,
                        const std::string& data) {
    return ps::io::read_real_npy(write("real", npy_file(type, fortran, shape, data))).values;
  };
  const ps::RowMatrix<double> expected{{1, -2}, {0.5, -testing::inf}};
  const std::string little = "\0\0\x80\x3F\0\0\0\xC0\0\0\0\x3F\0\0\x80\xFF"s, pad(6, '\0');
  const std::string big = "\x3F\xF0" + pad + "\x3F\xE0" + pad + "\xC0\0"s + pad + "\xFF\xF0" + pad;
  CHECK(read("<f4", "False", "(2, 2)", little) == expected);
  CHECK(read(">f8", "True", "(2, 2)", big) == expected);
  CHECK_ERROR(FileError, "holds 3 of the 4 values", read("<f4", "False", "(4,)", little.substr(1)));
  CHECK(read("<f2", "False", "(2, 2)", "\0\x3C\0\xC0\0\x38\0\xFC"s) == expected);
  CHECK_ERROR(FileError, "<i2; expected float16, float32", read("<i2", "False", "(8,)", little));
  CHECK_ERROR(FileError, "more than the limit", read("<f8", "False", "(2000000000,)", big));
  CHECK_ERROR(FileError, "holds 4 of the 1000000000", read("<f8", "False", "(1000000000,)", big));
}

TEST_CASE_FIXTURE(testing::Scratch,
                  "CIFAR records get their channels innermost, and bad ones are refused") {
  using ps::io::Cifar, ps::io::FileError, ps::io::read_cifar;
  const std::string ten = cifar_record("\3") + cifar_record("\x09"),
                    hundred = cifar_record("\x13\x63");
  const auto images = read_cifar(write("ten", ten), Cifar::ten);
  CHECK(images.labels.size() == 2);
  CHECK(images.labels[1] == 9);
  const std::string second(&images.pixels(1, 0), &images.pixels(1, 0) + 3072);
  CHECK(second.starts_with("Rgbrgb"));
  CHECK(second.ends_with("rgbrgB"));
  CHECK(read_cifar(write("hundred", hundred), Cifar::hundred).labels[0] == 99);

  CHECK_ERROR(FileError, "hundred: record 0 has a label that CIFAR-10 does not",
              read_cifar(folder / "hundred", Cifar::ten));
  CHECK_ERROR(FileError, "cut: truncated in record 1",
              read_cifar(write("cut", ten.substr(0, 4000)), Cifar::ten));
  CHECK_ERROR(FileError, "it is empty", read_cifar(write("none", ""), Cifar::ten));
  resize_file(folder / "none", 3073 * (ps::io::max_cifar_records + 1));
  CHECK_ERROR(FileError, "more than the limit", read_cifar(folder / "none", Cifar::ten));
}
