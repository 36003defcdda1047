#include "run/collect.hpp"

#include <algorithm>

#include "run/estimates.hpp"
#include "stats/summary.hpp"

namespace manypaths {
namespace {

// Writes the statistics of every probe and pair.
class Filler {
 public:
  Filler(const Checkpoint& done, Results& results)
      : wanted_(results.design.statistics),
        estimates_(results.design, done.totals.roots()),
        plan_(estimates_.plan()),
        outlines_(done.outlines),
        counts_(done.totals.cells),
        results_(results) {}

  void fill() {
    for (std::size_t scenario = 0; scenario < results_.scenarios(); ++scenario) {
      for (std::size_t stage = 0; stage <= plan_.final_stage(); ++stage) {
        for (std::size_t nth = 0; nth < plan_.columns_at(stage).size(); ++nth) {
          fill_probe(stage, scenario, nth);
        }
      }
      for (std::size_t column = 0; column < results_.output_count(); ++column) {
        fill_output(scenario, column);
        if (results_.scenarios() > 1) {
          fill_difference(scenario, column);
        }
        for (std::size_t other = 0; wanted_.covariance && !outlines_.empty() && other <= column;
             ++other) {
          fill_covariance(scenario, column, other);
        }
      }
    }
  }

 private:
  using Place = std::vector<std::size_t>;

  [[nodiscard]] Summary summary(std::size_t series) const {
    return summarise(estimates_.moments(series), estimates_.moments(series));
  }
  [[nodiscard]] double mean(std::size_t series) const { return summary(series).mean; }

  void set_estimate(const std::string& kind, const Place& place, const Estimate& estimate) {
    results_.set(kind + "_mean", place, estimate.mean);
    results_.set(kind + "_std_error", place, estimate.std_error);
    if (results_.has(kind + "_units")) {
      results_.set(kind + "_units", place, estimate.units);
    }
    if (results_.has(kind + "_effective_hits")) {
      results_.set(kind + "_effective_hits", place, estimate.hits);
    }
  }

  void set_series(const std::string& kind, const Place& place, std::size_t series) {
    set_estimate(kind, place, estimates_.of_series(series));
    results_.set(kind + "_count", place, static_cast<double>(estimates_.moments(series).count));
  }

  void fill_output(std::size_t scenario, std::size_t column) {
    const Estimator& estimator = results_.design.estimator;
    if (results_.has("final_plain_mean")) {
      fill_gains(scenario, column);
    }
    for (std::size_t i = 0; i < estimator.sensitivities.size(); ++i) {
      const std::size_t series = plan_.sensitivity(scenario, column, i);
      set_series("sensitivity", {scenario, column, i}, series);
      results_.set("sensitivity_nonzero", {scenario, column, i},
                   static_cast<double>(estimates_.moments(series).nonzero));
    }
    if (estimator.checks_step) {
      set_series("step_difference", {scenario, column}, plan_.step_difference(scenario, column));
    }
  }

  // Paths that share a row of parameters are not independent, so for them the error of plain
  // sampling is not known.
  void fill_gains(std::size_t scenario, std::size_t column) {
    const Place place{scenario, column};
    const Design& design = results_.design;
    const std::size_t series = estimates_.final_series(scenario, column);
    const Estimate sampled = estimates_.of_series(series);
    const Estimate controlled = estimates_.of_output(scenario, column);
    const double plain_error = design.replicates == 1        ? summary(series).std_error
                               : design.estimator.antithetic ? mp::not_a_number()
                                                             : sampled.std_error;
    const auto gain = [](double before, double after) {
      return before > 0 && after >= 0 ? before / after * (before / after) : mp::not_a_number();
    };
    set_estimate("final", place, controlled);
    set_estimate("final_plain", place, {mean(series), plain_error, 0});
    if (results_.has("final_sampling_gain")) {
      results_.set("final_sampling_gain", place, gain(plain_error, sampled.std_error));
    }
    const std::vector<std::size_t> controls = design.estimator.controls_of(column);
    for (std::size_t i = 0; i < controlled.coefficients.size(); ++i) {
      const ControlVariate& control = design.estimator.controls[controls[i]];
      const Estimate found =
          estimates_.of_series(estimates_.final_series(scenario, control.control));
      const double errors = (found.mean - control.mean(scenario)) / found.std_error;
      results_.set("final_control_gain", place, gain(sampled.std_error, controlled.std_error));
      results_.set("control_coefficient", {scenario, controls[i]}, controlled.coefficients[i]);
      results_.set("control_error", {scenario, controls[i]},
                   mp::is_finite(errors) ? errors : mp::not_a_number());
    }
  }

  void fill_probe(std::size_t stage, std::size_t scenario, std::size_t nth) {
    const bool is_final = stage == plan_.final_stage();
    const std::string prefix = is_final ? "final_" : "time_";
    Place place{scenario, plan_.columns_at(stage)[nth], stage};
    place.resize(is_final ? 2 : 3);
    const std::size_t probe = plan_.probe(stage, scenario, nth);
    const Moments& moments = estimates_.moments(plan_.values(probe));
    const Summary found = summary(plan_.values(probe));
    set_series(is_final ? "final" : "time", place, plan_.values(probe));
    results_.set(prefix + "variance", place, found.variance);
    if (is_final) {
      results_.set("final_min", place, found.min);
      results_.set("final_max", place, found.max);
      results_.set("final_nonzero", place, static_cast<double>(moments.nonzero));
    }
    if (wanted_.histograms && !outlines_.empty() && moments.count > 0) {
      fill_distribution(prefix, place, probe);
    }
  }

  void fill_distribution(const std::string& prefix, const Place& place, std::size_t probe) {
    const Outline& outline = outlines_[probe];
    const Distribution distribution(outline,
                                    counts_.subspan(probe * histogram_cells, histogram_cells),
                                    estimates_.moments(plan_.values(probe)), results_.design.paths);
    std::ranges::copy(distribution.bin_counts(),
                      results_.part(prefix + "histogram", place).begin());
    std::ranges::copy(distribution.bin_bounds(),
                      results_.part(prefix + "histogram_edges", place).begin());
    for (std::size_t i = 0; i < wanted_.quantile_levels.size(); ++i) {
      results_.part(prefix + "quantile", place)[i] =
          distribution.quantile(wanted_.quantile_levels[i]);
    }
    for (std::size_t i = 0; i < wanted_.tail_levels.size(); ++i) {
      results_.part(prefix + "tail_mean", place)[i] = distribution.tail_mean(
          wanted_.tail_levels[i], outline.tail_centres[i], mean(plan_.tail(probe, i)));
    }
  }

  void fill_difference(std::size_t scenario, std::size_t column) {
    if (scenario == 0) {
      const std::size_t own = estimates_.final_series(0, column);
      set_series("difference", {0, column}, own);
      set_estimate("difference", {0, column}, {0, 0, estimates_.of_series(own).units});
      return;
    }
    const std::size_t series = plan_.difference(scenario, column);
    set_series("difference", {scenario, column}, series);
    results_.set("difference_nonzero", {scenario, column},
                 static_cast<double>(estimates_.moments(series).nonzero));
  }

  // The products are taken about the pilot's means, which lie close enough for nothing to cancel.
  void fill_covariance(std::size_t scenario, std::size_t column, std::size_t other) {
    const auto offset = [&](std::size_t which) {
      const std::size_t probe = plan_.probe(plan_.final_stage(), scenario, which);
      const Moments& moments = estimates_.moments(plan_.values(probe));
      return (moments.mean_high - outlines_[probe].centre) + moments.mean_low;
    };
    const std::size_t product = plan_.product(scenario, column, other);
    const auto count = static_cast<double>(estimates_.moments(product).count);
    const double covariance =
        column == other ? results_.at("final_variance", {scenario, column})
                        : (mean(product) - offset(column) * offset(other)) * (count / (count - 1));
    const double value = count > 1 && !mp::is_nan(covariance) ? covariance : mp::not_a_number();
    results_.set("final_covariance", {scenario, column, other}, value);
    results_.set("final_covariance", {scenario, other, column}, value);
  }

  const Statistics& wanted_;
  Estimates estimates_;
  const SeriesPlan& plan_;
  std::span<const Outline> outlines_;
  std::span<const std::uint64_t> counts_;
  Results& results_;
};

}  // namespace

void fill_results(const Checkpoint& done, Results& results) {
  const Totals& totals = done.totals;
  for (std::size_t scenario = 0; scenario < totals.tallies.size(); ++scenario) {
    results.set("stopped", {scenario}, static_cast<double>(totals.tallies[scenario].stopped));
    results.set("failed", {scenario}, static_cast<double>(totals.tallies[scenario].failed));
  }
  results.arrays["timing"] = {done.simulate_seconds, done.wall_seconds,
                              static_cast<double>(totals.path_steps())};
  std::ranges::fill(results.arrays["first_failures"], -1);
  for (std::size_t i = 0; i < totals.first_failures.size(); ++i) {
    const auto& [position, scenario, step] = totals.first_failures[i];
    std::ranges::copy(std::array{position - results.design.window().first, scenario, step},
                      results.part("first_failures", {i}).begin());
  }
  if (results.has("time_running")) {
    results.arrays["time_running"].assign(totals.running.begin(), totals.running.end());
  }
  if (results.design.statistics.any) {
    Filler(done, results).fill();
  }
}

}  // namespace manypaths
