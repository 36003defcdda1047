#include "stats/tail_errors.hpp"

#include <fmt/format.h>

#include <cmath>

#include "stats/estimates.hpp"
#include "stats/rounding.hpp"
#include "stats/skew_allowance.hpp"
#include "stats/warnings.hpp"

namespace manypaths {

const Statistic* quantiles_statistic();
const Statistic* tail_means_statistic();

namespace {

// One quantile or tail mean. Their order here is that of the pilot's levels.
struct Tail {
  bool is_mean;
  std::size_t index;  // among its option's levels
  double level;

  [[nodiscard]] std::string array() const { return is_mean ? "tail_mean" : "quantile"; }
};

std::vector<Tail> tails_of(const Plan& plan) {
  std::vector<Tail> tails;
  for (const bool is_mean : {true, false}) {
    std::size_t index = 0;
    for (const double level :
         (is_mean ? tail_means_statistic() : quantiles_statistic())->probabilities(plan)) {
      tails.push_back({is_mean, index++, level});
    }
  }
  return tails;
}

// The variance of what one independent path adds to the estimate: whether it lies beyond the
// threshold, or how far.
double path_variance(const Distribution& distribution, const Tail& tail, double threshold) {
  const bool above = tail_is_above(tail.level);
  const double mean = distribution.excess_moment(threshold, above, tail.is_mean ? 1 : 0);
  return std::max(0.0,
                  distribution.excess_moment(threshold, above, tail.is_mean ? 2 : 0) - mean * mean);
}

// A quantile's error is that of its level, carried through the distribution (Woodruff, 1952).
double quantile_error(const Distribution& distribution, double level, double effective_paths,
                      double paths) {
  constexpr double z = 1.96;
  const double share = tail_share(level);
  const double quantile = distribution.quantile(level);
  const auto moved = [&](double by) {
    return distribution.quantile(level + by, tail_is_above(level));
  };
  const double spread = std::sqrt(
      std::max(share * (1 - share) / effective_paths, distribution.least_level_variance(level)));
  // A plan can leave the level so sure that the slope across it would rest on a few paths.
  const double least_reach = effective_paths > paths ? std::min(16 / paths, share / 2) : 0;
  const double reach = std::max(z * spread, least_reach);
  const double slope = (moved(reach) - moved(-reach)) / (2 * z);
  double noise = reach == z * spread ? slope : slope * z * spread / reach;
  // Where the distribution has a gap or a thin tail, the farther side must be covered.
  const double even = noise;
  for (const double errors : {1.95, 4.0}) {
    for (const double side : {moved(errors * spread), moved(-errors * spread)}) {
      if (const double error = std::abs(side - quantile) / errors;
          error > 1.5 * even && reach == z * spread) {
        noise = std::max(noise, error);
      }
    }
  }
  const double bias = distribution.interpolation_error(level);
  return std::isnan(noise) ? mp::not_a_number() : std::sqrt(noise * noise + bias * bias);
}

// A tail mean's error is that of the mean distance beyond the quantile.
double tail_mean_error(const Distribution& distribution, const Tail& tail, double effective_paths) {
  return std::sqrt(path_variance(distribution, tail, distribution.quantile(tail.level)) /
                   effective_paths) /
         tail_share(tail.level);
}

// The allowance for a tail mean of few paths, or of a heavy tail, where all weights are equal.
double tail_allowance(const Distribution& distribution, double level, double paths) {
  const bool above = tail_is_above(level);
  const double quantile = distribution.quantile(level);
  const double mean = distribution.excess_moment(quantile, above, 1);
  const double square = distribution.excess_moment(quantile, above, 2);
  const double farthest = distribution.extreme(above) - quantile;
  const double hits = paths * mean * mean / square;
  const double share = std::min(1.0, farthest * farthest / (paths * square));
  // Even in a light tail of a few hundred paths, the farthest often carries a tenth of the
  // variance.
  return square > 0 && (hits < enough_values || share > 2 * dominant_share)
             ? skew_allowance(std::max(fewest_hits, hits), share)
             : 1;
}

// How many independent paths would give a level the error that the run's design does. The plan's
// own error was measured at the pilot's quantile, `threshold`.
double effective_paths_of(const Plan& plan, const Distribution& distribution, const Tail& tail,
                          double threshold, double error, double paths) {
  const double variance = path_variance(distribution, tail, threshold);
  if (!(variance > 0)) {
    return paths;
  }
  // Mirrored pairs can cancel all the variance of a median. What is left at a share s of the
  // distribution is then s (1 - 2 s), which changes quickly from the pilot's share to the run's.
  if (plan.noise.mirror() == 1 && plan.outputs.weight.empty() && !tail.is_mean &&
      10 * error * error * paths < variance) {
    const auto left = [&](double s) { return tail_share(s) * (1 - 2 * tail_share(s)) / paths; };
    const double beyond = distribution.excess_moment(threshold, tail_is_above(tail.level), 0);
    return variance / (std::max(0.0, error * error - left(beyond)) + left(tail.level));
  }
  return variance / (error * error);
}

class TailErrors : public Statistic {
 public:
  [[nodiscard]] bool is_wanted(const Plan& plan) const override { return !tails_of(plan).empty(); }
  [[nodiscard]] Pilot pilot() const override { return Pilot::counts; }

  [[nodiscard]] std::vector<double> pilot_probabilities(const Plan& plan) const override {
    return plan.outputs.tail_sums ? quantiles_statistic()->probabilities(plan)
                                  : std::vector<double>{};
  }

  [[nodiscard]] Sums sums(const Plan& plan) const override {
    return {Sums::Site::slot, plan.outputs.tail_sums ? tails_of(plan).size() : 0, true};
  }

  // Where the weights' own sum divides, each path's value counts from the mean.
  [[nodiscard]] std::vector<Series> series(const BatchValues& batch, SumSite site) const override {
    using enum Series::Kind;
    const std::vector<Tail> tails =
        batch.plan.outputs.tail_sums ? tails_of(batch.plan) : std::vector<Tail>{};
    const std::vector<double>& pilot = batch.grids[site.slot].quantiles;
    const bool is_centred =
        !batch.plan.outputs.weight.empty() && !batch.plan.outputs.likelihood_ratio;
    std::vector<Series> all;
    for (const Tail& tail : tails) {
      const bool is_upper = tail_is_above(tail.level);
      all.push_back(
          {.a = batch.at(0, site.scenario, site.column),
           .weight = batch.weights(site.scenario),
           .centre_a = pilot[all.size()],
           .centre_b = is_centred ? pilot[(tail.is_mean ? 2 : 1) * tails.size() + all.size()] : 0,
           .kind = tail.is_mean ? (is_upper ? above : below) : (is_upper ? is_above : is_below)});
    }
    return all;
  }

  [[nodiscard]] Schema schema(const Plan& plan) const override {
    Schema schema;
    for (const auto& [name, statistic] :
         {std::pair("quantile", quantiles_statistic()), {"tail_mean", tail_means_statistic()}}) {
      const std::string axis = statistic->option().value().axis;
      for (const bool is_final : {true, false}) {
        schema.arrays.push_back(
            {.name = fmt::format("{}_{}_std_error", is_final ? "final" : "time", name),
             .axes = is_final ? by_output({axis}) : by_output({"time", axis}),
             .description = "standard error at each level",
             .key = is_final ? fmt::format("{}_std_errors/*", name) : "",
             .in_csv = true,
             .is_present = statistic->is_wanted(plan),
             .is_optional = true});
      }
    }
    return schema;
  }

  void finish(const Estimates& estimates, Results& results) const override {
    const std::vector<Tail> tails = tails_of(results.plan);
    estimates.for_each_slot([&](const std::string& stage, const Place& place, std::size_t slot) {
      const double paths = results.at(stage + "_count", place);
      if (paths < 2 || !(results.plan.outputs.tail_sums || has_plain_tails(results.plan))) {
        return;
      }
      const Distribution distribution = estimates.distribution(slot);
      for (std::size_t i = 0; i < tails.size(); ++i) {
        const Tail& tail = tails[i];
        if (std::isnan(results.part(stage + "_" + tail.array(), place)[tail.index])) {
          continue;
        }
        double effective_paths = paths;
        double allowance = tail.is_mean ? tail_allowance(distribution, tail.level, paths) : 1;
        if (results.plan.outputs.tail_sums) {
          const std::size_t series = estimates.layout().index(*this, slot, i);
          effective_paths = effective_paths_of(
              results.plan, distribution, tail, estimates.grid(slot).quantiles[i],
              estimates.as_sampled(series).std_error * paths / distribution.total(), paths);
          allowance = std::max(results.plan.outputs.weight.empty()
                                   ? allowance
                                   : skew_allowance(estimates.moments(series)),
                               tail.is_mean ? estimates.sobol_allowance(series) : 1);
        }
        if (!std::isnan(effective_paths)) {
          results.part(stage + "_" + tail.array() + "_std_error", place)[tail.index] =
              allowance * (tail.is_mean
                               ? tail_mean_error(distribution, tail, effective_paths)
                               : quantile_error(distribution, tail.level, effective_paths, paths));
        }
      }
    });
  }

  [[nodiscard]] std::vector<TextColumn> text(const Results& results) const override {
    std::vector<TextColumn> columns;
    for (const bool is_mean : {false, true}) {
      for (const Tail& tail : tails_of(results.plan)) {
        if (const std::string array = "final_" + tail.array() + "_std_error";
            tail.is_mean == is_mean && results.has(array)) {
          columns.push_back({fmt::format("{}{:.6g}%", is_mean ? "tail " : "", 100 * tail.level),
                             [&results, array, tail](const Place& place) {
                               const double error = results.part(array, place)[tail.index];
                               return rounded(error, error, 2);
                             },
                             "Standard errors at those levels"});
        }
      }
    }
    return columns;
  }
};

}  // namespace

const Statistic* tail_errors_statistic() {
  static const TailErrors statistic;
  return &statistic;
}

}  // namespace manypaths
