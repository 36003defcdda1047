#include "run/warnings.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <manypaths/math/basic.hpp>
#include <numeric>

#include "core/text.hpp"
#include "run/jumps.hpp"

namespace manypaths {
namespace {

using Place = std::vector<std::size_t>;

struct Figures {
  double count, nonzero, mean, variance, min, max;
};

bool has_few_hits(const Figures& f) {
  return f.count >= enough_values && f.nonzero < enough_values && f.nonzero < f.count / 2;
}

// In a normal sample of 1,000, the farthest value carries about 1% of the variance.
bool is_ruled_by_one_path(const Figures& f) {
  const double farthest = std::max(f.max - f.mean, f.mean - f.min);
  return f.count >= 1000 && !has_few_hits(f) && f.variance > 0 &&
         farthest * farthest >= 0.1 * f.variance * f.count;
}

bool leaves_the_range(const Figures& f) { return f.min < f.max && !std::isnormal(f.variance); }

// The outputs for which `test(place)` holds in any scenario.
std::string outputs_where(const Results& results, const auto& test) {
  std::vector<std::string> names;
  for (std::size_t output = 0; results.has("final_mean") && output < results.output_count();
       ++output) {
    std::size_t passing = 0;
    for (std::size_t scenario = 0; scenario < results.scenarios(); ++scenario) {
      passing += test(Place{scenario, output}) ? 1 : 0;
    }
    if (passing > 0) {
      names.push_back(results.output(output) + (results.scenarios() > 1
                                                    ? " (in " + counted(passing, "scenario") + ")"
                                                    : ""));
    }
  }
  return join(names);
}

Figures figures_at(const Results& results, const Place& place) {
  const auto at = [&](const char* array) { return results.at(array, place); };
  return {at("final_count"),
          at("final_nonzero"),
          at(results.has("final_plain_mean") ? "final_plain_mean" : "final_mean"),
          at("final_variance"),
          at("final_min"),
          at("final_max")};
}

// Only values at the two extremes reach this variance.
bool has_two_values(const Figures& f) {
  return f.min < f.max &&
         f.variance * (1 - 1 / f.count) > (1 - 1e-9) * (f.max - f.mean) * (f.mean - f.min);
}

void warn_of_sobol_count(const Results& results, std::vector<std::string>& warnings) {
  const Design& design = results.design;
  const std::uint64_t least =
      std::uint64_t{sobol_replicates} * (design.estimator.antithetic ? 2 : 1);
  const std::uint64_t lower = std::max(least, std::bit_floor(design.paths));
  if (design.generator == Generator::sobol && design.paths != lower) {
    warnings.push_back(fmt::format(
        "Sobol's {} replicates are balanced only at a power of two of paths, such as {} or {}; "
        "with {} the mean is still unbiased, but can be less exact",
        sobol_replicates, with_commas(lower), with_commas(2 * lower), with_commas(design.paths)));
  }
}

// Adds a warning that names the outputs for which the test holds, if the results have this array.
struct Warner {
  void operator()(const char* array, const std::string& format, const auto& test) const {
    if (const std::string names = results.has(array) ? outputs_where(results, test) : "";
        !names.empty()) {
      warnings.push_back(fmt::format(fmt::runtime(format), names));
    }
  }

  const Results& results;
  std::vector<std::string>& warnings;
};

void warn_of_variance_reduction(const Results& results, const Warner& warn) {
  const auto any_control = [&](const Place& place, const char* array, const auto& test) {
    return std::ranges::any_of(results.design.estimator.controls_of(place[1]), [&](std::size_t i) {
      return test(results.at(array, {place[0], i}));
    });
  };
  warn("final_control_gain",
       "a control of {} is more than 5 standard errors from its stated mean; if that mean is "
       "wrong, so is the result",
       [&](const Place& place) {
         return any_control(place, "control_error",
                            [](double errors) { return std::abs(errors) > 5; });
       });
  warn("final_control_gain", "a control of {} is constant, or repeats the others, and was left out",
       [&](const Place& place) {
         return results.at("final_variance", place) > 0 &&
                any_control(place, "control_coefficient", [](double slope) { return slope == 0; });
       });
  warn("final_control_gain",
       "a control of {} differs from it in spread by over 10^8 times, which costs accuracy; "
       "rescale one",
       [&](const Place& place) {
         const Estimator& estimator = results.design.estimator;
         return std::ranges::any_of(estimator.controls_of(place[1]), [&](std::size_t i) {
           const double ratio =
               results.at("final_variance", place) /
               results.at("final_variance", {place[0], estimator.controls[i].control});
           return std::isnormal(ratio) && std::max(ratio, 1 / ratio) > 1e16;
         });
       });
  // Where an output has two values, an error of k paths' worth is like k^2 hits.
  warn("final_plain_mean",
       "the estimator leaves little or no spread in {}; unless that is an identity, rare paths are "
       "missed and the error bar is too small",
       [&](const Place& place) {
         const Figures f = figures_at(results, place);
         const double error = results.at("final_std_error", place);
         return error * error * total_gain * f.count < f.variance ||
                (has_two_values(f) && !has_few_hits(f) && error * f.count < 3 * (f.max - f.min));
       });
}

void warn_of_sensitivities(const Results& results, const Warner& warn) {
  const Estimator& estimator = results.design.estimator;
  const auto jumps = [&](const Place& place) {
    return results.at("final_count", place) >= enough_values &&
           has_two_values(figures_at(results, place));
  };
  // This catches jumps that were too rare for the trial paths.
  warn("sensitivity_mean", jump_warning("{}"), [&](const Place& place) {
    return !estimator.differences && jumps(place) &&
           !is_said_to_jump(results.output(place[1]), results.design.notes);
  });
  for (std::size_t i = 0; i < estimator.sensitivities.size(); ++i) {
    const auto at = [&](const char* array, const Place& place) {
      return results.at(array, {place[0], place[1], i});
    };
    const std::string name =
        replace_all(replace_all(estimator.sensitivities[i], "{", "{{"), "}", "}}");
    warn("sensitivity_mean",
         "paths with no finite derivative by " + name + " are left out of that of {}" +
             (estimator.differences ? "" : "; try --differences"),
         [&](const Place& place) {
           return at("sensitivity_count", place) < results.at("final_count", place);
         });
    warn("sensitivity_mean",
         "few hits: moving " + name +
             " changed {} on fewer than 30 paths; take more, or a larger --bump",
         [&](const Place& place) {
           const double hits = at("sensitivity_nonzero", place);
           return estimator.differences && hits < enough_values &&
                  2 * hits < at("sensitivity_count", place) && (hits > 0 || jumps(place));
         });
  }
}

void warn_of_step_size(const Results& results, const Warner& warn) {
  warn("step_difference_mean",
       "some paths of {} failed at half the step, and are left out of the check",
       [&](const Place& place) {
         return results.at("step_difference_count", place) < results.at("final_count", place);
       });
  warn("step_difference_mean",
       "the step size biases {} by more than the standard error; take more steps",
       [&](const Place& place) { return bias_exceeds_noise(results, place); });
}

void warn_of_quantiles(const Results& results, const Warner& warn) {
  const auto has_gap = [&](const std::string& stage, const Place& place) {
    const auto lacks = [&](const std::string& array) {
      return results.has(array) && std::ranges::any_of(results.part(array, place), mp::is_nan);
    };
    return results.at(stage + "_count", place) > 0 &&
           (lacks(stage + "_quantile") || lacks(stage + "_tail_mean"));
  };
  warn("final_histogram",
       "a quantile or tail mean of {} lies where the pilot saw too few paths, and is left out; "
       "take it from the stored paths",
       [&](const Place& place) {
         bool found = has_gap("final", place);
         for (std::size_t time = 0; time < results.design.times(); ++time) {
           found |= has_gap("time", {place[0], place[1], time});
         }
         return found;
       });
}

void warn_of_differences(const Results& results, const Warner& warn) {
  warn("difference_mean",
       "few hits: {} differs from the first scenario's on fewer than 30 paths, so the error bar of "
       "that difference is unreliable, unless the scenarios cannot affect it",
       [&](const Place& place) {
         const double hits = results.at("difference_nonzero", place);
         return place[0] > 0 && hits < enough_values &&
                results.at("difference_count", place) >= 2 * enough_values &&
                (hits > 0 || has_two_values(figures_at(results, place)));
       });
}

// What rests on all paths being there.
void warn_of_failures(const Results& results, std::vector<std::string>& warnings) {
  if (total_of(results, "failed") == 0) {
    return;
  }
  if (results.has("difference_mean")) {
    warnings.emplace_back(
        "a difference between scenarios covers only the paths that failed in neither, so it is not "
        "that of their means");
  }
  if (results.has("final_control_gain")) {
    warnings.emplace_back(
        "a control's stated mean need not hold among the paths that did not fail; if not, the "
        "result is wrong");
  }
  if (results.design.estimator.legs() > 1) {
    warnings.emplace_back(
        "sensitivities and the step-size check miss any change in which paths fail");
  }
}

std::uint64_t all_paths(const Results& results) { return results.paths() * results.scenarios(); }

}  // namespace

std::uint64_t total_of(const Results& results, const std::string& array) {
  const std::vector<double>& counts = results.arrays.at(array);
  return static_cast<std::uint64_t>(std::accumulate(counts.begin(), counts.end(), 0.0));
}

std::vector<std::string> find_warnings(const Results& results) {
  std::vector<std::string> warnings = results.design.notes;
  if (results.design.tolerance_missed) {
    warnings.push_back("the tolerance was not reached within " + counted(results.paths(), "path"));
  }
  if (const std::string& same_bits = results.texts.at("same_bits");
      same_bits.starts_with("off: ")) {
    warnings.push_back(
        same_bits.substr(5) +
        " is exempt from the same-bits guarantee: another back end or machine can give other bits");
  }
  const std::uint64_t unfinished =
      all_paths(results) - total_of(results, "stopped") - total_of(results, "failed");
  if (results.design.can_stop && unfinished > 0) {
    warnings.push_back(fmt::format(
        "{} of {} ({:.3g}%) had not stopped by the last step; they count with their outputs there",
        with_commas(unfinished), counted(all_paths(results), "path"),
        100 * static_cast<double>(unfinished) / static_cast<double>(all_paths(results))));
  }
  const Warner warner{results, warnings};
  const auto warn = [&](bool (*test)(const Figures&), const char* format) {
    warner("final_mean", format,
           [&](const Place& place) { return test(figures_at(results, place)); });
  };
  warn(has_few_hits,
       "few hits: fewer than 30 paths gave anything but 0 for {}, so the error bar is unreliable");
  warn(is_ruled_by_one_path,
       "a single path carries a tenth or more of the variance of {}, so the error bar is "
       "unreliable");
  warn(leaves_the_range, "the variance of {} is beyond the range of a double; rescale the output");
  warn_of_sobol_count(results, warnings);
  warn_of_variance_reduction(results, warner);
  warn_of_sensitivities(results, warner);
  warn_of_step_size(results, warner);
  warn_of_quantiles(results, warner);
  warn_of_differences(results, warner);
  warn_of_failures(results, warnings);
  return warnings;
}

// With an error of first order in dt, the bias is twice the difference.
bool bias_exceeds_noise(const Results& results, const std::vector<std::size_t>& place) {
  const double difference = std::abs(results.at("step_difference_mean", place));
  const double rounding = 1e-11 * std::abs(results.at("final_mean", place));
  return difference > 3 * results.at("step_difference_std_error", place) + rounding &&
         2 * difference > results.at("final_std_error", place);
}

std::vector<FailedPath> first_failures(const Results& results) {
  std::vector<FailedPath> failures;
  for (std::size_t i = 0;
       i < results.lengths.at("failure") && results.at("first_failures", {i}) >= 0; ++i) {
    const auto field = [&](std::size_t which) {
      return static_cast<std::uint64_t>(results.at("first_failures", {i, which}));
    };
    failures.push_back({field(0), field(1), field(2)});
  }
  return failures;
}

std::string describe_failures(const Results& results) {
  const std::uint64_t failed = total_of(results, "failed");
  if (failed == 0) {
    return "";
  }
  std::vector<std::string> named;
  for (const auto& [position, scenario, step] : first_failures(results)) {
    named.push_back(
        fmt::format("path {}{} by step {}", results.first_path() + position,
                    results.scenarios() > 1 ? fmt::format(" of scenario {}", scenario) : "", step));
  }
  return fmt::format("{} of {} failed, and the statistics leave them out: {}{}",
                     with_commas(failed), counted(all_paths(results), "path"), join(named),
                     failed > named.size() ? ", ..." : "");
}

}  // namespace manypaths
