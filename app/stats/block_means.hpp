// Error bars for paths whose neighbours are alike, such as the draws of a Markov chain. The run is
// cut into blocks of consecutive paths, whose means are nearly independent: the method of batch
// means. Blocks without a value are passed over.
#pragma once

#include <span>

#include "stats/moments.hpp"

namespace manypaths {

// The blocks as sample units. Each deviates in proportion to its size, as in `ratio_units`.
Moments block_units(const Moments& all, std::span<const Moments> blocks);

// How many neighbouring blocks are worth one independent block. It is at least 1.
double autocorrelation_time(const Moments& all, std::span<const Moments> blocks);

}  // namespace manypaths
