#pragma once

// A layer is a plain value that describes itself. docs/training.md shows how to write one.

#include <possibility/nn/shape.hpp>

#include <initializer_list>
#include <map>
#include <memory>
#include <mutex>
#include <string_view>
#include <tuple>
#include <typeindex>
#include <vector>

namespace possibility::nn {

class LayerSpec;
using Layers = std::vector<LayerSpec>;

template <class T>
class Builder;

namespace layers {

/// Whether the float kernels come from the target `possibility::compiled`.
#ifdef POSSIBILITY_COMPILED
inline constexpr bool is_compiled = true;
#else
inline constexpr bool is_compiled = false;
#endif

}  // namespace layers

/// What a layer is for, which decides where a network's features are found.
enum class Role {
  other,
  activation,       ///< a nonlinearity, whose outputs are a hidden layer's features
  transformation,   ///< it learns new features from the old ones
  fully_connected,  ///< likewise, with every output from all of the input, as a head has
};

/// Reads or writes a layer's options, so that one member function gives its stored form. An option
/// that a file leaves out keeps its default.
class Fields {
 public:
  virtual ~Fields() = default;
  virtual void operator()(const char* key, bool& value) = 0;
  virtual void operator()(const char* key, Index& value) = 0;  ///< up to 2^24 in size
  virtual void operator()(const char* key, double& value) = 0;
  virtual void operator()(const char* key, std::string& value) = 0;
  virtual void operator()(const char* key, Layers& value) = 0;
  /// Refuses a model file whose options would cost far more memory than the file's size suggests.
  virtual void limit(bool holds, const char* complaint) = 0;
};

template <class L, class T>
concept BuildsFor = requires(const L& layer, Builder<T>& builder) {
  layer.build(builder);
};

/// Beside its `kind`, a layer has `build(Builder<T>&) const` for float, double or both. It may have
/// `fields(Fields&)`, which it needs if it has options, and `role() const`.
template <class L>
concept LayerDefinition = requires {
  { L::kind } -> std::convertible_to<std::string_view>;
};

/// Lets files name this kind of layer. A program that has made a `LayerSpec` of it need not.
template <LayerDefinition L>
void register_layer();

/// Any layer, and its name. It is cheap to copy.
class LayerSpec {
 public:
  template <LayerDefinition L>
  LayerSpec(L layer) : LayerSpec(std::make_shared<const Holder<L>>(std::move(layer))) {
    static_assert(BuildsFor<L, float> || BuildsFor<L, double>,
                  "a layer needs the member `void build(nn::Builder<T>&) const`");
    static_assert(
        std::is_empty_v<L> || requires(L & options, Fields & fields) { options.fields(fields); },
        "a layer with options needs the member `void fields(nn::Fields&)`, to be stored");
    if constexpr (BuildsFor<L, float>) build_float_ = build_as<L, float>;
    if constexpr (BuildsFor<L, double>) build_double_ = build_as<L, double>;
    [[maybe_unused]] static const bool registered = (register_layer<L>(), true);
  }

  /// For the library's own layers, whose kernels are slow to compile. A network that needs them in
  /// double, or takes them from `possibility::compiled`, finds them through nn/layers.hpp.
  template <LayerDefinition L>
  static LayerSpec standard(L layer) {
    LayerSpec spec(std::make_shared<const Holder<L>>(std::move(layer)));
    if constexpr (!layers::is_compiled) spec.build_float_ = build_as<L, float>;
    return spec;
  }

  /// The prefix of its tensors' names; by default its index, as in PyTorch's `Sequential`.
  std::string name{};

  [[nodiscard]] LayerSpec named(std::string prefix) const {
    LayerSpec copy = *this;
    copy.name = std::move(prefix);
    return copy;
  }

  [[nodiscard]] std::string_view kind() const { return layer_->kind(); }
  [[nodiscard]] Role role() const { return layer_->role(); }
  [[nodiscard]] std::type_index type() const { return layer_->type(); }
  void write(Fields& fields) const { layer_->write(fields); }

  /// The layer with its options, or null if it is of another type.
  template <LayerDefinition L>
  [[nodiscard]] const L* as() const {
    return type() == typeid(L) ? &static_cast<const Holder<L>&>(*layer_).layer : nullptr;
  }

  /// False if it does not know how to for this scalar.
  template <class T>
  bool build(Builder<T>& builder) const {
    const auto function = std::get<Build<T>>(std::tuple(build_float_, build_double_));
    if (function != nullptr) function(*this, builder);
    return function != nullptr;
  }

  /// The layer after `fields` has read or written its options.
  template <LayerDefinition L>
  static L visited(L layer, Fields& fields) {
    if constexpr (requires { layer.fields(fields); }) layer.fields(fields);
    return layer;
  }

 private:
  struct AnyLayer {
    virtual ~AnyLayer() = default;
    [[nodiscard]] virtual std::string_view kind() const = 0;
    [[nodiscard]] virtual Role role() const = 0;
    [[nodiscard]] virtual std::type_index type() const = 0;
    virtual void write(Fields& fields) const = 0;
  };

  template <class L>
  struct Holder final : AnyLayer {
    L layer;

    explicit Holder(L given) : layer(std::move(given)) {}
    [[nodiscard]] std::string_view kind() const override { return L::kind; }
    [[nodiscard]] std::type_index type() const override { return typeid(L); }
    void write(Fields& fields) const override { visited(layer, fields); }
    [[nodiscard]] Role role() const override {
      if constexpr (requires { layer.role(); }) return layer.role();
      return Role::other;
    }
  };

  template <class T>
  using Build = void (*)(const LayerSpec&, Builder<T>&);

  template <class L, class T>
  static void build_as(const LayerSpec& spec, Builder<T>& builder) {
    spec.as<L>()->build(builder);
  }

  explicit LayerSpec(std::shared_ptr<const AnyLayer> layer) : layer_(std::move(layer)) {}

  std::shared_ptr<const AnyLayer> layer_;
  Build<float> build_float_ = nullptr;
  Build<double> build_double_ = nullptr;
};

inline Layers& operator+=(Layers& layers, std::initializer_list<LayerSpec> more) {
  layers.insert(layers.end(), more);
  return layers;
}

/// How to make a layer of one kind from its stored options.
struct LayerKind {
  std::type_index type;
  LayerSpec (*read)(Fields&);
};

namespace layers {

/// The kinds that users have added. The first to take a name keeps it.
struct Registry {
  std::mutex mutex;
  std::map<std::string, LayerKind, std::less<>> kinds;

  static Registry& instance() {
    static Registry registry;
    return registry;
  }
};

}  // namespace layers

template <LayerDefinition L>
void register_layer() {
  static_assert(std::default_initializable<L>, "a layer needs a default for each of its options");
  const auto read = [](Fields& fields) { return LayerSpec(LayerSpec::visited(L{}, fields)); };
  layers::Registry& registry = layers::Registry::instance();
  const std::scoped_lock lock(registry.mutex);
  registry.kinds.emplace(L::kind, LayerKind{typeid(L), read});
}

}  // namespace possibility::nn
