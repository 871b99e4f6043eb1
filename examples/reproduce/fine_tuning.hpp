#pragma once

#include "classification.hpp"

namespace experiments {

inline constexpr Index tuning_epochs = 3;

/// Fine-tunes with the first training image, labelled `label`, in every batch. Returns the summed
/// loss on the other images, and how far the prediction for the first stays from its label. The
/// learning rate falls to 0, or the last batches' noise would hide any effect of the label.
/// Each value of `shuffle` gives the batches another order.
std::array<double, 2> fine_tune_on_first_image(nn::Network<float> network,
                                               const nn::TrainOptions& options,
                                               const Images& images,
                                               const Eigen::RowVectorXf& label, std::uint64_t seed,
                                               Index shuffle);

}  // namespace experiments
