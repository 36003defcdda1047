#include "io/results.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <manypaths/math/basic.hpp>
#include <utility>

#include "core/text.hpp"
#include "stats/distribution.hpp"
#include "stats/tally.hpp"

namespace manypaths {

const ArraySchema& schema_of(const std::string& array) {
  return *std::ranges::find_if(array_schemas(),
                               [&](const ArraySchema& schema) { return array == schema.name; });
}

const std::vector<ArraySchema>& array_schemas() {
  static const std::vector<ArraySchema> schemas = [] {
    const auto final = [](std::vector<std::string> more = {}) {
      more.insert(more.begin(), {"scenario", "output"});
      return more;
    };
    const char* effective_hits =
        "about how many paths carry the variance; below 30, the error bar is unreliable";
    return std::vector<ArraySchema>{
        {"time", false, {"time"}, "time of each observation"},
        {"level", false, {"level"}, "levels of the quantiles"},
        {"tail_level", false, {"tail_level"}, "levels of the tail means"},
        {"time_step", true, {"time"}, "step of each observation"},
        {"stopped", true, {"scenario"}, "paths that stopped"},
        {"failed", true, {"scenario"}, "paths that failed"},
        {"first_failures",
         true,
         {"failure", "failure_field"},
         "position, scenario and step of the first failed paths; -1 for none"},
        {"timing",
         false,
         {"timing_field"},
         "seconds simulating, seconds in all, and path-steps taken"},
        {"final_mean", false, final(),
         "mean by the run's estimator, over the paths that did not fail"},
        {"final_std_error", false, final(), "standard error of the mean"},
        {"final_variance", false, final(), "sample variance of the paths"},
        {"final_min", false, final(), "smallest value"},
        {"final_max", false, final(), "largest value"},
        {"final_count", true, final(), "values in the statistics"},
        {"final_units", true, final(), "independent sample units behind the standard error"},
        {"final_nonzero", true, final(), "values other than 0"},
        {"final_effective_hits", false, final(), effective_hits, true},
        {"final_plain_mean", false, final(), "mean of the paths, with no control"},
        {"final_plain_std_error", false, final(),
         "standard error that as many independent paths would have"},
        {"final_sampling_gain", false, final(),
         "factor by which mirroring or Sobol lowered the mean's variance"},
        {"final_control_gain", false, final(), "further factor from the controls"},
        {"control_coefficient",
         false,
         {"scenario", "control"},
         "slope of the output on this control"},
        {"control_error",
         false,
         {"scenario", "control"},
         "the control's mean less its stated one, in standard errors"},
        {"sensitivity_mean", false, final({"sensitivity"}), "derivative of the mean"},
        {"sensitivity_std_error", false, final({"sensitivity"}), "its standard error"},
        {"sensitivity_units", true, final({"sensitivity"}), "independent sample units behind it"},
        {"sensitivity_count", true, final({"sensitivity"}), "paths behind it"},
        {"sensitivity_nonzero", true, final({"sensitivity"}), "those whose derivative is not 0"},
        {"sensitivity_effective_hits", false, final({"sensitivity"}), effective_hits, true},
        {"step_difference_mean", false, final(),
         "mean at this step size less the mean at half of it"},
        {"step_difference_std_error", false, final(), "its paired standard error"},
        {"step_difference_units", true, final(), "independent sample units behind it"},
        {"step_difference_count", true, final(), "paths behind it"},
        {"final_covariance", false, final({"other_output"}), "sample covariance"},
        {"final_quantile", false, final({"level"}), "quantiles"},
        {"final_tail_mean", false, final({"tail_level"}),
         "mean beyond each level, on its nearer side"},
        {"final_histogram", true, final({"bin"}), "paths in each bin"},
        {"final_histogram_edges", false, final({"bin_edge"}), "bounds of the bins"},
        {"difference_mean", false, final(), "mean of each path's difference from scenario 0"},
        {"difference_std_error", false, final(), "paired standard error of that mean"},
        {"difference_units", true, final(), "independent sample units behind it"},
        {"difference_count", true, final(), "paths behind it"},
        {"difference_nonzero", true, final(), "those whose difference is not 0"},
        {"difference_effective_hits", false, final(), effective_hits, true},
        {"time_mean", false, final({"time"}),
         "mean at each time; paths that have stopped keep their last values"},
        {"time_std_error", false, final({"time"}), "standard error of that mean"},
        {"time_variance", false, final({"time"}), "sample variance at each time"},
        {"time_count", true, final({"time"}), "finite values at each time"},
        {"time_effective_hits", false, final({"time"}), effective_hits, true},
        {"time_quantile", false, final({"time", "level"}), "quantiles at each time"},
        {"time_tail_mean", false, final({"time", "tail_level"}), "tail means at each time"},
        {"time_histogram", true, final({"time", "bin"}), "paths in each bin at each time"},
        {"time_histogram_edges", false, final({"time", "bin_edge"}), "bounds of those bins"},
        {"time_running", true, {"scenario", "time"}, "paths that have neither stopped nor failed"}};
  }();
  return schemas;
}

std::map<std::string, std::size_t> axis_lengths(const Design& design) {
  return {{"scenario", design.scenarios.rows},
          {"output", design.columns.size()},
          {"other_output", design.columns.size()},
          {"time", design.times()},
          {"level", design.statistics.quantile_levels.size()},
          {"tail_level", design.statistics.tail_levels.size()},
          {"control", design.estimator.controls.size()},
          {"sensitivity", design.estimator.sensitivities.size()},
          {"bin", histogram_bins},
          {"bin_edge", histogram_bins + 1},
          {"failure", named_failures},
          {"failure_field", 3},
          {"timing_field", 3}};
}

std::vector<std::string> array_names(const Design& design) {
  const Statistics& wanted = design.statistics;
  std::vector<std::string> found;
  const auto add = [&](bool condition, std::string_view names) {
    for (const std::string_view name : split(names, ' ')) {
      if (condition && (design.times() > 0 || !name.starts_with("time"))) {
        found.emplace_back(name);
      }
    }
  };
  add(true, "stopped failed first_failures timing time time_step");
  add(design.can_stop, "time_running");
  add(wanted.any,
      "final_mean final_std_error final_variance final_min final_max final_count final_units "
      "final_nonzero time_mean time_std_error time_variance time_count final_effective_hits "
      "time_effective_hits");
  add(wanted.any && design.scenarios.rows > 1,
      "difference_mean difference_std_error difference_units difference_count difference_nonzero "
      "difference_effective_hits");
  const Estimator& estimator = design.estimator;
  add(wanted.any && design.estimator_name() != "plain", "final_plain_mean final_plain_std_error");
  add(wanted.any && (estimator.antithetic || design.generator == Generator::sobol),
      "final_sampling_gain");
  add(!estimator.controls.empty(), "final_control_gain control_coefficient control_error");
  add(!estimator.sensitivities.empty(),
      "sensitivity_mean sensitivity_std_error sensitivity_units sensitivity_count "
      "sensitivity_nonzero sensitivity_effective_hits");
  add(estimator.checks_step,
      "step_difference_mean step_difference_std_error step_difference_units step_difference_count");
  add(wanted.covariance, "final_covariance");
  add(wanted.histograms,
      "final_histogram final_histogram_edges time_histogram time_histogram_edges");
  add(!wanted.quantile_levels.empty(), "level final_quantile time_quantile");
  add(!wanted.tail_levels.empty(), "tail_level final_tail_mean time_tail_mean");
  return found;
}

void Results::reset_arrays() {
  lengths = axis_lengths(design);
  arrays.clear();
  for (const std::string& name : array_names(design)) {
    const ArraySchema& schema = schema_of(name);
    std::size_t size = 1;
    for (const std::string& axis : schema.axes) {
      size *= lengths.at(axis);
    }
    arrays[name].assign(size, schema.is_count ? 0 : mp::not_a_number());
  }
  for (const auto& [name, levels] : {std::pair("level", design.statistics.quantile_levels),
                                     {"tail_level", design.statistics.tail_levels}}) {
    if (!levels.empty()) {
      arrays[name] = levels;
    }
  }
  for (std::size_t time = 0; time < design.times(); ++time) {
    const auto step = static_cast<double>(design.step_at(time));
    set("time_step", {time}, step);
    set("time", {time}, step * design.dt);
  }
}

std::span<const double> Results::part(const std::string& array,
                                      const std::vector<std::size_t>& indices) const {
  std::span<const double> values = arrays.at(array);
  const std::vector<std::string>& axes = schema_of(array).axes;
  for (std::size_t i = 0; i < indices.size(); ++i) {
    const std::size_t size = values.size() / lengths.at(axes[i]);
    values = values.subspan(indices[i] * size, size);
  }
  return values;
}

std::span<double> Results::part(const std::string& array, const std::vector<std::size_t>& indices) {
  const std::span<const double> found = std::as_const(*this).part(array, indices);
  std::vector<double>& values = arrays.at(array);
  return std::span(values).subspan(found.data() - values.data(), found.size());
}

std::string Results::scenario_name(std::size_t scenario) const {
  const Variation& scenarios = design.scenarios;
  std::vector<std::string> parts;
  if (!scenarios.labels.empty()) {
    parts.push_back(scenarios.labels[scenario]);
  }
  for (std::size_t i = 0; i < scenarios.names.size(); ++i) {
    parts.push_back(fmt::format("{}={}", scenarios.names[i], scenarios.row(scenario)[i]));
  }
  return join(parts);
}

}  // namespace manypaths
