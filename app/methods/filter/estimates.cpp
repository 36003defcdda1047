#include "methods/filter/estimates.hpp"

#include <manypaths/math.hpp>
#include <numeric>
#include <utility>

#include "methods/filter/island_weights.hpp"
#include "methods/filter/method.hpp"
#include "methods/filter/resampling.hpp"
#include "methods/islands/estimates.hpp"

namespace manypaths {
namespace {

// What the observations so far say of the error of the log-likelihood, beyond the islands' spread.
//
// An observation may be explained by particles whose ancestors were unlikely at earlier ones. Its
// likelihood then varies between the islands far more than its effective sample size accounts for,
// and it has a heavier tail than a lognormal. Most runs lack the islands that would show that
// tail. The constants were fitted to the boarding-school influenza, whose likelihood is known.
class LikelihoodTail {
 public:
  void observe(std::span<const double> log_likelihoods, double effective_size, double particles) {
    const double variance = variance_of_islands(log_likelihoods);
    sum_of_variances_ += variance;
    largest_variance_ = std::max(largest_variance_, variance);
    // With only a few effective particles, their own luck can explain as much.
    if (variance * effective_size > 8 && effective_size > 12) {
      inherited_ = std::max(inherited_, variance);
    }
    has_collapsed_ |= rests_on_one_particle(effective_size, particles);
  }

  // The factor on the standard error; NaN if the estimate can be off by any amount.
  [[nodiscard]] double allowance(std::span<const double> logs) const {
    const double variance = variance_of_islands(logs);
    if (has_collapsed_) {
      return mp::not_a_number();
    }
    if (inherited_ > 0.02) {
      return 1 + 1.2 * std::min(1.0, inherited_ / 0.2) * std::min(1.0, 2 / mp::sqrt(variance));
    }
    // Where many observations share the variance, the sum of theirs is the better known.
    const bool is_low =
        variance > 0 && sum_of_variances_ > std::max({1.0, 3 * largest_variance_, 1.5 * variance});
    return is_low ? mp::sqrt(sum_of_variances_ / variance) : 1;
  }

  // The standard error of the log-likelihood, from that which the islands' spread gives. The runs
  // that miss the most of a heavy tail are those whose islands agree best, so it has a floor.
  [[nodiscard]] double widen(double error, std::span<const double> logs) const {
    const double missed = 1.8 * mp::sqrt(std::min(inherited_, 0.2)) *
                          std::min(1.0, inherited_ / 0.15) *
                          mp::sqrt(mp::sqrt(16 / static_cast<double>(logs.size())));
    return std::max(error * allowance(logs), inherited_ > 0.02 ? mp::hypot(error, missed) : 0);
  }

 private:
  double sum_of_variances_ = 0;
  double largest_variance_ = 0;
  double inherited_ = 0;  // the largest variance of an observation that its weights do not explain
  bool has_collapsed_ = false;
};

// Lognormal likelihoods whose logarithms have the mean m and the variance v average exp(m + v / 2).
// For a large v, no island comes near that. This is how far the estimate then falls short,
// with the error of v / 2 itself.
double shortfall(std::span<const double> logs, double estimate) {
  const double variance = variance_of_islands(logs);
  const IslandMean finite = mean_of_islands(logs);
  return variance > 12 ? mp::hypot(std::max(0.0, finite.mean + variance / 2 - estimate),
                                   variance / mp::sqrt(2 * finite.count))
                       : 0;
}

// The quantile of a small sample lies too near the middle, by a share of its own error that falls
// as the root of the particles beyond it. No weights mend that, so it joins the error, and a
// quantile that it would swamp is withheld.
IslandMean with_sample_bias(IslandMean quantile, double level, double effective_size) {
  const double errors = (0.05 + 0.17 * mp::abs(2 * level - 1)) *
                        mp::sqrt(quantile.count / (effective_size * level * (1 - level)));
  if (errors > 1.5 && quantile.std_error > 0) {
    return {mp::not_a_number(), mp::not_a_number(), quantile.count};
  }
  quantile.std_error *= errors > 0.4 ? mp::sqrt(1 + errors * errors) : 1;
  return quantile;
}

// The variance within the islands, and that between their means.
double filtered_variance(const IslandWeights::Estimate& mean, std::span<const double> means,
                         std::vector<double> variances) {
  if (mean.weights.empty()) {
    return mean_of_islands(variances).mean +
           (mean.count > 1 ? mean.std_error * mean.std_error * (mean.count - 1) : 0);
  }
  std::ranges::transform(variances, means, variances.begin(), [&](double variance, double own) {
    return variance + (own - mean.mean) * (own - mean.mean);
  });
  return weighted_mean_of_islands(variances, mean.weights).mean;
}

void estimate_outputs(const Estimates& estimates, const IslandWeights& weights, double allowance,
                      std::size_t scenario, std::size_t time, Results& results) {
  const std::vector<double> levels = quantile_probabilities(results.plan);
  const double effective_size = results.at("time_effective_sample_size", {scenario, time});
  std::size_t place = time * observation_width(results.plan) + filter_record::columns;
  const auto next = [&] { return estimates.of_islands(scenario, place++); };
  for (std::size_t output = 0; output < results.output_count(); ++output) {
    const auto store = [&](const char* name, std::size_t i, double value) {
      results.part(std::string("time_") + name, {scenario, output, time})[i] = value;
      if (time + 1 == results.plan.grid.times()) {
        results.part(std::string("final_") + name, {scenario, output})[i] = value;
      }
    };
    const auto widened = [&](double error) { return error > 0 ? error * allowance : error; };
    const std::vector<double> means = next();
    const IslandWeights::Estimate mean = weights.estimate(means);
    const double variance = filtered_variance(mean, means, next());
    store("mean", 0, mean.mean);
    store("std_error", 0, widened(mean.std_error));
    store("variance", 0, mean.count > 0 ? variance : mp::not_a_number());
    store("units", 0, mean.count);
    for (std::size_t i = 0; i < levels.size(); ++i) {
      const IslandMean quantile =
          with_sample_bias(weights.estimate(next()), levels[i], effective_size);
      store("quantile", i, quantile.mean);
      store("quantile_std_error", i, widened(quantile.std_error));
    }
  }
}

}  // namespace

bool rests_on_one_particle(double effective_size, double particles) {
  return effective_size > 0 && effective_size < std::min(1.5, particles / 50);
}

// An observation's share is what it adds to the logarithm of the islands' mean likelihood.
void estimate_filter(const Estimates& estimates, std::size_t scenario, Results& results) {
  const auto particles = static_cast<double>(results.plan.sampling.leaf());
  IslandWeights weights(results.length("island"));
  LikelihoodTail tail;
  IslandMean so_far{};
  double failed = 0;
  for (std::size_t time = 0; time < results.plan.grid.times(); ++time) {
    const auto of_islands = [&, first = time * observation_width(results.plan)](std::size_t i) {
      return estimates.of_islands(scenario, first + i);
    };
    const std::vector<double> shares = of_islands(filter_record::log_likelihood);
    const std::vector<double> lost = of_islands(filter_record::lost);
    const double effective_size = mean_of_islands(of_islands(filter_record::effective_size)).mean;
    weights.observe(shares);
    tail.observe(shares, effective_size, particles);
    const double before = std::exchange(so_far, log_mean_of_islands(weights.logs())).mean;
    const Place place{scenario, time};
    results.set("time_log_likelihood", place,
                before > -mp::infinity ? so_far.mean - before : before);
    results.set("time_effective_sample_size", place, effective_size);
    results.set("time_collapsed", place,
                static_cast<double>(std::ranges::count(weights.logs(), -mp::infinity)));
    results.set("time_failed", place, std::accumulate(lost.begin(), lost.end(), 0.0));
    failed += results.at("time_failed", place);

    // The filtered outputs forget, so only this observation can put them in doubt.
    LikelihoodTail own;
    own.observe(shares, effective_size, particles);
    estimate_outputs(estimates, weights, own.allowance(shares), scenario, time, results);
  }
  so_far.std_error = mp::hypot(tail.widen(so_far.std_error, weights.logs()),
                               shortfall(weights.logs(), so_far.mean));
  store_island_estimate(results, "log_likelihood", scenario, weights.logs(), so_far);
  results.set("failed", {scenario}, failed);
}

}  // namespace manypaths
