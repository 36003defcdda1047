#include "run/warnings.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <manypaths/math/basic.hpp>

#include "core/text.hpp"
#include "run/failures.hpp"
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

void warn_of_sobol_count(const Results& results, Diagnostics& warnings) {
  const Design& design = results.design;
  const std::uint64_t least =
      std::uint64_t{sobol_replicates} * (design.estimator.antithetic ? 2 : 1);
  const std::uint64_t lower = std::max(least, std::bit_floor(design.paths));
  if (design.generator == Generator::sobol && design.paths != lower) {
    warnings.warn(
        "sobol_count",
        fmt::format(
            "Sobol's {} replicates are balanced only at a power of two of paths, such as {} or {}; "
            "with {} the mean is still unbiased, but can be less exact",
            sobol_replicates, with_commas(lower), with_commas(2 * lower),
            with_commas(design.paths)));
  }
}

// If the results have this array, adds a warning that names the outputs for which `test(place)`
// holds in any scenario. They take the place of {} in the sentence.
struct Warner {
  void operator()(std::string_view code, const char* array, const std::string& sentence,
                  const auto& test) const {
    std::vector<std::string> subjects;
    std::vector<std::string> names;
    for (std::size_t output = 0; results.has(array) && output < results.output_count(); ++output) {
      std::size_t passing = 0;
      for (std::size_t scenario = 0; scenario < results.scenarios(); ++scenario) {
        passing += test(Place{scenario, output}) ? 1 : 0;
      }
      if (passing > 0) {
        subjects.push_back(results.output(output));
        names.push_back(subjects.back() + (results.scenarios() > 1
                                               ? " (in " + counted(passing, "scenario") + ")"
                                               : ""));
      }
    }
    if (!names.empty()) {
      warnings.warn(code, replace_all(sentence, "{}", first_few(names, 30)), subjects);
    }
  }

  const Results& results;
  Diagnostics& warnings;
};

// An error bar of a mean of `kind` needs enough paths that differ from the rest.
bool rests_on_few_paths(const Results& results, const std::string& kind, const Place& place) {
  const double count = results.at(kind + "_count", place);
  const double hits = results.at(kind + "_effective_hits", place);
  return count >= enough_values && hits < enough_values && 4 * hits < count;
}

// The same for a derivative or a difference of an output that varies, which is also in doubt if it
// is one number but for rounding. If it is 0 on all paths, the parameter has no effect.
bool change_rests_on_few_paths(const Results& results, const std::string& kind,
                               const Place& place) {
  const double count = results.at(kind + "_count", place);
  const double error = results.at(kind + "_std_error", place);
  const double mean = results.at(kind + "_mean", place);
  const Figures output = figures_at(results, {place[0], place[1]});
  const bool is_constant =
      error * error * count * total_gain < mean * mean && count >= enough_values;
  const bool is_rounding =
      std::hypot(mean, error * std::sqrt(count)) < 1e-11 * std::max(-output.min, output.max);
  return output.variance > 0 && !is_rounding &&
         (is_constant || rests_on_few_paths(results, kind, place));
}

void warn_of_outputs(const Results& results, const Warner& warn) {
  const auto where = [&](bool (*test)(const Figures&)) {
    return [&results, test](const Place& place) { return test(figures_at(results, place)); };
  };
  warn("few_hits", "final_mean",
       "few hits: fewer than 30 paths gave anything but 0 for {}, so the error bar is unreliable",
       where(has_few_hits));
  warn(
      "one_path_rules", "final_mean",
      "a single path carries a tenth or more of the variance of {}, so the error bar is unreliable",
      where(is_ruled_by_one_path));
  warn("variance_out_of_range", "final_mean",
       "the variance of {} is beyond the range of a double; rescale the output",
       where(leaves_the_range));
  warn("few_hits", "final_effective_hits",
       "few hits: the variance of {} rests on fewer than 30 paths, so the error bar is unreliable; "
       "take more paths",
       [&](const Place& place) {
         const Figures f = figures_at(results, place);
         return f.min < f.max && !has_few_hits(f) && !is_ruled_by_one_path(f) &&
                rests_on_few_paths(results, "final", place);
       });
  warn("no_spread", "final_mean",
       "every path gave the same {}; unless it cannot vary, rare paths are missed and the error "
       "bar of 0 is wrong",
       [&](const Place& place) {
         const Figures f = figures_at(results, place);
         return results.design.is_random && f.count >= enough_values && f.min == f.max &&
                f.min != 0;
       });
}

// Only a container's members have a dot in their names, apart from the prefix of the raw state.
void warn_of_empty_slots(const Results& results, Diagnostics& warnings) {
  const std::vector<std::string> outputs = results.outputs();
  std::vector<std::string> lists;
  for (const std::string& output :
       results.has("final_mean") ? outputs : std::vector<std::string>{}) {
    const std::string list = output.substr(0, output.rfind('.'));
    if (list == output || list == "state" || !output.ends_with(']') ||
        std::ranges::count(lists, list) > 0) {
      continue;
    }
    const std::size_t size = std::ranges::find(outputs, list + ".size") - outputs.begin();
    const double slot = std::atof(&output[output.rfind('[') + 1]);
    bool is_always_filled = size < outputs.size();
    for (std::size_t scenario = 0; is_always_filled && scenario < results.scenarios(); ++scenario) {
      is_always_filled = results.at("final_min", {scenario, size}) > slot;
    }
    if (!is_always_filled) {
      lists.push_back(list);
    }
  }
  if (!lists.empty()) {
    warnings.warn("empty_slots",
                  fmt::format("the statistics of the items of {} count empty slots as 0; use the "
                              "stored paths with their sizes, or output a summary of the list",
                              join(lists)),
                  lists);
  }
}

void warn_of_variance_reduction(const Results& results, const Warner& warn) {
  const auto any_control = [&](const Place& place, const char* array, const auto& test) {
    return std::ranges::any_of(results.design.estimator.controls_of(place[1]), [&](std::size_t i) {
      return test(results.at(array, {place[0], i}));
    });
  };
  warn("control_mean_off", "final_control_gain",
       "a control of {} is more than 5 standard errors from its stated mean; if that mean is "
       "wrong, so is the result",
       [&](const Place& place) {
         return any_control(place, "control_error",
                            [](double errors) { return std::abs(errors) > 5; });
       });
  warn("control_unused", "final_control_gain",
       "a control of {} is constant, or repeats the others, and was left out",
       [&](const Place& place) {
         return results.at("final_variance", place) > 0 &&
                any_control(place, "control_coefficient", [](double slope) { return slope == 0; });
       });
  warn("control_scale", "final_control_gain",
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
  warn("no_spread", "final_plain_mean",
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
  warn(codes::output_jumps, "sensitivity_mean", jump_warning("{}"), [&](const Place& place) {
    return !estimator.differences && jumps(place) &&
           !results.design.notes.has(codes::output_jumps, results.output(place[1]));
  });
  for (std::size_t i = 0; i < estimator.sensitivities.size(); ++i) {
    const auto at = [&](const char* array, const Place& place) {
      return results.at(array, {place[0], place[1], i});
    };
    const std::string& name = estimator.sensitivities[i];
    warn("derivative_not_finite", "sensitivity_mean",
         "paths with no finite derivative by " + name + " are left out of that of {}" +
             (estimator.differences ? "" : "; try --differences"),
         [&](const Place& place) {
           return at("sensitivity_count", place) < results.at("final_count", place);
         });
    const auto is_seldom_moved = [&](const Place& place) {
      const double hits = at("sensitivity_nonzero", place);
      return estimator.differences && hits < enough_values &&
             2 * hits < at("sensitivity_count", place) && (hits > 0 || jumps(place));
    };
    warn("few_hits", "sensitivity_mean",
         "few hits: moving " + name +
             " changed {} on fewer than 30 paths; take more, or a larger --bump",
         is_seldom_moved);
    warn("few_hits", "sensitivity_effective_hits",
         "few hits: the derivative of {} by " + name +
             " is about the same on all but fewer than 30 paths; unless it cannot vary, its error "
             "bar is unreliable",
         [&](const Place& place) {
           return !is_seldom_moved(place) &&
                  change_rests_on_few_paths(results, "sensitivity", {place[0], place[1], i});
         });
  }
}

void warn_of_step_size(const Results& results, const Warner& warn) {
  warn("half_step_failures", "step_difference_mean",
       "some paths of {} failed at half the step, and are left out of the check",
       [&](const Place& place) {
         return results.at("step_difference_count", place) < results.at("final_count", place);
       });
  warn("step_bias", "step_difference_mean",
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
  warn("quantile_unresolved", "final_histogram",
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
  const auto seldom_differs = [&](const Place& place) {
    const double hits = results.at("difference_nonzero", place);
    return place[0] > 0 && hits < enough_values &&
           results.at("difference_count", place) >= 2 * enough_values &&
           (hits > 0 || has_two_values(figures_at(results, place)));
  };
  warn("few_hits", "difference_mean",
       "few hits: {} differs from the first scenario's on fewer than 30 paths, so the error bar of "
       "that difference is unreliable, unless the scenarios cannot affect it",
       seldom_differs);
  warn("few_hits", "difference_effective_hits",
       "few hits: the difference of {} from the first scenario is about the same on all but fewer "
       "than 30 paths; unless it cannot vary, its error bar is unreliable",
       [&](const Place& place) {
         return place[0] > 0 && !seldom_differs(place) &&
                change_rests_on_few_paths(results, "difference", place);
       });
}

// What rests on all paths being there.
void warn_of_failures(const Results& results, Diagnostics& warnings) {
  if (total_of(results, "failed") == 0) {
    return;
  }
  if (results.has("difference_mean")) {
    warnings.warn(
        "failures_bias",
        "a difference between scenarios covers only the paths that failed in neither, so it is not "
        "that of their means");
  }
  if (results.has("final_control_gain")) {
    warnings.warn(
        "failures_bias",
        "a control's stated mean need not hold among the paths that did not fail; if not, the "
        "result is wrong");
  }
  if (results.design.estimator.legs() > 1) {
    warnings.warn("failures_bias",
                  "sensitivities and the step-size check miss any change in which paths fail");
  }
}

}  // namespace

Diagnostics find_diagnostics(const Results& results) {
  Diagnostics warnings = results.design.notes;
  if (results.design.tolerance_missed) {
    warnings.warn("tolerance_missed",
                  "the tolerance was not reached within " + counted(results.paths(), "path"));
  }
  if (const std::string& same_bits = results.texts.at("same_bits");
      same_bits.starts_with("off: ")) {
    warnings.warn("same_bits_off", same_bits.substr(5) +
                                       " is exempt from the same-bits guarantee: another back end "
                                       "or machine can give other bits");
  }
  const std::uint64_t unfinished =
      all_paths(results) - total_of(results, "stopped") - total_of(results, "failed");
  if (results.design.can_stop && unfinished > 0) {
    warnings.warn("paths_unfinished",
                  fmt::format("{} of {} ({:.3g}%) had not stopped by the last step; they count "
                              "with their outputs there",
                              with_commas(unfinished), counted(all_paths(results), "path"),
                              100 * static_cast<double>(unfinished) /
                                  static_cast<double>(all_paths(results))));
  }
  const Warner warner{results, warnings};
  warn_of_outputs(results, warner);
  warn_of_empty_slots(results, warnings);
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
  return !results.design.notes.has(codes::step_check_invalid) &&
         difference > 3 * results.at("step_difference_std_error", place) + rounding &&
         2 * difference > results.at("final_std_error", place);
}

}  // namespace manypaths
