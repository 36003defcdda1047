// Quantiles, and tail means: the mean beyond a quantile, or expected shortfall.
#include <fmt/format.h>

#include <cmath>

#include "stats/estimates.hpp"
#include "stats/rounding.hpp"
#include "stats/warnings.hpp"

namespace manypaths {
namespace {

// A value for each of its option's levels, at the end and over time.
class ByLevel : public Statistic {
 public:
  struct Names {
    std::string array;    // less the stage
    std::string plural;   // for descriptions
    std::string heading;  // before a level
    std::string meaning;  // describes the final array
  };

  // With fewer than `fewest_paths` beyond a level, most samples have not reached it.
  ByLevel(Names names, double fewest_paths)
      : names_(std::move(names)), fewest_paths_(fewest_paths) {}

  [[nodiscard]] Pilot pilot() const override { return Pilot::counts; }

  [[nodiscard]] Schema schema(const Plan& plan) const override {
    const std::string axis = option().value().axis;
    return {{{axis, {axis}, "levels of the " + names_.plural},
             {"final_" + names_.array, by_output({axis}), names_.meaning, false,
              names_.array + "s/*", true},
             {"time_" + names_.array, by_output({"time", axis}), names_.plural + " at each time",
              false, "", true}},
            {{axis, {probabilities(plan).size(), {}, probabilities(plan)}}}};
  }

  void finish(const Estimates& estimates, Results& results) const override {
    const std::vector<double> wanted = probabilities(results.plan);
    estimates.for_each_slot([&](const std::string& stage, const Place& place, std::size_t slot) {
      if (results.at(stage + "_count", place) > 0) {
        const Distribution distribution = estimates.distribution(slot);
        const std::span<double> values = results.part(stage + "_" + names_.array, place);
        for (std::size_t i = 0; i < wanted.size(); ++i) {
          const double found = value(estimates, distribution, slot, i, wanted[i]);
          const bool is_reached = std::isnan(found) ||
                                  distribution.paths_beyond(wanted[i]) + 1e-6 >= fewest_paths_ ||
                                  distribution.extreme(true) == distribution.extreme(false);
          values[i] = is_reached ? found : mp::not_a_number();
        }
      }
    });
  }

  void warn(const Results& results, Diagnostics& warnings) const override {
    const OutputWarning warn{results, warnings};
    const auto has_gap = [&](const std::string& stage, const Place& place) {
      return results.at(stage + "_count", place) > 0 && !warnings.has("bad_weights") &&
             std::ranges::any_of(results.part(stage + "_" + names_.array, place), mp::is_nan);
    };
    warn("quantile_unresolved",
         "a quantile or tail mean of {} lies where the run or its pilot saw too few paths, and is "
         "left out; a quantile needs 4 paths beyond it, and a tail mean 8",
         [&](const Place& place) {
           bool found = has_gap("final", place);
           for (std::size_t time = 0; time < results.plan.grid.times(); ++time) {
             found |= has_gap("time", {place[0], place[1], time});
           }
           return found;
         });
  }

  [[nodiscard]] std::vector<TextColumn> text(const Results& results) const override {
    std::vector<TextColumn> columns;
    for (const double level : probabilities(results.plan)) {
      columns.push_back({fmt::format("{}{:.6g}%", names_.heading, 100 * level),
                         [&, i = columns.size()](const Place& place) {
                           return to_spread(results.part("final_" + names_.array, place)[i],
                                            results, place);
                         }});
    }
    return columns;
  }

 private:
  // Returns the statistic at level number `index`.
  [[nodiscard]] virtual double value(const Estimates& estimates, const Distribution& distribution,
                                     std::size_t slot, std::size_t index, double level) const = 0;

  Names names_;
  double fewest_paths_;
};

class Quantiles : public ByLevel {
 public:
  Quantiles() : ByLevel({"quantile", "quantiles", "", "quantiles"}, 4) {}

  [[nodiscard]] std::optional<StatisticOption> option() const override {
    return {{"quantiles", "quantiles at these levels, such as 0.05,0.5,0.95", "level"}};
  }

 private:
  [[nodiscard]] double value(const Estimates& /*estimates*/, const Distribution& distribution,
                             std::size_t /*slot*/, std::size_t /*index*/,
                             double level) const override {
    return distribution.quantile(level);
  }
};

// Each level has the sum of the distances beyond the pilot's quantile.
class TailMeans : public ByLevel {
 public:
  TailMeans()
      : ByLevel({"tail_mean", "tail means", "tail ", "mean beyond each level, on its nearer side"},
                8) {}

  [[nodiscard]] std::optional<StatisticOption> option() const override {
    return {{"tail-means", "the mean beyond each level, on its nearer side", "tail_level"}};
  }

  [[nodiscard]] std::vector<double> pilot_probabilities(const Plan& plan) const override {
    return probabilities(plan);
  }

  [[nodiscard]] Sums sums(const Plan& plan) const override {
    return {Sums::Site::slot, probabilities(plan).size()};
  }

  [[nodiscard]] std::vector<Series> series(const BatchValues& batch, SumSite site) const override {
    std::vector<Series> all;
    for (const double level : probabilities(batch.plan)) {
      all.push_back({.a = batch.at(0, site.scenario, site.column),
                     .weight = batch.weights(site.scenario),
                     .centre_a = batch.grids[site.slot].quantiles[all.size()],
                     .kind = tail_is_above(level) ? Series::Kind::above : Series::Kind::below});
    }
    return all;
  }

 private:
  [[nodiscard]] double value(const Estimates& estimates, const Distribution& distribution,
                             std::size_t slot, std::size_t index, double level) const override {
    const std::size_t series = estimates.layout().index(*this, slot, index);
    const double paths_per_weight =
        static_cast<double>(estimates.moments(series).count) / distribution.total();
    const bool is_weighted = estimates.layout().weight_slot(slot).has_value();
    return distribution.tail_mean(
        level, estimates.grid(slot).quantiles[index],
        estimates.summary(series).mean * (is_weighted ? paths_per_weight : 1));
  }
};

}  // namespace

const Statistic* quantiles_statistic() {
  static const Quantiles statistic;
  return &statistic;
}

const Statistic* tail_means_statistic() {
  static const TailMeans statistic;
  return &statistic;
}

}  // namespace manypaths
