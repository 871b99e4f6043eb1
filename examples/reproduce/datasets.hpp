#pragma once

// The public image sets: where they are on this machine, and where they come from.

#include <possibility/nn/architecture.hpp>

#include "../cli/flags.hpp"
#include "missing_data.hpp"

#include <filesystem>

namespace experiments {

using possibility::Index;

struct Images {
  possibility::nn::Shape shape;
  possibility::RowMatrix<std::uint8_t> pixels;
  Eigen::VectorXi labels{};  ///< empty for a set that is only scored

  [[nodiscard]] Index size() const { return pixels.rows(); }

  /// The network's inputs, pixel / 255, as an expression: they are never held all at once.
  [[nodiscard]] auto inputs() const { return pixels.cast<float>() / 255.0F; }
};

Images subset(const Images& images, const std::vector<Index>& rows);

/// The images whose class is among `classes`, or those whose class is not.
Images with_classes(const Images& images, const std::vector<int>& classes, bool among);

/// A seeded sample of at most `count` images.
Images sample(Images images, Index count, std::uint64_t seed = 0);

/// Reads an IDX or .npy file of images x height x width, and then channels if there are several.
Images read_images(const std::filesystem::path& path, possibility::nn::Shape shape = {28, 28, 1});

/// Ten classes of noisy strokes: each class has three of its own, drawn a little out of place.
Images draw_strokes(Index count, std::uint64_t seed);

enum class Part { training, test };

/// A folder with a subfolder for each set: mnist, kmnist, fashion-mnist, cifar10, cifar100.
struct DataFolder {
  std::filesystem::path root = "data";
  bool download = false;
  std::string mirror{};  ///< serves SET/FILE in place of the sets' own homes

  [[nodiscard]] Images unlabelled(const std::string& set, Part part) const;

  [[nodiscard]] Images labelled(const std::string& set, Part part) const;

 private:
  static std::string idx_prefix(Part part);

  [[nodiscard]] std::string address(const std::string& home, const std::string& set,
                                    const std::string& file) const;

  [[nodiscard]] Images cifar(const std::string& set, Part part) const;

  [[nodiscard]] std::filesystem::path locate(const std::string& set, const std::string& file) const;
};

void add_data_options(cli::Command command, DataFolder& data);

}  // namespace experiments
