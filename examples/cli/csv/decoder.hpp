#pragma once

// Bytes to text.

#include "messages.hpp"
#include "other_formats.hpp"

#include <iconv.h>

#include <cerrno>
#include <cstdint>
#include <istream>
#include <memory>

namespace cli {

/// A stream as UTF-8 whose lines end in '\n'. A byte-order mark overrides `encoding`.
class Decoder {
 public:
  Decoder(std::istream& bytes, std::string file, std::string encoding)
      : bytes_(bytes), file_(std::move(file)), encoding_(std::move(encoding)) {}

  /// Appends the next piece, which may be empty, or returns false at the end.
  bool more(std::string& text) {
    const std::size_t kept = raw_.size();
    raw_.resize(piece);
    bytes_.read(raw_.data() + kept, static_cast<std::streamsize>(piece - kept));
    if (bytes_.bad()) throw TableError(file_, "it cannot be read");
    raw_.resize(kept + static_cast<std::size_t>(bytes_.gcount()));
    if (raw_.empty() && !converter_) return false;
    if (!converter_) open();
    const bool ended = raw_.empty();

    char *in = raw_.data(), *out = decoded_.data();
    std::size_t in_left = raw_.size(), out_left = decoded_.size();
    // Null input asks for any character that the converter has held back.
    const bool stopped =
        iconv(converter_.get(), ended ? nullptr : &in, &in_left, &out, &out_left) == SIZE_MAX;
    // A character that the end of a piece cuts in two waits for the next piece.
    const bool invalid = stopped && (errno == EILSEQ || in_left == raw_.size());
    raw_.erase(0, raw_.size() - in_left);
    append({decoded_.data(), decoded_.size() - out_left}, text);
    if (invalid) {
      throw TableError(place(), "this is not ", encoding_,
                       " text; name the file's encoding, such as ",
                       "--encoding windows-1252 for Excel in Western Europe and the Americas");
    }
    return !ended || out_left < decoded_.size();
  }

  /// The encoding in use, once a piece has been read.
  [[nodiscard]] const std::string& encoding() const { return encoding_; }

 private:
  static constexpr std::size_t piece = 1 << 16;

  void open() {
    if (const std::string_view other = other_format(raw_); !other.empty())
      throw TableError(file_, "it is ", other);
    if (raw_.starts_with("\xFF\xFE") || raw_.starts_with("\xFE\xFF")) encoding_ = "UTF-16";
    if (raw_.starts_with("\xEF\xBB\xBF")) {
      encoding_ = "UTF-8";
      raw_.erase(0, 3);
    }
    iconv_t converter = iconv_open("UTF-8", encoding_.c_str());
    if (reinterpret_cast<std::intptr_t>(converter) == -1) {
      throw TableError(file_, "the encoding ", cite(encoding_),
                       " is unknown; `iconv -l` lists them");
    }
    converter_.reset(converter);
  }

  void append(std::string_view decoded, std::string& text) {
    for (const char c : decoded) {
      if (c == '\0') {
        throw TableError(place(), "there is a zero byte; expected text (for UTF-16 without a ",
                         "byte-order mark, pass --encoding UTF-16LE)");
      }
      if (c != '\r' && c != '\n') {
        text += c;
        character_ += (c & 0xC0) != 0x80 ? 1 : 0;
      } else if (c == '\r' || previous_ != '\r') {
        text += '\n';
        ++line_;
        character_ = 1;
      }
      previous_ = c;
    }
  }

  [[nodiscard]] std::string place() const {
    return join(at_line(file_, line_), ", character ", character_);
  }

  std::istream& bytes_;
  std::string file_;
  std::string encoding_;
  std::unique_ptr<std::remove_pointer_t<iconv_t>, int (*)(iconv_t)> converter_{nullptr,
                                                                               iconv_close};
  std::string raw_;
  std::string decoded_ = std::string(4 * piece, ' ');  ///< UTF-8 has up to 4 bytes a character
  std::size_t line_ = 1;
  std::size_t character_ = 1;
  char previous_ = 0;
};

}  // namespace cli
