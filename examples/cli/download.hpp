#pragma once

#include <possibility/io/gzip.hpp>

#include <curl/curl.h>
#include <openssl/evp.h>

#include <array>
#include <iomanip>
#include <memory>
#include <vector>

namespace cli {

class MissingData : public std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// The SHA-256 of a file's contents, after gunzip if it is compressed.
inline std::string unpacked_sha256(const std::filesystem::path& path) {
  possibility::io::GzipReader reader(path);
  const std::unique_ptr<EVP_MD_CTX, void (*)(EVP_MD_CTX*)> hash(EVP_MD_CTX_new(), EVP_MD_CTX_free);
  EVP_DigestInit_ex(hash.get(), EVP_sha256(), nullptr);
  std::vector<char> block(1 << 16);
  while (const std::size_t size = reader.read(block.data(), block.size()))
    EVP_DigestUpdate(hash.get(), block.data(), size);
  std::array<unsigned char, 32> digest{};
  EVP_DigestFinal_ex(hash.get(), digest.data(), nullptr);
  std::ostringstream text;
  for (const unsigned char byte : digest)
    text << std::hex << std::setw(2) << std::setfill('0') << +byte;
  return text.str();
}

/// Fetches `url` to `path`, which appears only if the unpacked contents have the given hash.
inline void download(const std::string& url, const std::filesystem::path& path,
                     const std::string& sha256) {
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

  std::filesystem::create_directories(path.parent_path());
  possibility::io::AtomicFile file(path);
  file.write(body);
  std::string found = "unknown, as the gzip stream is damaged";
  const std::filesystem::path& partial = file.flush();
  try {
    found = unpacked_sha256(partial);
  } catch (const possibility::io::FileError&) {  // Reported below, under the address.
  }
  if (found != sha256) {
    throw std::runtime_error(url + ": its SHA-256 is " + found + "; expected " + sha256 +
                             ". It was not kept");
  }
  file.commit();
}

}  // namespace cli
