#include "../../examples/reproduce/download.hpp"
#include "support/files.hpp"
#include "support/testing.hpp"

#include <netinet/in.h>
#include <sys/socket.h>

#include <thread>

// test_program.py covers the refusals; only here can a file of our own have the right hash.
TEST_CASE_FIXTURE(testing::Scratch, "a download with the right hash is kept") {
  const int listener = socket(AF_INET, SOCK_STREAM, 0);
  sockaddr_in address{};
  address.sin_family = AF_INET;
  address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
  socklen_t size = sizeof address;
  REQUIRE(bind(listener, reinterpret_cast<sockaddr*>(&address), size) == 0);
  REQUIRE(listen(listener, 1) == 0);
  getsockname(listener, reinterpret_cast<sockaddr*>(&address), &size);
  std::thread server([listener] {
    const int client = accept(listener, nullptr, nullptr);
    std::array<char, 4096> request{};
    const std::string reply = "HTTP/1.0 200 OK\r\nContent-Length: 3\r\n\r\nabc";
    if (recv(client, request.data(), request.size(), 0) > 0)
      send(client, reply.data(), reply.size(), 0);
    close(client);
  });
  setenv("no_proxy", "127.0.0.1", 1);
  // The hash of "abc" is the first example of FIPS 180.
  CHECK_NOTHROW(experiments::download(
      "http://127.0.0.1:" + std::to_string(ntohs(address.sin_port)) + "/file", folder / "set/file",
      "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad"));
  shutdown(listener, SHUT_RDWR);
  server.join();
  close(listener);
  CHECK(testing::contents(folder / "set/file") == "abc");
}

TEST_CASE_FIXTURE(testing::Scratch, "an archive with the right hash gives its .bin files") {
  experiments::download_archive("file://" POSSIBILITY_TEST_DIR "/reference/archive.tar.gz",
                                folder / "data",
                                "eb3331e29fd29bebc66b58409ca8caf203392ad4edf0aa403fdea8786c6d23d5");
  CHECK(testing::contents(folder / "data/a.bin") == "abc");
  CHECK(std::distance(std::filesystem::directory_iterator(folder / "data"), {}) == 1);
}
