#pragma once

// Files that people mistake for CSV, known by their first bytes.

#include <algorithm>
#include <array>
#include <string_view>

namespace cli {

/// What such a file is and what to do with it, or nothing for any other.
inline std::string_view other_format(std::string_view opening) {
  struct Format {
    std::string_view start;
    std::string_view inside;  ///< tells apart the formats that are ZIP archives
    std::string_view advice;
  };
  static constexpr auto formats = std::to_array<Format>({
      {"PK\3\4", "xl/", "an Excel workbook (.xlsx); save its sheet as CSV"},
      {"PK\3\4", "opendocument", "an OpenDocument workbook (.ods); save its sheet as CSV"},
      {"PK\3\4", ".npy", "a NumPy archive (.npz); save a table as CSV, or logits with numpy.save"},
      {"PK\3\4", "data.pkl", "a PyTorch file; save a table as CSV, or logits with numpy.save"},
      {"PK\3\4", "", "a ZIP archive, or a workbook; unpack it, or save its sheet as CSV"},
      {"\xD0\xCF\x11\xE0", "", "an Excel workbook (.xls); save its sheet as CSV"},
      {"\x80\x04\x95", "", "a Python pickle; save it as CSV, such as with pandas' to_csv"},
      {"\x80\x05\x95", "", "a Python pickle; save it as CSV, such as with pandas' to_csv"},
      {"PAR1\x15", "", "a Parquet file; save it as CSV, such as with pandas' to_csv"},
      {"ARROW1",
       {"\0", 1},
       "an Arrow or Feather file; save it as CSV, such as with pandas' to_csv"},
      {"\x89HDF", "", "an HDF5 file; save a table as CSV, or logits with numpy.save"},
      {"SQLite format 3", "", "an SQLite database; export a table as CSV"},
      {"\x93NUMPY", "",
       "a NumPy array (.npy), which only score reads, and by its name; save it as CSV"},
      {"\x1F\x8B", "", "compressed with gzip; pipe it in, as in: zcat FILE | possibility ... -"},
      {"\xFD"
       "7zXZ",
       "", "compressed with xz; pipe it in, as in: xzcat FILE | possibility ... -"},
      {"\x28\xB5\x2F\xFD", "",
       "compressed with zstd; pipe it in, as in: zstdcat FILE | possibility ... -"},
      {"BZh", "1AY&SY", "compressed with bzip2; pipe it in, as in: bzcat FILE | possibility ... -"},
  });
  const auto* found = std::find_if(formats.begin(), formats.end(), [&](const Format& format) {
    return opening.starts_with(format.start) &&
           opening.find(format.inside) != std::string_view::npos;
  });
  return found == formats.end() ? "" : found->advice;
}

}  // namespace cli
