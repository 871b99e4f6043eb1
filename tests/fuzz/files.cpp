// libFuzzer's entry point for the binary readers; the environment's POSSIBILITY_FUZZ names one.
// Anything but a `FileError` is a fault.

#include <possibility/io/checkpoint.hpp>
#include <possibility/io/cifar.hpp>
#include <possibility/io/idx.hpp>
#include <possibility/io/npy.hpp>
#include <possibility/models/file.hpp>

#include "../support/small_network.hpp"

#include <sys/mman.h>

namespace {

namespace ps = possibility;
using Path = std::filesystem::path;

/// A file in memory that holds `bytes` until the next call.
Path as_file(std::string_view bytes) {
  static const int file = memfd_create("input", 0);
  if (ftruncate(file, 0) != 0 || pwrite(file, bytes.data(), bytes.size(), 0) != std::ssize(bytes))
    std::abort();
  return "/proc/self/fd/" + std::to_string(file);
}

template <class Read>
void attempt(const Read& read) {
  try {
    read();
  } catch (const ps::io::FileError&) {
    // Refusing with a message is always allowed.
  }
}

void read_arrays(const Path& path) {
  attempt([&] { ps::io::read_idx(path); });
  attempt([&] { ps::io::read_npy(path); });
  attempt([&] { ps::io::read_real_npy(path); });
  for (const auto set : {ps::io::Cifar::ten, ps::io::Cifar::hundred})
    attempt([&] { ps::io::read_cifar(path, set); });
}

void read_checkpoint(const Path& path) {
  ps::nn::Network<float> network(testing::small_input, testing::checkpoint_layers());
  ps::nn::Trainer trainer(network, testing::checkpoint_options);
  attempt([&] { ps::io::load_weights(path, network); });
  attempt([&] { ps::io::load_checkpoint(path, trainer); });
}

/// Behind the checksum, which would turn nearly every mutation away.
void read_model(const Path& path) {
  ps::StoredModel stored;
  try {
    ps::detail::model_file::Reader reader(path);
    stored = ps::detail::model_file::read_either(reader);
  } catch (const nlohmann::json::exception&) {
    return;  // `load_model` makes these two a `FileError`.
  } catch (const std::logic_error&) {
    return;
  }
  const auto predict = [](const auto& model) {
    typename std::remove_cvref_t<decltype(model)>::Workspace workspace;
    try {
      model.predict(Eigen::MatrixXd::Ones(2, model.fitted().network.input().size()), workspace);
    } catch (const std::domain_error&) {
      // Finite weights may still overflow.
    }
  };
  std::visit(predict, stored.model);
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static const std::map<std::string, void (*)(const Path&)> readers{
      {"arrays", read_arrays}, {"checkpoint", read_checkpoint}, {"model", read_model}};
  static const auto reader = readers.at(std::getenv("POSSIBILITY_FUZZ"));
  attempt([&] { reader(as_file({reinterpret_cast<const char*>(data), size})); });
  return 0;
}
