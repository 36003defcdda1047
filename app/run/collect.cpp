#include "run/collect.hpp"

#include <algorithm>

#include "backend/series_plan.hpp"
#include "core/config.hpp"
#include "core/digest.hpp"
#include "core/text.hpp"
#include "run/path_sample.hpp"
#include "stats/summary.hpp"

namespace manypaths {
namespace {

void describe_scenarios(const Simulation& simulation, Results& results) {
  const Plugin& plugin = simulation.plugin;
  const Variation& scenarios = simulation.scenarios;

  for (std::size_t i = 0; i < plugin.parameters().size(); ++i) {
    const Field& field = plugin.parameters()[i];
    const Shape shape = field.shape(simulation.parameters.lengths);
    results.parameters.push_back({field.name,
                                  {shape.begin(), shape.begin() + field.rank},
                                  {},
                                  plugin.table().parameters[i].help});
  }

  const Varier varier(plugin, simulation.parameters.lengths, scenarios);
  Parameters parameters = simulation.parameters;
  for (std::size_t scenario = 0; scenario < scenarios.rows; ++scenario) {
    varier.apply(scenario, parameters);
    for (std::size_t i = 0; i < plugin.parameters().size(); ++i) {
      std::ranges::copy(parameters.of(plugin.parameters()[i]),
                        std::back_inserter(results.parameters[i].values));
    }
  }
}

void add_arrays(Results& results) {
  const Design& design = results.design;
  const Statistics& wanted = design.statistics;
  const bool observes = design.times() > 0;
  const auto add = [&](bool condition, std::string_view names) {
    for (const std::string_view name :
         condition ? split(names, ' ') : std::vector<std::string_view>{}) {
      if (observes || !name.starts_with("time")) {
        results.add(std::string(name));
      }
    }
  };
  add(true, "stopped failed first_failures timing time time_step");
  add(design.can_stop, "time_running");
  add(wanted.any,
      "final_mean final_std_error final_variance final_min final_max final_count final_units "
      "final_nonzero "
      "time_mean time_std_error time_variance time_count");
  add(wanted.any && results.scenarios() > 1,
      "difference_mean difference_std_error difference_units");
  add(wanted.covariance, "final_covariance");
  add(wanted.histograms,
      "final_histogram final_histogram_edges time_histogram time_histogram_edges");
  add(!wanted.quantile_levels.empty(), "level final_quantile time_quantile");
  add(!wanted.tail_levels.empty(), "tail_level final_tail_mean time_tail_mean");
  for (const auto& [name, levels] :
       {std::pair("level", wanted.quantile_levels), {"tail_level", wanted.tail_levels}}) {
    if (!levels.empty()) {
      results.arrays[name] = levels;
    }
  }
  for (std::size_t time = 0; time < design.times(); ++time) {
    const auto step = static_cast<double>(design.step_at(time));
    results.set("time_step", {time}, step);
    results.set("time", {time}, step * design.dt);
  }
}

// Writes the statistics of every probe and pair.
class Filler {
 public:
  Filler(const Checkpoint& done, Results& results)
      : wanted_(results.design.statistics),
        plan_(results.design),
        outlines_(done.outlines),
        roots_(done.totals.roots()),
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
    return summarise(roots_[series], roots_[plan_.units(series)]);
  }
  [[nodiscard]] double mean(std::size_t series) const {
    return summarise(roots_[series], roots_[series]).mean;
  }

  void fill_probe(std::size_t stage, std::size_t scenario, std::size_t nth) {
    const bool is_final = stage == plan_.final_stage();
    const std::string prefix = is_final ? "final_" : "time_";
    Place place{scenario, plan_.columns_at(stage)[nth], stage};
    place.resize(is_final ? 2 : 3);
    const std::size_t probe = plan_.probe(stage, scenario, nth);
    const Moments& moments = roots_[plan_.values(probe)];
    const Summary found = summary(plan_.values(probe));
    results_.set(prefix + "mean", place, found.mean);
    results_.set(prefix + "std_error", place, found.std_error);
    results_.set(prefix + "variance", place, found.variance);
    results_.set(prefix + "count", place, static_cast<double>(moments.count));
    if (is_final) {
      results_.set("final_min", place, found.min);
      results_.set("final_max", place, found.max);
      results_.set("final_nonzero", place, static_cast<double>(moments.nonzero));
      results_.set("final_units", place,
                   static_cast<double>(roots_[plan_.units(plan_.values(probe))].count));
    }
    if (wanted_.histograms && !outlines_.empty() && moments.count > 0) {
      fill_distribution(prefix, place, probe);
    }
  }

  void fill_distribution(const std::string& prefix, const Place& place, std::size_t probe) {
    const Outline& outline = outlines_[probe];
    const Distribution distribution(outline,
                                    counts_.subspan(probe * histogram_cells, histogram_cells),
                                    roots_[plan_.values(probe)]);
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
    const Place place{scenario, column};
    const std::size_t series = scenario == 0
                                   ? plan_.values(plan_.probe(plan_.final_stage(), 0, column))
                                   : plan_.difference(scenario, column);
    results_.set("difference_mean", place, scenario == 0 ? 0 : summary(series).mean);
    results_.set("difference_std_error", place, scenario == 0 ? 0 : summary(series).std_error);
    results_.set("difference_units", place, static_cast<double>(roots_[plan_.units(series)].count));
  }

  // The products are taken about the pilot's means, which lie close enough for nothing to cancel.
  void fill_covariance(std::size_t scenario, std::size_t column, std::size_t other) {
    const auto offset = [&](std::size_t which) {
      const std::size_t probe = plan_.probe(plan_.final_stage(), scenario, which);
      const Moments& moments = roots_[plan_.values(probe)];
      return (moments.mean_high - outlines_[probe].centre) + moments.mean_low;
    };
    const std::size_t product = plan_.product(scenario, column, other);
    const auto count = static_cast<double>(roots_[product].count);
    const double covariance =
        column == other ? results_.at("final_variance", {scenario, column})
                        : (mean(product) - offset(column) * offset(other)) * (count / (count - 1));
    const double value = count > 1 && !mp::is_nan(covariance) ? covariance : mp::not_a_number();
    results_.set("final_covariance", {scenario, column, other}, value);
    results_.set("final_covariance", {scenario, other, column}, value);
  }

  const Statistics& wanted_;
  SeriesPlan plan_;
  std::span<const Outline> outlines_;
  std::vector<Moments> roots_;
  std::span<const std::uint64_t> counts_;
  Results& results_;
};

}  // namespace

Results outline_results(const Simulation& simulation) {
  const Plugin& plugin = simulation.plugin;
  const std::string exemption = simulation.exemption();
  Results results;
  results.design = simulation;
  results.texts = {{"model", plugin.name()},
                   {"same_bits", exemption.empty() ? "on" : "off: " + exemption},
                   {"program_version", program_version},
                   {"model_sha256", sha256(plugin.source())},
                   {"model_check", model_check(simulation)},
                   {"model_source", std::string(plugin.source())}};
  results.counts = {{"noise_version", MP_NOISE_VERSION}, {"fused", plugin.is_fused() ? 1 : 0}};
  describe_scenarios(simulation, results);
  reset_arrays(results);
  return results;
}

void reset_arrays(Results& results) {
  const Design& design = results.design;
  results.lengths = {{"scenario", results.scenarios()},
                     {"output", results.output_count()},
                     {"other_output", results.output_count()},
                     {"time", design.times()},
                     {"level", design.statistics.quantile_levels.size()},
                     {"tail_level", design.statistics.tail_levels.size()},
                     {"bin", histogram_bins},
                     {"bin_edge", histogram_bins + 1},
                     {"failure", named_failures},
                     {"failure_field", 3},
                     {"timing_field", 3}};
  results.arrays.clear();
  add_arrays(results);
}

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
