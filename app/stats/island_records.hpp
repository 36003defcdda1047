// Where the numbers lie in what an island reports.
#pragma once

#include <cstddef>

namespace manypaths {

// A filter's record has these numbers for each observation. Each column then has its mean, its
// variance and its quantiles.
namespace filter_record {
inline constexpr std::size_t log_likelihood = 0;
inline constexpr std::size_t effective_size = 1;
inline constexpr std::size_t lost = 2;  // particles that failed, or had no log-likelihood
inline constexpr std::size_t columns = 3;
}  // namespace filter_record

// Splitting's record has these numbers, and then the probability of each of the score's levels.
namespace split_record {
inline constexpr std::size_t generations = 0;
inline constexpr std::size_t weight = 1;    // the product of the shares that survived
inline constexpr std::size_t level = 2;     // the latest
inline constexpr std::size_t reported = 3;  // how many of the probabilities are known
inline constexpr std::size_t has_ended = 4;
inline constexpr std::size_t failed = 5;
inline constexpr std::size_t path_steps = 6;
inline constexpr std::size_t probabilities = 7;
}  // namespace split_record

}  // namespace manypaths
