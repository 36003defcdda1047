#include "methods/filter/island_weights.hpp"

#include <algorithm>
#include <manypaths/math.hpp>

namespace manypaths {
namespace {

// A weighted mean, with each island's part in its error.
struct Weighted {
  Weighted(std::span<const double> values, std::span<const double> weights) : parts(values.size()) {
    const auto weight = [&](std::size_t i) {
      return !mp::is_finite(values[i]) ? 0 : weights.empty() ? 1 : weights[i];
    };
    double total = 0;
    double squares = 0;
    for (std::size_t i = 0; i < values.size(); ++i) {
      total += weight(i);
      squares += weight(i) * weight(i);
      mean += weight(i) > 0 ? weight(i) * values[i] : 0;
    }
    mean /= total;
    islands = total * total / squares;
    // An island draws the mean towards itself, which hides a share of its deviation.
    for (std::size_t i = 0; i < values.size(); ++i) {
      const double share = weight(i) / total;
      parts[i] = share > 0 ? share * (values[i] - mean) / mp::sqrt(mp::max(1 - share, 1e-9)) : 0;
    }
  }

  // Returns the standard error of this mean less the other, or of this mean alone.
  [[nodiscard]] double std_error(const Weighted* other = nullptr) const {
    double sum = 0;
    for (std::size_t i = 0; i < parts.size(); ++i) {
      const double part = parts[i] - (other != nullptr ? other->parts[i] : 0);
      sum += part * part;
    }
    return mp::sqrt(sum);
  }

  double mean = 0;
  double islands;  // Kish's effective count
  std::vector<double> parts;
};

}  // namespace

void IslandWeights::observe(std::span<const double> log_likelihoods) {
  std::vector<double> now = logs();
  std::ranges::transform(now, log_likelihoods, now.begin(), std::plus());
  totals_.push_back(std::move(now));
  const std::size_t times = totals_.size() - 1;
  weights_.clear();
  for (std::size_t span = 1; span / 2 < times; span *= 2) {
    std::vector<double>& weights = weights_.emplace_back(logs());
    std::ranges::transform(
        weights, totals_[times - std::min(span, times)], weights.begin(),
        [](double log, double before) { return log > -mp::infinity ? log - before : log; });
    const double top = std::ranges::max(weights);
    std::ranges::transform(weights, weights.begin(),
                           [&](double log) { return mp::exp(log - top); });
  }
}

IslandWeights::Estimate IslandWeights::estimate(std::span<const double> values) const {
  const IslandMean plain = mean_of_islands(values);
  if (!(plain.std_error > 0)) {
    return {plain, {}};
  }
  Weighted best(values, {});
  std::span<const double> chosen;
  double largest_move = 0;
  bool has_just_moved = false;
  for (const std::vector<double>& weights : weights_) {
    Weighted longer(values, weights);
    const double move = mp::abs(longer.mean - best.mean);
    const bool moves = move > std::max(1.5 * longer.std_error(&best), 0.4 * best.std_error());
    largest_move = moves ? std::max(largest_move, move) : largest_move;
    // The span after one that mattered may still hold some bias that its noise hides.
    if (moves || (has_just_moved && longer.islands > best.islands / 2)) {
      best = std::move(longer);
      chosen = weights;
    }
    has_just_moved = moves;
  }
  if (chosen.empty()) {
    return {plain, {}};
  }
  // Weights on few islands remove only a part of the bias. The rest falls as their count rises.
  const double bias = largest_move * std::min(1.5, 12 / best.islands);
  return {{best.mean, best.islands >= 2 ? mp::hypot(best.std_error(), bias) : mp::not_a_number(),
           mp::round(best.islands)},
          chosen};
}

IslandMean weighted_mean_of_islands(std::span<const double> values,
                                    std::span<const double> weights) {
  const Weighted found(values, weights);
  return {found.mean, found.std_error(), found.islands};
}

}  // namespace manypaths
