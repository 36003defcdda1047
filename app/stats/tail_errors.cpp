#include "stats/tail_errors.hpp"

#include <fmt/format.h>

#include <cmath>

#include "stats/estimates.hpp"
#include "stats/rounding.hpp"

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

std::vector<Tail> tails_of(const Design& design) {
  std::vector<Tail> tails;
  for (const bool is_mean : {true, false}) {
    std::size_t index = 0;
    for (const double level :
         (is_mean ? tail_means_statistic() : quantiles_statistic())->levels(design)) {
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
double error_of(const Distribution& distribution, const Tail& tail, double effective_paths) {
  const double share = tail_share(tail.level);
  const double quantile = distribution.quantile(tail.level);
  if (std::isnan(quantile) || std::isnan(effective_paths)) {
    return mp::not_a_number();
  }
  if (tail.is_mean) {
    return std::sqrt(path_variance(distribution, tail, quantile) / effective_paths) / share;
  }
  constexpr double z = 1.96;
  const double reach = z * std::sqrt(share * (1 - share) / effective_paths);
  const bool above = tail_is_above(tail.level);
  const double noise = (distribution.quantile(tail.level + reach, above) -
                        distribution.quantile(tail.level - reach, above)) /
                       (2 * z);
  const double bias = distribution.interpolation_error(tail.level);
  return std::isnan(noise) ? mp::not_a_number() : std::sqrt(noise * noise + bias * bias);
}

class TailErrors : public Statistic {
 public:
  [[nodiscard]] bool is_wanted(const Design& design) const override {
    return !tails_of(design).empty();
  }
  [[nodiscard]] Pilot pilot() const override { return Pilot::counts; }

  [[nodiscard]] std::vector<double> pilot_levels(const Design& design) const override {
    return design.tail_sums ? quantiles_statistic()->levels(design) : std::vector<double>{};
  }

  [[nodiscard]] Sums sums(const Design& design) const override {
    return {Sums::Site::probe, design.tail_sums ? tails_of(design).size() : 0, true};
  }

  // Where the weights' own sum divides, each path's value counts from the mean.
  [[nodiscard]] std::vector<Series> series(const BatchValues& batch, SumSite site) const override {
    using enum Series::Kind;
    const std::vector<Tail> tails =
        batch.design.tail_sums ? tails_of(batch.design) : std::vector<Tail>{};
    const std::vector<double>& pilot = batch.grids[site.probe].quantiles;
    const bool is_centred = !batch.design.weight.empty() && !batch.design.likelihood_ratio;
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

  [[nodiscard]] Schema schema(const Design& design) const override {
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
             .is_present = statistic->is_wanted(design),
             .is_optional = true});
      }
    }
    return schema;
  }

  void finish(const Estimates& estimates, Results& results) const override {
    const std::vector<Tail> tails = tails_of(results.design);
    estimates.for_each_probe([&](const std::string& stage, const Place& place, std::size_t probe) {
      const double paths = results.at(stage + "_count", place);
      if (paths < 2 || !(results.design.tail_sums || has_plain_tails(results.design))) {
        return;
      }
      const Distribution distribution = estimates.distribution(probe);
      for (std::size_t i = 0; i < tails.size(); ++i) {
        double effective_paths = paths;
        if (results.design.tail_sums) {
          const double error =
              estimates.of_series(estimates.plan().index(*this, probe, i)).std_error * paths /
              distribution.total();
          const double variance =
              path_variance(distribution, tails[i], estimates.grid(probe).quantiles[i]);
          effective_paths = variance > 0 ? variance / (error * error) : paths;
        }
        results.part(stage + "_" + tails[i].array() + "_std_error", place)[tails[i].index] =
            error_of(distribution, tails[i], effective_paths);
      }
    });
  }

  [[nodiscard]] std::vector<TextColumn> text(const Results& results) const override {
    std::vector<TextColumn> columns;
    for (const bool is_mean : {false, true}) {
      for (const Tail& tail : tails_of(results.design)) {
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

// They come last among each probe's series, and among the pilot's levels.
}  // namespace manypaths
