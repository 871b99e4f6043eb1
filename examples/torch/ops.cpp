// Registers the losses as torch.ops.possibility.*. They are composite operators: each handles
// autograd and devices itself, and torch.compile traces through it.

#include <possibility/interop/torch.hpp>

#include <torch/library.h>

#include <optional>
#include <string>

namespace {

namespace interop = possibility::interop;
using possibility::detail::concatenate;
using OptionalTensor = std::optional<at::Tensor>;

interop::Reduction reduction_named(const std::string& name) {
  if (name == "none") return interop::Reduction::none;
  if (name == "mean") return interop::Reduction::mean;
  if (name == "sum") return interop::Reduction::sum;
  possibility::detail::bad_value("loss", "reduction is '", name,
                                 "'; expected 'none', 'mean' or 'sum'");
}

at::Tensor dappr(const at::Tensor& input, const at::Tensor& target, const OptionalTensor& weight,
                 std::int64_t ignore_index, const std::string& reduction, double label_smoothing,
                 double lambda, bool fused) {
  return interop::dappr_loss(input, target,
                             {.lambda = lambda,
                              .reduction = reduction_named(reduction),
                              .label_smoothing = label_smoothing,
                              .ignore_index = ignore_index,
                              .weight = weight.value_or(at::Tensor()),
                              .fused = fused});
}

template <auto Loss>
at::Tensor regression(const at::Tensor& input, const at::Tensor& target,
                      const OptionalTensor& weight, const OptionalTensor& mask,
                      const std::string& reduction, std::optional<double> lambda,
                      std::optional<double> floor, bool fused) {
  return Loss(input, target,
              {.lambda = lambda,
               .floor = floor,
               .reduction = reduction_named(reduction),
               .weight = weight.value_or(at::Tensor()),
               .mask = mask.value_or(at::Tensor()),
               .fused = fused});
}

std::string dappr_schema() {
  const interop::DapprOptions defaults;
  return concatenate("dappr_loss(Tensor input, Tensor target, Tensor? weight=None, *, ",
                     "int ignore_index=", defaults.ignore_index, ", str reduction='mean', ",
                     "float label_smoothing=0.0, float lambda_=", defaults.lambda,
                     ", bool fused=True) -> Tensor");
}

std::string regression_schema(const std::string& name) {
  return name +
         "(Tensor input, Tensor target, *, Tensor? weight=None, Tensor? mask=None, "
         "str reduction='mean', float? lambda_=None, float? floor=None, bool fused=True) -> Tensor";
}

}  // namespace

TORCH_LIBRARY(possibility, library) {
  library.def(dappr_schema().c_str(), dappr);
  library.def(regression_schema("possibilistic_loss").c_str(),
              regression<interop::possibilistic_loss>);
  library.def(regression_schema("evidential_loss").c_str(), regression<interop::evidential_loss>);
  library.def(regression_schema("gaussian_loss").c_str(), regression<interop::gaussian_loss>);
  library.def(regression_schema("squared_error_loss").c_str(),
              regression<interop::squared_error_loss>);
}
