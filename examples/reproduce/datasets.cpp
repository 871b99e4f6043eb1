#include <possibility/io/cifar.hpp>
#include <possibility/io/idx.hpp>
#include <possibility/io/npy.hpp>
#include <possibility/nn/random.hpp>

#include "datasets.hpp"
#include "download.hpp"

#include <nlohmann/json.hpp>

#include <map>

namespace experiments {

namespace {

Eigen::VectorXi read_labels(const std::filesystem::path& path, Index count) {
  const possibility::io::ByteArray array = possibility::io::read_idx(path);
  if (array.shape != std::vector{count}) {
    throw possibility::io::FileError(path, "it holds ", array.values.size(),
                                     " values; expected a label for each of ", count, " images");
  }
  Eigen::VectorXi labels = array.values.col(0).cast<int>();
  if (Index row = 0; labels.maxCoeff(&row) > 9)
    throw possibility::io::FileError(path, "label ", row, " is ", labels[row], "; expected 0 to 9");
  return labels;
}

}  // namespace

Images subset(const Images& images, const std::vector<Index>& rows) {
  using possibility::nn::take_rows;
  return {images.shape, take_rows(images.pixels, rows),
          images.labels.size() > 0 ? take_rows(images.labels, rows) : images.labels};
}

Images with_classes(const Images& images, const std::vector<int>& classes, bool among) {
  std::vector<Index> rows;
  for (Index i = 0; i < images.size(); ++i) {
    if ((std::count(classes.begin(), classes.end(), images.labels[i]) > 0) == among)
      rows.push_back(i);
  }
  return subset(images, rows);
}

Images sample(Images images, Index count, std::uint64_t seed) {
  if (count >= images.size()) return images;
  std::vector<Index> rows = possibility::nn::shuffled(images.size(), seed);
  rows.resize(count);
  return subset(images, rows);
}

Images read_images(const std::filesystem::path& path, possibility::nn::Shape shape) {
  const bool npy = path.extension() == ".npy" || path.stem().extension() == ".npy";
  possibility::io::ByteArray array =
      npy ? possibility::io::read_npy(path) : possibility::io::read_idx(path);
  const std::vector<Index>& sizes = array.shape;
  const bool fits = (sizes.size() == 3 || sizes.size() == 4) && sizes[1] == shape.height &&
                    sizes[2] == shape.width && array.values.cols() == shape.size();
  if (!fits || sizes[0] == 0) {
    throw possibility::io::FileError(path, "its shape is ", nlohmann::json(array.shape),
                                     "; expected at least one image of ", shape.height, " x ",
                                     shape.width, " x ", shape.channels);
  }
  return {shape, std::move(array.values)};
}

void add_data_options(cli::Command command, DataFolder& data) {
  command.option("--data", data.root, "Folder with a subfolder for each data set");
  const cli::Flag download =
      command.flag("--download", data.download, "Fetch the missing files and check their hashes");
  command.option("--mirror", data.mirror, "Fetch URL/SET/FILE, not from the sets' homes")
      .value_name("URL")
      .needs(download);
}

Images DataFolder::unlabelled(const std::string& set, Part part) const {
  if (set.starts_with("cifar")) return cifar(set, part);
  return read_images(locate(set, idx_prefix(part) + "-images-idx3-ubyte"));
}

Images DataFolder::labelled(const std::string& set, Part part) const {
  Images images = unlabelled(set, part);
  if (set.starts_with("cifar")) return images;
  images.labels = read_labels(locate(set, idx_prefix(part) + "-labels-idx1-ubyte"), images.size());
  return images;
}

std::string DataFolder::idx_prefix(Part part) { return part == Part::training ? "train" : "t10k"; }

std::string DataFolder::address(const std::string& home, const std::string& set,
                                const std::string& file) const {
  return (mirror.empty() ? home : mirror + '/' + set + '/') + file;
}

Images DataFolder::cifar(const std::string& set, Part part) const {
  using possibility::io::Cifar;
  const bool ten = set == "cifar10";
  std::vector<std::string> files{part == Part::training ? "train" : ten ? "test_batch" : "test"};
  if (ten && part == Part::training)
    files = {"data_batch_1", "data_batch_2", "data_batch_3", "data_batch_4", "data_batch_5"};
  // The second is the folder that the official archive unpacks to.
  const std::filesystem::path own = root / set,
                              official = root / (ten ? "cifar-10-batches-bin" : "cifar-100-binary");
  // Another copy may order its records differently, so one folder gives all of a part's files.
  const auto lacking = [&](const std::filesystem::path& folder) {
    for (const std::string& file : files) {
      if (!exists(folder / (file + ".bin"))) return folder / (file + ".bin");
    }
    return std::filesystem::path();
  };
  if (!lacking(official).empty() && !lacking(own).empty()) {
    const std::string missing = lacking(exists(official) ? official : own).string();
    if (!download) {
      throw MissingData(missing + " is missing. " +
                        (exists(std::filesystem::path(missing + ".xz"))
                             ? "Unpack the .xz file beside it"
                             : "Add --download to fetch it"));
    }
    download_archive(address("https://www.cs.toronto.edu/~kriz/", set,
                             ten ? "cifar-10-binary.tar.gz" : "cifar-100-binary.tar.gz"),
                     official,
                     ten ? "c4a38c50a1bc5f3a1c5537f2155ab9d68f9f25eb1ed8d9ddda3db29a59bca1dd"
                         : "58a81ae192c23a4be8b1804d68e518ed807d710a4eb253b1f2a199162a40d8ec");
  }
  Images images{{32, 32, 3}, {}};
  for (const std::string& file : files) {
    const std::filesystem::path path =
        (lacking(official).empty() ? official : own) / (file + ".bin");
    const auto batch = possibility::io::read_cifar(path, ten ? Cifar::ten : Cifar::hundred);
    const Index added = batch.labels.size(), rows = images.size() + added;
    images.pixels.conservativeResize(rows, batch.pixels.cols());
    images.labels.conservativeResize(rows);
    images.pixels.bottomRows(added) = batch.pixels;
    images.labels.tail(added) = batch.labels;
  }
  return images;
}

std::filesystem::path DataFolder::locate(const std::string& set, const std::string& file) const {
  static const std::map<std::string, std::string> homes{
      {"mnist", "https://ossci-datasets.s3.amazonaws.com/mnist/"},
      {"kmnist", "http://codh.rois.ac.jp/kmnist/dataset/kmnist/"},
      {"fashion-mnist", "http://fashion-mnist.s3-website.eu-central-1.amazonaws.com/"}};
  static const std::map<std::string, std::string> hashes{
      {"mnist/t10k-images-idx3-ubyte",
       "0fa7898d509279e482958e8ce81c8e77db3f2f8254e26661ceb7762c4d494ce7"},
      {"mnist/t10k-labels-idx1-ubyte",
       "ff7bcfd416de33731a308c3f266cc351222c34898ecbeaf847f06e48f7ec33f2"},
      {"mnist/train-images-idx3-ubyte",
       "ba891046e6505d7aadcbbe25680a0738ad16aec93bde7f9b65e87a2fc25776db"},
      {"mnist/train-labels-idx1-ubyte",
       "65a50cbbf4e906d70832878ad85ccda5333a97f0f4c3dd2ef09a8a9eef7101c5"},
      {"kmnist/t10k-images-idx3-ubyte",
       "76fbd229ce87db80dd281af5e6670de4ad0e42fb30a7bd643972994c47c1f42e"},
      {"fashion-mnist/t10k-images-idx3-ubyte",
       "5b4141f0afbad91edebe8549f8fcffe087ea10ca49f1dbef5c9a5cd8815ce37b"},
      {"fashion-mnist/t10k-labels-idx1-ubyte",
       "0402a96d92fd2663957122ceb108a494c5af83dab82d92729df917d7dec38c34"},
      {"fashion-mnist/train-images-idx3-ubyte",
       "c59f468a2f672dc815687fe0f83887768d799fd8a3f3276145d20f83aa44d888"},
      {"fashion-mnist/train-labels-idx1-ubyte",
       "bad3541b69d912435c50bb6ba87bec294ff4f6a2e1246121d8633921760443d9"}};
  // Debian's dataset-fashion-mnist installs under the second folder.
  for (const std::filesystem::path& folder : {root, std::filesystem::path("/usr/share/datasets")}) {
    for (const char* ending : {".gz", ""}) {
      if (exists(folder / set / (file + ending))) return folder / set / (file + ending);
    }
  }
  std::filesystem::path path = root / set / (file + ".gz");
  if (!download) {
    throw MissingData(path.string() +
                      " is missing. Add --download to fetch it, or name the folder that holds " +
                      set + "/ with --data");
  }
  experiments::download(address(homes.at(set), set, file + ".gz"), path,
                        hashes.at(set + '/' + file));
  return path;
}

}  // namespace experiments
