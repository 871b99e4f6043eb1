#pragma once

#include <possibility/io/gzip.hpp>

#include "missing_data.hpp"

#include <archive.h>
#include <archive_entry.h>
#include <curl/curl.h>
#include <openssl/evp.h>

#include <array>
#include <iomanip>
#include <iostream>
#include <memory>
#include <vector>

namespace experiments {

class Sha256 {
 public:
  Sha256() { EVP_DigestInit_ex(state_.get(), EVP_sha256(), nullptr); }

  void add(std::string_view bytes) { EVP_DigestUpdate(state_.get(), bytes.data(), bytes.size()); }

  /// Throws unless what was added from `url` has the hash `wanted`.
  void check(const std::string& url, const std::string& wanted) {
    std::array<unsigned char, 32> digest{};
    EVP_DigestFinal_ex(state_.get(), digest.data(), nullptr);
    std::ostringstream found;
    for (const unsigned char byte : digest)
      found << std::hex << std::setw(2) << std::setfill('0') << +byte;
    if (found.str() != wanted) refuse(url, found.str(), wanted);
  }

  [[noreturn]] static void refuse(const std::string& url, const std::string& found,
                                  const std::string& wanted) {
    throw std::runtime_error(url + ": its SHA-256 is " + found + "; expected " + wanted +
                             ". It was not kept");
  }

 private:
  std::unique_ptr<EVP_MD_CTX, void (*)(EVP_MD_CTX*)> state_{EVP_MD_CTX_new(), EVP_MD_CTX_free};
};

inline std::string fetch(const std::string& url) {
  std::cerr << "Fetching " << url << '\n';
  constexpr std::size_t max_bytes = 256 << 20;
  std::string body;
  const curl_write_callback append = [](char* data, std::size_t /*one*/, std::size_t size,
                                        void* target) {
    auto& bytes = *static_cast<std::string*>(target);
    return bytes.size() + size > max_bytes ? 0 : (bytes.append(data, size), size);
  };
  std::array<char, CURL_ERROR_SIZE> error{};
  const std::unique_ptr<CURL, void (*)(CURL*)> request(curl_easy_init(), curl_easy_cleanup);
  curl_easy_setopt(request.get(), CURLOPT_URL, url.c_str());
  curl_easy_setopt(request.get(), CURLOPT_FOLLOWLOCATION, 1L);
  curl_easy_setopt(request.get(), CURLOPT_MAXREDIRS, 10L);
  curl_easy_setopt(request.get(), CURLOPT_FAILONERROR, 1L);
  curl_easy_setopt(request.get(), CURLOPT_CONNECTTIMEOUT, 30L);
  curl_easy_setopt(request.get(), CURLOPT_LOW_SPEED_LIMIT, 1L);
  curl_easy_setopt(request.get(), CURLOPT_LOW_SPEED_TIME, 60L);
  curl_easy_setopt(request.get(), CURLOPT_ERRORBUFFER, error.data());
  curl_easy_setopt(request.get(), CURLOPT_WRITEFUNCTION, append);
  curl_easy_setopt(request.get(), CURLOPT_WRITEDATA, &body);
  const CURLcode status = curl_easy_perform(request.get());
  if (status != CURLE_OK) {
    throw MissingData("cannot fetch " + url + ": " +
                      (status == CURLE_WRITE_ERROR ? "it is larger than 256 MiB" : error.data()));
  }
  return body;
}

/// Fetches `url` to `path`, which appears only if its contents, after any gunzip, have the hash.
inline void download(const std::string& url, const std::filesystem::path& path,
                     const std::string& sha256) {
  const std::string body = fetch(url);
  std::filesystem::create_directories(path.parent_path());
  possibility::io::AtomicFile file(path);
  file.write(body);
  possibility::io::GzipReader reader(file.flush());
  Sha256 hash;
  try {
    std::vector<char> block(1 << 16);
    while (const std::size_t size = reader.read(block.data(), block.size()))
      hash.add({block.data(), size});
  } catch (const possibility::io::FileError&) {
    Sha256::refuse(url, "unknown, as the gzip stream is damaged", sha256);
  }
  hash.check(url, sha256);
  file.commit();
}

/// Fetches a .tar.gz and, if it has the hash, puts its .bin files in `folder`.
inline void download_archive(const std::string& url, const std::filesystem::path& folder,
                             const std::string& sha256) {
  const std::string body = fetch(url);
  Sha256 hash;
  hash.add(body);
  hash.check(url, sha256);
  const std::unique_ptr<archive, int (*)(archive*)> tar(archive_read_new(), archive_read_free);
  const auto checked = [&](auto status) {
    if (status < 0) throw std::runtime_error(url + ": " + archive_error_string(tar.get()));
    return status;
  };
  archive_read_support_filter_gzip(tar.get());
  archive_read_support_format_tar(tar.get());
  checked(archive_read_open_memory(tar.get(), body.data(), body.size()));
  std::filesystem::create_directories(folder);
  for (archive_entry* entry = nullptr;
       checked(archive_read_next_header(tar.get(), &entry)) != ARCHIVE_EOF;) {
    const std::filesystem::path name = archive_entry_pathname(entry);
    if (name.extension() != ".bin") continue;
    std::string bytes(archive_entry_size(entry), '\0');
    checked(archive_read_data(tar.get(), bytes.data(), bytes.size()));
    possibility::io::write_file(folder / name.filename(), bytes);
  }
}

}  // namespace experiments
