// What the statistics' warnings share: tests of whether an error bar can be trusted.
#pragma once

#include <functional>

#include "stats/results.hpp"

namespace manypaths {

// Below about this many values, their sum is too far from normal for the interval to hold.
inline constexpr std::uint64_t enough_values = 30;

// An estimator that lowers a variance by more than this has left only rounding.
inline constexpr double total_gain = 1e12;

// The plain statistics of one output of one scenario.
struct Spread {
  Spread(const Results& results, const Place& place);

  [[nodiscard]] bool has_few_hits() const {
    return count >= enough_values && nonzero < enough_values && nonzero < count / 2;
  }

  // Only values at the two extremes reach this variance.
  [[nodiscard]] bool has_two_values() const {
    return count >= enough_values && min < max &&
           variance * (1 - 1 / count) > (1 - 1e-9) * (max - mean) * (mean - min);
  }

  double count, nonzero, mean, variance, min, max;
};

// Adds a warning that names the outputs for which test({scenario, output}) holds in any scenario.
// They take the place of {} in the sentence.
struct Warner {
  void operator()(std::string_view code, const std::string& sentence,
                  const std::function<bool(const Place&)>& test) const;

  const Results& results;
  Diagnostics& warnings;
};

// An error bar of a mean of `kind` needs enough paths that differ from the rest. Files of
// format 1.0 cannot tell.
bool rests_on_few_paths(const Results& results, const std::string& kind, const Place& place);

// The same for a derivative or a difference of an output that varies, which is also in doubt if it
// is one number but for rounding. If it is 0 on all paths, the parameter has no effect.
bool change_rests_on_few_paths(const Results& results, const std::string& kind, const Place& place);

// The warning of an output that a pathwise derivative gets wrong.
std::string jump_warning(const std::string& outputs);

// Gives that warning for outputs of two values, whose jumps were too rare for the trial paths.
void warn_of_rare_jumps(const Results& results, Diagnostics& warnings);

// The run's notes, and all reasons to doubt its error bars or its repeatability.
Diagnostics find_diagnostics(const Results& results);

}  // namespace manypaths
